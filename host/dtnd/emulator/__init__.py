"""Real MicroPython on an emulated Pico (`pico`), and what its pins would draw (`decode`)."""
