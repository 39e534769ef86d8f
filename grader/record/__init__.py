"""Runs the reference to learn what each check expects. Only building and shrinking need this layer.

It is shipped to Gradescope, and not to students. A kind of check names its module here as
`recorder`, since the layer below may not import this one.
"""
