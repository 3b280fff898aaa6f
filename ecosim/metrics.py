"""What is measured about a run. Metrics know nothing of files or windows."""

import math
from array import array
from collections.abc import Mapping

import numpy as np

from ecosim.core.table import Table
from ecosim.kernels import Array, kernel

Sample = dict[str, float]

MOST_ROWS = 16_384


@kernel
def mean_and_spread(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation, summed in row order so that every machine gives the same bits."""
    total = squares = 0.0
    for value in values:
        total += value - values[0]
        squares += (value - values[0]) * (value - values[0])
    if len(values) == 0:
        return math.nan, math.nan
    shift = total / len(values)
    return values[0] + shift, math.sqrt(max(squares / len(values) - shift * shift, 0.0))


def measure_organisms(table: Table) -> Sample:
    """Births and deaths are counted from the start, so that a row does not depend on how often rows are taken."""
    name = table.prefab.name
    sample: Sample = {
        f"{name}.population": table.count,
        f"{name}.births": table.births,
        f"{name}.deaths": sum(table.deaths.values()),
    }
    for gene in table.prefab.traits:
        sample[f"{name}.{gene}.mean"], sample[f"{name}.{gene}.sd"] = mean_and_spread(table.columns[f"genome.{gene}"])
    for cause, count in table.deaths.items():
        sample[f"{name}.deaths.{cause}"] = count
    return sample


class History:
    """Samples in bounded memory: when it is full it drops every second row, and from then on keeps half as many.

    A cause of death is 0 until it first appears. Any other missing value is NaN.
    """

    def __init__(self, most_rows: int = MOST_ROWS) -> None:
        self.most_rows = most_rows
        self._offered, self._one_in = 0, 1
        self._columns: dict[str, array[float]] = {"tick": array("d")}

    def add(self, sample: Mapping[str, float]) -> None:
        ticks = self._columns["tick"]
        if ticks and sample["tick"] <= ticks[-1]:
            return
        self._offered += 1
        if (self._offered - 1) % self._one_in:
            return
        rows = len(ticks)
        for name, value in sample.items():
            if name not in self._columns:
                self._columns[name] = array("d", [0.0 if ".deaths." in name else math.nan]) * rows
            self._columns[name].append(value)
        if len(sample) < len(self._columns):  # a fork can leave a metric out
            for name in self._columns.keys() - sample.keys():
                self._columns[name].append(math.nan)
        if rows + 1 >= self.most_rows:
            self._one_in *= 2
            self._columns = {name: column[::2] for name, column in self._columns.items()}

    def extend(self, columns: Mapping[str, Array]) -> None:
        for row in np.column_stack([*columns.values()]).astype(float).tolist():
            self.add(dict(zip(columns, row, strict=True)))

    def columns(self) -> dict[str, Array]:
        return {name: np.array(column) for name, column in self._columns.items()}
