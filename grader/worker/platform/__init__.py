"""Makes ordinary Python and its libraries work in a confined process on Linux."""
