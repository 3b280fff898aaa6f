"""What is known of an organism only as it is born, kept until its row is written."""

import numpy as np

from ecosim.kernels import Array


class Births:
    """Ids only ever rise, so the first id of each litter is enough to date them all."""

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

    def of(self, ids: Array) -> dict[str, Array]:
        """Their columns of the pedigree."""
        children, parents = np.hstack(self._hatched)
        places = np.searchsorted(children, ids, "right") - 1
        return {
            "born": np.array(self._ticks, np.int64)[np.searchsorted(self._ids, ids, "right") - 1],
            "first_parent": parents[places] * (children[places] == ids),
        }

    def only(self, ids: Array) -> "Births":
        known = self.of(ids := np.sort(ids))
        kept, hatched = Births(ids, known["born"]), known["first_parent"] > 0
        kept.add_parents(ids[hatched], known["first_parent"][hatched])
        return kept
