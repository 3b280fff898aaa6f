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
from ecosim.kernels.simd import LANES

# Eight points are tested at once in the open. Among walls each costs a line of sight, so there the cells are smaller.
PER_CELL, PER_CELL_AMONG_WALLS = 1.5, 0.5
_POINTS, _INDICES = np.empty((0, 2)), np.empty(0, np.uint32)


class SpatialIndex(MatchedEntities):
    """The matching entities, sorted into a grid. kernels/grid.py explains an entity's index and its rank."""

    # What is added to the centre of each search in this tick, to settle ties.
    tie_offset_x: float = shared(0.0)
    tie_offset_y: float = shared(0.0)
    # For each table: the column that searches compare, or -1.
    _compared: Array = shared(np.empty(0, np.int64))
    # By the number of any table of the world: where its rows begin in `_ranks`, or -1.
    _first_rank: Array = shared(np.empty(0, np.int64))
    # In the order of `handles`: their ids and their positions.
    # There is always room to spare, so the last id is 0, which is what a search's -1 stands for.
    ids: Array = shared(np.empty(0, np.int64))
    _points: Array = shared(_POINTS)
    # The same positions without their jitter, and the index of the one that may have moved since it searched, or -1.
    positions: Array = shared(_POINTS)
    _mover: int = shared(-1)
    # In the grid's order: their compared values, over those values negated.
    values: Array = shared(np.empty((2, 0)))
    # For each row, where it is in the grid's order, if it is in the grid.
    _ranks: Array = shared(_INDICES)
    # The parts of the grid, and room to build it.
    _ordered: Array = shared(_POINTS)
    _order: Array = shared(_INDICES)
    _starts: Array = shared(_INDICES)
    _cells: Array = shared(_INDICES)
    _left: float = shared(0.0)
    _top: float = shared(0.0)
    _per_cell: float = shared(PER_CELL)
    _per_unit: float = shared(1.0)
    _columns: int = shared(1)
    _rows: int = shared(1)
    is_comparable: bool = shared(False)

    def __init__(
        self, entities: Entities, tables: Sequence[Table], requested: Sequence[ComponentRequest], filter: EntityFilter
    ) -> None:
        super().__init__(entities, tables, requested, filter)
        for table in tables:
            if not table.position:
                raise InputError(f"'{table.prefab.name}' has no position, so Nearby cannot search it; ask for a Body")
        compared = [column_named(table, filter.compared_by, "f", "compared_by") for table in tables]
        self._compared, self._first_rank = np.array(compared, np.int64), np.full(len(entities.table_list), -1)
        self._per_cell = PER_CELL_AMONG_WALLS if entities.obstacle_tables else PER_CELL
        self.is_comparable = filter.compared_by is not None

    @in_python
    def _make_room(self, count: int) -> None:
        room = 2 * count
        self.handles, self.ids = np.zeros((2, room), np.int64)
        self.positions, self._points, self._ordered = np.empty((3, room + LANES, 2))
        self._ranks, self._order, self._cells = np.zeros((3, room), np.uint32)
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
        handles, ids, points, positions = self.handles, self.ids, self._points[: self.count], self.positions
        index, count = unsigned(0), unsigned(self.count)
        for number, table in enumerate(self.tables):
            self._first_rank[table.number], total = total, total + table.count
            column, words = table.floats[table.cell(table.position_column, 0) :], table.words
            while index < count and handles[index] & TABLE_MASK == number:
                row = unsigned(handles[index] >> TABLE_BITS)
                ids[index], x, y = words[row], column[row + row], column[row + row + unsigned(1)]
                positions[index, 0], positions[index, 1] = x, y
                points[index, 0], points[index, 1] = jittered(key, words[row], x, y)
                index += unsigned(1)
        layout = fill_grid(points, self._per_cell, self._cells, self._ordered, self._order, self._starts)
        self._left, self._top, self._per_unit, self._columns, self._rows = layout
        order, ranks, values, first_rank = self._order, self._ranks, self.values, self._first_rank
        for rank in span(0, self.count):
            handle = handles[order[rank]]
            table, row = self.table_at(handle), handle >> TABLE_BITS
            ranks[unsigned(first_rank[table.number] + row)] = rank
            if self.is_comparable:
                values[0, rank] = table.floats[table.cell(self._compared[handle & TABLE_MASK], row)]
                values[1, rank] = -values[0, rank]

    def rank_of(self, table: Table, row: int) -> int:
        """The rank of a living entity, or -1 if it is not in the grid."""
        if (first := self._first_rank[table.number]) < 0:
            return -1
        rank = int(self._ranks[first + row])
        return rank if rank < self.count and self.ids[self._order[rank]] == table.words[row] else -1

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
        grid, rank = index.grid, index.rank_of(ctx.table, ctx.row) if ctx.entity else -1
        own = signed(grid[1][rank]) if rank >= 0 else -1
        if slack and not ctx.is_parallel:
            index.follow(own)
        # The margin is for the jitter, so that the test of distance alone decides who is a neighbour.
        reach = (radius + slack) * (1 + 1e-9) + 1e-9
        width, height = (ctx.size.x, ctx.size.y) if wrap else (np.inf, np.inf)
        indices, offset_x, offset_y = self.indices[first:], self.offset_x[first:], self.offset_y[first:]
        near = grid, index.positions, radius, reach, width, height, indices, offset_x, offset_y
        self.count = first + signed(len(neighbours(near, x, y, own)))
        return first
