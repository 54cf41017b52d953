"""How well a path file's ink gives a picture's tone. It shares no code with the shader.

The ink is black, has round ends, and is no darker where it overlaps. Ink and picture are blurred
by 1 mm, and compared at two pixels a millimetre.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity

from dtnd.drawing.strokes import Floats

DOTS_PER_MM, PIXELS_PER_MM = 20, 2


class Score(NamedTuple):
    rms: float
    ssim: float


def score(picture: Image.Image, strokes: list[Floats], width_mm: float, pen_mm=0.5) -> Score:
    """The picture is centred on home, and the strokes are on the wall."""
    height_mm = width_mm * picture.height / picture.width
    rows, columns = round(height_mm * PIXELS_PER_MM), round(width_mm * PIXELS_PER_MM)
    dots = DOTS_PER_MM // PIXELS_PER_MM
    paper = np.ones((rows * dots, columns * dots), bool)
    for stroke in strokes:
        from_top_left = stroke * (1, -1) + (width_mm / 2, height_mm / 2)
        _draw(paper, from_top_left * DOTS_PER_MM, pen_mm / 2 * DOTS_PER_MM)
    grey = picture.convert("L").convert("F").resize(paper.shape[::-1], Image.Resampling.BILINEAR)
    drawn, wanted = (
        gaussian_filter(one.reshape(rows, dots, columns, dots).mean((1, 3), float), PIXELS_PER_MM)
        for one in (paper, np.asarray(grey) / 255)
    )
    rms = math.sqrt(np.mean((drawn - wanted) ** 2))
    return Score(rms, float(structural_similarity(drawn, wanted, data_range=1.0)))


@numba.njit
def _draw(paper, points, radius):
    for i in range(max(len(points) - 1, 1)):
        j = min(i + 1, len(points) - 1)
        start, stop = complex(points[i, 0], points[i, 1]), complex(points[j, 0], points[j, 1])
        parts = int(abs(stop - start) / (4 * radius)) + 1
        step = (stop - start) / parts
        reach = int(abs(step) / 2 + radius) + 2
        for part in range(parts):
            middle = start + (part + 0.5) * step
            x, y = int(middle.real), int(middle.imag)
            for row in range(max(y - reach, 0), min(y + reach, paper.shape[0])):
                for column in range(max(x - reach, 0), min(x + reach, paper.shape[1])):
                    away = complex(column + 0.5001, row + 0.5001) - middle
                    away -= step * min(max((away / (step + 1e-12)).real, -0.5), 0.5)
                    if away.real**2 + away.imag**2 <= radius**2:
                        paper[row, column] = False
