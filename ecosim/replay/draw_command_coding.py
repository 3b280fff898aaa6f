"""How a replay stores what plugins drew in each frame.

A command that is as it was in the last tick is not stored again. Of one that has only grown, only the new bytes are.
"""

import struct
from collections.abc import Iterable

import numpy as np

from ecosim.app.drawing.command_bytes import from_bytes
from ecosim.app.drawing.sketch import Sketch, put_word
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.kernels import Array, span, subroutine
from ecosim.protocols.scene import DrawCommand
from ecosim.replay.container import DamageError
from ecosim.replay.serialisation import errors_as_damage

_COUNT = struct.Struct("<i")
# For one command: how many bytes are kept of the last tick's command with the same index, and how many follow.
_CHANGE = struct.Struct("<II")
COUNT_BYTES, CHANGE_BYTES = _COUNT.size, _CHANGE.size
# This stands for the count when all the commands are as in the last tick.
UNCHANGED = -1


@subroutine
def _copy(source: Array, target: Array, count: int) -> None:
    for index in span(0, count):
        target[index] = source[index]


@subroutine
def _prefixes_match(one: Array, other: Array, count: int) -> bool:
    """Whether the first `count` bytes are equal. It never stops early, so that many can be compared at once."""
    differing = np.uint8(0)
    for index in span(0, count):
        differing = np.uint8(differing | (one[index] ^ other[index]))
    return bool(differing == 0)


class _SketchEncoder(Struct):
    """This encodes the commands of one sketch, against a copy of what that held in the last tick."""

    sketch: Sketch = shared(Sketch)
    content: Array = shared(np.zeros(0, np.uint8))
    bounds: Array = shared(np.zeros(1, np.int64))
    count: int = shared(0)
    version: int = shared(-1)
    # How many commands of other sketches came before its own in the last tick, or -1 after a restart.
    first_index: int = shared(-1)

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch

    def encode(self, first_index: int, out: Array, at: int) -> int:
        sketch, known_count = self.sketch, self.count if first_index == self.first_index else 0
        is_redrawn = sketch.version != self.version
        for command in range(sketch.count):
            new, kept = sketch.content[sketch.bounds[command] : sketch.bounds[command + 1]], 0
            if command < known_count:
                old = self.content[self.bounds[command] : self.bounds[command + 1]]
                if not is_redrawn or (len(old) <= len(new) and _prefixes_match(old, new, len(old))):
                    kept = len(old)
            put_word(out, at, kept)
            put_word(out, at + 4, len(new) - kept)
            _copy(new[kept:], out[at + CHANGE_BYTES :], len(new) - kept)
            at += CHANGE_BYTES + len(new) - kept
        if is_redrawn:
            self._copy_sketch()
        self.first_index = first_index
        return at

    def _copy_sketch(self) -> None:
        sketch = self.sketch
        if len(self.content) < len(sketch.content) or len(self.bounds) < len(sketch.bounds):
            self._grow()
        _copy(sketch.content, self.content, sketch.bounds[sketch.count])
        _copy(sketch.bounds, self.bounds, sketch.count + 1)
        self.count, self.version = sketch.count, sketch.version

    @in_python
    def _grow(self) -> None:
        self.content, self.bounds = np.empty_like(self.sketch.content), np.empty_like(self.sketch.bounds)


class DrawCommandEncoder(Struct):
    """A draw command encoder codes the commands of several sketches as one list, tick after tick."""

    parts: tuple[_SketchEncoder, ...] = shared([_SketchEncoder])
    last_count: int = shared(0)

    def __init__(self, sketches: Iterable[Sketch]) -> None:
        self.parts = tuple(map(_SketchEncoder, sketches))

    def restart(self) -> None:
        self.last_count = 0
        for part in self.parts:
            part.first_index = -1

    def max_bytes(self) -> int:
        total = COUNT_BYTES
        for part in self.parts:
            total += part.sketch.bounds[part.sketch.count] + CHANGE_BYTES * part.sketch.count
        return total

    def encode(self, out: Array, at: int) -> int:
        """Code this tick's commands into `out` from `at`, and return where they end."""
        count, end = 0, at + COUNT_BYTES
        for part in self.parts:
            end = part.encode(count, out, end)
            count += part.count
        # No command is empty, so one to which nothing is added has been kept whole.
        is_unchanged = count == self.last_count and end == at + COUNT_BYTES + CHANGE_BYTES * count
        put_word(out, at, UNCHANGED if is_unchanged else count)
        self.last_count = count
        return at + COUNT_BYTES if is_unchanged else end


class DrawCommandDecoder:
    """A draw command decoder reads what the encoder wrote, tick after tick from a restart."""

    def __init__(self) -> None:
        self._commands: list[bytearray] = []

    def decode(self, coded: memoryview, at: int) -> int:
        """Read one tick's commands at `at`, and return where they end."""
        if at + _COUNT.size > len(coded):
            raise DamageError("corrupt")
        (count,), at = _COUNT.unpack_from(coded, at), at + _COUNT.size
        if count == UNCHANGED:
            return at
        if not 0 <= count * _CHANGE.size <= len(coded) - at:
            raise DamageError("corrupt")
        self._commands = self._commands[:count] + [bytearray() for _ in range(len(self._commands), count)]
        for content in self._commands:
            if at + _CHANGE.size > len(coded):
                raise DamageError("corrupt")
            (kept, added), at = _CHANGE.unpack_from(coded, at), at + _CHANGE.size
            if kept > len(content) or added > len(coded) - at:
                raise DamageError("corrupt")
            content[kept:], at = coded[at : at + added], at + added
        return at

    def draw_commands(self) -> tuple[DrawCommand, ...]:
        with errors_as_damage():
            return tuple(from_bytes(bytes(content)) for content in self._commands)
