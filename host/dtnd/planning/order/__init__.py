"""Which strokes to join, and in what order and direction to draw them."""
