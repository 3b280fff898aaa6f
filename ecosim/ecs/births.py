"""Working out the fields of newborn entities: their genes, what those set, and where they stand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, suggest
from ecosim.common.wording import shortened
from ecosim.compiler.vector import Pair
from ecosim.ecs.component_views import check_whole
from ecosim.ecs.entity_index import EntityIndex
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.totals import NamedTotals
from ecosim.kernels import Array, Walls, no_allocation, subroutine, touches_wall, uniform

# An x, y, width and height.
Rect = tuple[float, float, float, float]

PLACEMENT_TRIES = 100_000
# The columns of `Life`, counted from its first.
AGE, GENERATION, FIRST_PARENT, SECOND_PARENT = range(4)


@subroutine
def gene_cell(table: Table, row: int, locus: int) -> int:
    return table.cell(table.loci.column[locus], row) + int(table.loci.index[locus])


@subroutine
def express(table: Table, row: int, locus: int) -> None:
    """Set the fields that the gene at a locus sets, or with -1 that any gene does."""
    links, factors = table.loci.expressed, table.loci.scale_and_offset
    for link in range(len(links)):
        if locus < 0 or links[link, 0] == locus:
            value = table.floats[gene_cell(table, row, links[link, 0])] * factors[link, 0] + factors[link, 1]
            if links[link, 3]:
                table.words[table.cell(links[link, 1], row)] = int(np.rint(value))
            else:
                table.floats[table.cell(links[link, 1], row) + links[link, 2]] = value


@no_allocation
def express_rows(table: Table, start: int, stop: int) -> None:
    for row in range(start, stop):
        express(table, row, -1)


@no_allocation
def add_founder(table: Table, entity: int) -> int:
    """Give a newborn a row with the prefab's constants and random genes, and return that row."""
    row, loci = table.add_row(entity, -1), table.loci
    for locus in range(len(loci)):
        low, high = loci.founders[locus, 0], loci.founders[locus, 1]
        draw = uniform(loci.key[locus], entity, loci.index[locus])
        table.floats[gene_cell(table, row, locus)] = low + (high - low) * draw
    express_rows(table, row, row + 1)
    return row


@subroutine
def set_parents(table: Table, row: int, first: int, second: int, generation: int) -> None:
    """Begin a newborn's `Life`, if it has one. The parents are ids."""
    life = table.age_column
    if life >= 0:
        table.floats[table.cell(life + AGE, row)] = 0.0
        table.words[table.cell(life + GENERATION, row)] = generation
        table.words[table.cell(life + FIRST_PARENT, row)] = first
        table.words[table.cell(life + SECOND_PARENT, row)] = second


@subroutine
def add_copy(table: Table, entity: int, parent: int) -> int:
    """Give a newborn a copy of its parent's row, with a `Life` of its own, and return that row."""
    row = table.add_row(entity, parent)
    if table.age_column >= 0:
        generation = table.words[table.cell(table.age_column + GENERATION, parent)] + 1
        set_parents(table, row, table.words[parent], 0, generation)
    return row


@no_allocation
def add_rows(table: Table, ids: Array, parents: Array) -> None:
    """Founders, unless there is a row of a parent for each."""
    for index in range(len(ids)):
        if len(parents):
            add_copy(table, ids[index], parents[index])
        else:
            add_founder(table, ids[index])


@no_allocation
def scatter(table: Table, start: int, stop: int, rect: Rect, walls: Walls, key: int) -> bool:
    """Put these rows anywhere in a rectangle that is clear of obstacles. Return whether there was room."""
    for row in range(start, stop):
        entity, cell = table.words[row], table.cell(table.position_column, row)
        radius = table.floats[table.cell(table.radius_column, row)] if table.radius_column >= 0 else 0.0
        for attempt in range(PLACEMENT_TRIES):
            x = table.floats[cell] = rect[0] + rect[2] * uniform(key, entity, 2 * attempt)
            y = table.floats[cell + 1] = rect[1] + rect[3] * uniform(key, entity, 2 * attempt + 1)
            if not touches_wall(walls, x, y, radius):
                break
        else:
            return False
    return True


@subroutine
def _age_in_ticks(table: Table, entity: int, dt: float) -> int:
    """-1 if it is not among the living of this table."""
    row = table.entity_index.row_of(entity)
    if row < table.count and table.row_holds(row, entity):
        return round(table.floats[table.cell(table.age_column, row)] / dt)
    return -1


