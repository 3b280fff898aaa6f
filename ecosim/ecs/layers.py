"""Layers, which hold a value for each tile of the arena, such as grass or a scent: adding them, filling them from
settings, saving them, and the limit on their size.
"""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, SettingError, suggest
from ecosim.common.settings import check_name
from ecosim.common.wording import shortened
from ecosim.compiler.vector import Pair
from ecosim.ecs.component_views import check_whole
from ecosim.kernels import Array

MAX_CELLS = 25_000_000


def layer_shape(name: str, size: Pair) -> tuple[int, int]:
    """The shape of a layer in an arena of this size. An arena that cannot have the layer `name` is refused."""
    (width, height), found = size, f"found [{size[0]:g}, {size[1]:g}]"
    if width % 1 or height % 1:
        raise SettingError("size", f"{found}, but the layer '{name}' needs a whole number of cells each way")
    if width * height > MAX_CELLS:
        raise SettingError("size", f"{found}, but the layer '{name}' can have at most {MAX_CELLS:,} cells")
    return int(width), int(height)


class LayerSource:
    """The values that a plugin's settings give a float layer. They are broadcast to its shape."""

    def __init__(self, name: str, shape: tuple[int, int], values: ArrayLike) -> None:
        self.values = np.array(values, float, order="C", ndmin=2 * (np.ndim(values) == 0))
        if self.values.shape not in itertools.product(*((1, side) for side in shape)):
            raise InputError(f"the layer '{name}' has the shape {shape}, but its values have {self.values.shape}")
        if not np.isfinite(self.values).all():
            raise InputError(f"the layer '{name}' was given values that are not finite")
        self.values.flags.writeable = False
        self.digest = f"{self.values.shape} {xxhash.xxh3_128_hexdigest(self.values.data)}"


class Layers(Mapping[str, Array]):
    """The layers of a world by name, each indexed [x, y]. Assigning to a name writes into its array."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self.sources: dict[str, LayerSource] = {}
        self.mods_may_write = False

    def add(self, name: str, size: Pair, value: float) -> None:
        check_name(name, f"layer '{name}'")
        if name in self.arrays:
            raise InputError(f"there is a layer called '{name}' already")
        if not isinstance(value, bool | int | float):
            found = shortened(repr(value))
            raise InputError(f"the layer '{name}' starts as {found}, but that should be a float, int or bool")
        self.arrays[name] = np.full(layer_shape(name, size), value)

    def follow(self, sources: Mapping[str, LayerSource]) -> None:
        """Fill each of these layers from its source, unless that is the source that it already has."""
        for name, source in sources.items():
            if name not in self.sources or self.sources[name].digest != source.digest:
                self.arrays[name][...] = source.values
            self.sources[name] = source

    def is_steady(self, name: str) -> bool:
        """Whether no tick can change the layer. Built-in plugins never write to one that has a source."""
        return name in self.sources and not self.mods_may_write

    def _is_as_filled(self, name: str) -> bool:
        source = self.sources.get(name)
        return source is not None and bool((self.arrays[name].view(np.int64) == source.values.view(np.int64)).all())

    def edited(self) -> dict[str, Array]:
        """The layers that have a source, but have been written to since they were filled from it."""
        return {name: self.arrays[name] for name in self.sources if not self._is_as_filled(name)}

    def picture(self, name: str) -> Array:
        """A layer's present values, in an array that never changes. An axis of length 1 stands for all its tiles."""
        return self.sources[name].values if self._is_as_filled(name) else self.arrays[name].astype(float)

    def to_save(self) -> tuple[dict[str, Array], dict[str, str]]:
        """The arguments for `restore`. They leave out each layer that loading the world would give again."""
        edited = self.edited()
        arrays = {name: layer for name, layer in self.arrays.items() if name in edited or name not in self.sources}
        return arrays, {name: self.sources[name].digest for name in edited}

    def restore(self, saved: Mapping[str, Array], source_digests: Mapping[str, str]) -> None:
        """Copy saved layers in. Any layers or tiles that a fork has added or given another source stay as they are."""
        for name in self.arrays.keys() & saved.keys():
            if name not in self.sources or self.sources[name].digest == source_digests.get(name):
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
