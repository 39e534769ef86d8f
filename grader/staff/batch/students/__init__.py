"""Who is who: the roster, teams, deadlines and the sheets that name them."""
