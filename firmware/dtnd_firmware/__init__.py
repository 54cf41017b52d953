"""The plotter firmware. It runs in MicroPython, and in CPython for tests and simulation."""
