"""One entity's component in a system function that is not compiled.

It is the view that esper gives, but its vectors can do arithmetic, and it notes the line of each write.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ecosim.compiler.guards import source_location
from ecosim.compiler.vector import Vector
from ecosim.ecs.component_views import fields_in
from ecosim.ecs.entities import Entities
from ecosim.ecs.genes.inheritance import express
from ecosim.ecs.table import Table


class _FieldVector(Vector):
    """Assigning to one of its axes writes to the field that it was read from."""

    write_axis: Callable[[int, float], None]

    def __setitem__(self, axis: int, value: float) -> None:
        self.write_axis(axis, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            raise AttributeError(f"a vector has only x and y, and no '{name}' to write")
        self[self._fields.index(name)] = value


_FieldVector.__name__ = "Vector"  # as errors should call it


def _location_of_caller() -> int:
    frame: Any = sys._getframe(1)
    while frame.f_globals["__name__"].startswith("ecosim.ecs.") and frame.f_back:
        frame = frame.f_back
    return source_location(frame.f_code, frame.f_lineno)


def _field(table: Table, column: str, cell: property) -> property:
    number, field = table.column_numbers[column], table.prefab.fields[column]

    def read(view: Any) -> Any:
        value = cell.__get__(view)
        if field.length:
            table.mark_suspect(number, view._row, _location_of_caller())
            return table.full_columns[column][view._row]
        if field.shape:
            value = _FieldVector(*value)
            vars(value)["write_axis"] = partial(write_axis, view)
        return value

    def write_axis(view: Any, axis: int, value: float) -> None:
        axes = list(cell.__get__(view))
        axes[axis] = value
        write(view, axes)

    def write(view: Any, value: Any) -> None:
        cell.__set__(view, value)
        table.mark_suspect(number, view._row, _location_of_caller())
        if column.startswith("genome.") and view._row >= table.count:
            express(table, view._row, table.loci.named[column.removeprefix("genome.")])

    return property(read, write)


def uncompiled_view_type(entities: Entities, table: Table, component: type) -> type:
    row_type = entities.row_type(table, component)
    fields = {name: _field(table, column, getattr(row_type, name)) for name, column, _ in fields_in(table, component)}
    return type(component.__name__, (row_type,), {"__slots__": (), **fields})
