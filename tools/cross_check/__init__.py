"""Records calls of the viper kernels in CPython, and replays them on other processors."""
