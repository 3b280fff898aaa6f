"""A component as Python code sees it: all of a table's rows at once, or the row of one entity."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from ecosim.common.errors import suggest
from ecosim.common.wording import shortened
from ecosim.compiler.vector import Pair, Vector
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.table import Table
from ecosim.kernels import Array
from ecosim.kernels.rows import rows_of


def check_whole(values: Any, column: str) -> Any:
    """Return `values` as an array, or raise TypeError if any has a fraction.

    NumPy would silently cut off a fraction in a column of ints, and take it for true in a column of bools.
    """
    if (given := np.asarray(values)).dtype.kind == "f" and len(fractions := given[~(np.floor(given) == given)]):
        raise TypeError(f"{column}: found {fractions[0]}, but it holds only whole numbers, or true and false")
    return given


class Columns:
    """A view of one component for all the entities of one prefab. Each field is an array with a row for each entity."""

    _table: Table
    _names: dict[str, str]
    prefab: str
    ids: Array

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "ids" or name not in self._names:
            fields = [each for each in self._names if each != "ids"]
            raise AttributeError(f"{type(self).__name__} has no field '{name}' to write; {suggest(name, fields)}")
        if value is None:
            raise TypeError(f"{type(self).__name__}.{name}: found None, but it should be one value or one for each")
        column = getattr(self, name)
        column[...] = value if column.dtype == float else check_whole(value, self._names[name])

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} is a live view of the world; copy its fields, which are arrays")

    def rows_of(self, ids: Array) -> Array:
        """The row of each id, or -1 where that entity is dead or of another prefab."""
        return rows_of(self._table.entity_index.slots, self.ids, np.ascontiguousarray(ids, np.int64))

    def __iter__(self) -> Iterator["Columns"]:
        """A query of one component may be unpacked like any other: `for (body,) in self.columns(Body)`."""
        yield self


class Row:
    """A view of one component of one entity. It follows the entity from row to row, and fails once that has died."""

    __slots__ = ("_row", "id")
    id: int
    _row: int  # where it was last found


def fields_in(table: Table, component: type) -> Iterator[tuple[str, str, FieldSpec]]:
    """The name, column and declaration of each of the component's fields."""
    prefix = f"{table.prefab.components[component]}."
    for column, spec in table.prefab.fields.items():
        if column.startswith(prefix):
            yield column.removeprefix(prefix), column, spec


def _column_property(table: Table, column: str, for_users: bool) -> property:
    def read(_: Columns) -> Array:
        if for_users:
            table.expose(column)
        return table.columns[column]

    return property(read)


def columns_of(table: Table, component: type, for_users: bool) -> Columns:
    """Make the `Columns` of a component. A view that is `for_users` tells the table which columns are read."""
    names = {"ids": "ids"} | {name: column for name, column, _ in fields_in(table, component)}
    members = {"_table": table, "prefab": table.prefab.name, "_names": names, "_field_names": [*names][1:]}
    members |= {name: _column_property(table, column, for_users) for name, column in names.items()}
    view: Columns = object.__new__(type(component.__name__, (Columns, component), members))
    return view


def _cell_property(table: Table, name: str, spec: FieldSpec, is_observing: Callable[[Table], bool]) -> property:
    """The property by which a `Row` reads and writes the column `name`."""
    directory, cells, kind = table.entity_index, table.cells, spec.kind
    is_exposed = False

    def row(view: Row) -> int:
        nonlocal is_exposed
        if not is_exposed and not is_observing(table):
            table.expose(name)
            is_exposed = True
        if cells["ids"][view._row] != view.id:
            if not table.holds(view.id):
                raise directory.missing(view.id)
            view._row = directory.rows[view.id & directory.mask]
        return view._row

    def row_to_write(view: Row) -> int:
        if table.is_locked:
            raise TypeError("cannot modify read-only memory")
        return view._row if is_exposed and cells["ids"][view._row] == view.id else row(view)

    def read(view: Row) -> Any:
        return cells[name][view._row if is_exposed and cells["ids"][view._row] == view.id else row(view)]

    def write(view: Row, value: float) -> None:
        at = row_to_write(view)
        try:
            cells[name][at] = value
        except TypeError:
            wanted = "a number" if kind is float else "a whole number"
            raise TypeError(f"{name}: found {shortened(repr(value))}, but it should be {wanted}") from None

    def write_bool(view: Row, value: Any) -> None:
        write(view, value if type(value) is bool else check_whole(value, name))

    def read_vector(view: Row) -> Pair:
        start = 2 * row(view)
        return cells[name][start], cells[name][start + 1]

    def write_vector(view: Row, value: Pair) -> None:
        start = 2 * row_to_write(view)
        cells[name][start], cells[name][start + 1] = value

    def write_array(view: Row, value: Array) -> None:
        table.full_columns[name][row_to_write(view)] = value

    if spec.length:
        # A tuple, since rows move and a slice of the column would soon be another organism's.
        return property(lambda view: tuple(table.full_columns[name][row(view)].tolist()), write_array)
    if kind == Vector:
        return property(read_vector, write_vector)
    if spec.choices:
        return property(lambda view: kind(read(view)), write)
    return property(read, write_bool if kind is bool else write)


def row_type(table: Table, component: type, is_observing: Callable[[Table], bool]) -> type:
    """Make the `Row` class of a component. Call that class with an id to get the entity's view.

    A field that is read while `is_observing`, as by a metric, does not count as used.
    """
    fields = {
        name: _cell_property(table, column, spec, is_observing) for name, column, spec in fields_in(table, component)
    }

    def __init__(view: Row, entity: int) -> None:
        view.id = entity
        view._row = 0

    def __repr__(view: Row) -> str:
        values = ", ".join(f"{name}={getattr(view, name)!r}" for name in fields) if table.holds(view.id) else "dead"
        return f"{component.__name__}({values})"

    members = {"__slots__": (), "__init__": __init__, "__repr__": __repr__, "prefab": table.prefab.name}
    return type(component.__name__, (Row, component), members | fields | {"_field_names": [*fields]})
