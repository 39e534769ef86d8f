"""Part 11: the command line, `python -m py_maze`."""


def main() -> None:
    """Print the maze that the arguments ask for, or play in it."""
    raise NotImplementedError


if __name__ == "__main__":
    main()
