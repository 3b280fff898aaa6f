"""How drawing tools round the pointer's position into tidy numbers for a world file, and when a drag
grabs something.
"""

import math

from ecosim.protocols.controls import Point, Stroke


def tidy(value: float, reach: float) -> float:
    """Round a length or coordinate that the user has dragged, so that it looks good in a world file.

    It is rounded to a multiple of 0.1, 0.5, 1, 5 or the like that is about half of `reach`. Pass `stroke.reach`, which
    is smaller when the user has zoomed in.
    """
    max_step = min(max(0.6 * reach, 1e-4), 1e6)
    step = max(step for power in range(-4, 7) for step in (10.0**power, 5 * 10.0**power) if step <= max_step)
    return as_typed(round(value / step) * step)


def as_typed(value: float) -> float:
    """A number as a person would type it: without floating-point noise, and as an int if it is whole."""
    value = round(value, 9)
    return int(value) if value == int(value) else value


def tidy_point(point: Point, reach: float, size: Point) -> list[float]:
    """Round a point as `tidy` does, and keep it within an arena of this `size`. It returns `[x, y]`.

    A point within `reach` of an edge is put on that edge, so that a wall leaves no gap.
    """
    return [
        0 if along < reach else as_typed(side) if along > side - reach else tidy(along, reach)
        for along, side in zip(point, size, strict=True)
    ]


def tidy_shift(stroke: Stroke) -> Point:
    """How far a stroke drags something, as a (dx, dy) that is rounded as by `tidy`."""
    (x1, y1), (x2, y2) = stroke.start, stroke.end
    return tidy(x2 - x1, stroke.reach), tidy(y2 - y1, stroke.reach)


def grabs(stroke: Stroke, place: Point, radius: float = 0.0) -> bool:
    """Whether a stroke begins on a circle with its centre at `place`, or within the stroke's reach of that circle."""
    return math.dist(stroke.start, place) <= radius + stroke.reach
