"""Reads a frame's columns, which a mod or a damaged file may have left missing or misshapen."""

from collections.abc import Mapping

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Frame, Look, SceneInfo


def rows_of(array: Array | None, width: int) -> Array:
    """The array as floats if it has rows of that width, and otherwise no rows."""
    if array is None or array.ndim != 2 or array.shape[1] != width:
        return np.empty((0, width))
    return np.asarray(array, np.float64)


class PrefabColumns:
    """The entities of one prefab in one frame."""

    def __init__(self, frame: Frame, look: Look) -> None:
        self.look = look
        self._columns: Mapping[str, Array] = frame.entities.get(look.prefab, {})
        self.position = rows_of(self._columns.get("position"), 2)

    def __len__(self) -> int:
        return len(self.position)

    @property
    def ids(self) -> Array:
        """One for each entity, or none at all."""
        found = self._columns.get("ids")
        return found if found is not None and found.shape == (len(self),) else np.empty(0, np.int64)

    def only(self, row: int) -> "PrefabColumns":
        columns = {name: column[row : row + 1] for name, column in self._columns.items() if column.ndim}
        return PrefabColumns(Frame(0, {self.look.prefab: columns}), self.look)

    def column(self, name: str, default: Array | float = np.nan) -> Array:
        """One float for each entity, or one row if `default` has rows."""
        shape = np.shape(default) or (len(self),)
        found = self._columns.get(name)
        if found is None or found.shape != shape:
            return np.full(shape, default, np.float64)
        return np.asarray(found, np.float64)


def crowds_of(scene_info: SceneInfo, frame: Frame) -> list[PrefabColumns]:
    return [PrefabColumns(frame, look) for look in scene_info.looks]
