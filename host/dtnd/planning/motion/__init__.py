"""From ordered strokes or timed samples to a path file. docs/motion.md has the method."""

from dtnd.planning.motion.routes import plan_route
from dtnd.planning.motion.timed import plan_timed

__all__ = ["plan_route", "plan_timed"]
