"""The compiled kernels that paint anti-aliased discs, rings, glows, lines and boxes, pixel by pixel.

They paint into rows of 0x00RRGGBB pixels.

Lengths are in pixels, colours are 0xAARRGGBB, and `clip` (left, top, right, bottom) lies inside the pixels. A shape
with a NaN or an absurdly large value is left out. Each kernel subtracts the pixels that it paints from `budget`, and
returns the rest. Once the budget is spent only small shapes are painted, so that many huge ones cannot freeze the
window.
"""

import math

import numpy as np

from ecosim.compiler.kernel import Array, kernel, subroutine

Clip = tuple[int, int, int, int]

DISC, DIAMOND, RING, GLOW = range(4)
RING_HALF_WIDTH = 0.6
_MAX_COORDINATE = 1e9
_SMALL_SHAPE_PIXELS = 12.0


@subroutine
def _blend(pixels: Array, column: int, row: int, colour: int, coverage: float) -> None:
    over = int(min(max(coverage, 0.0), 1.0) * (colour >> 24) * (256 / 255) + 0.5)
    rect = np.uintp(row), np.uintp(column)  # unsigned, or numba checks each for counting from the end
    under, below = 256 - over, int(pixels[rect])
    red_blue = ((colour & 0xFF00FF) * over + (below & 0xFF00FF) * under + 0x800080) >> 8
    green = ((colour & 0xFF00) * over + (below & 0xFF00) * under + 0x8000) >> 8
    pixels[rect] = red_blue & 0xFF00FF | green & 0xFF00


@subroutine
def _pixel_range(low: float, high: float, first: int, stop: int) -> tuple[int, int]:
    """Return the range of pixels, out of `first` to `stop`, whose centres lie between `low` and `high`."""
    return int(min(max(low + 0.5, first), stop)), int(min(max(high + 0.5, first), stop))


@subroutine
def _coverage(form: int, dx: float, dy: float, radius: float) -> float:
    """Return how much of the pixel at (dx, dy) from a shape's centre the shape covers. The caller clamps it to 0..1."""
    if form == DIAMOND:
        return (radius - abs(dx) - abs(dy)) * math.sqrt(0.5) + 0.5
    distance = math.sqrt(dx * dx + dy * dy)
    if form == DISC:
        return radius + 0.5 - distance
    if form == RING:
        return RING_HALF_WIDTH + 0.5 - abs(distance - radius)
    return max(1.0 - distance * (1 / (radius + 0.5)), 0.0) ** 2


@kernel
def paint_spots(
    pixels: Array, clip: Clip, budget: int, colours: Array, xs: Array, ys: Array, radii: Array, form: int
) -> int:
    """Paint shapes that have a centre and a radius. `form` is DISC, DIAMOND, RING or GLOW."""
    fringe = RING_HALF_WIDTH + 0.5 if form == RING else math.sqrt(0.5) if form == DIAMOND else 0.5
    for i in range(len(xs)):
        x, y, radius = xs[i], ys[i], radii[i]
        if not (abs(x) + abs(y) + radius < _MAX_COORDINATE and radius >= 0) or (
            budget < 0 and 2 * radius > _SMALL_SHAPE_PIXELS
        ):
            continue
        reach = radius + fringe
        left, right = _pixel_range(x - reach, x + reach, clip[0], clip[2])
        if left == right:
            continue
        top, bottom = _pixel_range(y - reach, y + reach, clip[1], clip[3])
        hole = radius - fringe if form == RING else 0.0
        for row in range(top, bottom):
            dy = row + 0.5 - y
            gap_left = gap_right = right
            if abs(dy) < hole:
                half = math.sqrt(hole * hole - dy * dy)
                gap_left, gap_right = _pixel_range(x - half, x + half, left, right)
                for column in range(gap_right, right):
                    _blend(pixels, column, row, colours[i], _coverage(form, column + 0.5 - x, dy, radius))
            for column in range(left, gap_left):
                _blend(pixels, column, row, colours[i], _coverage(form, column + 0.5 - x, dy, radius))
            budget -= 1 + gap_left - left + right - gap_right
    return budget


@kernel
def paint_lines(
    pixels: Array,
    clip: Clip,
    budget: int,
    colours: Array,
    x1s: Array,
    y1s: Array,
    x2s: Array,
    y2s: Array,
    radii: Array,
) -> int:
    """Paint thick lines with round ends: all that lies within a radius of each segment."""
    for i in range(len(x1s)):
        x1, y1, x2, y2, radius = x1s[i], y1s[i], x2s[i], y2s[i], radii[i]
        if not (abs(x1) + abs(y1) + abs(x2) + abs(y2) + radius < _MAX_COORDINATE and radius >= 0):
            continue
        run, rise, reach = x2 - x1, y2 - y1, radius + 0.5
        if budget < 0 and max(abs(run), abs(rise)) + 2 * radius > _SMALL_SHAPE_PIXELS:
            continue
        per_length_squared = 1 / max(run * run + rise * rise, 1e-12)
        first, stop = _pixel_range(min(x1, x2) - reach, max(x1, x2) + reach, clip[0], clip[2])
        top, bottom = _pixel_range(min(y1, y2) - reach, max(y1, y2) + reach, clip[1], clip[3])
        for row in range(top, bottom):
            dy = row + 0.5 - y1
            left, right = first, stop
            if abs(rise) > 1:
                # Only the part of the line within reach of this row can touch it.
                one, other = x1 + run * (dy - reach) / rise, x1 + run * (dy + reach) / rise
                left, right = _pixel_range(min(one, other) - reach, max(one, other) + reach, first, stop)
            for column in range(left, right):
                dx = column + 0.5 - x1
                along = min(max((dx * run + dy * rise) * per_length_squared, 0.0), 1.0)
                coverage = _coverage(DISC, dx - along * run, dy - along * rise, radius)
                _blend(pixels, column, row, colours[i], coverage)
            budget -= 1 + right - left
    return budget


@kernel
def paint_boxes(
    pixels: Array, clip: Clip, budget: int, colours: Array, x1s: Array, y1s: Array, x2s: Array, y2s: Array
) -> int:
    """Paint rectangles between two corners. They cover whole pixels, at least one, so neighbours leave no seam."""
    for i in range(len(x1s)):
        if not abs(x1s[i]) + abs(y1s[i]) + abs(x2s[i]) + abs(y2s[i]) < _MAX_COORDINATE:
            continue
        x, y = min(x1s[i], x2s[i]), min(y1s[i], y2s[i])
        left, right = _pixel_range(x, max(x1s[i], x2s[i], x + 1), clip[0], clip[2])
        top, bottom = _pixel_range(y, max(y1s[i], y2s[i], y + 1), clip[1], clip[3])
        if left == right or (budget < 0 and max(right - left, bottom - top) > _SMALL_SHAPE_PIXELS):
            continue
        for row in range(top, bottom):
            for column in range(left, right):
                _blend(pixels, column, row, colours[i], 1.0)
        budget -= (right - left) * (bottom - top)
    return budget
