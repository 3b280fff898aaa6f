"""A pygame surface that paints whole arrays of shapes in one call, and limits overdraw by leaving out large shapes."""

import gc
from collections.abc import Callable

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.painting import raster

Lengths = Array | float
Colours = Array | int

_MAX_OVERDRAW = 32  # how many times over one picture may cover the surface before large shapes are left out


def new_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a black surface in the kernels' pixel format, whatever the display's is."""
    return pygame.Surface(size, 0, 32, (0xFF0000, 0xFF00, 0xFF, 0))


def _column(values: Array | float, count: int, dtype: type) -> Array:
    """Return a plain array of `count` values. The kernels check no index, and would compile again for each type."""
    if isinstance(values, np.ndarray) and values.shape == (count,) and values.dtype == dtype and values.flags.carray:
        return values
    return np.full(count, values, dtype)


class ShapeSurface:
    """This surface paints batches of shapes, within the clip rectangle of `surface`.

    Each argument is an array with a value for each shape, or one value for all. Lengths are in pixels.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.surface = new_surface(size)
        self.begin()

    def begin(self) -> None:
        """Start a picture, with a new budget of pixels."""
        self._budget = _MAX_OVERDRAW * self.surface.width * self.surface.height

    def spots(self, form: int, colours: Colours, x: Lengths, y: Lengths, radius: Lengths) -> None:
        self._paint(raster.paint_spots, colours, (x, y, radius), form)

    def lines(self, colours: Colours, x1: Lengths, y1: Lengths, x2: Lengths, y2: Lengths, radius: Lengths) -> None:
        self._paint(raster.paint_lines, colours, (x1, y1, x2, y2, radius))

    def boxes(self, colours: Colours, x1: Lengths, y1: Lengths, x2: Lengths, y2: Lengths) -> None:
        self._paint(raster.paint_boxes, colours, (x1, y1, x2, y2))

    def _paint(self, paint: Callable[..., int], colours: Colours, lengths: tuple[Lengths, ...], *options: int) -> None:
        count = np.broadcast(colours, *lengths).size
        clip = self.surface.get_clip()
        if count and clip:
            columns = [_column(length, count, np.float64) for length in lengths]
            self._budget = paint(
                pygame.surfarray.pixels2d(self.surface).T,
                (clip.left, clip.top, clip.right, clip.bottom),
                self._budget,
                _column(colours, count, np.int64),
                *columns,
                *options,
            )
            # Compiling leaves the call's arguments in a cycle of garbage, and the pixels among them lock the surface.
            if self.surface.get_locked():
                gc.collect()
