"""How large an input may be. docs/drawings.md states these figures."""

MAX_FILE_BYTES = 100_000_000  # also after unpacking, and after expanding entities
MAX_POINTS = 5_000_000  # also the lines of a G-code file and the rows of a table
MAX_COORDINATE_MM = 1e9
MAX_SVG_ELEMENTS = 500_000  # also after expanding `use`
MAX_SVG_ATTRIBUTES = 3_000_000
MAX_SVG_NUMBERS = 10_000_000  # in paths and polygons, after expanding `use`
MAX_SVG_PATH_CHARACTERS = 20_000_000
MAX_SVG_DEPTH = 200
MAX_SVG_STYLE_STEPS = 5_000_000  # comparisons of a selector with an element
