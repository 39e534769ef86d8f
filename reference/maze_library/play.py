"""Does what `python -m py_maze` does. The checks start your games through it."""

import runpy

if __name__ == "__main__":
    runpy.run_module("py_maze", run_name="__main__", alter_sys=True)
