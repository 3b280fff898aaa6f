"""What is known of an organism only when it is born, kept until its row of the pedigree is written."""

from typing import NamedTuple

import numpy as np

from ecosim.kernels import Array


class Litter(NamedTuple):
    """Organisms that were born together. Each of the other values is one for all of them, or an array of one each."""

    ids: Array
    born: Array | int
    # NaN where it is unknown.
    place: Array | float
    # Only for those that were hatched and have no `Life`; otherwise 0.
    parent: Array | int = 0


class BirthRecords:
    """The records hold ticks and places of birth, and the parents of hatched organisms that have no `Life`."""

    def __init__(self, litters: list[Litter]) -> None:
        self.litters = litters

    def of(self, ids: Array) -> Litter:
        """The records of these organisms."""
        known = np.concatenate([litter.ids for litter in self.litters])
        born, place, parent = np.empty_like(known), np.empty((len(known), 2)), np.empty_like(known)
        end = 0
        for litter in self.litters:
            rows = slice(end, end := end + len(litter.ids))
            _, born[rows], place[rows], parent[rows] = litter
        order = known.argsort(kind="stable")
        found = order[np.searchsorted(known, ids, sorter=order)]
        return Litter(ids, born[found], place[found], parent[found])

    def columns_for(self, ids: Array) -> dict[str, Array]:
        """The pedigree's columns that come from the births of these organisms."""
        _, born, place, parent = map(np.asarray, self.of(ids))
        return {"born": born, "born.x": place[:, 0].copy(), "born.y": place[:, 1].copy(), "first_parent": parent}
