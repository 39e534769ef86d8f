"""CPython compiled to WebAssembly, and the process that runs it for `launchers/wasm.py`.

One running instance of that Python is called a *guest*.
"""
