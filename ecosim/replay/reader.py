"""Playing a replay. It needs no mods, and simulates nothing."""

import bisect
import json
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array
from ecosim.protocols.scene import DrawCommand, Frame
from ecosim.replay import metric_rows, record_kinds
from ecosim.replay.container import DamageError, LogReader, Record
from ecosim.replay.frames import FrameDecoder
from ecosim.replay.header import Header
from ecosim.replay.serialisation import from_json, trusting
from ecosim.run.intervention import Intervention, summarise_interventions
from ecosim.run.metrics import Sample
from ecosim.run.metrics_history import MAX_OVERVIEW_ROWS, sample_as_block, samples_in
from ecosim.run.summary import PLUGIN_LINES_KEY, check_summary

Warn = Callable[[str], None]


def warn_in_python(message: str) -> None:
    warnings.warn(message, stacklevel=2)


@contextmanager
def open_replay(path: str | Path, *, warn: Warn = warn_in_python, for_charts: bool = False) -> Iterator["Replay"]:
    """A replay at its first tick. If it is damaged, `warn` is told how far it plays.

    `for_charts` makes `metrics` quick for a long run, by giving only every second row, or fourth, and so on.
    """
    with closing(LogReader.open(Path(path))) as log:
        yield Replay(Path(path), log.records(), warn, for_charts=for_charts)


