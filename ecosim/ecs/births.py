"""Filling in the rows of founders, children and copies, and the search for a random free place."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, suggest
from ecosim.common.wording import shortened
from ecosim.compiler.vector import Pair
from ecosim.ecs.component_views import check_whole
from ecosim.ecs.entity_index import EntityIndex
from ecosim.ecs.genes.base import Conception
from ecosim.ecs.genes.genotypes import columns_for_genes, complete_genes, express_rows
from ecosim.ecs.genes.inheritance import found_genome, inherit_genome, redraw_noise
from ecosim.ecs.genes.network import NetworkGene
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.totals import NamedTotals
from ecosim.kernels import Array, Walls, links_problem, no_allocation, subroutine, touches_wall, uniform

# The x and y of its top left corner, its width and its height.
Rect = tuple[float, float, float, float]
# For each run of newborns that are copies of one saved organism: its start, its stop, and the cells of its genome.
SavedRuns = tuple[tuple[int, int, dict[str, Array]], ...]

PLACEMENT_TRIES = 100_000
# The columns of `Life`, as offsets from `Table.age_column`.
AGE, GENERATION, FIRST_PARENT, SECOND_PARENT = range(4)


@no_allocation
def add_founder(table: Table, entity: int) -> int:
    """Give a newborn a row with the prefab's constants and random genes, and return that row."""
    row = table.add_row(entity, -1)
    if table.is_organism:
        found_genome(table, row)
    return row


@subroutine
def _set_parents(table: Table, row: int, first: int, second: int) -> None:
    """Reset a newborn's `Life`, if it has one. `first` and `second` are its parents' rows; the second may be -1."""
    life, words = table.age_column, table.words
    if life >= 0:
        generation = words[table.cell(life + GENERATION, first)]
        if second >= 0:
            generation = max(generation, words[table.cell(life + GENERATION, second)])
        table.floats[table.cell(life + AGE, row)] = 0.0
        words[table.cell(life + GENERATION, row)] = generation + 1
        words[table.cell(life + FIRST_PARENT, row)] = words[first]
        words[table.cell(life + SECOND_PARENT, row)] = words[second] if second >= 0 else 0


@subroutine
def add_child(table: Table, entity: int, first: int, second: int, stream: int, mutation_chance: float) -> int:
    """Give a newborn a row with the prefab's constants and its parents' genes, and return that row.

    The parents are given by their rows. A clone's second is -1.
    """
    row = table.add_row(entity, -1)
    inherit_genome(table, Conception(entity, row, first, second, stream, mutation_chance))
    _set_parents(table, row, first, second)
    return row


@subroutine
def add_copy(table: Table, entity: int, parent: int) -> int:
    """Give a newborn a copy of its parent's row, with a `Life` of its own, and return that row."""
    row = table.add_row(entity, parent)
    _set_parents(table, row, parent, -1)
    if len(table.loci.polygenic):
        redraw_noise(table, row)
    return row


@no_allocation
def add_rows(table: Table, ids: Array, parents: Array) -> None:
    """Add a row for each id: a copy of the row in `parents`, or a founder if `parents` is empty."""
    for index in range(len(ids)):
        if len(parents):
            add_copy(table, ids[index], parents[index])
        else:
            add_founder(table, ids[index])


@no_allocation
def scatter(table: Table, start: int, stop: int, rect: Rect, walls: Walls, key: int) -> bool:
    """Put these rows at random places within `rect` that are clear of obstacles. Return whether there was room."""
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
    """The age of an entity in ticks, or -1 if it is not among the living of this table."""
    row = table.entity_index.row_of(entity)
    if row < table.count and table.row_holds(row, entity):
        return round(table.floats[table.cell(table.age_column, row)] / dt)
    return -1


@subroutine
def _join_parents_groups(table: Table, row: int) -> None:
    """Put a newborn into the inherited groups of its first parent; see `App.add_groups`.

    If that parent has no row in this table, the newborn keeps the groups that it was born with: its own, or a bank's.
    """
    parent = table.words[table.cell(table.age_column + FIRST_PARENT, row)]
    parent_row = table.entity_index.row_of(parent)
    for column in table.inherited_columns:
        if table.row_holds(parent_row, parent):
            table.words[table.cell(column, row)] = table.words[table.cell(column, parent_row)] or parent


