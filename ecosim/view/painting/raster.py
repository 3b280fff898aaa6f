"""Kernels that paint anti-aliased shapes into rows of 0x00RRGGBB pixels.

Lengths are in pixels, colours are 0xAARRGGBB, and `clip` (left, top, right, bottom) lies inside the pixels.
A shape with a NaN or an absurd value is left out. Each kernel spends a `budget` of pixels and returns the
rest. Once that is gone only small shapes are painted, so that a crowd of huge ones cannot freeze the window.
"""

import math

import numpy as np

from ecosim.compiler.kernel import Array, kernel, subroutine

Clip = tuple[int, int, int, int]

DISC, DIAMOND, RING, GLOW = range(4)
RING_HALF_WIDTH = 0.6
_FAR = 1e9
_SMALL = 12.0


@subroutine
def _blend(pixels: Array, column: int, row: int, colour: int, cover: float) -> None:
    over = int(min(max(cover, 0.0), 1.0) * (colour >> 24) * (256 / 255) + 0.5)
    place = np.uintp(row), np.uintp(column)  # unsigned, or numba checks each for counting from the end
    under, below = 256 - over, int(pixels[place])
    red_blue = ((colour & 0xFF00FF) * over + (below & 0xFF00FF) * under + 0x800080) >> 8
    green = ((colour & 0xFF00) * over + (below & 0xFF00) * under + 0x8000) >> 8
    pixels[place] = red_blue & 0xFF00FF | green & 0xFF00


@subroutine
def _between(low: float, high: float, first: int, stop: int) -> tuple[int, int]:
    """The range of pixels, out of `first` to `stop`, whose centres lie from `low` to `high`."""
    return int(min(max(low + 0.5, first), stop)), int(min(max(high + 0.5, first), stop))


@subroutine
def _cover(form: int, dx: float, dy: float, radius: float) -> float:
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
    """Discs, diamonds, rings or glows about their centres."""
    fringe = RING_HALF_WIDTH + 0.5 if form == RING else math.sqrt(0.5) if form == DIAMOND else 0.5
    for i in range(len(xs)):
        x, y, radius = xs[i], ys[i], radii[i]
        if not (abs(x) + abs(y) + radius < _FAR and radius >= 0) or (budget < 0 and 2 * radius > _SMALL):
            continue
        reach = radius + fringe
        left, right = _between(x - reach, x + reach, clip[0], clip[2])
        if left == right:
            continue
        top, bottom = _between(y - reach, y + reach, clip[1], clip[3])
        hole = radius - fringe if form == RING else 0.0
        for row in range(top, bottom):
            dy = row + 0.5 - y
            gap_left = gap_right = right
            if abs(dy) < hole:
                half = math.sqrt(hole * hole - dy * dy)
                gap_left, gap_right = _between(x - half, x + half, left, right)
                for column in range(gap_right, right):
                    _blend(pixels, column, row, colours[i], _cover(form, column + 0.5 - x, dy, radius))
            for column in range(left, gap_left):
                _blend(pixels, column, row, colours[i], _cover(form, column + 0.5 - x, dy, radius))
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
    """All that lies within a radius of each line."""
    for i in range(len(x1s)):
        x1, y1, x2, y2, radius = x1s[i], y1s[i], x2s[i], y2s[i], radii[i]
        if not (abs(x1) + abs(y1) + abs(x2) + abs(y2) + radius < _FAR and radius >= 0):
            continue
        run, rise, reach = x2 - x1, y2 - y1, radius + 0.5
        if budget < 0 and max(abs(run), abs(rise)) + 2 * radius > _SMALL:
            continue
        per_length_squared = 1 / max(run * run + rise * rise, 1e-12)
        first, stop = _between(min(x1, x2) - reach, max(x1, x2) + reach, clip[0], clip[2])
        top, bottom = _between(min(y1, y2) - reach, max(y1, y2) + reach, clip[1], clip[3])
        for row in range(top, bottom):
            dy = row + 0.5 - y1
            left, right = first, stop
            if abs(rise) > 1:
                # Only the part of the line within reach of this row can touch it.
                one, other = x1 + run * (dy - reach) / rise, x1 + run * (dy + reach) / rise
                left, right = _between(min(one, other) - reach, max(one, other) + reach, first, stop)
            for column in range(left, right):
                dx = column + 0.5 - x1
                along = min(max((dx * run + dy * rise) * per_length_squared, 0.0), 1.0)
                cover = _cover(DISC, dx - along * run, dy - along * rise, radius)
                _blend(pixels, column, row, colours[i], cover)
            budget -= 1 + right - left
    return budget


@kernel
def paint_boxes(
    pixels: Array, clip: Clip, budget: int, colours: Array, x1s: Array, y1s: Array, x2s: Array, y2s: Array
) -> int:
    """Rectangles between two corners: whole pixels, so that neighbours leave no seam, and at least one."""
    for i in range(len(x1s)):
        if not abs(x1s[i]) + abs(y1s[i]) + abs(x2s[i]) + abs(y2s[i]) < _FAR:
            continue
        x, y = min(x1s[i], x2s[i]), min(y1s[i], y2s[i])
        left, right = _between(x, max(x1s[i], x2s[i], x + 1), clip[0], clip[2])
        top, bottom = _between(y, max(y1s[i], y2s[i], y + 1), clip[1], clip[3])
        if left == right or (budget < 0 and max(right - left, bottom - top) > _SMALL):
            continue
        for row in range(top, bottom):
            for column in range(left, right):
                _blend(pixels, column, row, colours[i], 1.0)
        budget -= (right - left) * (bottom - top)
    return budget
