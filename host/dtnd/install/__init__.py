"""Putting MicroPython and the firmware on a board."""
