"""The entities that have some components, as compiled code finds and lists them.

A place stands for one of them: its row, and in the lowest bits which of the matching tables it is in.
"""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ecosim.common.errors import InputError, NoSuchEntityError, suggest
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.component_views import fields_in
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.system_function import Filter
from ecosim.ecs.table import Table
from ecosim.kernels import Array, in_place, signed, span, uniform, unsigned

TABLE_BITS = 16
TABLE_MASK = (1 << TABLE_BITS) - 1

# A component, and whether an entity may lack it.
Wanted = tuple[type, bool]


def first_column(table: Table, component: type) -> int:
    """The number of the component's first column, which its others follow; or -1 if the table lacks it."""
    if component not in table.prefab.components:
        return -1
    return next((table.column_numbers[column] for _, column, _ in fields_in(table, component)), 0)


def column_named(table: Table, name: str | None, kinds: str, role: str) -> int:
    """The number of a column whose cells are single values of one of these kinds of NumPy's. For None it is -1."""
    fitting = [each for each, field in table.prefab.fields.items() if field.dtype.kind in kinds and not field.shape]
    if name is not None and name not in fitting:
        raise InputError(f"{role}: '{table.prefab.name}' has no suitable field '{name}'; {suggest(name, fitting)}")
    return -1 if name is None else table.column_numbers[name]


class Matches(Struct):
    entities: Entities = shared(Entities)
    tables: tuple[Table, ...] = shared([Table])
    # For each table, the first column of each component; and the column that must be true, or -1.
    first_columns: Array = shared(np.empty((0, 0), np.int64))
    where: Array = shared(np.empty(0, np.int64))
    # What `list_places` found.
    places: Array = shared(np.empty(0, np.int64))
    count: int = shared(0)

    def __init__(self, entities: Entities, tables: Sequence[Table], wanted: Sequence[Wanted], filter: Filter) -> None:
        self.entities, self.tables, self.wanted = entities, tuple(tables), tuple(wanted)
        columns = [[first_column(table, component) for component, _ in wanted] for table in tables]
        self.first_columns = np.array(columns, np.int64).reshape(len(tables), len(wanted))
        self.where = np.array([column_named(table, filter.where, "bi", "where") for table in tables], np.int64)

    def table_at(self, place: int) -> Table:
        return self.tables[unsigned(place & TABLE_MASK)]

    def is_dying(self, place: int) -> bool:
        return bool(self.table_at(place).death_causes[place >> TABLE_BITS])

    def find(self, entity: int) -> int:
        """Its place, or -1 if it is not one of them."""
        row = self.entities.index.row_of(entity)
        for index in range(len(self.tables)):
            if self.tables[index].row_holds(row, entity):
                return row << TABLE_BITS | index
        return -1

    def place_of(self, entity: int) -> int:
        if (place := self.find(entity)) < 0:
            self._refuse(entity)
        return place

    def includes(self, entity: int) -> bool:
        return (place := self.find(entity)) >= 0 and not self.is_dying(place)

    def count_living(self) -> int:
        """Neither the newborn nor the dying count."""
        count = 0
        for table in self.tables:
            count += table.count - table.dying
            for row in range(table.count, table.count + table.newborn * (table.dying > 0)):
                count += int(table.death_causes[row] != 0)
        return count

    def advance(self, cursor: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """Go on to the next of the living. The cursor holds its place, and the table and row to try after it."""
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
        """Say why an entity is not one of them."""
        if entity == 0:
            limit = ". spawn gives 0 once the world is at its limit of entities" * bool(self.entities.refused)
            raise NoSuchEntityError(f"it looked up the id 0, which stands for nobody{limit}")
        prefab = self.entities.table_of(entity).prefab
        lacking = [kind.__name__ for kind, optional in self.wanted if not (optional or kind in prefab.components)]
        problem = f"has no {lacking[0]}" if lacking else "is left out of that query"
        raise NoSuchEntityError(f"entity {entity}, of the prefab '{prefab.name}', {problem}")

    @in_python
    def _make_room(self, count: int) -> None:
        self.places = np.empty(2 * count, np.int64)

    @in_place
    def list_places(self) -> None:
        total = count = 0
        for table in self.tables:
            total += table.count
        if total >= len(self.places):
            self._make_room(total + 1)
        places = self.places
        for index in range(len(self.tables)):
            table, column = self.tables[index], self.where[index]
            start, size = table.layout[max(column, 0), 0], table.layout[max(column, 0), 1]
            booleans, numbers = table.buffer[start:], table.words[start >> 3 :]
            # With no condition this tests the id, which is never 0. Counting needs no branch to be guessed.
            for row in span(0, table.count):
                places[unsigned(count)] = np.int64(row) << TABLE_BITS | index
                count += (booleans[row] if size == 1 else numbers[row]) != 0
        self.count = count

    @in_place
    def shuffle(self, key: int) -> None:
        """Its draws are those of no entity."""
        places = self.places
        for index in span(1, max(self.count, 1)):
            other = unsigned(int(uniform(key, -1, index) * (signed(index) + 1)))
            places[index], places[other] = places[other], places[index]
