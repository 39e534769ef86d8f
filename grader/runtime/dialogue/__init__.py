"""Code that prompts and reads, be it a program or a function: what it showed, and its verdict."""
