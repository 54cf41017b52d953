"""From a drawing to a path file: placement, stroke order and timing."""
