"""The check of a `call` or a `roundtrip` on drawn inputs: a property."""
