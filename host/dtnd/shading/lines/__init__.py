"""Shading with lines that run one way, and crowd together where the tone is dark."""
