"""How much work a painting may ask for. docs/drawings.md states these figures."""

MAX_DASHES = 1_000_000
MAX_CROSSINGS = 300_000  # among the edges of fills that are not hidden
MAX_HIDING_STEPS = 2_000_000_000  # boxes and edges that one search looks at
