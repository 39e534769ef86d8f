"""What one student is shown: their grade, and each failure beside their own code."""
