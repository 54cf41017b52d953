"""The firmware on the host: in CPython, or on an emulated RP2040."""
