"""Files of several pages, of which one is drawn."""

from dtnd.drawing.model import LeftOut
from dtnd.errors import DtndError


def page_notes(page: int, count: int) -> tuple[str, ...]:
    """What to tell the owner about the other pages. Refuses a page that is not there."""
    if not 1 <= page <= count:
        raise DtndError(f"it has {count} page(s), and no page {page}. Choose another.")
    return (LeftOut(f"Only page {page} of {count} is drawn."),) if count > 1 else ()
