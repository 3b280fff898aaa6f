"""Matching entities sorted into a grid, which is built afresh before each system that searches it."""

from collections.abc import Sequence

import numpy as np

from ecosim.common.errors import InputError
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.compiler.vector import Vector
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.context import Context
from ecosim.ecs.systems.matches import TABLE_BITS, TABLE_MASK, ComponentRequest, MatchedEntities, column_named
from ecosim.ecs.systems.system_function import EntityFilter
from ecosim.ecs.table import Table
from ecosim.kernels import Array, Grid, neighbours, no_allocation, signed, span, unsigned
from ecosim.kernels.grid import fill_grid, jittered, max_cells, tie_breaking_offset
from ecosim.kernels.radius_search import collect_in_grid, with_margin
from ecosim.kernels.simd import LANES, WINDOW

# Eight points are tested at once in the open. Among walls each costs a line of sight, so there the cells are smaller.
PER_CELL, PER_CELL_AMONG_WALLS = 1.5, 0.5
_POINTS, _INDICES = np.empty((0, 2)), np.empty(0, np.uint32)


class SpatialIndex(MatchedEntities):
    """The matching entities, sorted into a grid. kernels/grid.py explains an entity's index and its rank."""

    # Whether the grid holds the positions with a jitter. Only a search for the nearest needs that, to settle ties.
    _is_jittered: bool = shared(False)
    # What is added to the centre of each search in this tick, to settle ties.
    tie_offset_x: float = shared(0.0)
    tie_offset_y: float = shared(0.0)
    # For each table: the column that searches compare, or -1.
    _compared: Array = shared(np.empty(0, np.int64))
    # By the number of any table of the world: where its rows begin in `_indices`, or -1.
    _first_row: Array = shared(np.empty(0, np.int64))
    # In the order of `handles`: their ids and their jittered positions.
    # There is always room to spare, so the last id is 0, which is what a search's -1 stands for.
    ids: Array = shared(np.empty(0, np.int64))
    _points: Array = shared(_POINTS)
    # The same positions without their jitter, and the index of the one that may have moved since it searched, or -1.
    positions: Array = shared(_POINTS)
    _mover: int = shared(-1)
    # In the grid's order: their compared values, over those values negated.
    values: Array = shared(np.empty((2, 0)))
    # For each row that is in the grid, its index; and for each index, its rank.
    _indices: Array = shared(_INDICES)
    _ranks: Array = shared(_INDICES)
    # The parts of the grid.
    _ordered: Array = shared(_POINTS)
    _order: Array = shared(_INDICES)
    _starts: Array = shared(_INDICES)
    _left: float = shared(0.0)
    _top: float = shared(0.0)
    _per_cell: float = shared(PER_CELL)
    _per_unit: float = shared(1.0)
    _columns: int = shared(1)
    _rows: int = shared(1)
    is_comparable: bool = shared(False)

    def __init__(
        self,
        entities: Entities,
        tables: Sequence[Table],
        requested: Sequence[ComponentRequest],
        filter: EntityFilter,
        finds_nearest: bool,
    ) -> None:
        super().__init__(entities, tables, requested, filter)
        for table in tables:
            if not table.position:
                raise InputError(f"'{table.prefab.name}' has no position, so Nearby cannot search it; ask for a Body")
        compared = [column_named(table, filter.compared_by, "f", "compared_by") for table in tables]
        self._compared, self._first_row = np.array(compared, np.int64), np.full(len(entities.table_list), -1)
        self._per_cell = PER_CELL_AMONG_WALLS if entities.obstacle_tables else PER_CELL
        self.is_comparable, self._is_jittered = filter.compared_by is not None, finds_nearest

    @in_python
    def _make_room(self, count: int) -> None:
        room = 2 * count
        self.handles, self.ids = np.zeros((2, room), np.int64)
        self.positions, self._points, self._ordered = np.empty((3, room + WINDOW, 2))
        self._indices, self._ranks, self._order = np.zeros((3, room), np.uint32)
        self.values, self._starts = np.zeros((2, room + LANES)), np.empty(max_cells(room, self._per_cell), np.uint32)

    @property
    def grid(self) -> Grid:
        order = self._order[: self.count]
        return self._ordered, order, self._starts, self._left, self._top, self._per_unit, self._columns, self._rows

    def position_at(self, handle: int) -> Vector:
        """The position that the entity with this handle has now."""
        table = self.table_at(handle)
        cell = table.cell(table.position_column, handle >> TABLE_BITS)
        return Vector(float(table.floats[cell]), float(table.floats[cell + 1]))

    @no_allocation
    def rebuild(self, key: int) -> None:
        """Sort the entities into the grid by their present positions. `key` is the random stream that settles ties."""
        self.list_handles()
        (self.tie_offset_x, self.tie_offset_y), self._mover, total = tie_breaking_offset(key), -1, 0
        handles, ids, indices, positions = self.handles, self.ids, self._indices, self.positions
        index, count = unsigned(0), unsigned(self.count)
        for number, table in enumerate(self.tables):
            first = self._first_row[table.number] = total
            total += table.count
            column, words = table.floats[table.cell(table.position_column, 0) :], table.words
            while index < count and handles[index] & TABLE_MASK == number:
                row = unsigned(handles[index] >> TABLE_BITS)
                ids[index], x, y = words[row], column[row + row], column[row + row + unsigned(1)]
                positions[index, 0], positions[index, 1], indices[unsigned(first) + row] = x, y, index
                index += unsigned(1)
        points = (self._points if self._is_jittered else positions)[: self.count]
        for index in span(0, self.count if self._is_jittered else 0):
            points[index, 0], points[index, 1] = jittered(key, ids[index], positions[index, 0], positions[index, 1])
        layout = fill_grid(points, self._per_cell, self._ranks, self._ordered, self._order, self._starts)
        self._left, self._top, self._per_unit, self._columns, self._rows = layout
        order, values = self._order, self.values
        for rank in span(0, self.count if self.is_comparable else 0):
            handle = handles[order[rank]]
            table = self.table_at(handle)
            values[0, rank] = table.floats[table.cell(self._compared[handle & TABLE_MASK], handle >> TABLE_BITS)]
            values[1, rank] = -values[0, rank]

    def rank_of(self, table: Table, row: int) -> int:
        """The rank of a living entity, or -1 if it is not in the grid."""
        if (first := self._first_row[unsigned(table.number)]) < 0:
            return -1
        index = self._indices[unsigned(first + row)]
        return int(self._ranks[index]) if index < self.count and self.ids[index] == table.words[unsigned(row)] else -1

    def own_rank(self, ctx: Context) -> int:
        """The rank of the entity whose turn it is, or -1."""
        return self.rank_of(ctx.table, ctx.row) if ctx.entity else -1

    def suits_quick_search(self, slack: float, wrap: bool) -> bool:
        """Whether a search can test the grid's own copy of the positions, many at a time."""
        return not (slack or wrap or self._is_jittered or self._mover >= 0)

    def follow(self, mover: int) -> None:
        """Update the position of the last entity that searched, now that the one at the index `mover` has its turn."""
        if self._mover >= 0:
            self.positions[self._mover, 0], self.positions[self._mover, 1] = self.position_at(self.handles[self._mover])
        self._mover = mover

    def drop_if_dying(self, index: int) -> bool:
        """Take the entity at this index out of the grid if it has been despawned, and return whether it was."""
        # Whether a search found anything is hard for the processor to predict, so that is tested last.
        if not (self.entities.has_changes and self.count and self.is_dying(self.handles[index]) and index >= 0):
            return False
        self._ordered[self.rank_of(self.table_at(handle := self.handles[index]), handle >> TABLE_BITS), 0] = np.nan
        return True


