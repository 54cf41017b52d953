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
MAX_SVG_SHEET_CHARACTERS = 2_000_000  # embedded fonts aside
MAX_SVG_STYLE_STEPS = 5_000_000  # comparisons of a selector with an element
MAX_HPGL_INSTRUCTIONS = 2_000_000
MAX_LABEL_CHARACTERS = 100_000
MAX_DXF_LINES = 6_000_000
MAX_DXF_ENTITIES = 200_000  # also after putting in the blocks
MAX_DXF_DEPTH = 50
MAX_HATCH_LINES = 500_000
MAX_PDF_OBJECTS = 300_000  # on the page, with all that its forms hold
MAX_PDF_PIXELS = 50_000_000  # of the pictures that are kept, each of at most four million
# For the process that reads a DXF or PDF file. The time is the processor's.
READER_BYTES = 900_000_000
READER_SECONDS, READER_SECONDS_PER_MB = 10, 2


def too_much(limit: str) -> DtndError:
    return DtndError(f"it is over the limit of {limit}. Simplify the drawing, or split it.")
