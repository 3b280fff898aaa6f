"""What a plugin draws on. It collects shapes as data, so they can be shown, saved or both."""

import re
from typing import SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from ecosim.errors import InputError
from ecosim.scene import COLOUR, Mark, MarkKind


class Canvas:
    """Points are (x, y) or arrays of them, in tiles. Colours are "#rrggbb", or "#rrggbbaa" to be see-through."""

    def __init__(self) -> None:
        self.marks: list[Mark] = []

    def circles(self, at: ArrayLike, radius: ArrayLike, colour: str) -> None:
        self._add("circles", colour, _points(at), np.reshape(radius, (-1, 1)))

    def rings(self, at: ArrayLike, radius: ArrayLike, colour: str) -> None:
        self._add("rings", colour, _points(at), np.reshape(radius, (-1, 1)))

    def lines(self, start: ArrayLike, end: ArrayLike, colour: str) -> None:
        self._add("lines", colour, _points(start), _points(end))

    def rects(self, corner: ArrayLike, size: ArrayLike, colour: str) -> None:
        self._add("rects", colour, _points(corner), _points(size))

    def tint(self, colour: str) -> None:
        """Wash the ground with a colour."""
        self.marks.append(Mark("tint", _checked(colour), np.empty((0, 0), np.float32)))

    def caption(self, text: str, colour: str = "#ffffff") -> None:
        """Show a line of text above the field."""
        self.marks.append(Mark("caption", _checked(colour), np.empty((0, 0), np.float32), str(text)))

    def counter(self, label: str, value: SupportsInt) -> None:
        """Show a number in the header."""
        self.marks.append(Mark("counter", "#ffffff", np.empty((0, 0), np.float32), f"{label}\t{int(value):,}"))

    def _add(self, kind: MarkKind, colour: str, first: ArrayLike, second: ArrayLike) -> None:
        (count,), width = np.broadcast_shapes(np.shape(first)[:1], np.shape(second)[:1]), np.shape(second)[1]
        shapes = np.empty((count, 2 + width), np.float32)
        shapes[:, :2], shapes[:, 2:] = first, second
        self.marks.append(Mark(kind, _checked(colour), shapes))


def _points(points: ArrayLike) -> ArrayLike:
    return np.reshape(points, (-1, 2))


def _checked(colour: str) -> str:
    if not isinstance(colour, str) or not re.fullmatch(COLOUR, colour):
        raise InputError(f"found the colour {colour!r}, but it should be like '#56b4e9' or '#56b4e980'")
    return colour
