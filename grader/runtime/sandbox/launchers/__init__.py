"""The three implementations of `Sandbox`: `forking.py`, `spawning.py` and `wasm.py`.

The other modules here are parts of the fork launcher.
"""
