"""`ecosim.open_replay` and `Replay`: seeking in a replay and reading its frames, metrics and `--json` summary.

Playing needs no mods, and simulates nothing.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array
from ecosim.protocols.scene import DrawCommand, Frame
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError, LogReader, Record
from ecosim.replay.frame_coding import FrameDecoder
from ecosim.replay.layer_coding import LayerDecoder
from ecosim.replay.metric_rows import as_columns
from ecosim.replay.record_index import RecordIndex, Warn
from ecosim.replay.recorded_results import RecordedResults
from ecosim.run.intervention import Intervention, interventions_to_mark, summarise_interventions
from ecosim.run.metrics_history import MAX_OVERVIEW_ROWS, sample_as_block
from ecosim.run.text_summary import PLUGIN_LINES_KEY


def warn_in_python(message: str) -> None:
    warnings.warn(message, stacklevel=2)


@contextmanager
def open_replay(path: str | Path, *, warn: Warn = warn_in_python, for_charts: bool = False) -> Iterator["Replay"]:
    """Open a replay file for a `with` block, and give a `Replay` that stands at its first tick.

    This needs none of the run's mods, and simulates nothing. A file that cannot be played at all raises an
    `InputError`. One that is damaged further on plays as far as it is whole, and `warn` is called with a message that
    says how far. By default that is a Python warning.

    With `for_charts`, `metrics()` stays quick for a long run by giving only every second row, or every fourth, and so
    on.
    """
    with closing(LogReader.open(Path(path))) as log:
        yield Replay(Path(path), log.records(), warn, for_charts=for_charts)


class Replay:
    """A replay is a recorded run that is open for reading. `ecosim.open_replay` gives one.

    It stands at one `tick` at a time. Move it with `seek`, and read that tick with `frame`, `population` and `metrics`.

    `damage` is None, or says what is wrong with the file. Parts of the file are read only when they are needed, so
    damage that is found later can shorten the `span`. `check_whole` finds it at once.
    """

    _decoder: FrameDecoder
    # The content of the record that is being decoded, and where in it the next frame begins.
    _coded: Array
    _offset: int

    def __init__(
        self, path: Path, records: Iterable[Record], warn: Warn, *, is_running: bool = False, for_charts: bool = False
    ) -> None:
        self.path, self._for_charts = path, for_charts
        self.index = RecordIndex(path, records, warn, is_running=is_running)
        self.results = RecordedResults(self.index)
        self._layers = LayerDecoder(self.index)
        self.header = self.index.first_header
        self.scene_info = self.header.stage
        self._read_frames = lru_cache(1)(Record.content)
        # The record and the tick of the last hash that `first_difference` found, and its offset in that record.
        self._last_match: tuple[Record, int] | None = None
        self._last_match_offset = 0
        # The position in the timeline of the record that is being decoded, or -1 if decoding has to restart.
        self._position = -1
        # `_frame_tick` is the last tick that was decoded. It is before `tick` where that has no frame.
        self.tick = self._frame_tick = -1
        self.seek(self.span[0])

    @property
    def span(self) -> tuple[int, int]:
        """The first tick and the last."""
        return self.index.span

    @property
    def damage(self) -> str | None:
        """What has been found wrong with the file so far, such as "the file is cut off", or None."""
        return self.index.damage

    def check_whole(self) -> None:
        """Read the whole file once and check its checksums, so that `damage` and `span` take account of all of it."""
        self.index.check_checksums()
        self._layers = LayerDecoder(self.index)
        self._position = -1
        self.seek(self.tick)

    @property
    def recorded_interventions(self) -> list[Intervention]:
        """Each change that was made to the run, with its `tick` and the `settings` that it changed."""
        return self.results.interventions

    def interventions(self) -> list[tuple[int, str]]:
        """The tick and a short description of each change that was made to the run, except by its events."""
        return interventions_to_mark(self.recorded_interventions)

    def check_tick(self, tick: int) -> None:
        """Go to a tick, as `seek` does, but raise an `InputError` if the replay does not have it."""
        self.seek(tick)
        if self.tick != tick:
            parent = self.header.parent if tick < self.span[0] else None
            earlier = f"; earlier ones are in {parent.get('file')}" if parent else ""
            raise InputError(f"{self.path}: it has ticks {self.span[0]} to {self.span[1]}, but not {tick}{earlier}")

    @property
    def ending(self) -> str | None:
        """At the last tick, why the run or the file ended early. Otherwise None."""
        return (self.damage or self.results.summary.get("ending")) if self.tick == self.span[1] else None

    @property
    def at_limit(self) -> None:
        """Always None, since only a live run stops at a limit."""
        return None

    def advance(self, ticks: int, seconds: float) -> None:
        """Go on by `ticks`, and then past any ticks that have no frame. `seconds` matters only to a live run."""
        record = self.index.record_at(tick := self.tick + ticks)
        self.seek(max(record.last + 1, tick) if record.kind == record_kinds.SKIPPED else tick)

    def seek(self, tick: int) -> None:
        """Go to a tick, forwards or backwards. For one outside the `span`, go to the nearest end."""
        while True:
            try:
                return self._decode_to(min(max(tick, self.span[0]), self.span[1]))
            except DamageError as error:
                self._drop_damaged_frames(error)

    def _drop_damaged_frames(self, error: DamageError) -> None:
        self.index.truncate(self._position, str(error))
        self._position = -1

    def _decode_to(self, tick: int) -> None:
        timeline = self.index.timeline
        if self._position < 0 or not self.tick <= tick <= timeline[self._position].last:
            restart = self.index.position_of(tick)
            while timeline[restart].kind != record_kinds.RESTART:
                restart -= 1
            if self._position < restart or tick < self.tick:
                self._begin_record(restart)
        while self.tick < tick:
            if self.tick == timeline[self._position].last:
                self._begin_record(self._position + 1)
            if (record := timeline[self._position]).kind == record_kinds.SKIPPED:
                self.tick = min(tick, record.last)
            else:
                self._offset = self._decoder.decode(self._coded, self._offset)
                self._frame_tick = self.tick = self.tick + 1

    def _begin_record(self, position: int) -> None:
        record = self.index.timeline[position]
        self._position, self._offset, self.tick = position, 0, record.first - 1
        self._coded = np.frombuffer(self._read_frames(record), np.uint8)
        if record.kind == record_kinds.RESTART:
            header = self.index.header_for(record)
            if header.stage != self.scene_info:  # the window is laid out again for any new object
                self.scene_info = header.stage
            self._decoder = FrameDecoder(self.scene_info, header.channels)

    def frame(self) -> Frame:
        """What is drawn at the present tick, such as `frame().entities["organism"]["position"]`.

        The values are rounded for drawing. At a tick that has no frame, this is the last frame before it.
        """
        while True:
            try:
                return replace(self._decoder.frame(self._frame_tick), layers=self._layers.at(self._frame_tick))
            except DamageError as error:
                self._drop_damaged_frames(error)
                self.seek(self.tick)

    def inspect(self, entity: int) -> None:
        """Always None, since a replay knows no more of an entity than its frame holds."""
        return

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        """Always empty, since a replay does not hold what plugins draw for a selected entity."""
        return ()

    def state_hash(self) -> str | None:
        """The state hash of the present tick, before any intervention at it. None if the tick has no frame."""
        return self._decoder.digest.hex() if self._frame_tick == self.tick else None

    def first_difference(self, first: int, digests: list[bytes]) -> int | None:
        """Compare the state hashes of the ticks from `first` on with `digests`, and return the first that differs.

        The ticks must all lie in one record of the file. This may move the replay to another tick.
        """
        record = self.index.record_at(first)
        offset = self._last_match_offset if self._last_match == (record, first - 1) else 0
        with suppress(DamageError):  # `check_tick` reports it
            coded = self._read_frames(record)
            # A hash covers its tick's number, so it can be searched for, which is far quicker than decoding.
            if all((offset := coded.find(digest, offset)) >= 0 for digest in digests):
                self._last_match, self._last_match_offset = (record, first + len(digests) - 1), offset
                return None
        for tick, digest in enumerate(digests, first):
            self.check_tick(tick)
            if digest.hex() != self.state_hash():
                return tick
        return None

    def population(self) -> dict[str, int]:
        """How many organisms of each prefab the present frame has."""
        return {look.prefab: self._decoder.counts[look.prefab] for look in self.scene_info.looks if look.organism}

    def metrics(self) -> dict[str, Array]:
        """The metrics up to the present tick, by column. At the run's last tick, they end with a row for that tick."""
        logged = self.results.metric_columns
        rows = int(np.searchsorted(logged["tick"], self.tick, "right"))
        step = 1 << (rows // MAX_OVERVIEW_ROWS).bit_length() if self._for_charts else 1
        columns = {name: column[:rows:step] for name, column in logged.items()}
        if self._for_charts or self.tick < self.span[1] or self.tick in columns["tick"][-1:]:
            return columns
        last_row = self.results.last_row() or self.results.partial_last_row(self.population())
        return as_columns([([*columns], np.column_stack([*columns.values()])), sample_as_block(last_row)])

    def plugin_lines(self) -> list[str]:
        """The lines that plugins added to the run's text summary. A replay that was cut short has none."""
        return [*self.results.final_summary().get(PLUGIN_LINES_KEY, ())]

    def summary(self, shown: int | None = None) -> dict[str, Any]:
        """What `ecosim replay --json` prints. For a file that is not whole, it has only what the frames tell.

        This moves the replay to its last tick, or to the tick `shown`, which is then described under that key too.
        """
        self.seek(self.span[1])
        summary = {"world": self.scene_info.world, "seed": self.scene_info.seed, "ticks": self.tick}
        summary |= self._describe_tick() | summarise_interventions(interventions := self.recorded_interventions)
        if interventions and interventions[-1].tick == self.tick:
            summary["state_hash"] = interventions[-1].state_hash
        summary |= {key: value for key, value in self.results.final_summary().items() if key != PLUGIN_LINES_KEY}
        summary |= {"first_tick": self.span[0], "mods": list(self.header.mods)}
        if shown is not None:
            self.check_tick(shown)
            summary["shown"] = {"tick": shown} | self._describe_tick()
        skipped = sum(each.last + 1 - each.first for each in self.index.timeline if each.kind == record_kinds.SKIPPED)
        extras = {"parent": self.header.parent, "damage": self.damage, "ticks_without_frames": skipped}
        return summary | {name: value for name, value in extras.items() if value}

    def _describe_tick(self) -> dict[str, Any]:
        earlier_frame = {} if self._frame_tick == self.tick else {"frame_of_tick": self._frame_tick}
        return {"state_hash": self.state_hash(), "population": self.population()} | earlier_frame

    @property
    def in_time_lapse(self) -> bool:
        """Whether the present tick or the next has no frame."""
        return any(self.index.record_at(self.tick + ahead).kind == record_kinds.SKIPPED for ahead in (0, 1))
