"""A plotter with no hardware: the real firmware in CPython, on real littlefs."""
