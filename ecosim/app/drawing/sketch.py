"""The `Sketch`, which is like a `Canvas` but for system functions, and draws one shape at a time.

Each method works both compiled and as Python.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unicode import _get_code_point

from ecosim.app.drawing.canvas import check_colour
from ecosim.app.drawing.command_bytes import from_bytes, to_bytes
from ecosim.compiler.name_cache import NameCache
from ecosim.compiler.routines import native
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.compiler.vector import Pair
from ecosim.kernels import Array, no_allocation, span, subroutine, unsigned
from ecosim.protocols.scene import DrawCommand

WHITE = "#ffffff"


def enlarged(array: Array, length: int) -> Array:
    """A copy of an array, with room for twice `length` items."""
    larger = np.zeros(2 * length, array.dtype)
    larger[: len(array)] = array
    return larger


@subroutine
def put_word(out: Array, at: int, word: int) -> None:
    """Write 32 bits, lowest byte first."""
    for byte in range(4):
        out[unsigned(at + byte)] = (word >> 8 * byte) & 255


@subroutine
def _put_float(out: Array, at: int, number: float) -> None:
    put_word(out, at, int(np.float32(number).view(np.int32)))


@subroutine
def _put_strengths(out: Array, strengths: Array) -> None:
    """Turn values from 0 to 1 into bytes from 0 to 255."""
    for index in span(0, len(strengths)):
        strength = strengths[index]
        out[index] = 255 if strength >= 1 else int(255 * strength) if strength > 0 else 0


def _define_code_point(text: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        return context.compile_internal(builder, lambda text, index: _get_code_point(text, index), signature, values)

    return types.int64(types.unicode_type, types.int64), generate


@native(_define_code_point)
def _code_point(text: str, index: int) -> int:
    """The code of one character. In compiled code, `text[index]` would allocate a new string."""
    return ord(text[index])


class Sketch(Struct):
    """What a painter draws on if it is a system function. It is like a `Canvas`, but draws one shape at a time.

    ```python
    @ecosim.system
    def halo(body: ecosim.Body, sketch: ecosim.Sketch) -> None:
        sketch.ring(body.position, 2 * body.radius, "#fff254")
    ```

    Give the function to `App.add_painter`. The parameter must be called `sketch`. Points are (x, y) in tiles, and
    colours are "#rrggbb" or "#rrggbbaa".
    """

    # The draw commands in the format of `command_bytes`, one after another, and where each begins and ends.
    content: Array = shared(np.zeros(256, np.uint8))
    bounds: Array = shared(np.zeros(16, np.int64))
    count: int = shared(0)
    # It rises each time that the sketch is drawn afresh.
    version: int = shared(0)
    # The numbers of the last command's kind and colour. A further shape with the same two joins that command.
    _kinds: NameCache = shared(NameCache)
    _colours: NameCache = shared(NameCache)
    _last_kind: int = shared(0)
    _last_colour: int = shared(0)
    _is_in_inset: bool = shared(False)

    def __init__(self) -> None:
        numbers: dict[str, int] = {}
        self._kinds = NameCache(lambda kind: numbers.setdefault(kind, len(numbers) + 1))
        self._colours = NameCache(lambda colour: numbers.setdefault(check_colour(colour), len(numbers) + 1))
        self._loaded: list[bytes] = []

    def circle(self, at: Pair, radius: float, colour: str) -> None:
        """Draw a filled circle, centred `at` this point."""
        self._shape("circles", colour, (float(at[0]), float(at[1]), float(radius)))

    def ring(self, at: Pair, radius: float, colour: str) -> None:
        """Draw the outline of a circle, centred `at` this point."""
        self._shape("rings", colour, (float(at[0]), float(at[1]), float(radius)))

    def line(self, start: Pair, end: Pair, colour: str) -> None:
        """Draw a thin line from `start` to `end`."""
        self._shape("lines", colour, (float(start[0]), float(start[1]), float(end[0]), float(end[1])))

    def rect(self, corner: Pair, size: Pair, colour: str) -> None:
        """Draw a rectangle. `corner` is the top left corner, and `size` the width and height."""
        self._shape("rects", colour, (float(corner[0]), float(corner[1]), float(size[0]), float(size[1])))

    def rod(self, start: Pair, end: Pair, radius: float, colour: str) -> None:
        """Draw a thick line with round ends, on top of the organisms. `radius` is half the thickness."""
        self._shape("rods", colour, (float(start[0]), float(start[1]), float(end[0]), float(end[1]), float(radius)))

    def cells(self, layer: Array, colour: str) -> None:
        """Colour each tile of the arena as strongly as its value in `layer`, from 0 to 1. That is indexed [x, y]."""
        width, height = layer.shape
        if not width * height:
            raise ValueError("cells takes a value for each x and y")
        self._begin("cells", colour)
        self._put_number(width, False)
        self._put_text(" ")
        at = self._extend(width * height)
        for x in range(width):
            _put_strengths(self.content[at + x * height :], layer[x])

    def tint(self, colour: str) -> None:
        """Tint the whole ground with a colour."""
        self._begin("tint", colour)

    def caption(self, text: str, colour: str = WHITE) -> None:
        """Show a line of text above the arena."""
        self._begin("caption", colour)
        self._put_text(text)

    def counter(self, label: str, value: int) -> None:
        """Show a whole number, with its label, in the header of the window."""
        self._begin("counter", WHITE)
        self._put_text(label)
        self._put_text("\t")
        self._put_number(int(value), True)

    def follow(self, centre: Pair, side: float) -> None:
        """Point the camera at a square instead of the whole arena."""
        self._region("focus", "", (centre[0] - side / 2, centre[1] - side / 2), (side, side))

    def ruler(self, axis: str, unit: str = "") -> None:
        """Draw labelled lines at round values along the `axis` "x" or "y". The labels of y count upwards from y = 0."""
        if len(axis) != 1 or not 120 <= _code_point(axis, 0) <= 121:  # "x" and "y"
            raise ValueError("the axis of a ruler should be 'x' or 'y'")
        self._begin("ruler", WHITE)
        self._put_text(axis)
        self._put_text("\t")
        self._put_text(unit)

    def pane(self, title: str, centre: Pair, side: float) -> None:
        """Until you call `close`, draw in a small extra picture that shows the square around `centre`."""
        self._region("pane", title, (centre[0] - side / 2, centre[1] - side / 2), (side, side))

    def plot(self, title: str, corner: Pair, size: Pair) -> None:
        """Until you call `close`, draw on a small chart that shows the rectangle of this `corner` and `size`."""
        self._region("plot", title, corner, size)

    def close(self) -> None:
        """End a pane or a plot."""
        self._begin("close", WHITE)
        self._is_in_inset = False

    def _region(self, kind: str, title: str, corner: Pair, size: Pair) -> None:
        self._begin(kind, WHITE)
        self._is_in_inset = True
        self._put_text(title)
        self._put_floats((float(corner[0]), float(corner[1]), float(size[0]), float(size[1])))

    def _shape(self, kind: str, colour: str, row: tuple[float, ...]) -> None:
        if self._kinds[kind] != self._last_kind or self._colours[colour] != self._last_colour:
            self._begin(kind, colour)
        self._put_floats(row)

    @no_allocation
    def _begin(self, kind: str, colour: str) -> None:
        self._last_kind, self._last_colour = self._kinds[kind], self._colours[colour]
        if self.count + 2 > len(self.bounds):
            self._make_room(0)
        self.bounds[self.count + 1] = self.bounds[self.count]
        self.count += 1
        for text in (kind, colour):
            self._put_text(text)
            self._put_text(" ")

    def _extend(self, size: int) -> int:
        """Make the last command `size` bytes longer, and return where the new bytes go."""
        at = self.bounds[unsigned(self.count)]
        if at + size > len(self.content):
            self._make_room(at + size)
        self.bounds[unsigned(self.count)] = at + size
        return int(at)

    def _put_floats(self, row: tuple[float, ...]) -> None:
        at = self._extend(4 * len(row))
        for index in range(len(row)):
            _put_float(self.content, at + 4 * index, row[index])

    @no_allocation
    def _put_text(self, text: str) -> None:
        """Append text as UTF-8. A lone surrogate, which UTF-8 cannot hold, becomes a question mark."""
        at = self._extend(4 * len(text))
        content = self.content
        for index in range(len(text)):
            code = _code_point(text, index)
            code = 63 if 0xD800 <= code < 0xE000 else code
            extra_bytes = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
            content[at] = (0xFF80 >> extra_bytes) & 255 | code >> 6 * extra_bytes if extra_bytes else code
            for byte in range(1, extra_bytes + 1):
                content[at + byte] = 0x80 | (code >> 6 * (extra_bytes - byte)) & 63
            at += 1 + extra_bytes
        self.bounds[self.count] = at

    @no_allocation
    def _put_number(self, number: int, has_commas: bool) -> None:
        if number < 0:
            self._put_text("-")
        rest, digits = unsigned(abs(number)), 1
        while digits < 19 and rest >= unsigned(10**digits):
            digits += 1
        size = digits + (digits - 1) // 3 * has_commas
        at = self._extend(size)
        for place in range(size):
            if has_commas and place % 4 == 3:
                self.content[at + size - 1 - place] = 44  # a comma
            else:
                self.content[at + size - 1 - place] = unsigned(48) + rest % unsigned(10)
                rest //= unsigned(10)

    @in_python
    def _make_room(self, size: int) -> None:
        if size > len(self.content):
            self.content = enlarged(self.content, size)
        if self.count + 2 > len(self.bounds):
            self.bounds = enlarged(self.bounds, self.count + 2)

    def _clear(self) -> None:
        self.count = self._last_kind = 0
        self._is_in_inset = False
        self.version += 1

    def _finish(self) -> None:
        """Close a pane or a plot that a painter has left open, which would take the next painter's shapes."""
        if self._is_in_inset:
            self.close()

    def _load(self, commands: list[DrawCommand]) -> None:
        """Replace the contents with the commands of a `Canvas`."""
        if (loaded := [*map(to_bytes, commands)]) != self._loaded:
            self._loaded, self.count, self.version = loaded, len(loaded), self.version + 1
            joined = np.frombuffer(b"".join(loaded), np.uint8)
            self._make_room(len(joined))
            self.content[: len(joined)], self.bounds[1 : len(loaded) + 1] = joined, [*accumulate(map(len, loaded))]

    def _commands(self) -> list[DrawCommand]:
        bounds = self.bounds[: self.count + 1].tolist()
        return [from_bytes(self.content[begin:end].tobytes()) for begin, end in pairwise(bounds)]
