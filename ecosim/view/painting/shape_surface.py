"""A surface that shapes are painted on in bulk."""

import gc
from collections.abc import Callable

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.painting import raster

Lengths = Array | float
Colours = Array | int

_MOST_OVERDRAW = 32


def blank(size: tuple[int, int]) -> pygame.Surface:
    """A surface in the kernels' pixel format, whatever the display's is."""
    return pygame.Surface(size, 0, 32, (0xFF0000, 0xFF00, 0xFF, 0))


def _column(values: Array | float, count: int, kind: type) -> Array:
    """Of one length and type: the kernels check no index, and compile for each type, read-only or strided."""
    if isinstance(values, np.ndarray) and values.shape == (count,) and values.dtype == kind and values.flags.carray:
        return values
    return np.full(count, values, kind)


class ShapeSurface:
    """Each argument is a column or one value for all. Lengths are in pixels. The surface's clip holds."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.surface = blank(size)
        self.begin()

    def begin(self) -> None:
        """Start a picture, with a new budget of pixels."""
        self._budget = _MOST_OVERDRAW * self.surface.width * self.surface.height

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
