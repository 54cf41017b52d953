"""JPEG, PNG and WebP, as phones and editors save them."""

import io
import math
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from dtnd.drawing.model import LeftOut
from dtnd.errors import DtndError

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

# Each is what its decoder can do within 1 GB.
MAX_PIXELS = {"JPEG": 110_000_000, "PNG": 64_000_000, "WebP": 52_000_000}
MAX_SIDE_PIXELS = 65_535
LONG_SIDE_MM = 190.0  # a photo has no true size, and this fits A4 either way up
_KEPT_PIXELS = 4_000_000  # at least, which is what a pen resolves on A0; under four times this
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)
# Pillow's `exif_transpose` also rewrites the metadata, and fails on some that cameras write.
_EXIF_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture in sRGB."""

    image: "Image"  # in Pillow's mode L, RGB or RGBA
    name: str = "photo"
    notes: tuple[str, ...] = ()

    @property
    def size_mm(self) -> tuple[float, float]:
        scale = LONG_SIDE_MM / max(self.image.size)
        return self.image.width * scale, self.image.height * scale

    def cropped(self, box: tuple[float, float, float, float] | None) -> Self:
        """The part between a left, top, right and bottom edge, each a share from 0 to 1."""
        if box is None:
            return self
        width, height = self.image.size
        left, top = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        right, bottom = max(round(box[2] * width), left + 1), max(round(box[3] * height), top + 1)
        return replace(self, image=self.image.crop((left, top, right, bottom)))


def photo_kind(data: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that `read_photo` takes."""
    if data.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if data.startswith(b"\x89PNG"):
        return "PNG"
    return "WebP" if data.startswith(b"RIFF") and data[8:12] == b"WEBP" else None


def read_photo(data: bytes, name: str = "photo") -> Photo:
    """Decode a photo, whatever its file is called. An error does not name the file."""
    kind = photo_kind(data)
    if not kind:
        raise DtndError("it is not a JPEG, PNG or WebP picture. Export it as one of those.")
    try:
        file = _opened(data, kind)
        _check_size(file.width, file.height, kind)
        frames = getattr(file, "n_frames", 1)
        image = _decoded(file)
    except _DAMAGE as error:
        raise DtndError(
            f"the {kind} picture is cut short or damaged. Copy or export it again."
        ) from error
    notes = (LeftOut(f"Only the first of the animation's {frames} frames is drawn."),)
    return Photo(image, name, notes if frames > 1 else ())


def _opened(data: bytes, kind: str) -> "ImageFile":
    """Read the header. `Image.open` would add a size limit that only the whole process can set."""
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    if kind == "WebP" and data[12:16] == b"VP8X":  # its decoder makes the canvas on opening
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
        _check_size(width, height, kind)
    if kind == "JPEG":
        return JpegImageFile(io.BytesIO(data))
    return PngImageFile(io.BytesIO(data)) if kind == "PNG" else WebPImageFile(io.BytesIO(data))


def _check_size(width: int, height: int, kind: str) -> None:
    if width * height > MAX_PIXELS[kind] or max(width, height) > MAX_SIDE_PIXELS:
        raise DtndError(
            f"the picture is {width} x {height} pixels, over the limit for {kind} of "
            f"{MAX_PIXELS[kind] // 10**6} megapixels and {MAX_SIDE_PIXELS} a side. "
            "Export it smaller: 3000 pixels across is plenty."
        )


def _decoded(file: "ImageFile") -> "Image":
    from PIL import ExifTags, Image

    def reduction() -> int:
        return max(math.isqrt(file.width * file.height // _KEPT_PIXELS), 1)

    factor = reduction()  # a JPEG can be decoded small, which is far quicker
    file.draft(None, (max(file.width // factor, 1), max(file.height // factor, 1)))
    file.load()
    image = _eight_bit(file)
    if reduction() > 1:
        image = image.reduce(reduction())
    image = _in_srgb(image, file.info.get("icc_profile"))
    with suppress(*_DAMAGE):  # damaged metadata leaves the picture as it is stored
        if turn := _EXIF_TURNS.get(file.getexif().get(ExifTags.Base.Orientation, 1)):
            image = image.transpose(Image.Transpose[turn])
    return image


def _eight_bit(image: "Image") -> "Image":
    from PIL import Image

    if image.mode == "I;16":  # Pillow's own conversion clips, and does not scale
        levels = np.asarray(image)
        grey = Image.fromarray((levels >> 8).astype(np.uint8))
        if "transparency" not in image.info:
            return grey
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]))
        image = grey
    mode = "RGBA" if image.has_transparency_data else {"1": "L", "P": "RGB"}.get(image.mode)
    return image.convert(mode) if mode and mode != image.mode else image


def _in_srgb(image: "Image", profile: bytes | None) -> "Image":
    from PIL import ImageCms

    mode = "RGB" if image.mode == "CMYK" else image.mode
    if profile and mode != "L":
        # A browser, too, passes over a profile that it cannot use.
        with suppress(ImageCms.PyCMSError, OSError):
            own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(own):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, own, srgb, outputMode=mode) or image
    return image if image.mode == mode else image.convert(mode)
