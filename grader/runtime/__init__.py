"""All that grading a built suite takes. It is shipped whole, in the kit and to Gradescope.

It needs only the standard library, and imports any other library only when that is used.
"""
