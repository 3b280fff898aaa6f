"""What is known of an organism only when it is born, kept until its row of the pedigree is written."""

import numpy as np

from ecosim.kernels import Array


class BirthRecords:
    """The records hold ticks of birth, and the parents of hatched organisms that have no `Life`.

    Ids only ever rise, so the first id of each group of births is enough to date them all.
    """

    def __init__(self, ids: Array, ticks: Array) -> None:
        order = ids.argsort()
        self._ids, self._ticks = ids[order].tolist(), ticks[order].tolist()
        # Each is a row of children's ids over a row of their parents'. The first stands for all who have none.
        self._hatched = [np.zeros((2, 1), np.int64)]

    def add(self, first_id: int, tick: int) -> None:
        self._ids.append(first_id)
        self._ticks.append(tick)

    def add_parents(self, children: Array, parents: Array) -> None:
        self._hatched.append(np.array([children, parents]))

    def columns_for(self, ids: Array) -> dict[str, Array]:
        """The pedigree's columns `born` and `first_parent` for these organisms."""
        children, parents = np.hstack(self._hatched)
        places = np.searchsorted(children, ids, "right") - 1
        return {
            "born": np.array(self._ticks, np.int64)[np.searchsorted(self._ids, ids, "right") - 1],
            "first_parent": parents[places] * (children[places] == ids),
        }

    def restricted_to(self, ids: Array) -> "BirthRecords":
        known = self.columns_for(ids := np.sort(ids))
        kept, hatched = BirthRecords(ids, known["born"]), known["first_parent"] > 0
        kept.add_parents(ids[hatched], known["first_parent"][hatched])
        return kept
