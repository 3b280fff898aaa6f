"""Copies of what the window reads of a live run, to draw from while another thread has the run itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecosim.kernels.compiler import Array
from ecosim.protocols.scene import Frame, Inspection, Mark, Source
from ecosim.protocols.workbench import Dial, Tool, Workbench


class Still:
    """A `Source` that stands still. It can tell of one entity only."""

    def __init__(self, source: Source, entity: int | None) -> None:
        frame = source.frame()
        self.stage, self.tick, self.ending, self.at_limit = source.stage, source.tick, source.ending, source.at_limit
        entities = {
            prefab: {name: column.copy() for name, column in columns.items()}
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

    def highlight(self, entity: int) -> tuple[Mark, ...]:
        return self._highlights.get(entity, ())


class StillBench(Still):
    def __init__(self, bench: Workbench, entity: int | None, in_other: bool) -> None:
        super().__init__(bench, None if in_other else entity)
        self.other = Still(bench.other, entity if in_other else None) if bench.other else None
        self.span, self.failure, self.forked_at = bench.span, bench.failure, bench.forked_at
        self._dials, self._tools, self._interventions = bench.dials(), bench.tools(), [*bench.interventions()]

    def seek(self, tick: int) -> None:
        raise AssertionError

    def dials(self) -> Sequence[Dial]:
        return self._dials

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def interventions(self) -> Sequence[tuple[int, str]]:
        return self._interventions
