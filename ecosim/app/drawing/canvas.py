"""The `Canvas` that a plugin's Python code draws on: its shapes, captions, counters and insets, and their defaults and
errors.

It collects draw commands, which can then be shown, saved or both.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.colours import COLOUR_PATTERN, packed_colour
from ecosim.common.errors import InputError
from ecosim.common.wording import counted, shortened
from ecosim.kernels import Array
from ecosim.protocols.scene import DrawCommand, DrawKind

# One colour for all the shapes, or one for each.
Colours = str | Sequence[str] | Array

_NO_SHAPES = np.empty((0, 0), np.float32)
_is_colour = re.compile(COLOUR_PATTERN).fullmatch


class Canvas:
    """What a painter draws on; see `App.add_painter`.

    ```python
    def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
        for body in world.columns(ecosim.Body):
            canvas.rings(body.position, 2 * body.radius, "#fff254")
    ```

    A point is (x, y) in tiles, with y downwards. A colour is "#rrggbb", or "#rrggbbaa" to be see-through. `circles`,
    `rings`, `lines`, `rects` and `rods` draw many shapes in one call: each argument is either one value for all the
    shapes, or a list or array with one for each.
    """

    def __init__(self) -> None:
        self.commands: list[DrawCommand] = []

    def circles(self, at: ArrayLike, radius: ArrayLike, colour: Colours) -> None:
        """Draw filled circles, centred `at` these points."""
        self._add("circles", colour, _points(at), _column(radius))

    def rings(self, at: ArrayLike, radius: ArrayLike, colour: Colours) -> None:
        """Draw the outlines of circles, centred `at` these points."""
        self._add("rings", colour, _points(at), _column(radius))

    def lines(self, start: ArrayLike, end: ArrayLike, colour: Colours) -> None:
        """Draw thin lines from `start` to `end`."""
        self._add("lines", colour, _points(start), _points(end))

    def rects(self, corner: ArrayLike, size: ArrayLike, colour: Colours) -> None:
        """Draw rectangles. `corner` is the top left corner, and `size` the width and height."""
        self._add("rects", colour, _points(corner), _points(size))

    def rods(self, start: ArrayLike, end: ArrayLike, radius: ArrayLike, colour: Colours) -> None:
        """Draw thick lines with round ends, on top of the organisms. `radius` is half the thickness."""
        self._add("rods", colour, _points(start), _points(end), _column(radius))

    def cells(self, layer: ArrayLike, colour: str) -> None:
        """Colour each tile of the arena as strongly as its value in `layer`, from 0 to 1. That is indexed [x, y]."""
        if (values := np.asarray(layer)).ndim != 2 or not values.size:
            raise InputError(f"cells takes a value for each x and y, but got an array of shape {values.shape}")
        strengths = values if values.dtype == bool else np.fmin(np.fmax(values, 0), 1)
        self.commands.append(DrawCommand("cells", check_colour(colour), (strengths * np.uint8(255)).astype(np.uint8)))

    def follow(self, centre: ArrayLike, side: float) -> None:
        """Point the camera at a square instead of the whole arena. The square may lie outside the arena."""
        self.commands.append(_region("focus", "", np.subtract(centre, side / 2), side))

    def ruler(self, axis: str, unit: str = "") -> None:
        """Draw labelled lines at round values along the `axis` "x" or "y". The labels of y count upwards from y = 0."""
        if axis not in ("x", "y"):
            raise InputError(f"found the axis {shortened(repr(axis))}, but it should be 'x' or 'y'")
        self.commands.append(DrawCommand("ruler", "#ffffff", _NO_SHAPES, f"{axis}\t{unit}"))

    def pane(self, title: str, centre: ArrayLike, side: float) -> AbstractContextManager[None]:
        """Within this `with` block, draw in a small extra picture that shows the square around `centre`.

        Up to six panes stand side by side below the arena.
        """
        return self._inset(_region("pane", title, np.subtract(centre, side / 2), side))

    def plot(self, title: str, corner: ArrayLike, size: ArrayLike) -> AbstractContextManager[None]:
        """Within this `with` block, draw on a small chart that shows the rectangle of this `corner` and `size`.

        Up to two plots stand at the top of the arena. Captions within the block become the chart's key.
        """
        return self._inset(_region("plot", title, corner, size))

    @contextmanager
    def _inset(self, command: DrawCommand) -> Iterator[None]:
        self.commands.append(command)
        try:
            yield
        finally:
            self.commands.append(DrawCommand("close", "#ffffff", _NO_SHAPES))

    def tint(self, colour: str) -> None:
        """Tint the whole ground with a colour."""
        self.commands.append(DrawCommand("tint", check_colour(colour), _NO_SHAPES))

    def caption(self, text: str, colour: str = "#ffffff") -> None:
        """Show a line of text above the arena."""
        self.commands.append(DrawCommand("caption", check_colour(colour), _NO_SHAPES, str(text)))

    def counter(self, label: str, value: SupportsInt) -> None:
        """Show a whole number, with its label, in the header of the window."""
        self.commands.append(DrawCommand("counter", "#ffffff", _NO_SHAPES, f"{label}\t{int(value):,}"))

    def histogram(self, title: str, values: ArrayLike, axis: str = "") -> None:
        """Show a histogram of `values` in the side bar. `axis` says what they are, and in which unit."""
        with np.errstate(over="ignore"):
            shapes = _column(values).astype(np.float32)
        self.commands.append(DrawCommand("histogram", "#ffffff", shapes, f"{title}\t{axis}".replace("\0", " ")))

    def paste(self, drawn: "Canvas") -> None:
        """Add all that is on another canvas. A painter can keep its own `ecosim.Canvas()` for what seldom changes."""
        self.commands += drawn.commands

    def _add(self, kind: DrawKind, colour: Colours, *parts: Array) -> None:
        colours = _each_packed(colour) if isinstance(colour, list | tuple | np.ndarray) else None
        lengths = [len(part) for part in (*parts, colours) if part is not None]
        count = next((length for length in lengths if length != 1), 1)
        if any(length not in (1, count) for length in lengths):
            nouns = [("point", "") if part.shape[1] == 2 else ("radius", "radii") for part in parts] + [("colour", "")]
            found = ", ".join(counted(length, *noun) for length, noun in zip(lengths, nouns, strict=False))
            raise InputError(f"{kind} got {found}, but each argument needs one value, or one for every shape")
        shapes = np.empty((count, 2 * len(parts) - 2 + parts[-1].shape[1]), np.float32)
        for index, part in enumerate(parts):
            shapes[:, 2 * index : 2 * index + 2] = part
        if colours is None:
            self.commands.append(DrawCommand(kind, check_colour(colour), shapes))
        else:
            self.commands.append(DrawCommand(kind, "#ffffff", shapes, colours=np.full(count, colours)))


def _region(kind: DrawKind, title: str, corner: ArrayLike, size: ArrayLike) -> DrawCommand:
    shapes = np.empty((1, 4), np.float32)
    shapes[0, :2], shapes[0, 2:] = corner, size
    return DrawCommand(kind, "#ffffff", shapes, str(title))


def _points(points: ArrayLike) -> Array:
    if (array := np.asarray(points)).size and array.shape[-1:] != (2,):
        raise InputError(f"found an array of shape {array.shape}, but points are (x, y), or rows of x and y")
    return array.reshape(-1, 2)


def _column(numbers: ArrayLike) -> Array:
    return np.asarray(numbers).reshape(-1, 1)


def _each_packed(colours: Sequence[str] | Array) -> Array:
    texts = colours.ravel().tolist() if isinstance(colours, np.ndarray) else colours
    # Many shapes usually share a few colours, so each is read once. Whatever is no text is refused before it is hashed.
    distinct = dict.fromkeys(text if isinstance(text, str) else check_colour(text) for text in texts)
    packed = {text: packed_colour(check_colour(text)) for text in distinct}
    return np.array([packed[text] for text in texts], np.uint32)


def check_colour(colour: object) -> str:
    if not isinstance(colour, str) or not _is_colour(colour):
        raise InputError(
            f"found the colour {shortened(repr(colour))}, but it should be one like '#56b4e9' or '#56b4e980'"
        )
    return colour
