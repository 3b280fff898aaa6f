"""How far back the window can rewind: a live run's temporary recording, its size limit, and dropping its oldest part.

A replay buffer holds the recording of one branch. It is a list of records, which may lie in several files and be shared
with other branches.
"""

import io
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ecosim.replay import record_kinds
from ecosim.replay.container import Content, LogWriter, Record
from ecosim.replay.sinks import FileSink

# A branch's temporary files are kept to about this size. They come in segments, so that the oldest can be dropped.
MAX_BYTES = 2**30
SEGMENT_COUNT = 8
# A byte in memory counts as this many on the disk.
MEMORY_COST_FACTOR = 8


class ScratchFile:
    """A scratch file is a temporary file with no name, so that not even a killed run leaves it behind.

    If it cannot be written, the records go to memory instead. `cost` is how much it counts towards `MAX_BYTES`.
    """

    def __init__(self) -> None:
        self.log: LogWriter | None = None
        self.cost = 0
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
        # Each record refers to its log, so the file is closed once nothing holds any of its records.
        weakref.finalize(self.log, file.close)
        return self.log

    def _append(self, log: LogWriter, contents: list[Content]) -> list[Record]:
        size, written = log.size, log.append(contents)
        self.cost += (log.size - size) * (MEMORY_COST_FACTOR if self._in_memory else 1)
        return written


@dataclass
class Segment:
    """A segment is the sink of one recorder, and holds the records from the tick `first` on.

    Its `opening` is the recorder's first batch, with a header, a keyframe and a frame. That is needed only if the
    segment is the oldest, since the `body` also follows on from the segment before.
    """

    file: ScratchFile | FileSink
    first: int
    opening: list[Record] = field(default_factory=list)
    body: list[Record] = field(default_factory=list)

    def append(self, contents: list[Content]) -> None:
        (self.body if self.opening else self.opening).extend(self.file.append(contents))

    @property
    def cost(self) -> int:
        return self.file.cost if isinstance(self.file, ScratchFile) else 0

    @property
    def is_full(self) -> bool:
        opening = sum(record.stored_size for record in self.opening)
        return self.cost > MAX_BYTES // SEGMENT_COUNT and sum(record.stored_size for record in self.body) > opening


class ReplayBuffer:
    """A replay buffer joins segments, from the oldest to the newest, into the records of one replay."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments

    @property
    def first(self) -> int:
        return self.segments[0].first

    def records(self) -> list[Record]:
        joined = [*self.segments[0].opening, *self.segments[0].body]
        for segment in self.segments[1:]:
            # The segments before lead to this state, so it is a keyframe here even if it was recorded as an edit.
            snapshots = (record for record in segment.opening if record.kind in record_kinds.SNAPSHOTS)
            joined += [*(record._replace(kind=record_kinds.KEYFRAME) for record in snapshots), *segment.body]
        return joined

    def copy(self) -> "ReplayBuffer":
        return ReplayBuffer([replace(segment, body=[*segment.body]) for segment in self.segments])

    def until(self, tick: int) -> "ReplayBuffer":
        """A copy of the buffer as it was when that tick ended, before any intervention at it."""
        first, *others = self.segments
        kept = [first, *(segment for segment in others if segment.first < tick)]
        return ReplayBuffer([replace(segment, body=[*_records_until(segment.body, tick)]) for segment in kept])

    def drop_oldest(self) -> None:
        """Drop old segments until there is room for a new one."""
        allowed = MAX_BYTES - MAX_BYTES // SEGMENT_COUNT
        while len(self.segments) > 1 and sum(segment.cost for segment in self.segments) > allowed:
            del self.segments[0]


def _records_until(body: list[Record], tick: int) -> Iterator[Record]:
    intervened = False
    for record in body:
        intervened |= record.kind == record_kinds.INTERVENTION and record.first >= tick
        # The metrics of tick 0 are taken as tick 1 begins.
        is_kept = tick > 0 if record.kind == record_kinds.METRICS else not intervened
        if is_kept and record.first <= tick:
            yield record._replace(last=tick) if record.last > tick else record
