"""The ways to shut a job in, on Linux."""
