"""The entities that match a query, as compiled code finds and lists them.

A handle stands for one of them. It holds the entity's row and, in its lowest bits, which of the matching tables it is
in.
"""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ecosim.common.errors import InputError, NoSuchEntityError, suggest
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.component_views import fields_in
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.system_function import EntityFilter
from ecosim.ecs.table import Table
from ecosim.kernels import Array, no_allocation, signed, span, uniform, unsigned

TABLE_BITS = 16
TABLE_MASK = (1 << TABLE_BITS) - 1

# A component, and whether an entity may lack it.
ComponentRequest = tuple[type, bool]


def first_column(table: Table, component: type) -> int:
    """The number of the component's first column, which its others follow; or -1 if the table lacks it."""
    if component not in table.prefab.components:
        return -1
    return next((table.column_numbers[column] for _, column, _ in fields_in(table, component)), 0)


def column_named(table: Table, name: str | None, kinds: str, role: str) -> int:
    """The number of a column of single values, whose NumPy kind must be one of `kinds`. For None it is -1."""
    fitting = [each for each, field in table.prefab.fields.items() if field.dtype.kind in kinds and not field.shape]
    if name is not None and name not in fitting:
        raise InputError(f"{role}: '{table.prefab.name}' has no suitable field '{name}'; {suggest(name, fitting)}")
    return -1 if name is None else table.column_numbers[name]


class MatchedEntities(Struct):
    """The entities in the tables that have the requested components."""

    entities: Entities = shared(Entities)
    tables: tuple[Table, ...] = shared([Table])
    # For each table, the first column of each component; and the column that must be true, or -1.
    first_columns: Array = shared(np.empty((0, 0), np.int64))
    where: Array = shared(np.empty(0, np.int64))
    # What `list_handles` found.
    handles: Array = shared(np.empty(0, np.int64))
    count: int = shared(0)

    def __init__(
        self, entities: Entities, tables: Sequence[Table], requested: Sequence[ComponentRequest], filter: EntityFilter
    ) -> None:
        self.entities, self.tables, self.requested = entities, tuple(tables), tuple(requested)
        columns = [[first_column(table, component) for component, _ in requested] for table in tables]
        self.first_columns = np.array(columns, np.int64).reshape(len(tables), len(requested))
        self.where = np.array([column_named(table, filter.where, "bi", "where") for table in tables], np.int64)

    def table_at(self, handle: int) -> Table:
        return self.tables[unsigned(handle & TABLE_MASK)]

    def is_dying(self, handle: int) -> bool:
        return bool(self.table_at(handle).death_causes[handle >> TABLE_BITS])

    def find(self, entity: int) -> int:
        """An entity's handle, or -1 if it does not match."""
        row = self.entities.index.row_of(entity)
        for index in range(len(self.tables)):
            if self.tables[index].row_holds(row, entity):
                return row << TABLE_BITS | index
        return -1

    def handle_of(self, entity: int) -> int:
        if (handle := self.find(entity)) < 0:
            self._refuse(entity)
        return handle

    def includes(self, entity: int) -> bool:
        return (handle := self.find(entity)) >= 0 and not self.is_dying(handle)

    def count_living(self) -> int:
        """How many match, not counting the newborn and the dying."""
        count = 0
        for table in self.tables:
            count += table.count - table.dying
            for row in range(table.count, table.count + table.newborn * (table.dying > 0)):
                count += int(table.death_causes[row] != 0)
        return count

    def advance(self, cursor: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """Move a cursor to the next living entity. It holds its handle, and the table and row to try next."""
        _, index, row, _ = cursor
        while index < len(self.tables):
            table = self.tables[index]
            if row >= table.count:
                index, row = index + 1, 0
            elif table.dying and table.death_causes[row]:
                row += 1
            else:
                return row << TABLE_BITS | index, index, row + 1, 0
        return -1, index, 0, 0

    @in_python
    def _refuse(self, entity: int) -> NoReturn:
        """Raise the error that says why an entity does not match."""
        if entity == 0:
            limit = ". spawn gives 0 once the world is at its limit of entities" * bool(self.entities.refused)
            raise NoSuchEntityError(f"it looked up the id 0, which stands for no entity{limit}")
        prefab = self.entities.table_of(entity).prefab
        lacking = [kind.__name__ for kind, optional in self.requested if not (optional or kind in prefab.components)]
        problem = f"has no {lacking[0]}" if lacking else "is left out of that query"
        raise NoSuchEntityError(f"entity {entity}, of the prefab '{prefab.name}', {problem}")

    @in_python
    def _make_room(self, count: int) -> None:
        self.handles = np.empty(2 * count, np.int64)

    @no_allocation
    def list_handles(self) -> None:
        """Fill `handles` with the entities that pass the `where` filter."""
        total = count = 0
        for table in self.tables:
            total += table.count
        if total >= len(self.handles):
            self._make_room(total + 1)
        handles = self.handles
        for index in range(len(self.tables)):
            table, column = self.tables[index], self.where[index]
            start, size = table.layout[max(column, 0), 0], table.layout[max(column, 0), 1]
            booleans, numbers = table.buffer[start:], table.words[start >> 3 :]
            # With no condition this tests the id, which is never 0. Counting needs no branch to be guessed.
            for row in span(0, table.count):
                handles[unsigned(count)] = np.int64(row) << TABLE_BITS | index
                count += (booleans[row] if size == 1 else numbers[row]) != 0
        self.count = count

    @no_allocation
    def shuffle(self, key: int) -> None:
        """Put `handles` in a random order. It uses none of the random numbers of any entity."""
        handles = self.handles
        for index in span(1, max(self.count, 1)):
            other = unsigned(int(uniform(key, -1, index) * (signed(index) + 1)))
            handles[index], handles[other] = handles[other], handles[index]
