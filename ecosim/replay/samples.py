"""Rows of metrics as bytes, and back as columns."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ecosim.files.results import is_cause_of_death
from ecosim.kernels import Array
from ecosim.replay.log import MOST_BYTES, DamageError
from ecosim.replay.packing import pack, trusting, unpack
from ecosim.run.metrics import Sample


class Block(NamedTuple):
    """Rows that have the same metrics."""

    names: list[str]
    rows: Array

    @property
    def ticks(self) -> Array:
        return self.rows[:, self.names.index("tick")]

    def until(self, tick: int) -> "Block":
        return Block(self.names, self.rows[self.ticks <= tick])

    def to_bytes(self) -> bytes:
        return pack({"names": self.names, "columns": self.rows.T})

    @staticmethod
    def from_bytes(content: bytes) -> "Block":
        with trusting():
            saved = unpack(content)
            block = Block([*map(str, saved["names"])], saved["columns"].T)
            sound = block.rows.dtype == float and block.rows.shape[1:] == (len(block.names),)
            if not (sound and len({*block.names}) == len(block.names) and (abs(block.ticks) < 2**53).all()):
                raise DamageError("corrupt")
        return block


def blocks_of(samples: Iterable[Sample]) -> list[Block]:
    groups = groupby(samples, key=tuple)
    return [Block([*names], np.array([[*sample.values()] for sample in group], float)) for names, group in groups]


def block_of(columns: Mapping[str, Array]) -> Block:
    return Block([*columns], np.column_stack([*columns.values()]).astype(float))


def joined(blocks: list[Block]) -> dict[str, Array]:
    """Columns with rising ticks. A cause of death is 0 until it first appears. Any other missing value is NaN."""
    names = dict.fromkeys(["tick", *(name for block in blocks for name in block.names)])
    rows, at = sum(len(block.rows) for block in blocks), 0
    if rows * len(names) * 8 > MOST_BYTES:
        raise DamageError("corrupt")
    columns = {name: np.full(rows, 0.0 if is_cause_of_death(name) else np.nan) for name in names}
    for block in blocks:
        for name, values in zip(block.names, block.rows.T, strict=True):
            columns[name][at : at + len(values)] = values
        at += len(block.rows)
    rising = np.diff(np.maximum.accumulate(columns["tick"]), prepend=-1) > 0
    return {name: column[rising] for name, column in columns.items()}


def without_later_causes(columns: Mapping[str, Array]) -> dict[str, Array]:
    """The first rows of `joined`, less the causes of death that only appear after them."""
    return {name: column for name, column in columns.items() if not is_cause_of_death(name) or column.any()}
