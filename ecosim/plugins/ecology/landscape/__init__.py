"""Each table `[landscape.NAME]` makes a layer: a number for each tile, from one value or a gradient."""

from functools import partial
from typing import Annotated

import numpy as np

import ecosim
from ecosim import Replaces, setting
from ecosim.kernels import Array


class Gradient(ecosim.Settings):
    """A gradient changes evenly from one edge of the arena to the other. If both axes are given, they are added."""

    x: Annotated[tuple[float, float] | None, setting("The values at the left and right edges")] = None
    y: Annotated[tuple[float, float] | None, setting("The values at the top and bottom edges")] = None


class LayerSettings(ecosim.Settings):
    """These settings describe one layer."""

    value: Annotated[float | None, setting("The value of every tile"), Replaces("gradient")] = None
    gradient: Annotated[Gradient | None, setting("Values that change evenly"), Replaces("value")] = None


def _ramp(ends: tuple[float, float] | None, tiles: int) -> Array:
    return ends[0] + (ends[1] - ends[0]) * (np.arange(tiles) + 0.5) / tiles if ends else np.zeros(1)


def _values(layer: LayerSettings, width: int, height: int) -> Array:
    if layer.gradient:
        return _ramp(layer.gradient.x, width)[:, None] + _ramp(layer.gradient.y, height)
    return np.full((1, 1), layer.value or 0.0)


def plugin(app: ecosim.App, /, **layers: Annotated[LayerSettings, setting("A layer")]) -> None:
    for name, layer in layers.items():
        ecosim.check_name(name, f"landscape.{name}")
        app.add_map(name, partial(_values, layer))
