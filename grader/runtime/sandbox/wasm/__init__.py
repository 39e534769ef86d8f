"""CPython compiled to WebAssembly, and the process that runs it for `launchers/wasm.py`."""
