"""A connected plotter: its link, its files and its jobs."""
