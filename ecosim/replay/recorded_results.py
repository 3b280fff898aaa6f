"""Reads the metrics, interventions and summary that a replay holds."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ecosim.kernels import Array
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError, Record
from ecosim.replay.metric_rows import MetricRows, as_columns
from ecosim.replay.record_index import RecordIndex, damage_as_input_error
from ecosim.replay.serialisation import errors_as_damage, from_json
from ecosim.run.intervention import Intervention
from ecosim.run.metrics import Sample
from ecosim.run.metrics_history import MAX_OVERVIEW_ROWS, samples_in
from ecosim.run.text_summary import check_summary


def read_intervention(record: Record) -> Intervention:
    intervention = from_json(Intervention, record.content())
    with errors_as_damage():
        intervention.what.encode()  # raises at a lone surrogate, which could not be printed
    return replace(intervention, tick=record.first)


class RecordedResults:
    """This reads the results that a replay holds, as they are asked for. A damaged record is left out."""

    def __init__(self, index: RecordIndex) -> None:
        self._index = index

    @cached_property
    def interventions(self) -> list[Intervention]:
        found = []
        for record in self._index.of_kind(record_kinds.INTERVENTION):
            try:
                found.append(read_intervention(record))
            except DamageError:
                self._index.skip(record)
        return found

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The summary that the run ended with. It is empty if the run did not end in good order."""
        for record in self._index.of_kind(record_kinds.SUMMARY):
            try:
                with errors_as_damage():
                    summary = check_summary(json.loads(record.content(), parse_constant=lambda _: None))
                    json.dumps(summary, allow_nan=False, ensure_ascii=False).encode()  # raises if it cannot be printed
                    return summary
            except DamageError:
                self._index.skip(record)
        return {}

    def final_summary(self) -> dict[str, Any]:
        """The summary if it is of the replay's last tick, which it is not once damage has shortened the replay."""
        return self.summary if self.summary.get("ticks") == self._index.span[1] else {}

    def _blocks(self, kind: bytes) -> Iterator[MetricRows]:
        for record in self._index.of_kind(kind):
            try:
                yield MetricRows.from_bytes(record.content()).until(min(record.last, self._index.span[1]))
            except DamageError:
                self._index.skip(record)

    def metric_blocks(self) -> Iterator[MetricRows]:
        """The metrics that were logged during the run, read a block at a time."""
        index = self._index
        for number, block in enumerate(self._blocks(record_kinds.METRICS)):
            if number == 0 and self._is_thinned(block):
                index.warn(
                    f"{index.path}: ecosim 0.1.0 stored only some of the rows of metrics before tick "
                    f"{index.span[0]:,}. For all of them, use the replay of that earlier part."
                )
            yield block

    def _is_thinned(self, block: MetricRows) -> bool:
        """Whether rows are missing from the first block, which holds those from before the recording began.

        Version 0.1.0 dropped every second one of them whenever it had too many.
        """
        header = self._index.first_header
        if header.ecosim != "0.1.0" or len(block.rows) < MAX_OVERVIEW_ROWS // 2:
            return False
        if "generation" in block.names:
            return bool(np.diff(block.rows[:, block.names.index("generation")]).max() > 1)
        return bool(np.diff(block.ticks).min() > header.world["metrics"]["every"])

    @cached_property
    def metric_columns(self) -> dict[str, Array]:
        """All the metrics that were logged during the run."""
        with damage_as_input_error(self._index.path):
            return as_columns([*self.metric_blocks()])

    def last_row(self) -> Sample | None:
        """The extra row of metrics for the last tick, if one was recorded."""
        rows = [row for row in samples_in(self._blocks(record_kinds.LAST_ROW)) if row["tick"] == self._index.span[1]]
        return rows[-1] if rows else None

    def partial_last_row(self, population: Mapping[str, int]) -> Sample:
        """A row for the last tick, from the `population` in its frame and from the summary. The rest is NaN."""
        tick, names = self._index.span[1], self.metric_columns
        values: dict[str, Any] = {f"{prefab}.population": count for prefab, count in population.items()}
        with suppress(DamageError), errors_as_damage():
            summary = self.final_summary()
            values |= {"generation": summary.get("generations"), "evaluations": summary.get("evaluations")}
            for prefab, deaths in summary.get("deaths", {}).items():
                values |= {f"{prefab}.births": summary["births"][prefab], f"{prefab}.deaths": sum(deaths.values())}
                values |= {f"{prefab}.deaths.{cause}": count for cause, count in deaths.items()}
                for gene, trait in summary["traits"][prefab].items():
                    values |= {f"{prefab}.{gene}.{name}": trait[name] for name in ("mean", "sd")}
        known = {name: values[name] for name in names if isinstance(values.get(name), int | float)}
        return dict.fromkeys(names, math.nan) | known | {"tick": tick}
