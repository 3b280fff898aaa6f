"""Layers, which hold a value for each tile of the arena, such as grass or a scent: adding them, and the limit on their
size.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, SettingError, suggest
from ecosim.common.settings import check_name
from ecosim.common.wording import shortened
from ecosim.compiler.vector import Pair
from ecosim.ecs.component_views import check_whole
from ecosim.kernels import Array

MAX_CELLS = 25_000_000


class Layers(Mapping[str, Array]):
    """The layers of a world by name, each indexed [x, y]. Assigning to a name writes into its array."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def add(self, name: str, size: Pair, value: float) -> None:
        check_name(name, f"layer '{name}'")
        if name in self.arrays:
            raise InputError(f"there is a layer called '{name}' already")
        if not isinstance(value, bool | int | float):
            found = shortened(repr(value))
            raise InputError(f"the layer '{name}' starts as {found}, but that should be a float, int or bool")
        (width, height), found = size, f"found [{size[0]:g}, {size[1]:g}]"
        if width % 1 or height % 1:
            raise SettingError("size", f"{found}, but the layer '{name}' needs a whole number of cells each way")
        if width * height > MAX_CELLS:
            raise SettingError("size", f"{found}, but the layer '{name}' can have at most {MAX_CELLS:,} cells")
        self.arrays[name] = np.full((int(width), int(height)), value)

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Copy saved layers in. Any layers or tiles that a fork has added are left as they are."""
        for name in self.arrays.keys() & saved.keys():
            width, height = saved[name].shape
            self.arrays[name][:width, :height] = saved[name]

    def __getitem__(self, name: str) -> Array:
        if name not in self.arrays:
            raise KeyError(f"unknown layer '{name}'; {suggest(name, self.arrays)}")
        return self.arrays[name]

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        layer = self[name]
        layer[...] = values if layer.dtype == float else check_whole(values, f"the layer '{name}'")

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)
