"""The errors for a NaN or out-of-range value that a mod has written to a field or a layer, and how far off a body may
be.
"""

import math

import numpy as np

from ecosim.common.errors import InputError
from ecosim.ecs.component import LOWEST_INT, FieldSpec
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.kernels import Array

# A body may be put outside the arena, and its next step brings it back. Physics cannot handle one beyond this.
FARTHEST_BODY = 40_000.0
# A layer is checked in every tick if it has fewer cells than this, and otherwise less often in proportion.
LAYER_CELLS_PER_TICK = 4_096
NAN_ADVICE = ", which is not a number. That usually comes from 0 / 0, or from the square root of a negative number"


def bounds_of(column: str, field: FieldSpec) -> tuple[float, float]:
    return (-FARTHEST_BODY, FARTHEST_BODY) if column == "body.position" else field.bounds


def set_bounds(table: Table, is_managed: bool) -> None:
    """Give a table the bounds of its columns. A plugin that manages a prefab may put its bodies anywhere."""
    bounds: list[tuple[float, ...]] = [(0.0,) * 5]
    for name, field in table.prefab.fields.items():
        low, high = field.bounds if is_managed else bounds_of(name, field)
        defaults = np.resize(low if name.startswith("genome.") else field.default, 2)
        bounds.append((field.dtype != float, low, high, *defaults))
    table.bounds = np.array(bounds, float)


class Validator:
    """Raises an `InputError` for a bad value in the world.

    It looks only at the columns that users' code has been given, so its cost follows what that code does.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        # Whether large layers may be checked less often. With several mods, the wrong one could then be blamed.
        self.may_check_late = False

    def check_fields(self) -> None:
        for table in self._world.entities.tables.values():
            if 1 in table.exposed.tobytes() and (column := table.first_bad_column(table.exposed)) >= 0:
                raise InputError(describe_bad_value(table, column, bad_rows(table, column)))

    def check_layers(self) -> None:
        """Refuse NaN in any layer. A layer declares no range, so all other values are allowed."""
        for name, layer in self._world.layers.arrays.items():
            every = 1 + layer.size // LAYER_CELLS_PER_TICK * self.may_check_late
            if self._world.tick % every == 0 and layer.dtype == float and math.isnan(layer.min()):
                cell, when = np.argwhere(np.isnan(layer))[0].tolist(), f" in the last {every} ticks" * (every > 1)
                raise InputError(f"the layer '{name}' became nan at {cell}{when}{NAN_ADVICE}")


def _is_within_bounds(table: Table, column: int) -> Array:
    cells, (_, low, high, *defaults) = (
        table.full_columns[table.state_columns[column]][: table.count + table.newborn],
        table.bounds[column],
    )
    inside = (cells >= low) & (cells <= high) | np.isin(cells, defaults) | np.isnan(cells) & np.isnan(defaults[0])
    return np.reshape(inside, (len(cells), -1))


def bad_rows(table: Table, column: int) -> Array:
    """The rows whose value in a column is out of bounds, in order of id. The dying may hold anything."""
    rows = np.flatnonzero(~_is_within_bounds(table, column).all(axis=1))
    rows = rows[table.death_causes[rows] == 0]
    return rows[table.words[rows].argsort()]


def describe_bad_value(table: Table, column: int, rows: Array) -> str:
    name, row, (low, high) = table.state_columns[column], rows[0], table.bounds[column, 1:3]
    field, value = (
        table.prefab.fields[name],
        np.ravel(table.full_columns[name][row])[~_is_within_bounds(table, column)[row]][0],
    )
    found = f"{name} of entity {table.words[row]} ({table.prefab.name}) is {value}"
    if value != value or (field.dtype != float and value < LOWEST_INT):
        problem = NAN_ADVICE
    elif math.isinf(value):
        problem = ", but it should be finite"
    elif field.choices:
        problem = f", but it should be one of {', '.join(f'{each.name} = {each.value}' for each in field.kind)}"
    elif value > high:
        problem = f", but it should be at most {high:g}"
    else:
        problem = f", but it should be {f'at least {low:g}' if field.above is None else f'above {field.above:g}'}"
    return found + problem + (f". {len(rows):,} entities have such a value." if len(rows) > 1 else ".")
