"""Finds a replay's records by tick and kind, and words the warnings about a file that is cut off, corrupt or
unfinished.
"""

import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError, Record
from ecosim.replay.header import Header
from ecosim.replay.long_texts import digest_of, long_texts, without_references
from ecosim.replay.serialisation import errors_as_damage

Warn = Callable[[str], None]
# Ticks are also held as floats, among the metrics, and those are exact only up to here.
MAX_TICK = 2**53


@contextmanager
def damage_as_input_error(path: str | Path) -> Iterator[None]:
    """Report damage that cannot be worked around as bad input, with the name of the file."""
    try:
        yield
    except DamageError as error:
        raise InputError(f"{path}: the file is {error}") from None


class RecordIndex:
    """A record index finds a replay's records by tick and by kind.

    Contents are read only when they are needed, so damage can turn up at any time. A damaged record of frames ends the
    replay there (`truncate`), and any other is left out (`skip`). Each time, `warn` is told.
    """

    def __init__(self, path: Path, records: Iterable[Record], warn: Warn, *, is_running: bool) -> None:
        """With `is_running`, the records are of a run that is still going on, so no summary is expected."""
        self.path, self.warn = path, warn
        self.damage: str | None = None
        # The records of frames and of skipped ticks. Each begins with the tick after the one before.
        self.timeline: list[Record] = []
        self._others: list[Record] = []
        self._header_records: dict[Record, Record] = {}
        self._read_header = lru_cache(8)(self._header_in)
        # The long texts of the headers that have been searched so far, by digest.
        self._texts: dict[str, str] = {}
        self._searched: set[Record] = set()
        remaining, damage = iter(records), None
        try:
            if (header := next(remaining, None)) is None or header.kind != record_kinds.HEADER:
                raise DamageError("corrupt" if header else "cut off")
            self.first_header: Header = self._read_header(header)
            for record in chain([header], remaining):
                header = self._header_records[record] = record if record.kind == record_kinds.HEADER else header
                self._add(record)
        except DamageError as error:
            damage = str(error)
        if damage or not self.timeline:
            self.truncate(len(self.timeline), damage or "cut off")
        elif not (is_running or self.of_kind(record_kinds.SUMMARY)):
            self.truncate(len(self.timeline), "unfinished, as after a crash")

    def _header_in(self, record: Record) -> Header:
        header = Header.from_bytes(record.content())
        with errors_as_damage():
            return replace(header, world=without_references(header.world, self._find_text))

    def _find_text(self, digest: str) -> str:
        headers = (each for each in self._others if each.kind == record_kinds.HEADER and each not in self._searched)
        while digest not in self._texts and (record := next(headers, None)):
            self._searched.add(record)
            self._texts |= {digest_of(text): text for text in long_texts(Header.from_bytes(record.content()).world)}
        return self._texts[digest]

    def _add(self, record: Record) -> None:
        if record.kind not in record_kinds.TIMELINE:
            self._others.append(record)
            return
        if self.timeline:
            follows = record.first == self.timeline[-1].last + 1
        else:
            follows = record.kind == record_kinds.RESTART and record.first >= self._others[0].first
        # A frame takes at least a byte.
        end = MAX_TICK if record.kind == record_kinds.SKIPPED else min(record.first + record.unpacked_size, MAX_TICK)
        if not (follows and 0 <= record.first <= record.last < end):
            raise DamageError("corrupt")
        self.timeline.append(record)

    def truncate(self, count: int, damage: str) -> None:
        """End the replay after the first `count` records of its timeline."""
        del self.timeline[count:]
        if not self.timeline:
            raise InputError(f"{self.path}: the file is {damage} before its first tick")
        self._others = [record for record in self._others if record.first <= self.span[1]]
        self.damage = f"the file is {damage}"
        self.warn(f"{self.path}: {self.damage}; it plays as far as it is whole, to tick {self.span[1]}")

    def skip(self, record: Record) -> None:
        """Do without a damaged record that holds no frames."""
        if record.kind != record_kinds.HEADER:  # no other header can stand in for it
            self._others.remove(record)
        self.damage = self.damage or "the file is corrupt"
        self.warn(f"{self.path}: the file is corrupt near tick {record.first}, but its frames there are whole")

    def check_checksums(self) -> None:
        for position, record in enumerate(self.timeline):
            try:
                record.log.read_stored(record)
            except DamageError as error:
                self.truncate(position, str(error))
        for record in list(self._others):
            try:
                record.log.read_stored(record)
            except DamageError:
                self.skip(record)

    @property
    def span(self) -> tuple[int, int]:
        return self.timeline[0].first, self.timeline[-1].last

    def of_kind(self, *kinds: bytes, after: Record | None = None) -> list[Record]:
        """The records of these kinds, in the order of the file. It does not search the `timeline`."""
        later = self._others[self._others.index(after) + 1 :] if after else self._others
        return [record for record in later if record.kind in kinds]

    def header_record_for(self, record: Record) -> Record:
        """The record of the header that was in force when this record was written."""
        return self._header_records[record]

    def header_for(self, record: Record) -> Header:
        return self._read_header(self.header_record_for(record))

    def position_of(self, tick: int) -> int:
        """Where in the `timeline` the record is that covers this tick."""
        return bisect.bisect_right(self.timeline, tick, key=lambda record: record.first) - 1

    def record_at(self, tick: int) -> Record:
        return self.timeline[self.position_of(tick)]
