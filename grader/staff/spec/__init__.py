"""Finding an assignment, and reading its YAML."""
