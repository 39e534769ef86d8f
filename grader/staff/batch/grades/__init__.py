"""Each student's grade, with staff's marks, and the sheets that carry the grades."""
