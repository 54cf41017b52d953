"""How much work a painting may ask for. docs/drawings.md states these figures."""

MAX_DASHES = 1_000_000
MAX_AREA_POINTS = 2_500_000  # in fills and clips
MAX_CROSSINGS = 200_000  # among the edges of fills that are not hidden
MAX_GRID_SIDE, MAX_GRID_STEPS = 512, 300_000_000  # cells, for fills that cross more often
MAX_GRID_SHAPES = 10  # that each cross themselves that often
MAX_CLIPS, MAX_MASKS = 100_000, 5_000
MAX_HIDING_STEPS = 2_000_000_000  # boxes and edges that one search looks at
