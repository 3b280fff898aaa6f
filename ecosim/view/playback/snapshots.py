"""Copies of what the window reads of a live run, to draw from while a background job has the run itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.controls import ControllableRun, LiveSetting, Tool
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, SceneSource


class SnapshotMemory:
    """Successive snapshots reuse these buffers. Filling fresh memory can take most of a frame in a large world."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[str, str], Array] = {}

    def copy(self, prefab: str, name: str, column: Array) -> Array:
        """Copy a column into its buffer, which overwrites the previous copy of that column."""
        buffer = self._buffers.get((prefab, name))
        if buffer is None or buffer.dtype != column.dtype or buffer.size < column.size:
            buffer = self._buffers[prefab, name] = np.empty(2 * column.size, column.dtype)
        copy = buffer[: column.size].reshape(column.shape)
        copy[...] = column
        return copy


class FrameSnapshot:
    """This `SceneSource` is a copy of one frame, valid until its `memory` is reused. Only `entity` can be inspected."""

    def __init__(self, source: SceneSource, entity: int | None, memory: SnapshotMemory) -> None:
        frame = source.frame()
        self.scene_info, self.tick = source.scene_info, source.tick
        self.ending, self.at_limit = source.ending, source.at_limit
        entities = {
            prefab: {name: memory.copy(prefab, name, column) for name, column in columns.items()}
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
    """This snapshot also copies a run's settings, tools, interventions and old branch. It cannot change the run."""

    def __init__(
        self,
        controller: ControllableRun,
        entity: int | None,
        in_other_branch: bool,
        memories: tuple[SnapshotMemory, SnapshotMemory],
    ) -> None:
        super().__init__(controller, None if in_other_branch else entity, memories[0])
        self.other_branch = (
            FrameSnapshot(controller.other_branch, entity if in_other_branch else None, memories[1])
            if controller.other_branch
            else None
        )
        self.span, self.failure, self.forked_at = controller.span, controller.failure, controller.forked_at
        self._live_settings, self._tools = controller.live_settings(), controller.tools()
        self._interventions = [*controller.interventions()]

    def seek(self, tick: int) -> None:
        raise AssertionError

    def live_settings(self) -> Sequence[LiveSetting]:
        return self._live_settings

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def interventions(self) -> Sequence[tuple[int, str]]:
        return self._interventions
