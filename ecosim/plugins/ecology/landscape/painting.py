"""Painting a layer: how strokes are written in a world file, which tiles they cover, and the limits on them."""

from functools import lru_cache
from itertools import pairwise
from math import ceil, floor
from typing import Annotated, Any

import numpy as np
import pydantic

import ecosim
from ecosim import setting
from ecosim.kernels import Array

MAX_POINTS = 10_000
# The most tiles that a layer's strokes may have to look at, which bounds the time to load them.
MAX_TILES_VISITED = 200_000_000

Tile = tuple[int, int]


class PaintStroke(ecosim.Settings):
    """A stroke of paint gives one value to every tile near its path."""

    value: Annotated[float, setting("The value that the tiles get")]
    radius: Annotated[float, setting("How far from the path a tile's centre may be, in tiles", above=0)]
    path: Annotated[
        tuple[Tile, ...],
        setting("The x and y of the tiles that the brush passed, which are joined by straight lines"),
        pydantic.Field(min_length=1),
    ]

    def segments(self) -> list[tuple[Tile, Tile]]:
        return [*pairwise(self.path)] or [(self.path[0], self.path[0])]


def _box(start: Tile, end: Tile, radius: float, shape: tuple[int, int]) -> tuple[range, range]:
    """The columns and rows of the arena that a segment may reach."""
    xs, ys = (
        range(max(ceil(min(one, other) - radius), 0), min(floor(max(one, other) + radius) + 1, side))
        for one, other, side in zip(start, end, shape, strict=True)
    )
    return xs, ys


def _covered(start: Tile, end: Tile, radius: float, xs: range, ys: range) -> Array:
    """Which tiles of these columns and rows are within `radius` of the segment."""
    x, y = np.array(xs, float)[:, None] - start[0], np.array(ys, float) - start[1]
    dx, dy = float(end[0] - start[0]), float(end[1] - start[1])
    along = np.clip((x * dx + y * dy) / max(dx * dx + dy * dy, 1), 0, 1)
    x, y = x - along * dx, y - along * dy
    return np.less_equal(x * x + y * y, radius * radius)


def check_strokes(strokes: tuple[PaintStroke, ...], shape: tuple[int, int], key: str) -> None:
    if (points := sum(len(stroke.path) for stroke in strokes)) > MAX_POINTS:
        raise ecosim.SettingError(key, f"found {points:,} points, but the limit is {MAX_POINTS:,}")
    boxes = (_box(*segment, stroke.radius, shape) for stroke in strokes for segment in stroke.segments())
    if sum(len(xs) * len(ys) for xs, ys in boxes) > MAX_TILES_VISITED:
        raise ecosim.SettingError(key, f"its strokes pass over more than {MAX_TILES_VISITED:,} tiles; use a picture")


@lru_cache(4)  # a change to any other setting finds the same strokes
def coat_of(strokes: tuple[PaintStroke, ...], shape: tuple[int, int]) -> Array:
    """The value that the strokes give each tile, or NaN where there is no paint."""
    coat = np.full(shape, np.nan)
    for stroke in strokes:
        for start, end in stroke.segments():
            xs, ys = _box(start, end, stroke.radius, shape)
            if xs and ys:
                coat[xs.start : xs.stop, ys.start : ys.stop][_covered(start, end, stroke.radius, xs, ys)] = stroke.value
    return coat


def add_stroke(
    key: str, strokes: tuple[PaintStroke, ...], shape: tuple[int, int], new: ecosim.Stroke
) -> dict[str, Any]:
    """The change of settings that paints one more stroke. If it goes on from the last one, it becomes part of that."""
    start, end = ((floor(x), floor(y)) for x, y in (new.start, new.end))
    if not _covered(start, end, new.reach, *_box(start, end, new.reach, shape)).any():
        return {}
    path: tuple[Tile, ...] = (start,)
    if strokes and (strokes[-1].value, strokes[-1].radius, strokes[-1].path[-1]) == (new.value, new.reach, start):
        if end == start:
            return {}
        path, strokes = strokes[-1].path, strokes[:-1]
    stroke = PaintStroke(value=new.value, radius=new.reach, path=path if end == start else (*path, end))
    return {key: [each.model_dump(mode="json") for each in (*strokes, stroke)]}