class Replay:
    """The `scene.Recording` of a file. Records are read only when needed, so damage may shorten it later."""

    _decoder: FrameDecoder
    _coded: Array
    _at_byte: int

    def __init__(
        self, path: Path, log: Iterable[Record], warn: Warn, *, unfinished: bool = False, for_charts: bool = False
    ) -> None:
        """`unfinished` is for the records of a run that is still going on."""
        self.path, self._warn = path, warn
        self.damage: str | None = None
        self._for_charts = for_charts
        self._frames: list[Record] = []
        self._others: list[Record] = []
        # The header that holds for each record.
        self._heads: dict[Record, Record] = {}
        self._read_header = lru_cache(8)(lambda record: Header.from_bytes(record.content()))
        # The record and the tick of the last hash that `first_difference` found, and its place in that record.
        self._found: tuple[Record, int] | None = None
        self._found_at = 0
        self._read_frames = lru_cache(1)(Record.content)
        headers, damage = iter(log), None
        try:
            if (head := next(headers, None)) is None or head.kind != record_kinds.HEADER:
                raise DamageError("corrupt" if head else "cut off")
            self.header: Header = self._read_header(head)
            for record in chain([head], headers):
                head = self._heads[record] = record if record.kind == record_kinds.HEADER else head
                self._index(record)
        except DamageError as error:
            damage = str(error)
        if damage or not self._frames:
            self._shorten(len(self._frames), damage or "cut off")
        elif not (unfinished or self.of_kind(record_kinds.SUMMARY)):
            self._shorten(len(self._frames), "unfinished, as after a crash")
        self.scene_info = self.header.stage
        self._at_record = self.tick = self._drawn = -1
        self.seek(self.span[0])

    def _index(self, record: Record) -> None:
        if record.kind not in record_kinds.TICKS:
            self._others.append(record)
            return
        if self._frames:
            follows = record.first == self._frames[-1].last + 1
        else:
            follows = record.kind == record_kinds.RESTART and record.first >= self._others[0].first
        end = 2**53 if record.kind == record_kinds.SKIPPED else min(record.first + record.unpacked, 2**53)
        if not (follows and 0 <= record.first <= record.last < end):
            raise DamageError("corrupt")
        self._frames.append(record)

    def _shorten(self, whole: int, damage: str) -> None:
        del self._frames[whole:]
        if not self._frames:
            raise InputError(f"{self.path}: the file is {damage} before its first tick")
        self._others = [record for record in self._others if record.first <= self.span[1]]
        self._at_record, self.damage = -1, f"the file is {damage}"
        self._warn(f"{self.path}: {self.damage}; it plays as far as it is whole, to tick {self.span[1]}")

    def skip(self, record: Record) -> None:
        """Do without a damaged record that holds no frames."""
        if record.kind != record_kinds.HEADER:  # no other can stand in for it
            self._others.remove(record)
        self.damage = self.damage or "the file is corrupt"
        self._warn(f"{self.path}: the file is corrupt near tick {record.first}, but its frames there are whole")

    def of_kind(self, *kinds: bytes, after: Record | None = None) -> list[Record]:
        later = self._others[self._others.index(after) + 1 :] if after else self._others
        return [record for record in later if record.kind in kinds]

    def head_of(self, record: Record) -> Record:
        return self._heads[record]

    def header_at(self, record: Record) -> Header:
        return self._read_header(self.head_of(record))

    def frames_at(self, tick: int) -> Record:
        return self._frames[self._place_of(tick)]

    def _place_of(self, tick: int) -> int:
        return bisect.bisect_right(self._frames, tick, key=lambda record: record.first) - 1

    def intervention(self, record: Record) -> Intervention:
        intervention = from_json(Intervention, record.content())
        with trusting():
            intervention.what.encode()  # raises at half a character
        return replace(intervention, tick=record.first)

    @cached_property
    def recorded_interventions(self) -> list[Intervention]:
        """All the interventions."""
        found = []
        for record in self.of_kind(record_kinds.INTERVENTION):
            try:
                found.append(self.intervention(record))
            except DamageError:
                self.skip(record)
        return found

    def interventions(self) -> list[tuple[int, str]]:
        return [(each.tick, each.what) for each in self.recorded_interventions]

    def check_whole(self) -> None:
        """Find all damage now, by reading the whole file once."""
        for index, record in enumerate(self._frames):
            try:
                record.log.stored(record)
            except DamageError as error:
                self._shorten(index, str(error))
        for record in list(self._others):
            try:
                record.log.stored(record)
            except DamageError:
                self.skip(record)
        self.seek(self.tick)

    @property
    def span(self) -> tuple[int, int]:
        return self._frames[0].first, self._frames[-1].last

    def check_tick(self, tick: int) -> None:
        """Go to a tick, or say why it is not there."""
        self.seek(tick)
        if self.tick != tick:
            parent = self.header.parent if tick < self.span[0] else None
            earlier = f"; earlier ones are in {parent.get('file')}" if parent else ""
            raise InputError(f"{self.path}: it has ticks {self.span[0]} to {self.span[1]}, but not {tick}{earlier}")

    @property
    def ending(self) -> str | None:
        return (self.damage or self._summary.get("ending")) if self.tick == self.span[1] else None

    @property
    def at_limit(self) -> None:
        return None

    def advance(self, ticks: int, seconds: float) -> None:
        """Ticks that have no frames are passed over."""
        stretch = self.frames_at(tick := self.tick + ticks)
        self.seek(max(stretch.last + 1, tick) if stretch.kind == record_kinds.SKIPPED else tick)

    def seek(self, tick: int) -> None:
        """Go to the tick, or to the nearest that there is."""
        while True:
            try:
                return self._decode_to(min(max(tick, self.span[0]), self.span[1]))
            except DamageError as error:
                self._shorten(self._at_record, str(error))

    def _decode_to(self, tick: int) -> None:
        if self._at_record < 0 or not self.tick <= tick <= self._frames[self._at_record].last:
            restart = self._place_of(tick)
            while self._frames[restart].kind != record_kinds.RESTART:
                restart -= 1
            if self._at_record < restart or tick < self.tick:
                self._enter(restart)
        while self.tick < tick:
            if self.tick == self._frames[self._at_record].last:
                self._enter(self._at_record + 1)
            if (record := self._frames[self._at_record]).kind == record_kinds.SKIPPED:
                self.tick = min(tick, record.last)
            else:
                self._at_byte = self._decoder.decode(self._coded, self._at_byte)
                self._drawn = self.tick = self.tick + 1

    def _enter(self, index: int) -> None:
        record = self._frames[index]
        self._at_record, self._at_byte, self.tick = index, 0, record.first - 1
        self._coded = np.frombuffer(self._read_frames(record), np.uint8)
        if record.kind == record_kinds.RESTART:
            header = self.header_at(record)
            self.scene_info = self.scene_info if self.scene_info == header.stage else header.stage
            self._decoder = FrameDecoder(self.scene_info, header.channels)

    def frame(self) -> Frame:
        """Of a tick that has none, it is the last before."""
        while True:
            try:
                return self._decoder.frame(self._drawn)
            except DamageError as error:
                self._shorten(self._at_record, str(error))
                self.seek(self.tick)

    def inspect(self, entity: int) -> None:
        return None

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        return ()

    def state_hash(self) -> str | None:
        """Of the present tick as it ended, if it has a frame."""
        return self._decoder.digest.hex() if self._drawn == self.tick else None

    def first_difference(self, first: int, digests: list[bytes]) -> int | None:
        """The first of the ticks from `first` on whose state hash is not the one given. One record must hold them."""
        record = self.frames_at(first)
        at = self._found_at if self._found == (record, first - 1) else 0
        with suppress(DamageError):  # `check_tick` reports it
            coded = self._read_frames(record)
            # A hash covers its tick's number, so it can be searched for, which is far quicker than decoding.
            if all((at := coded.find(digest, at)) >= 0 for digest in digests):
                self._found, self._found_at = (record, first + len(digests) - 1), at
                return None
        for tick, digest in enumerate(digests, first):
            self.check_tick(tick)
            if digest.hex() != self.state_hash():
                return tick
        return None

    def population(self) -> dict[str, int]:
        return {look.prefab: self._decoder.counts[look.prefab] for look in self.scene_info.looks if look.organism}

    def _rows_of(self, kind: bytes) -> Iterator[metric_rows.MetricRows]:
        for record in self.of_kind(kind):
            try:
                yield metric_rows.MetricRows.from_bytes(record.content()).until(min(record.last, self.span[1]))
            except DamageError:
                self.skip(record)

    def logged_rows(self) -> Iterator[metric_rows.MetricRows]:
        """The metrics that were logged on the way, read a block at a time."""
        for number, block in enumerate(self._rows_of(record_kinds.METRICS)):
            if number == 0 and self._is_thinned(block):
                self._warn(
                    f"{self.path}: ecosim 0.1.0 stored only some of the rows of metrics before tick {self.span[0]:,}. "
                    "For all of them, use the replay of that earlier part."
                )
            yield block

    def _is_thinned(self, earlier: metric_rows.MetricRows) -> bool:
        """Of the rows from before a recording began, that version dropped every second one whenever it had too many."""
        if self.header.ecosim != "0.1.0" or len(earlier.rows) < MAX_OVERVIEW_ROWS // 2:
            return False
        if "generation" in earlier.names:
            return bool(np.diff(earlier.rows[:, earlier.names.index("generation")]).max() > 1)
        return bool(np.diff(earlier.ticks).min() > self.header.world["metrics"]["every"])

    def recorded_last_row(self) -> Sample | None:
        rows = [row for row in samples_in(self._rows_of(record_kinds.LAST_ROW)) if row["tick"] == self.span[1]]
        return rows[-1] if rows else None

    def last_row(self) -> Sample:
        """Call it at the last tick. If no row was recorded for that, it has what the frame and the summary tell."""
        if row := self.recorded_last_row():
            return row
        told: dict[str, Any] = {f"{name}.population": count for name, count in self.population().items()}
        with suppress(DamageError), trusting():
            summary = self._summary if self._summary.get("ticks") == self.tick else {}
            told |= {"generation": summary.get("generations"), "evaluations": summary.get("evaluations")}
            for prefab, deaths in summary.get("deaths", {}).items():
                told |= {f"{prefab}.births": summary["births"][prefab], f"{prefab}.deaths": sum(deaths.values())}
                told |= {f"{prefab}.deaths.{cause}": count for cause, count in deaths.items()}
                for gene, trait in summary["traits"][prefab].items():
                    told |= {f"{prefab}.{gene}.{name}": trait[name] for name in ("mean", "sd")}
        known = {name: told[name] for name in self._logged if isinstance(told.get(name), int | float)}
        return dict.fromkeys(self._logged, math.nan) | known | {"tick": self.tick}

    @cached_property
    def _logged(self) -> dict[str, Array]:
        try:
            return metric_rows.joined([*self.logged_rows()])
        except DamageError as error:
            raise InputError(f"{self.path}: the file is {error}") from None

    def metrics(self) -> dict[str, Array]:
        """Up to the present tick. At the run's last tick, they end with a row for that."""
        rows = int(np.searchsorted(self._logged["tick"], self.tick, "right"))
        step = 1 << (rows // MAX_OVERVIEW_ROWS).bit_length() if self._for_charts else 1
        columns = {name: column[:rows:step] for name, column in self._logged.items()}
        if self._for_charts or self.tick < self.span[1] or self.tick in columns["tick"][-1:]:
            return columns
        return metric_rows.joined(
            [([*columns], np.column_stack([*columns.values()])), sample_as_block(self.last_row())]
        )

    @cached_property
    def _summary(self) -> dict[str, Any]:
        for record in self.of_kind(record_kinds.SUMMARY):
            try:
                with trusting():
                    summary = check_summary(json.loads(record.content(), parse_constant=lambda _: None))
                    json.dumps(summary, allow_nan=False, ensure_ascii=False).encode()  # raises if it cannot be printed
                    return summary
            except DamageError:
                self.skip(record)
        return {}

    def plugin_lines(self) -> list[str]:
        """The lines that plugins added to the run's text summary. A replay that was cut short has none."""
        is_of_last_tick = self._summary.get("ticks") == self.span[1]
        return [*self._summary.get(PLUGIN_LINES_KEY, ())] if is_of_last_tick else []

    def summary(self, shown: int | None = None) -> dict[str, Any]:
        """What `replay --json` prints. A file that is not whole has only what its frames tell."""
        self.seek(self.span[1])
        summary = {"world": self.scene_info.world, "seed": self.scene_info.seed, "ticks": self.tick} | self._moment()
        summary |= summarise_interventions(self.recorded_interventions)
        if self.recorded_interventions and self.recorded_interventions[-1].tick == self.tick:
            summary["state_hash"] = self.recorded_interventions[-1].state_hash
        if self._summary.get("ticks") == self.tick:
            summary |= {key: value for key, value in self._summary.items() if key != PLUGIN_LINES_KEY}
        summary |= {"first_tick": self.span[0], "mods": list(self.header.mods)}
        if shown is not None:
            self.check_tick(shown)
            summary["shown"] = {"tick": shown} | self._moment()
        extras = {"parent": self.header.parent, "damage": self.damage, "ticks_without_frames": self._skipped}
        return summary | {name: value for name, value in extras.items() if value}

    @property
    def _skipped(self) -> int:
        return sum(each.last + 1 - each.first for each in self._frames if each.kind == record_kinds.SKIPPED)

    @property
    def in_time_lapse(self) -> bool:
        """Whether this tick or the next has no frame."""
        return any(self.frames_at(self.tick + ahead).kind == record_kinds.SKIPPED for ahead in (0, 1))

    def _moment(self) -> dict[str, Any]:
        drawn = {} if self._drawn == self.tick else {"frame_of_tick": self._drawn}
        return {"state_hash": self.state_hash(), "population": self.population()} | drawn
