"""A component as systems see it: all of a table's rows at once, or the row of one entity."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ecosim.core.component import Field, Vector
from ecosim.core.table import Table
from ecosim.kernels import Array
from ecosim.kernels.rows import rows_of


class Columns:
    """A component of all the entities of one prefab. Each field is an array with a row for each."""

    __slots__ = ("_table",)
    _table: Table

    @property
    def ids(self) -> Array:
        return self._table.columns["ids"]

    @property
    def prefab(self) -> str:
        return self._table.prefab.name

    def rows_of(self, ids: Array) -> Array:
        """The row of each id, or -1 where that entity is dead or of another prefab."""
        return rows_of(self._table.directory.slots, self.ids, np.ascontiguousarray(ids, np.int64))

    def __iter__(self) -> Iterator["Columns"]:
        """A query of one component may be unpacked like any other: `for (body,) in self.columns(Body)`."""
        yield self


class Row:
    """A component of one entity. It follows the entity from row to row, and fails once that has died."""

    __slots__ = ("id",)
    id: int


def joined(columns: Sequence[Array]) -> Array:
    """The columns of several prefabs as one array, for reading. A lone column is not copied."""
    return columns[0] if len(columns) == 1 else np.concatenate(columns)


def _fields(table: Table, component: type) -> Iterator[tuple[str, str, Field]]:
    prefix = f"{table.prefab.components[component]}."
    for column, spec in table.prefab.fields.items():
        if column.startswith(prefix):
            yield column.removeprefix(prefix), column, spec


def _column_property(table: Table, name: str) -> property:
    columns = table.columns

    def write(_: Columns, value: Any) -> None:
        column = columns[name]
        if value is not column:  # after `+=` it has been written already
            column[...] = value

    return property(lambda _: columns[name], write)


def columns_of(table: Table, component: type) -> Columns:
    fields = {name: _column_property(table, column) for name, column, _ in _fields(table, component)}
    view: Columns = object.__new__(type(component.__name__, (Columns, component), {"__slots__": (), **fields}))
    view._table = table
    return view


def _cell_property(table: Table, name: str, spec: Field) -> property:
    directory, cells, kind = table.directory, table.cells, spec.kind

    def row(view: Row) -> int:
        slot = view.id & directory.mask
        if directory.ids[slot] != view.id:
            raise directory.missing(view.id)
        return directory.rows[slot]

    def read_vector(view: Row) -> Vector:
        start = 2 * row(view)
        return cells[name][start], cells[name][start + 1]

    def write_vector(view: Row, value: Vector) -> None:
        start = 2 * row(view)
        cells[name][start], cells[name][start + 1] = value

    def write(view: Row, value: float) -> None:
        cells[name][row(view)] = value

    if kind == Vector:
        return property(read_vector, write_vector)
    if spec.choices:
        return property(lambda view: kind(cells[name][row(view)]), write)
    return property(lambda view: cells[name][row(view)], write)


def row_type(table: Table, component: type) -> type:
    """The class whose instances, made from an id, are that entity's component."""
    fields = {name: _cell_property(table, column, spec) for name, column, spec in _fields(table, component)}

    def __init__(view: Row, entity: int) -> None:
        view.id = entity

    def __repr__(view: Row) -> str:
        values = ", ".join(f"{name}={getattr(view, name)!r}" for name in fields) if table.holds(view.id) else "dead"
        return f"{component.__name__}({values})"

    members = {"__slots__": (), "__init__": __init__, "__repr__": __repr__, "prefab": table.prefab.name}
    return type(component.__name__, (Row, component), members | fields)
