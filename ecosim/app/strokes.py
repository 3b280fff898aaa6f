"""From where the pointer went to numbers that are fit for a world file."""

import math

from ecosim.protocols.controls import Point, Stroke


def tidy(value: float, reach: float) -> float:
    """Rounded to steps such as 0.5, 1, 5 or 10: about half a stroke's `reach`, so finer when zoomed in."""
    most = min(max(0.6 * reach, 1e-4), 1e6)
    step = max(step for power in range(-4, 7) for step in (10.0**power, 5 * 10.0**power) if step <= most)
    return as_typed(round(value / step) * step)


def as_typed(value: float) -> float:
    """Without the dust that sums of decimals leave, and with no point if it is whole."""
    value = round(value, 9)
    return int(value) if value == int(value) else value


def tidy_point(point: Point, reach: float, size: Point) -> list[float]:
    """A tidy place on a field of that size. One within reach of an edge is on it, so that a wall leaves no crack."""
    return [
        0 if along < reach else as_typed(side) if along > side - reach else tidy(along, reach)
        for along, side in zip(point, size, strict=True)
    ]


def tidy_shift(stroke: Stroke) -> Point:
    """How far a stroke drags a thing."""
    (x1, y1), (x2, y2) = stroke.start, stroke.end
    return tidy(x2 - x1, stroke.reach), tidy(y2 - y1, stroke.reach)


def grabs(stroke: Stroke, place: Point, radius: float = 0.0) -> bool:
    """Whether a stroke begins on a round thing."""
    return math.dist(stroke.start, place) <= radius + stroke.reach