class NeighbourStack(Struct):
    """The results of the searches that loops are going over. An inner loop's come after an outer one's."""

    # For each: its index in `handles`, and the offset to it.
    indices: Array = shared(_INDICES)
    offset_x: Array = shared(np.empty(0))
    offset_y: Array = shared(np.empty(0))
    count: int = shared(0)
    # Whose turn this is. A loop that was left early keeps its results until the next turn.
    _entity: int = shared(0)
    _tick: int = shared(0)

    @in_python
    def _make_room(self, count: int) -> None:
        self.indices, self.offset_x, self.offset_y = (
            np.resize(each, 2 * count) for each in (self.indices, self.offset_x, self.offset_y)
        )

    @no_allocation
    def add(
        self, index: SpatialIndex, ctx: Context, x: float, y: float, radius: float, slack: float, wrap: bool
    ) -> int:
        """Search, push the result, and return where it begins."""
        first = self.count if (self._entity, self._tick) == (ctx.entity, ctx.tick) else 0
        self._entity, self._tick = ctx.entity, ctx.tick
        if first + index.count >= len(self.indices):
            self._make_room(first + index.count + 1)
        grid, rank = index.grid, index.own_rank(ctx)
        indices, offset_x, offset_y = self.indices[first:], self.offset_x[first:], self.offset_y[first:]
        if index.suits_quick_search(slack, wrap):
            self.count = first + collect_in_grid(grid, x, y, radius, rank, indices, offset_x, offset_y)
            return first
        own = signed(grid[1][rank]) if rank >= 0 else -1
        if slack and not ctx.is_parallel:
            index.follow(own)
        width, height = (ctx.size.x, ctx.size.y) if wrap else (np.inf, np.inf)
        near = grid, index.positions, radius, with_margin(radius + slack), width, height, indices, offset_x, offset_y
        self.count = first + signed(len(neighbours(near, x, y, own)))
        return first

    def swap(self, one: int, other: int) -> None:
        one, other = unsigned(one), unsigned(other)
        self.indices[one], self.indices[other] = self.indices[other], self.indices[one]
        self.offset_x[one], self.offset_x[other] = self.offset_x[other], self.offset_x[one]
        self.offset_y[one], self.offset_y[other] = self.offset_y[other], self.offset_y[one]
