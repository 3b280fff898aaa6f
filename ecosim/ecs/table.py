"""The storage of one prefab's entities: a row for each entity, and a column for each field."""

import math
from collections.abc import Callable, Container
from typing import Any, NoReturn

import numpy as np

from ecosim.common.errors import InputError, suggest
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.breeding_stats import BreedingStats
from ecosim.ecs.entity_index import EntityIndex
from ecosim.ecs.genes.base import is_dna_column
from ecosim.ecs.loci import Loci
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.totals import NamedTotals
from ecosim.kernels import Array, no_allocation, rows, span, unsigned
from ecosim.kernels.bounds import first_out_of_bounds

_WORDS, _PAIRS, _FLAGS = np.empty(0, np.int64), np.empty((0, 2), np.int64), np.empty(0, bool)


class _LivingColumns:
    """A table's columns by name, cut to the rows of the living."""

    def __init__(self, table: "Table") -> None:
        self._table = table

    def __getitem__(self, name: str) -> Array:
        column = self._table.full_columns[name][: self._table.count]
        if self._table.is_locked and "." in name:  # untracked columns have no dot, and stay writable
            column.flags.writeable = False
        return column


class Table(Struct):
    """The entities of one prefab: a row for each entity, and a column for each field.

    Rows move whenever entities are born or die; ids do not. The first `count` rows are the living. While a system runs,
    the `newborn` that it has spawned have the rows after those, and the `dying` keep their rows. The last row of all
    holds the prefab's constants.
    """

    number: int = shared(0)
    count: int = shared(0)
    newborn: int = shared(0)
    dying: int = shared(0)
    capacity: int = shared(0)
    entity_index: EntityIndex = shared(EntityIndex)

    # `kernels.rows` describes the buffer and its layout. `words` and `floats` are views of it. The ids come first.
    buffer: Array = shared(np.empty(0, np.uint8))
    words: Array = shared(_WORDS)
    floats: Array = shared(np.empty(0))
    layout: Array = shared(_PAIRS)
    hashed_layout: Array = shared(_PAIRS)
    # The address of `addresses`, which lists where each column is. That list never moves, so a table can grow while
    # compiled code uses it.
    first_address: int = shared(0)
    # For each 8-byte word of a row, its index in the first row and the stride to the next row.
    _word_strides: Array = shared(np.empty((0, 2), np.uint64))
    # The offset of each boolean column, in bytes.
    _booleans: Array = shared(np.empty(0, np.uint64))

    # For each row: 0, or if it is dying, 1 + the number of its cause in `deaths`.
    death_causes: Array = shared(np.empty(0, np.int32))
    # For each newborn row: the row that it is a copy of, or -1.
    copied_from: Array = shared(np.empty(0, np.int32))
    dying_rows: Array = shared(_WORDS)

    births: int = shared(0)
    deaths: NamedTotals = shared(NamedTotals)
    ledger: NamedTotals = shared(NamedTotals)
    breeding: BreedingStats = shared(BreedingStats)
    loci: Loci = shared(Loci)
    is_organism: bool = shared(False)
    is_obstacle: bool = shared(False)
    is_scattered: bool = shared(False)
    # Whether Python listens to its births and deaths.
    has_listeners: bool = shared(False)
    # The numbers of some columns, or -1. The other fields of `Life` follow its age.
    position_column: int = shared(-1)
    radius_column: int = shared(-1)
    age_column: int = shared(-1)
    # The numbers of the untracked columns that a newborn takes from its first parent.
    inherited_columns: Array = shared(_WORDS)

    # `kernels.bounds` describes the bounds. The columns that users' Python code has been given are `exposed`.
    bounds: Array = shared(np.empty((0, 5)))
    exposed: Array = shared(_FLAGS)
    # The columns to which a system function has written a value that is out of bounds, which it may yet put right.
    # `suspect_lines` tells, by column and row, where in the source that happened.
    has_suspect_values: bool = shared(False)
    suspect_columns: Array = shared(_FLAGS)
    suspect_lines: Array = shared(_PAIRS)

    def __init__(
        self, prefab: Prefab, entity_index: EntityIndex, ledger: NamedTotals, birth_key: Callable[[str], int]
    ) -> None:
        self.prefab, self.entity_index, self.ledger = prefab, entity_index, ledger
        self.breeding, self.deaths = BreedingStats(), NamedTotals(int)
        self._types = {"ids": (np.dtype(np.int64), ())} | prefab.cell_types
        # The columns of its components, which are hashed unless a plugin says otherwise. Any others come after them.
        self.state_columns = self.hashed_columns = tuple(self._types)
        self.column_numbers = {name: number for number, name in enumerate(self.state_columns)}
        self.gene_columns = [name for name in self.state_columns if name.startswith("genome.") or is_dna_column(name)]
        self.loci = Loci(prefab, self.column_numbers, birth_key)
        self.position, self.radius = prefab.spatial_column("position"), prefab.spatial_column("radius")
        self.position_column = self.column_numbers.get(self.position or "", -1)
        self.radius_column = self.column_numbers.get(self.radius or "", -1)
        self.age_column = self.column_numbers.get("life.age", -1)
        self.is_organism, self.is_scattered = prefab.is_organism, bool(self.position and prefab.scattered)
        self.addresses = np.zeros(len(self.state_columns), np.int64)
        self.first_address = self.addresses.__array_interface__["data"][0]
        self.is_obstacle = Obstacle in prefab.components
        self.exposed, self.suspect_columns = (
            np.zeros(len(self.state_columns), bool),
            np.zeros(len(self.state_columns), bool),
        )
        # The columns that mods or scripts have read, which tells whether a gene is used.
        self.read_by_users: set[str] = set()
        self.is_locked = False
        # Each column with all `capacity` rows: as an array, and as a flat memoryview, which is quicker for one cell.
        self.full_columns: dict[str, Array] = {}
        self.cells: dict[str, memoryview[Any]] = {}
        self.columns = _LivingColumns(self)
        # Buffers that it has outgrown. Compiled code may hold a view of one until the running system returns.
        self.old_buffers: list[Array] = []
        self.reserve(1)

    @property
    def row_bytes(self) -> int:
        return sum(dtype.itemsize * math.prod(shape) for dtype, shape in self._types.values())

    def add_untracked_column(self, name: str, inherited: bool) -> None:
        """Add a column of whole numbers, 0 at birth, that moves and is saved with the rows but is not hashed."""
        if inherited:
            self.inherited_columns = np.append(self.inherited_columns, len(self._types))
        self._types[name] = np.dtype(np.int64), ()
        self.full_columns[name] = np.zeros(self.capacity, np.int64)
        self._reallocate(self.capacity)

    def exclude_from_hash(self, components: Container[str | None]) -> None:
        self.hashed_columns = tuple(name for name in self.hashed_columns if name.partition(".")[0] not in components)
        self._reallocate(self.capacity)

    def allocate_suspect_lines(self) -> None:
        """Make room for `mark_suspect`. The operating system provides the memory only where it is written."""
        if not len(self.suspect_lines):
            self.suspect_lines = np.zeros((len(self.state_columns), self.capacity), np.int64)

    @in_python
    def reserve(self, count: int) -> None:
        """Make sure that there is room for `count` entities."""
        if count >= self.capacity:
            # Spare room costs a small table little, and each move to a new buffer costs as much as many ticks.
            wanted = max(count * 3 // 2, min(count * 4, 16_384))
            # Columns a power of two apart would fight over the same lines of the processor's cache.
            self._reallocate((wanted // 64 | 1) * 64 + 128)

    def _reallocate(self, capacity: int) -> None:
        used, buffer = self.count + self.newborn, np.zeros(capacity * self.row_bytes, np.uint8)
        layout, offset = [], 0
        for name, (dtype, shape) in self._types.items():
            size = dtype.itemsize * math.prod(shape)
            column = buffer[offset : offset + size * capacity].view(dtype).reshape(-1, *shape)
            column[:used], column[-1] = (
                self.full_columns[name][:used] if used else 0,
                self.prefab.constants.get(name, 0),
            )
            column.flags.writeable = name != "ids"  # shuffling them in place would lose the entities
            self.full_columns[name], self.cells[name] = column, column.reshape(-1).data
            layout.append((offset, size))
            offset += size * capacity
        self.old_buffers.append(self.buffer)
        self.capacity, self.layout = capacity, np.array(layout, np.int64)
        self.buffer, self.words, self.floats = buffer, buffer.view(np.int64), buffer.view(float)
        self.hashed_layout = self.layout[[self.column_numbers[name] for name in self.hashed_columns]]
        self.addresses[:] = buffer.__array_interface__["data"][0] + self.layout[: len(self.state_columns), 0]
        strides = [((start >> 3) + word, size >> 3) for start, size in layout[1:] for word in range(size >> 3)]
        self._word_strides = np.array(strides, np.uint64).reshape(-1, 2)
        self._booleans = np.array([start for start, size in layout if size == 1], np.uint64)
        for name in ("death_causes", "copied_from", "dying_rows", "suspect_lines"):
            old = getattr(self, name)
            setattr(self, name, grown := np.zeros((*old.shape[:-1], capacity), old.dtype))
            grown[..., :used] = old[..., :used]

    def expose(self, column: str) -> None:
        """Note that users' Python code has been given a column, which is checked from now on."""
        if column not in self.read_by_users or not self.exposed[self.column_numbers[column]]:
            self.read_by_users.add(column)
            self.exposed[self.column_numbers[column]] = column != "ids"

    def mark_suspect(self, column: int, row: int, place: int) -> None:
        """Note that the code at `place` has written a value that is out of bounds."""
        self.has_suspect_values = self.suspect_columns[column] = True
        self.suspect_lines[column, row] = place

    @in_python
    def refuse_gene(self, name: str) -> NoReturn:
        """Raise the error for a gene that the prefab lacks, or that was asked for alleles and has none."""
        if name in self.prefab.genes:
            raise InputError(f"the gene '{name}' of '{self.prefab.name}' is a plain number, and has no alleles")
        raise InputError(f"'{self.prefab.name}' has no gene '{name}'; {suggest(name, self.prefab.genes)}")

    def first_bad_column(self, columns: Array) -> int:
        """The number of the first of these columns that holds a value outside its bounds, or -1."""
        return first_out_of_bounds(self.buffer, self.layout, self.count + self.newborn, self.bounds, columns)

    def cell(self, column: int, row: int) -> int:
        """Where a cell begins in `words` and `floats`."""
        return int(self.layout[column, 0] + row * self.layout[column, 1]) >> 3

    def row_holds(self, row: int, entity: int) -> bool:
        """Whether the entity is in this row."""
        return bool(row < self.count + self.newborn and self.words[row] == entity)

    def holds(self, entity: int) -> bool:
        """Whether the entity is in this table. It is only for Python, where it is quicker than `row_holds`."""
        row = self.entity_index.rows[entity & self.entity_index.mask]
        return bool(row < self.count + self.newborn and self.cells["ids"][row] == entity)

    def copy_row(self, source: int, target: int) -> None:
        """Copy every cell but the id."""
        words, strides, buffer, booleans = self.words, self._word_strides, self.buffer, self._booleans
        source, target = unsigned(source), unsigned(target)
        for word_number in span(0, len(strides)):
            start, step = strides[word_number, 0], strides[word_number, 1]
            words[start + target * step] = words[start + source * step]
        for start in booleans:
            buffer[start + target] = buffer[start + source]

    def add_row(self, entity: int, original: int) -> int:
        """Give a newborn a copy of a row, or with -1 the prefab's constants. Return its row."""
        row = self.count + self.newborn
        if row + 1 >= self.capacity:
            self.reserve(row + 1)
        self.copy_row(original if original >= 0 else self.capacity - 1, row)
        self.words[row], self.copied_from[row] = entity, original
        self.entity_index.slots[entity & self.entity_index.mask, 1] = row
        self.newborn += 1
        return row

    def mark_dying(self, row: int, cause: str) -> None:
        """Mark a row for removal. An entity that dies twice keeps its first cause."""
        if not self.death_causes[row]:
            number = self.deaths.add(cause, 1.0)
            self.death_causes[row], self.dying_rows[self.dying] = number + 1, row
            self.dying += 1

    @no_allocation
    def remove_dying(self) -> None:
        """Remove the dying rows, by moving the last row into each gap in turn.

        Replays hash the rows in their order, so this rule must not change.
        """
        words, slots, mask, gaps = (
            self.words,
            self.entity_index.slots,
            self.entity_index.mask,
            self.dying_rows[: self.dying],
        )
        for index in span(0, len(gaps)):
            self.death_causes[gaps[index]], gaps[index] = 0, words[gaps[index]]
        last = self.count
        for index in span(0, len(gaps)):
            slot, last = unsigned(gaps[index] & mask), last - 1
            row = gaps[index] = slots[slot, 1]
            words[unsigned(row)] = words[unsigned(last)]
            slots[unsigned(words[unsigned(last)] & mask), 1] = row
            # The id is wiped so that whoever remembers a row can tell whether it is still theirs.
            slots[slot, 0] = slots[slot, 1] = words[unsigned(last)] = 0
        # The other cells follow a column at a time, which is quicker than a row at a time.
        end = unsigned(self.count - 1)
        for word_number in span(0, len(self._word_strides)):
            start, step = self._word_strides[word_number, 0], self._word_strides[word_number, 1]
            for index in span(0, len(gaps)):
                words[start + unsigned(gaps[index]) * step] = words[start + (end - index) * step]
        for start in self._booleans:
            for index in span(0, len(gaps)):
                self.buffer[start + unsigned(gaps[index])] = self.buffer[start + end - index]
        self.entity_index.count -= self.dying
        self.count, self.dying = last, 0

    def reorder(self, order: Array) -> None:
        """Put the rows into this order."""
        rows.reorder_rows(self.buffer, self.layout, order, self.entity_index.slots)

    def offset(self, column: str) -> int:
        """Where a column begins in the buffer, in bytes. It changes with the capacity."""
        return int(self.layout[list(self._types).index(column), 0])
