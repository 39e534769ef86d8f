"""One submission in one sandbox: what every kind of check works through."""
