"""Reads one prefab's columns from a frame safely, since a mod or a damaged file may have left them missing or
misshapen.
"""

from collections.abc import Mapping

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Frame, Look, SceneInfo


def rows_of(array: Array | None, width: int) -> Array:
    """Return the array as floats if its rows have that width, and otherwise an array with no rows."""
    if array is None or array.ndim != 2 or array.shape[1] != width:
        return np.empty((0, width))
    return np.asarray(array, np.float64)


class EntityBatch:
    """A batch holds the entities of one prefab in one frame."""

    def __init__(self, frame: Frame, look: Look) -> None:
        self.look = look
        self._columns: Mapping[str, Array] = frame.entities.get(look.prefab, {})
        self.position = rows_of(self._columns.get("position"), 2)

    def __len__(self) -> int:
        return len(self.position)

    @property
    def ids(self) -> Array:
        """The id of each entity, or an empty array if the frame has no usable ids."""
        found = self._columns.get("ids")
        return found if found is not None and found.shape == (len(self),) else np.empty(0, np.int64)

    def only(self, row: int) -> "EntityBatch":
        """Return a batch of the one entity in that row."""
        columns = {name: column[row : row + 1] for name, column in self._columns.items() if column.ndim}
        return EntityBatch(Frame(0, {self.look.prefab: columns}), self.look)

    def column(self, name: str, default: Array | float = np.nan) -> Array:
        """Return a float for each entity, or a row if `default` has rows. A missing column is filled with `default`."""
        shape = np.shape(default) or (len(self),)
        found = self._columns.get(name)
        if found is None or found.shape != shape:
            return np.full(shape, default, np.float64)
        return np.asarray(found, np.float64)


def entity_batches(scene_info: SceneInfo, frame: Frame) -> list[EntityBatch]:
    return [EntityBatch(frame, look) for look in scene_info.looks]
