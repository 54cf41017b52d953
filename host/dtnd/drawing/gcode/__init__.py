"""G-code: from words through moves and the pen convention to strokes."""
