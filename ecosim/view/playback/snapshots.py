"""Copies of what the window reads of a live run, to draw from while another thread has the run itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.controls import ControllableRun, LiveSetting, Tool
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, SceneSource


class SnapshotMemory:
    """Memory for one still after another. Fresh memory for a large world can take most of a frame to fill."""

    def __init__(self) -> None:
        self._rooms: dict[tuple[str, str], Array] = {}

    def copy(self, prefab: str, name: str, column: Array) -> Array:
        """It overwrites the last copy of that name."""
        room = self._rooms.get((prefab, name))
        if room is None or room.dtype != column.dtype or room.size < column.size:
            room = self._rooms[prefab, name] = np.empty(2 * column.size, column.dtype)
        copy = room[: column.size].reshape(column.shape)
        copy[...] = column
        return copy


class FrameSnapshot:
    """A `SceneSource` that stands still, until the next is put on its `shelf`. It can tell of one entity only."""

    def __init__(self, source: SceneSource, entity: int | None, shelf: SnapshotMemory) -> None:
        frame = source.frame()
        self.scene_info, self.tick, self.ending, self.at_limit = (
            source.scene_info,
            source.tick,
            source.ending,
            source.at_limit,
        )
        entities = {
            prefab: {name: shelf.copy(prefab, name, column) for name, column in columns.items()}
            for prefab, columns in frame.entities.items()
        }
        self._frame, self._metrics = replace(frame, entities=entities), source.metrics()
        self._inspections = {} if entity is None else {entity: source.inspect(entity)}
        self._highlights = {} if entity is None else {entity: source.highlight(entity)}

    def advance(self, ticks: int, seconds: float) -> None:
        raise AssertionError

    def frame(self) -> Frame:
        return self._frame

    def metrics(self) -> Mapping[str, Array]:
        return self._metrics

    def inspect(self, entity: int) -> Inspection | None:
        return self._inspections.get(entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        return self._highlights.get(entity, ())


class ControlsSnapshot(FrameSnapshot):
    def __init__(
        self, bench: ControllableRun, entity: int | None, in_other: bool, shelves: tuple[SnapshotMemory, SnapshotMemory]
    ) -> None:
        super().__init__(bench, None if in_other else entity, shelves[0])
        self.other_branch = (
            FrameSnapshot(bench.other_branch, entity if in_other else None, shelves[1]) if bench.other_branch else None
        )
        self.span, self.failure, self.forked_at = bench.span, bench.failure, bench.forked_at
        self._dials, self._tools, self._interventions = bench.live_settings(), bench.tools(), [*bench.interventions()]

    def seek(self, tick: int) -> None:
        raise AssertionError

    def live_settings(self) -> Sequence[LiveSetting]:
        return self._dials

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def interventions(self) -> Sequence[tuple[int, str]]:
        return self._interventions
