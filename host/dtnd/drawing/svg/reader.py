"""From the bytes of an SVG file to a painting."""

from dtnd.drawing.curves import Flatness
from dtnd.drawing.model import Drawing
from dtnd.drawing.svg.css import apply_styles, too_complex
from dtnd.drawing.svg.document import check_expansion, parse_document
from dtnd.drawing.svg.scene import Scene


def read_svg(data: bytes, flatness: Flatness, layer_mode: str) -> Drawing:
    document = parse_document(data)
    try:
        notes = apply_styles(document)
    except RecursionError:
        raise too_complex() from None
    check_expansion(document)
    scene = Scene(document)
    if not scene.canvas.shape_count:
        del scene.notes.counts["pixels"]  # no size would help
    notes += scene.notes.texts()
    return scene.canvas.drawing(flatness, scene.page_mm, layer_mode, tuple(notes), scene.paper)
