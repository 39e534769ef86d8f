"""What runs only on the staff's machine. It may use any dependency, and is never shipped."""
