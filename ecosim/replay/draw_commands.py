"""What plugins drew, as bytes. A mark that is as in the last tick, or has only grown, is not stored again."""

import struct
from collections.abc import Iterable

import numpy as np

from ecosim.app.drawing.command_bytes import from_bytes
from ecosim.app.drawing.sketch import Sketch, put_word
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.kernels import Array, span, subroutine
from ecosim.protocols.scene import DrawCommand
from ecosim.replay.container import DamageError
from ecosim.replay.serialisation import trusting

_COUNT = struct.Struct("<i")
# How many of the bytes of the last tick's mark in this place are kept, and how many follow.
_CHANGE = struct.Struct("<II")
COUNT_BYTES, CHANGE_BYTES = _COUNT.size, _CHANGE.size
AS_BEFORE = -1


@subroutine
def _copy(source: Array, target: Array, count: int) -> None:
    for index in span(0, count):
        target[index] = source[index]


@subroutine
def _begin_alike(one: Array, other: Array, count: int) -> bool:
    """It does not stop at the first difference, so that the compiler can compare many bytes at once."""
    differing = np.uint8(0)
    for index in span(0, count):
        differing = np.uint8(differing | (one[index] ^ other[index]))
    return bool(differing == 0)


class _SketchEncoder(Struct):
    """One sketch, with a copy of what it held in the last tick."""

    sketch: Sketch = shared(Sketch)
    content: Array = shared(np.zeros(0, np.uint8))
    bounds: Array = shared(np.zeros(1, np.int64))
    count: int = shared(0)
    version: int = shared(-1)
    # How many marks of other sketches came before its own, or -1 after a restart.
    place: int = shared(-1)

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch

    def encode(self, place: int, out: Array, at: int) -> int:
        sketch, known = self.sketch, self.count if place == self.place else 0
        is_redrawn = sketch.version != self.version
        for mark in range(sketch.count):
            new, kept = sketch.content[sketch.bounds[mark] : sketch.bounds[mark + 1]], 0
            if mark < known:
                old = self.content[self.bounds[mark] : self.bounds[mark + 1]]
                if not is_redrawn or (len(old) <= len(new) and _begin_alike(old, new, len(old))):
                    kept = len(old)
            put_word(out, at, kept)
            put_word(out, at + 4, len(new) - kept)
            _copy(new[kept:], out[at + CHANGE_BYTES :], len(new) - kept)
            at += CHANGE_BYTES + len(new) - kept
        if is_redrawn:
            self._remember()
        self.place = place
        return at

    def _remember(self) -> None:
        sketch = self.sketch
        if len(self.content) < len(sketch.content) or len(self.bounds) < len(sketch.bounds):
            self._make_room()
        _copy(sketch.content, self.content, sketch.bounds[sketch.count])
        _copy(sketch.bounds, self.bounds, sketch.count + 1)
        self.count, self.version = sketch.count, sketch.version

    @in_python
    def _make_room(self) -> None:
        self.content, self.bounds = np.empty_like(self.sketch.content), np.empty_like(self.sketch.bounds)


class DrawCommandEncoder(Struct):
    """Codes the marks of several sketches as one list."""

    parts: tuple[_SketchEncoder, ...] = shared([_SketchEncoder])
    last_count: int = shared(0)

    def __init__(self, sketches: Iterable[Sketch]) -> None:
        self.parts = tuple(map(_SketchEncoder, sketches))

    def restart(self) -> None:
        self.last_count = 0
        for part in self.parts:
            part.place = -1

    def most_bytes(self) -> int:
        most = COUNT_BYTES
        for part in self.parts:
            most += part.sketch.bounds[part.sketch.count] + CHANGE_BYTES * part.sketch.count
        return most

    def encode(self, out: Array, at: int) -> int:
        """Code this tick's marks into `out` from `at`, and return where they end."""
        count, end = 0, at + COUNT_BYTES
        for part in self.parts:
            end = part.encode(count, out, end)
            count += part.count
        # No mark is empty, so one to which nothing is added has been kept whole.
        is_as_before = count == self.last_count and end == at + COUNT_BYTES + CHANGE_BYTES * count
        put_word(out, at, AS_BEFORE if is_as_before else count)
        self.last_count = count
        return at + COUNT_BYTES if is_as_before else end


class DrawCommandDecoder:
    def __init__(self) -> None:
        self._last: list[bytearray] = []

    def decode(self, coded: memoryview, at: int) -> int:
        """Read one tick's marks at `at`, and return where they end."""
        if at + _COUNT.size > len(coded):
            raise DamageError("corrupt")
        (count,), at = _COUNT.unpack_from(coded, at), at + _COUNT.size
        if count == AS_BEFORE:
            return at
        if not 0 <= count * _CHANGE.size <= len(coded) - at:
            raise DamageError("corrupt")
        self._last = self._last[:count] + [bytearray() for _ in range(len(self._last), count)]
        for content in self._last:
            if at + _CHANGE.size > len(coded):
                raise DamageError("corrupt")
            (kept, added), at = _CHANGE.unpack_from(coded, at), at + _CHANGE.size
            if kept > len(content) or added > len(coded) - at:
                raise DamageError("corrupt")
            content[kept:], at = coded[at : at + added], at + added
        return at

    def draw_commands(self) -> tuple[DrawCommand, ...]:
        with trusting():
            return tuple(from_bytes(bytes(content)) for content in self._last)
