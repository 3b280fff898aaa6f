"""Handing out the ids of entities, and finding the row of each."""

import numpy as np

from ecosim.common.errors import NoSuchEntityError
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.kernels import Array, no_allocation


class EntityIndex(Struct):
    """A hash table from the id of each entity to its row. `kernels.rows` describes its `slots`.

    Ids only rise, so none is used twice. `last` is the highest so far, and `count` is how many are in use.
    """

    last: int = shared(0)
    count: int = shared(0)
    mask: int = shared(0)
    slots: Array = shared(np.zeros((0, 2), np.int64))

    def __init__(self) -> None:
        self.resize(1024)

    def resize(self, size: int, taken: Array | None = None) -> None:
        """Use `size` slots, which is a power of two, and fill them with the ids and rows in `taken`."""
        self.slots, self.mask = np.zeros((size, 2), np.int64), size - 1
        # Python reads single numbers from a memoryview several times faster than from an array.
        self.rows = self.slots[:, 1].data
        if taken is not None:
            self.slots[taken[:, 0] & self.mask] = taken

    @in_python
    def _grow(self) -> None:
        self.resize(1 << (2 * self.count).bit_length(), self.slots[self.slots[:, 0] != 0])

    def claim(self) -> int:
        """Take the next id whose slot is free. Skipping the other ids means that no lookup has to search."""
        self.count += 1
        if 2 * self.count > self.mask + 1:
            self._grow()
        slots, mask, entity = self.slots, self.mask, self.last + 1
        while slots[entity & mask, 0] != 0:
            entity += 1
        slots[entity & mask, 0] = self.last = entity
        return entity

    @no_allocation
    def claim_all(self, ids: Array) -> None:
        for index in range(len(ids)):
            ids[index] = self.claim()

    def row_of(self, entity: int) -> int:
        """The row of an entity that exists. For any other id it is an arbitrary row; see `Table.row_holds`."""
        return int(self.slots[entity & self.mask, 1])

    def missing(self, entity: int) -> NoSuchEntityError:
        """The error for an id that no entity has."""
        return NoSuchEntityError(f"entity {entity} {'has died' if 0 < entity <= self.last else 'does not exist'}")