@subroutine
def _join_parents_groups(table: Table, row: int) -> None:
    """See `App.add_groups`. One whose first parent has no row in this table founds groups of its own."""
    parent = table.words[table.cell(table.age_column + FIRST_PARENT, row)]
    their_row = table.entity_index.row_of(parent)
    for note in table.inherited_columns:
        group = (table.words[table.cell(note, their_row)] or parent) if table.row_holds(their_row, parent) else 0
        table.words[table.cell(note, row)] = group


@no_allocation
def admit_newborn(table: Table, tick: int, dt: float) -> None:
    """Count them among the living."""
    parentage = table.breeding
    for row in range(table.count, table.count + table.newborn * (table.age_column >= 0)):
        _join_parents_groups(table, row)
        one = _age_in_ticks(table, table.words[table.cell(table.age_column + FIRST_PARENT, row)], dt)
        other = _age_in_ticks(table, table.words[table.cell(table.age_column + SECOND_PARENT, row)], dt)
        if max(one, other) >= 0:
            parentage.children += 1
            parentage.parent_ages += one + other if min(one, other) >= 0 else 2 * max(one, other)
    parentage.last_birth = tick
    table.births += table.newborn
    table.count, table.newborn = table.count + table.newborn, 0


def add_newborn(table: Table, ids: Array, values: Mapping[str, Array], parents: Array | None = None) -> slice:
    """Give them rows, as founders or as copies of the rows of `parents`, and then these values. Return the rows."""
    first = table.count + table.newborn
    rows = slice(first, first + len(ids))
    table.reserve(rows.stop)
    add_rows(table, ids, ids[:0] if parents is None else parents)
    if parents is None and (genes := [name for name in values if name.startswith("genome.")]):
        for name in genes:
            table.full_columns[name][rows] = values[name]
        express_rows(table, rows.start, rows.stop)
    for name, value in values.items():
        table.full_columns[name][rows] = value
    return rows


def fields_at_birth(prefab: Prefab, genes: Mapping[str, Array], count: int) -> dict[str, Array]:
    """The columns that entities of a prefab would be born with, if these were all their genes."""
    table = Table(prefab, EntityIndex(), NamedTotals(float), lambda name: 0)
    rows = add_newborn(table, np.zeros(count, np.int64), genes)
    return {name: table.full_columns[name][rows] for name in prefab.fields}


def check_newborn_values(
    prefab: Prefab, size: Pair, at: Pair | None, genes: Mapping[str, Any], fields: Mapping[str, Any]
) -> None:
    """What a user asks of one newborn. Systems, which spawn many in each tick, are not checked so closely."""
    known = prefab.genes
    for name, value in genes.items():
        if name not in known:
            raise InputError(f"'{prefab.name}' has no gene '{name}'; {suggest(name, known)}")
        if not known[name].min <= np.min(value) <= np.max(value) <= known[name].max:
            limits = f"from {known[name].min:g} to {known[name].max:g}"
            raise InputError(f"gene '{name}': found {shortened(str(value))}, but it should be {limits}")
    declared = prefab.fields
    for name in declared.keys() & fields.keys():
        low, high, given = declared[name].min, declared[name].max, np.array(fields[name], float)
        if not (np.isfinite(given) & (low is None or given >= low) & (high is None or given <= high)).all():
            raise InputError(f"{name}: found {shortened(str(given))}, which is outside the range of that field")
    width, height = size
    if at is not None and not (len(at) == 2 and 0 <= at[0] <= width and 0 <= at[1] <= height):
        found = shortened(str(at))
        raise InputError(f"at: found {found}, but it should be (x, y) on the field of {width:g} x {height:g}")


def copy_fields(table: Table, given: Mapping[str, ArrayLike], count: int) -> dict[str, Array]:
    """Newborns' fields, safe from the rows moving before they are born."""
    known, copies = table.prefab.cell_types, {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"'{table.prefab.name}' has no field '{name}'; {suggest(name, table.prefab.fields)}")
        dtype, shape = known[name]
        copies[name] = copy = np.array(value if dtype.kind == "f" else check_whole(value, name), dtype)
        if copy.shape != (count, *shape) and copy.shape != shape:
            raise InputError(f"{name} needs one value or {count}, but got an array of shape {copy.shape}")
    return copies


def parent_rows(given: ArrayLike, table: Table) -> Array:
    """The rows that a mask, or some numbers, pick."""
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (table.count,):
        return rows.nonzero()[0]
    if rows.size and not (rows.dtype.kind in "iu" and rows.min() >= 0 and rows.max() < table.count):
        raise InputError(f"hatch takes a mask, or numbers, of rows; '{table.prefab.name}' has {table.count:,}")
    return rows.astype(np.int64).ravel()
