"""The two containers that simplifying works with: a growing list of intervals of sites, and an index of ids."""

import numpy as np

import ecosim
from ecosim import shared
from ecosim.kernels import Array, no_allocation, span, unsigned
from ecosim.plugins.analysis.ancestry.genealogy import LEFT, RIGHT

# Shell sort begins with about the last of the gaps 1, 4, 13, 40... that is under this share of the rows.
_GAP_RATIO = 3


class Intervals(ecosim.Struct):
    """Rows of four numbers, of which the first two are an interval's `LEFT` and `RIGHT`."""

    cells: Array = shared(np.empty((0, 4), np.int64))
    count: int = shared(0)

    def __init__(self, capacity: int = 64) -> None:
        self.cells = np.empty((capacity + 1, 4), np.int64)

    def add(self, left: int, right: int, third: int, fourth: int) -> None:
        if self.count == len(self.cells):
            self.grow()
        self.put(self.count, left, right, third, fourth)
        self.count += 1

    def put(self, row: int, left: int, right: int, third: int, fourth: int) -> None:
        cells, at = self.cells, unsigned(row)
        cells[at, 0], cells[at, 1], cells[at, 2], cells[at, 3] = left, right, third, fourth

    def get(self, row: int) -> tuple[int, int, int, int]:
        cells, at = self.cells, unsigned(row)
        return cells[at, 0], cells[at, 1], cells[at, 2], cells[at, 3]

    @ecosim.in_python
    def grow(self) -> None:
        old, self.cells = self.cells, np.empty((2 * len(self.cells), 4), np.int64)
        self.cells[: len(old)] = old

    def sort(self, start: int, column: int) -> None:
        """Sort the rows from `start` on by a column, and then by `LEFT`. It is a Shell sort, as most lists are tiny."""
        cells, gap = self.cells, 1
        while _GAP_RATIO * _GAP_RATIO * gap < self.count - start:
            gap = _GAP_RATIO * gap + 1
        while gap:
            for row in range(start + gap, self.count):
                (left, right, third, fourth), key, to = self.get(row), cells[unsigned(row), unsigned(column)], row
                while to - gap >= start:
                    other = cells[unsigned(to - gap), unsigned(column)]
                    if other < key or (other == key and cells[unsigned(to - gap), LEFT] <= left):
                        break
                    moved = self.get(to - gap)
                    self.put(to, moved[0], moved[1], moved[2], moved[3])
                    to -= gap
                self.put(to, left, right, third, fourth)
            gap //= _GAP_RATIO

    def first_ending_after(self, site: int) -> int:
        """The first row whose interval ends after a site, or `count`. The intervals must be in order and apart."""
        low, high = 0, self.count
        while low < high:
            middle = (low + high) >> 1
            low, high = (low, middle) if self.cells[unsigned(middle), RIGHT] > site else (middle + 1, high)
        return low


class IdIndex(ecosim.Struct):
    """A hash table from id to row. Ids that are close together stay so in memory, which a parent's mostly are."""

    ids: Array = shared(np.empty(0, np.int64))
    # The last row whose id has these lowest bits, and for each row the one before that. -1 stands for none.
    _last: Array = shared(np.empty(0, np.int32))
    _previous: Array = shared(np.empty(0, np.int32))

    def __init__(self, ids: Array) -> None:
        self.ids, self._previous = np.ascontiguousarray(ids), np.empty(len(ids), np.int32)
        self._last = np.full(1 << len(ids).bit_length(), -1, np.int32)
        self._fill()

    @no_allocation
    def _fill(self) -> None:
        for row in span(0, len(self.ids)):
            slot = unsigned(self.ids[row] & (len(self._last) - 1))
            self._previous[row], self._last[slot] = self._last[slot], row

    def row_of(self, entity: int) -> int:
        """The row of an id, or -1."""
        row = self._last[unsigned(entity & (len(self._last) - 1))]
        while row >= 0 and self.ids[unsigned(row)] != entity:
            row = self._previous[unsigned(row)]
        return int(row)

    def rows_of(self, ids: Array) -> Array:
        self._replace_by_rows(rows := ids.copy())
        return rows

    @no_allocation
    def _replace_by_rows(self, ids: Array) -> None:
        for index in span(0, len(ids)):
            ids[index] = self.row_of(ids[index])
