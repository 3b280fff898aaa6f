"""Breeding from Python: a gene bank keeps what organisms pass on, so that even the dead can be parents."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecosim.ecs.births import add_child, add_founder, add_newborn
from ecosim.ecs.entity_index import EntityIndex
from ecosim.ecs.table import Table
from ecosim.ecs.totals import NamedTotals
from ecosim.kernels import Array, no_allocation

# Columns by name, with a row for each organism in order of id. It is a plain dict, so that replays can save it.
GeneBank = dict[str, Array]
BirthKey = Callable[[str], int]


class Parents(NamedTuple):
    """The parents of the children that one call of `World.spawn` makes."""

    bank: GeneBank
    """What the parents pass on, from `World.gene_bank`."""
    ids: Array
    """A row for each child, with the ids of its first and its second parent.

    A child whose second parent is 0, or is not in the bank, is a clone. If the first is not there, it is a founder.
    """
    mutation_chance: ArrayLike = 1.0
    """The factor on each gene's own rate of mutation: one for all the children, or one for each."""


def _gene_columns(table: Table) -> list[str]:
    """The generation counts as one, since a child's follows from its parents'."""
    return table.gene_columns + ["life.generation"] * (table.age_column >= 0)


def _group_columns(table: Table) -> list[str]:
    names = list(table.full_columns)
    return [names[number] for number in table.inherited_columns]


def gene_bank_of(table: Table, earlier: GeneBank | None, keep: ArrayLike | None, birth_key: BirthKey) -> GeneBank:
    """See `World.gene_bank`."""
    if not (table.prefab.genes or len(table.inherited_columns)):
        return {}
    ids, groups = table.columns["ids"], _group_columns(table)
    bank = {name: table.columns[name] for name in ("ids", *_gene_columns(table))}
    bank |= {name: np.where(table.columns[name], table.columns[name], ids) for name in groups}
    if earlier and keep is not None:
        kept = np.isin(earlier["ids"], keep) & ~np.isin(earlier["ids"], ids)
        earlier = _completed(earlier, table, birth_key)
        bank = {name: np.concatenate([earlier[name][kept], column]) for name, column in bank.items()}
    order = bank["ids"].argsort(kind="stable")
    return {name: column[order] for name, column in bank.items()}


def _completed(bank: GeneBank, table: Table, birth_key: BirthKey) -> GeneBank:
    """A change of settings may have added genes or groups since a bank was made. In those, each is as a founder."""
    added = dict.fromkeys(_group_columns(table), bank["ids"])
    if missing := [name for name in _gene_columns(table) if name not in bank]:
        founders = Table(table.prefab, EntityIndex(), NamedTotals(float), birth_key)
        rows = add_newborn(founders, bank["ids"], {})
        added |= {name: founders.full_columns[name][rows] for name in missing}
    return added | bank


def add_children(table: Table, ids: Array, values: Mapping[str, Array], parents: Parents, stream: int) -> slice:
    """Like `add_newborn`, but for children. Their parents stand in the spare rows after them while they inherit."""
    bank, first = parents.bank or {"ids": ids[:0]}, table.count + table.newborn
    rows, is_known = slice(first, first + len(ids)), np.isin(parents.ids, bank["ids"])
    places, numbers = np.unique(np.searchsorted(bank["ids"], parents.ids[is_known]), return_inverse=True)
    spare, parent_rows = slice(rows.stop, rows.stop + len(places)), np.full((len(ids), 2), -1)
    parent_rows[is_known] = spare.start + numbers
    table.reserve(spare.stop)
    table.words[spare] = bank["ids"][places]
    for name in bank.keys() - {"ids"}:
        table.full_columns[name][spare] = bank[name][places]
    _add_children(table, ids, parent_rows, stream, np.full(len(ids), parents.mutation_chance, float))
    for name in _group_columns(table):
        table.full_columns[name][rows] = table.full_columns[name][parent_rows[:, 0]] * is_known[:, 0]
    table.words[spare] = 0
    for name, value in values.items():
        table.full_columns[name][rows] = value
    return rows


@no_allocation
def _add_children(table: Table, ids: Array, parent_rows: Array, stream: int, mutation_chances: Array) -> None:
    for index in range(len(ids)):
        first, second = parent_rows[index, 0], parent_rows[index, 1]
        if first < 0:
            add_founder(table, ids[index])
        else:
            add_child(table, ids[index], first, second, stream, mutation_chances[index])
