"""How a replay stores its metrics: blocks of rows as bytes, and back into columns."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ecosim.kernels import Array
from ecosim.replay.container import MAX_UNPACKED_BYTES, DamageError
from ecosim.replay.serialisation import errors_as_damage, pack, unpack
from ecosim.run import metrics_history
from ecosim.run.metrics import Sample


class MetricRows(NamedTuple):
    """This is a block of rows that all have the same metrics. `rows` has a column for each of the `names`."""

    names: list[str]
    rows: Array

    @property
    def ticks(self) -> Array:
        return self.rows[:, self.names.index("tick")]

    def until(self, tick: int) -> "MetricRows":
        return MetricRows(self.names, self.rows[self.ticks <= tick])

    def to_bytes(self) -> bytes:
        return pack({"names": self.names, "columns": self.rows.T})

    @staticmethod
    def from_bytes(content: bytes) -> "MetricRows":
        with errors_as_damage():
            saved = unpack(content)
            block = MetricRows([*map(str, saved["names"])], saved["columns"].T)
            is_valid = block.rows.dtype == float and block.rows.shape[1:] == (len(block.names),)
            if not (is_valid and len({*block.names}) == len(block.names) and (abs(block.ticks) < 2**53).all()):
                raise DamageError("corrupt")
        return block


def blocks_of(samples: Iterable[Sample]) -> list[MetricRows]:
    groups = groupby(samples, key=tuple)
    return [MetricRows([*names], np.array([[*sample.values()] for sample in group], float)) for names, group in groups]


def as_columns(blocks: Sequence[metrics_history.Rows]) -> dict[str, Array]:
    """Join blocks into one table, by column. A row is left out unless its tick is later than all before it."""
    names = {name for names, _ in blocks for name in names}
    if sum(len(rows) for _, rows in blocks) * len(names) * 8 > MAX_UNPACKED_BYTES:
        raise DamageError("corrupt")
    columns = metrics_history.join_blocks(blocks)
    rising = np.diff(np.maximum.accumulate(columns["tick"]), prepend=-1) > 0
    return {name: column[rising] for name, column in columns.items()}
