"""The model of what a picture shows, and the code that reads a Matplotlib figure into it."""
