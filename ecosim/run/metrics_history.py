"""Where a run's rows of metrics are kept, and how many stay in memory for charts before they are thinned.

Every row is kept, in a temporary file, and a thinned overview stays in memory for charts.
"""

import bisect
import math
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ecosim.files.results.tables import is_cause_of_death
from ecosim.kernels import Array

MAX_OVERVIEW_ROWS = 16_384
MAX_VALUES_IN_MEMORY = 2**16

# A block of rows: the names of some metrics, and an array that has a column for each.
Rows = tuple[Sequence[str], Array]


def absent_value(metric: str) -> float:
    """The value of a metric in a row that lacks it: 0 for a cause of death, and otherwise NaN."""
    return 0.0 if is_cause_of_death(metric) else math.nan


def join_blocks(blocks: Sequence[Rows]) -> dict[str, Array]:
    """Join blocks of rows into one table, with a column for each metric that any of them has."""
    names = dict.fromkeys(["tick", *(name for names, _ in blocks for name in names)])
    columns = {name: np.full(sum(len(rows) for _, rows in blocks), absent_value(name)) for name in names}
    start = 0
    for own_names, rows in blocks:
        for name, values in zip(own_names, rows.T, strict=True):
            columns[name][start : start + len(rows)] = values
        start += len(rows)
    return columns


def samples_in(blocks: Iterable[Rows]) -> Iterator[dict[str, float]]:
    for names, rows in blocks:
        for row in rows:
            yield dict(zip(names, row.tolist(), strict=True))


def sample_as_block(sample: Mapping[str, float]) -> Rows:
    return [*sample], np.array([[*sample.values()]], float)


class MetricsOverview:
    """An overview holds evenly spaced rows of the metrics, in bounded memory.

    When it is full it drops every second row, and from then on keeps half as many of the new ones.
    """

    def __init__(self, max_rows: int) -> None:
        self.max_rows = max_rows
        self._rows_seen, self._stride = 0, 1
        self._columns: dict[str, array[float]] = {"tick": array("d")}

    def add(self, sample: Mapping[str, float]) -> None:
        self._rows_seen += 1
        if (self._rows_seen - 1) % self._stride:
            return
        rows = len(self._columns["tick"])
        for name, value in sample.items():
            if name not in self._columns:
                self._columns[name] = array("d", [absent_value(name)]) * rows
            self._columns[name].append(value)
        if len(sample) < len(self._columns):  # a fork can leave a metric out
            for name in self._columns.keys() - sample.keys():
                self._columns[name].append(math.nan)
        if rows + 1 >= self.max_rows:
            self._stride *= 2
            self._columns = {name: column[::2] for name, column in self._columns.items()}

    def until(self, tick: int) -> "MetricsOverview":
        """A copy of the rows up to a tick, without the causes of death that first appear later."""
        earlier, rows = MetricsOverview(self.max_rows), bisect.bisect_right(self._columns["tick"], tick)
        cut = {name: column[:rows] for name, column in self._columns.items()}
        earlier._columns = {name: column for name, column in cut.items() if not is_cause_of_death(name) or any(column)}
        earlier._stride = self._stride
        return earlier

    def columns(self) -> dict[str, Array]:
        return {name: np.array(column) for name, column in self._columns.items()}


class _TemporaryStore:
    """A store is a temporary file of blocks of rows. It is deleted once no block refers to it.

    A fork shares blocks with the run that it came from.
    """

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(buffering=0), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, rows: Array) -> "_StoredRows":
        with self._lock:
            offset = self._file.seek(0, 2)
            if self._file.write(rows.tobytes()) != rows.nbytes:
                raise OSError("the disk is full")
        return _StoredRows(self, offset, rows.shape)

    def read(self, offset: int, shape: tuple[int, ...]) -> Array:
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(8 * math.prod(shape))).reshape(shape)


class _StoredRows(NamedTuple):
    store: _TemporaryStore
    offset: int
    shape: tuple[int, ...]


class _Block(NamedTuple):
    """A block is a run of rows that have the same metrics, in memory or on disk."""

    names: Sequence[str]
    last_tick: float
    rows: "Array | _StoredRows"

    def read(self) -> Rows:
        rows = self.rows
        return self.names, rows.store.read(rows.offset, rows.shape) if isinstance(rows, _StoredRows) else rows


class MetricsHistory:
    """A history holds every row of a run's metrics, in order of tick, and an overview of them."""

    def __init__(self, max_rows: int = MAX_OVERVIEW_ROWS) -> None:
        self.overview = MetricsOverview(max_rows)
        self.last_tick = -1.0
        self._blocks: list[_Block] | None = []
        self._store: _TemporaryStore | None = None
        # The block that is being filled: the names of its metrics, and its values row by row.
        self._names: tuple[str, ...] = ("tick",)
        self._values = array("d")

    def keep_only_overview(self) -> None:
        """Stop keeping every row, so that a long run whose rows nobody will ask for does not fill the disk."""
        self._blocks = None

    def add(self, sample: Mapping[str, float]) -> bool:
        """Add a row, and return True. If there is a row for that tick or a later one, only return False."""
        if sample["tick"] <= self.last_tick:
            return False
        self.overview.add(sample)
        if self._blocks is not None:
            if (names := tuple(sample)) != self._names or len(self._values) >= MAX_VALUES_IN_MEMORY:
                self._blocks += map(self._moved_to_disk, self._open_block())
                self._names, self._values = names, array("d")
            self._values.extend(sample.values())
        self.last_tick = sample["tick"]
        return True

    def _open_block(self) -> list[_Block]:
        rows = np.array(self._values).reshape(-1, len(self._names))
        return [_Block(self._names, self.last_tick, rows)] if len(rows) else []

    def _moved_to_disk(self, block: _Block) -> _Block:
        """Move a large block to the temporary file. If the temporary folder is full or missing, it stays in memory."""
        if (rows := block.read()[1]).size >= MAX_VALUES_IN_MEMORY:
            with suppress(OSError):
                self._store = self._store or _TemporaryStore()
                return block._replace(rows=self._store.add(rows))
        return block

    def _all_blocks(self) -> list[_Block]:
        assert self._blocks is not None, "only the overview was kept"
        return [*self._blocks, *self._open_block()]

    def blocks(self) -> Iterator[Rows]:
        """Every row, read a block at a time."""
        return (block.read() for block in self._all_blocks())

    def until(self, tick: int) -> "MetricsHistory":
        """A copy of the rows up to a tick."""
        earlier, blocks = MetricsHistory(), self._all_blocks()
        kept = [block for block in blocks if block.last_tick <= tick]
        for names, rows in map(_Block.read, blocks[len(kept) : len(kept) + 1]):
            ticks = rows[:, names.index("tick")]
            if count := int(np.searchsorted(ticks, tick, "right")):
                kept.append(_Block(names, ticks[count - 1], rows[:count].copy()))
        earlier.overview, earlier._blocks = self.overview.until(tick), kept
        earlier.last_tick = kept[-1].last_tick if kept else -1
        return earlier
