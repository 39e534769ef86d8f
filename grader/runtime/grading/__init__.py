"""What `engine.py` needs to grade a whole submission: shares of time, cells and lateness."""