@no_allocation
def admit_newborn(table: Table, tick: int, dt: float) -> None:
    """Count the newborn rows among the living, and update the table's statistics of births."""
    breeding = table.breeding
    for row in range(table.count, table.count + table.newborn * (table.age_column >= 0)):
        _join_parents_groups(table, row)
        first_age = _age_in_ticks(table, table.words[table.cell(table.age_column + FIRST_PARENT, row)], dt)
        second_age = _age_in_ticks(table, table.words[table.cell(table.age_column + SECOND_PARENT, row)], dt)
        if max(first_age, second_age) >= 0:
            breeding.children += 1
            breeding.parent_ages += (
                first_age + second_age if min(first_age, second_age) >= 0 else 2 * max(first_age, second_age)
            )
    breeding.last_birth = tick
    table.births += table.newborn
    table.count, table.newborn = table.count + table.newborn, 0


def add_newborn(table: Table, ids: Array, values: Mapping[str, Array], parents: Array | None = None) -> slice:
    """Add a row for each id, write `values` into those rows by column, and return the rows.

    Each begins as a copy of its row in `parents`, or as a founder if there are none.
    """
    first = table.count + table.newborn
    rows = slice(first, first + len(ids))
    table.reserve(rows.stop)
    add_rows(table, ids, ids[:0] if parents is None else parents)
    genes = {name: values[name] for name in table.gene_columns if name in values}
    if genes and parents is None:
        set_founder_genes(table, rows, genes)
    for name, value in values.items():
        if name not in genes or parents is not None:
            table.full_columns[name][rows] = value
    return rows


def set_founder_genes(table: Table, rows: slice, genes: Mapping[str, Array]) -> None:
    """Write some columns of the genome into newborn rows, and then all that follows from them."""
    for name, value in genes.items():
        table.full_columns[name][rows] = value
    complete_genes(table, rows, genes)
    express_rows(table, rows.start, rows.stop)


def set_saved_genes(table: Table, rows: slice, saved: SavedRuns, values: Mapping[str, Array]) -> None:
    """Give some of these newborn rows the genes of saved organisms. The fields in `values` stay as they were given."""
    for start, stop, genes in saved:
        set_founder_genes(table, slice(rows.start + start, rows.start + stop), genes)
    for name in values.keys() - table.gene_columns:
        table.full_columns[name][rows] = values[name]


def fields_at_birth(prefab: Prefab, genes: Mapping[str, Array], count: int) -> dict[str, Array]:
    """The columns that entities of a prefab would be born with, if these were the columns of their genome."""
    table = Table(prefab, EntityIndex(), NamedTotals(float), lambda name: 0)
    rows = add_newborn(table, np.zeros(count, np.int64), {})
    for name, traits in genes.items():
        table.full_columns[name][rows] = traits
    express_rows(table, rows.start, rows.stop)
    return {name: table.full_columns[name][rows] for name in prefab.fields}


def check_newborn_values(
    prefab: Prefab, size: Pair, at: Pair | None, genes: Mapping[str, Any], fields: Mapping[str, Any]
) -> None:
    """Check the position, genes and fields that a user gives one newborn. `size` is that of the arena.

    Systems, which spawn many entities in each tick, are not checked so closely.
    """
    known = prefab.genes
    for name, value in genes.items():
        if name not in known:
            raise InputError(f"'{prefab.name}' has no gene '{name}'; {suggest(name, known)}")
        if np.asarray(value).dtype.kind == "U":
            columns_for_genes(prefab, {name: value})
        elif isinstance(gene := known[name], NetworkGene) and np.shape(value) == (gene.length,):
            if problem := links_problem(gene.shape, np.asarray(value, float)):
                raise InputError(f"gene '{name}': {problem}")
        elif not known[name].min <= np.min(value) <= np.max(value) <= known[name].max:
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
        raise InputError(f"at: found {found}, but it should be (x, y) in the arena, which is {width:g} x {height:g}")


def copy_fields(table: Table, given: Mapping[str, ArrayLike], count: int) -> dict[str, Array]:
    """Check and copy the fields of `count` newborns. The originals may be columns, whose rows move before the birth."""
    known, copies = table.prefab.cell_types, {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"'{table.prefab.name}' has no field '{name}'; {suggest(name, table.prefab.fields)}")
        dtype, shape = known[name]
        if (copy := np.array(value)).dtype != dtype:
            copy = (copy if dtype.kind == "f" else check_whole(copy, name)).astype(dtype)
        copies[name] = copy
        if copy.shape != (count, *shape) and copy.shape != shape:
            raise InputError(f"{name} needs one value or {count}, but got an array of shape {copy.shape}")
    return copies


def parent_rows(given: ArrayLike, table: Table) -> Array:
    """The numbers of the rows that `given` picks, which is a boolean mask or a list of row numbers."""
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (table.count,):
        return rows.nonzero()[0]
    if rows.size and not (rows.dtype.kind in "iu" and rows.min() >= 0 and rows.max() < table.count):
        raise InputError(f"hatch takes a mask, or numbers, of rows; '{table.prefab.name}' has {table.count:,}")
    return rows.astype(np.int64).ravel()
