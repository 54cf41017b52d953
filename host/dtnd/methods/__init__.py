"""Three published methods for cable robots and arms, in float64, and what improves on them."""
