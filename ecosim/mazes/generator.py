"""Generating a random maze from a seed: how its passages are carved, and how loops are added."""

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array, kernel, uniform, unsigned
from ecosim.mazes.maze import MAX_SIDE, Maze, exits_from_openings

_STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))
# The two random streams.
_CARVING, _KNOCKING = 0, 1


@kernel
def _carve(width: int, height: int, seed: int) -> Array:
    """Carve a maze by a random depth-first walk.

    The result is true at [0, y, x] where the way down from a cell is open, and at [1, y, x] for the way to the right.
    """
    openings = np.zeros((2, height, width), np.bool_)
    seen = np.zeros((height, width), np.bool_)
    trail = np.empty((width * height, 2), np.int32)
    depth, x, y = 0, 0, height - 1
    for draw in range(2 * (width * height - 1)):
        seen[y, x] = True
        best, next_x, next_y = -1.0, x, y
        for side in range(4):
            to_x, to_y = x + _STEPS[side][0], y + _STEPS[side][1]
            if 0 <= to_x < width and 0 <= to_y < height and not seen[to_y, to_x]:
                priority = uniform(seed, _CARVING, 4 * draw + side)
                if priority > best:
                    best, next_x, next_y = priority, to_x, to_y
        if best < 0.0:
            depth -= 1
            x, y = trail[depth, 0], trail[depth, 1]
        else:
            openings[int(next_y == y), min(y, next_y), min(x, next_x)] = True
            trail[depth, 0], trail[depth, 1] = x, y
            depth, x, y = depth + 1, next_x, next_y
    return openings


@kernel
def _knock_out(openings: Array, seed: int, count: int) -> None:
    """Open exactly `count` more inner walls of a maze that has no loops. Every choice is equally likely."""
    _, height, width = openings.shape
    left = (width - 1) * (height - 1)
    for axis in range(2):
        for y in range(height - 1 + axis):
            for x in range(width - axis):
                if not openings[axis, y, x]:
                    if uniform(seed, _KNOCKING, left) * left < count:
                        openings[axis, y, x] = True
                        count -= 1
                    left -= 1


def generate(width: int, height: int, seed: int, loops: float = 0.0) -> Maze:
    """Generate a random maze of thin walls, `width` by `height` cells, each from 1 to 2,048.

    The start is at the bottom left and the goal at the top right. At first there is exactly one route between any two
    cells. Then the fraction `loops` of the inner walls, from 0 to 1, is removed. The same seed gives the same maze on
    every machine.
    """
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise InputError(f"a maze must be 1 to {MAX_SIDE} cells each way, not {width} x {height}")
    if not 0 <= loops <= 1:
        raise InputError(f"loops must be a fraction from 0 to 1, not {loops}")
    key = unsigned(int(seed) % 2**64)
    openings = _carve(width, height, key)
    _knock_out(openings, key, round(loops * (width - 1) * (height - 1)))
    exits = exits_from_openings(openings[0, :-1], openings[1, :, :-1])
    return Maze(exits, np.zeros(exits.shape, np.bool_), (0, height - 1), ((width - 1, 0),))
