"""What kind of file some bytes are, by the signatures that formats begin with."""

import codecs
import re
from enum import Enum

HEAD_BYTES = 65_536


class Kind(Enum):
    """Each value completes the sentence "it is ..."."""

    PATH = "a path file"
    LOG = "a plotter's log"
    FIRMWARE = "a firmware image"
    SETTINGS = "a settings file"
    TABLE = "a table of steps"
    PICTURE = "a picture that dtnd made"
    SVG = "an SVG drawing"
    PDF = "a PDF document"
    DXF = "a DXF drawing"
    PHOTO = "a photo or bitmap"
    NEW_PHOTO = "a HEIC, AVIF or JPEG XL photo, or a video"
    POSTSCRIPT = "a PostScript file (EPS, or an old Illustrator file)"
    DWG = "an AutoCAD DWG drawing"
    ARTWORK = "a drawing program's own file"
    PAINTING = "an image editor's own file"
    MODEL = "a 3D model"
    GERBER = "a circuit board's Gerber file"
    WORKBOOK = "a workbook"
    OFFICE = "an office document"
    ARCHIVE = "an archive"
    WEB_PAGE = "a web page"
    JSON = "a JSON file"
    FONT = "a font"
    SOUND = "a sound or video file"
    PROGRAM = "a program"


_PROLOGUE = rb"\s*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+"
# In order: the first that matches at the start of the file counts.
_SIGNATURES = {
    Kind.PATH: rb"DTNDPATH",
    Kind.LOG: rb"DTND-LOG",
    Kind.FIRMWARE: rb"UF2\nWQ\]\x9e",
    Kind.TABLE: rb"t_s,[^\n]*_steps\b",
    Kind.PHOTO: rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|GIF8[79]a|BM....\0{4}|II\*\0|MM\0\*",
    Kind.NEW_PHOTO: rb"\0...ftyp|\xff\x0a|\0{3}\x0cJXL ",
    Kind.PDF: rb"\s*%PDF-",
    Kind.POSTSCRIPT: rb"%!|\xc5\xd0\xd3\xc6",
    Kind.DWG: rb"AC10\d\d\0",
    Kind.DXF: rb"AutoCAD Binary DXF|\s*+(?:999\s*\n[^\n]*+\n\s*+)*+0\s+SECTION\s",
    Kind.WEB_PAGE: _PROLOGUE + rb"(?i:<!doctype html|<html)",
    Kind.SVG: _PROLOGUE + rb"<(?:!DOCTYPE\s+)?(?:\w+:)?svg\b",
    # CorelDRAW, Windows metafiles, Affinity, LightBurn, Silhouette, draw.io
    Kind.ARTWORK: rb"RIFF....CDR|\xd7\xcd\xc6\x9a|\x01\0{3}.{36} EMF|\0\xffKA|silhouette0|"
    + _PROLOGUE
    + rb"<(?:LightBurnProject|mxfile)",
    Kind.PAINTING: rb"8BPS|gimp xcf",
    Kind.MODEL: rb"solid[^\n]*\n\s*facet|ISO-10303-21|glTF|ply\r?\nformat|BLENDER",
    Kind.GERBER: rb"(?:(?:G04|%)[^\n]*+\s*+)*?%FS[LT][AI]X",
    Kind.WORKBOOK: rb"PK\x03\x04.*?(?:xl/work|opendocument\.spreadsheet)",
    Kind.OFFICE: rb"\xd0\xcf\x11\xe0|\{\\rtf|PK\x03\x04.*?(?:word/|ppt/|opendocument\.)",
    Kind.ARCHIVE: rb"PK\x03\x04|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY|.{257}ustar",
    Kind.FONT: rb"\0\x01\0\0\0|OTTO\0|wOF[F2]|ttcf\0",
    Kind.SOUND: rb"RIFF|ID3[\x02-\x04]|OggS\0|fLaC\0|\x1aE\xdf\xa3",
    Kind.PROGRAM: rb"\x7fELF|MZ.\0|#!/",
    Kind.JSON: rb'\s*+(?:\{\s*+"|\[\s*+[\[{])',
    Kind.SETTINGS: rb"(?:[^\0\n]*+\n)*?[ \t]*+\[?[ \"]*+(?:machine|motors|pen|limits|board|sheet)"
    rb"[ \"]*+(?:\]|\.\w+ *=|= *\{)",
}


def kind_of(data: bytes) -> Kind | None:
    """None for formats with no signature, such as G-code and CSV."""
    head = data[:HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    matching = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matching, None)
