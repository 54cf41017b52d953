import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from dtnd.drawing.model import LeftOut
from dtnd.drawing.photo import read_photo
from dtnd.errors import DtndError

KINDS = ["JPEG", "PNG", "WEBP"]
LEVELS = np.kron([[0, 60, 120], [180, 220, 255]], np.ones((16, 16))).astype(np.uint8)
PICTURE = Image.fromarray(LEVELS)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, quality=100, **options)
    return file.getvalue()


def greys(data):
    return np.asarray(read_photo(data).image.convert("L"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(PICTURE, kind, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("L")
    np.testing.assert_array_equal(greys(data), upright)
    assert (upright.size == PICTURE.size) == (orientation < 5)


SAVED = {
    "CMYK": saved(PICTURE.convert("CMYK"), "JPEG"),
    "progressive": saved(PICTURE.convert("RGB"), "JPEG", progressive=True),
    "two pictures": saved(PICTURE, "MPO", save_all=True, append_images=[PICTURE.rotate(180)]),
    "bad EXIF": saved(PICTURE, "JPEG", exif=b"Exif\0\0damaged"),
    "bad profile": saved(PICTURE.convert("RGB"), "JPEG", icc_profile=b"damaged"),
    "16-bit": saved(Image.fromarray(LEVELS.astype(np.uint16) * 257), "PNG"),
    "palette": saved(PICTURE.convert("P"), "PNG"),
    "grey and alpha": saved(PICTURE.convert("LA"), "PNG"),
    "lossless": saved(PICTURE, "WEBP", lossless=True),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_greys(way):
    np.testing.assert_allclose(greys(SAVED[way]), LEVELS, atol=2)


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    renamed = swapped.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    data = saved(Image.new("RGB", (8, 8), "red"), "PNG", icc_profile=renamed)
    np.testing.assert_allclose(read_photo(data).image.getpixel((0, 0)), (0, 0, 255), atol=3)


@pytest.mark.parametrize(
    "image", [PICTURE, PICTURE.convert("P"), Image.fromarray(LEVELS.astype(np.uint16) * 257)]
)
def test_a_colour_that_is_marked_transparent_is_transparent(image):
    alpha = read_photo(saved(image, "PNG", transparency=0)).image.getchannel("A")
    np.testing.assert_array_equal(alpha, 255 * (LEVELS > 0))


def test_an_animation_says_what_is_left_out():
    data = saved(PICTURE, "WEBP", save_all=True, append_images=[PICTURE.rotate(180)])
    (note,) = read_photo(data).notes
    assert isinstance(note, LeftOut)
    np.testing.assert_allclose(greys(data), LEVELS, atol=6)


def test_fifty_megapixels_are_reduced_as_they_are_read():
    photo = read_photo(saved(PICTURE.resize((8700, 5800), Image.Resampling.NEAREST), "JPEG"))
    assert photo.image.size == (4350, 2900)
    assert photo.size_mm == pytest.approx((190, 190 / 1.5))


def test_a_crop_keeps_its_share_and_at_least_a_pixel():
    photo = read_photo(saved(PICTURE, "PNG"))
    np.testing.assert_array_equal(photo.cropped((1 / 3, 0.5, 1, 1)).image, LEVELS[16:, 16:])
    assert photo.cropped((0.999, 0.999, 1, 1)).image.size == (1, 1)


def claiming_to_be_huge(kind):
    data = bytearray(saved(PICTURE.convert("RGBA" if kind == "WEBP" else "L"), kind, exif=b"x"))
    if kind == "PNG":
        data[16:24] = struct.pack(">II", 30_000, 30_000)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    elif kind == "JPEG":
        at = data.index(b"\xff\xc0") + 5
        data[at : at + 4] = struct.pack(">HH", 30_000, 30_000)
    else:
        data[24:30] = (29_999).to_bytes(3, "little") * 2
    return bytes(data)


@pytest.mark.parametrize("kind", KINDS)
def test_an_oversized_picture_is_refused_from_its_header(kind):
    with pytest.raises(DtndError, match=r"30000 x 30000 pixels, over the limit.*smaller"):
        read_photo(claiming_to_be_huge(kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_a_truncated_picture_is_refused(kind, share):
    data = saved(Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), "u1")), kind)
    with pytest.raises(DtndError, match="cut short or damaged"):
        read_photo(data[: int(share * len(data))])


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from(KINDS), st.dictionaries(st.integers(0, 400), st.integers(0, 255), max_size=4)
)
def test_damage_gives_a_picture_or_an_error(kind, damage):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = bytearray(saved(PICTURE, kind, exif=exif))
    for place, value in damage.items():
        data[place % len(data)] = value
    try:
        image = read_photo(bytes(data)).image
    except DtndError:
        assert damage
    else:
        assert image.mode in ("L", "RGB", "RGBA")
