"""Fits the worker to the WebAssembly Python. `wit_world` has the functions of its host."""
