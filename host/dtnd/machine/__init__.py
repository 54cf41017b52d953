"""The physics of the plotter, and what its firmware's words mean."""
