"""The replay of one future, as a list of records that may lie in several files and be shared with other futures."""

import io
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ecosim.replay import record_kinds
from ecosim.replay.container import Content, LogWriter, Record
from ecosim.replay.recorder import FileSink

MOST_BYTES = 2**30
PIECES = 8
# A byte in memory counts as this many on the disk.
DEARER = 8


class ScratchFile:
    """A temporary file that has no name, so that not even a kill leaves it behind. Failing that, memory."""

    def __init__(self) -> None:
        self.log: LogWriter | None = None
        self.weight = 0
        self._in_memory = False

    def append(self, contents: list[Content]) -> list[Record]:
        if not self._in_memory:
            with suppress(OSError):
                return self._append(self.log or self._open(), contents)
            self.log, self._in_memory = LogWriter(io.BytesIO()), True
        assert self.log
        return self._append(self.log, contents)

    def _open(self) -> LogWriter:
        self.log = LogWriter(file := tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        # It goes with the last record that anybody holds.
        weakref.finalize(self.log, file.close)
        return self.log

    def _append(self, log: LogWriter, contents: list[Content]) -> list[Record]:
        size, written = log.size, log.append(contents)
        self.weight += (log.size - size) * (DEARER if self._in_memory else 1)
        return written


@dataclass
class Segment:
    """What one recorder wrote. With its `opening` it is a replay of its own."""

    file: ScratchFile | FileSink
    first: int
    opening: list[Record] = field(default_factory=list)
    body: list[Record] = field(default_factory=list)

    def append(self, contents: list[Content]) -> None:
        (self.body if self.opening else self.opening).extend(self.file.append(contents))

    @property
    def weight(self) -> int:
        return self.file.weight if isinstance(self.file, ScratchFile) else 0

    @property
    def is_full(self) -> bool:
        opening = sum(record.stored for record in self.opening)
        return self.weight > MOST_BYTES // PIECES and sum(record.stored for record in self.body) > opening


class ReplayBuffer:
    def __init__(self, pieces: list[Segment]) -> None:
        self.pieces = pieces

    @property
    def first(self) -> int:
        return self.pieces[0].first

    def records(self) -> list[Record]:
        joined = [*self.pieces[0].opening, *self.pieces[0].body]
        for piece in self.pieces[1:]:
            # The state was reached by simulating, so it is not one to be taken on trust.
            states = (record for record in piece.opening if record.kind in (record_kinds.KEYFRAME, record_kinds.EDIT))
            joined += [*(record._replace(kind=record_kinds.KEYFRAME) for record in states), *piece.body]
        return joined

    def copy(self) -> "ReplayBuffer":
        return ReplayBuffer([replace(piece, body=[*piece.body]) for piece in self.pieces])

    def until(self, tick: int) -> "ReplayBuffer":
        """As it was when that tick ended, before any intervention in it."""
        first, *others = self.pieces
        kept = [first, *(piece for piece in others if piece.first < tick)]
        return ReplayBuffer([replace(piece, body=[*_until(piece.body, tick)]) for piece in kept])

    def drop_oldest(self) -> None:
        """Make room for one more piece."""
        while len(self.pieces) > 1 and sum(piece.weight for piece in self.pieces) > MOST_BYTES - MOST_BYTES // PIECES:
            del self.pieces[0]


def _until(body: list[Record], tick: int) -> Iterator[Record]:
    intervened = False
    for record in body:
        intervened |= record.kind == record_kinds.INTERVENTION and record.first >= tick
        # The metrics of tick 0 are taken as tick 1 begins.
        earlier = tick > 0 if record.kind == record_kinds.METRICS else not intervened
        if earlier and record.first <= tick:
            yield record._replace(last=tick) if record.last > tick else record
