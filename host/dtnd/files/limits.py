"""How large an input may be. docs/drawings.md states these figures."""

from dtnd.errors import DtndError

MAX_FILE_BYTES = 100_000_000  # also after unpacking, and after expanding entities
MAX_POINTS = 4_000_000  # also the lines of a G-code file and the rows of a table
MAX_CURVES = 1_200_000
MAX_COORDINATE_MM = 1e9
MAX_SVG_ELEMENTS = 400_000  # also after expanding `use`
MAX_SVG_ATTRIBUTES = 2_000_000
MAX_SVG_NUMBERS = 8_000_000  # with the commands, in paths and polygons, after expanding `use`
MAX_SVG_PATH_CHARACTERS = 20_000_000
MAX_SVG_DEPTH = 200
MAX_SVG_STYLE_STEPS = 5_000_000  # comparisons of a selector with an element


def too_much(limit: str) -> DtndError:
    return DtndError(f"it is over the limit of {limit}. Simplify the drawing, or split it.")
