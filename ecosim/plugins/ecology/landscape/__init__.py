"""Each table `[landscape.NAME]` makes a layer, which is a number for each tile, from one value, a gradient or a map.
The layer is drawn as the ground, and can be painted.
"""

from functools import lru_cache, partial
from typing import Annotated

import numpy as np
import pydantic

import ecosim
from ecosim import Replaces, setting
from ecosim.kernels import Array
from ecosim.plugins.ecology.landscape.painting import PaintStroke, add_stroke, check_strokes, coat_of

MAX_LAYERS = 16
MAX_TILES = 50_000_000  # in all layers together
SOURCES, FILE_OPTIONS = ("value", "gradient", "file"), ("range", "no_data")

Ends = tuple[float, float]


class Gradient(ecosim.Settings):
    """A gradient changes evenly from one edge of the arena to the other. If both axes are given, they are added."""

    x: Annotated[Ends | None, setting("The values at the left and right edges")] = None
    y: Annotated[Ends | None, setting("The values at the top and bottom edges")] = None


class LayerSettings(ecosim.Settings):
    """These settings describe one layer. Its values come from one of `value`, `gradient` and `file`, or else are 0."""

    value: Annotated[
        float | None,
        setting("The value of every tile that is not painted"),
        Replaces("gradient", "file", *FILE_OPTIONS),
    ] = None
    gradient: Annotated[
        Gradient | None, setting("Values that change evenly across the arena"), Replaces("value", "file", *FILE_OPTIONS)
    ] = None
    file: Annotated[
        ecosim.MapFile | None,
        setting("A picture or an ESRI ASCII grid, which is stretched over the arena"),
        Replaces("value", "gradient"),
    ] = None
    range: Annotated[
        Ends | None,
        setting(
            "The values that black and white become, or a grid's lowest and highest. If unset, a picture gives 0 to 1 "
            "and a grid its own numbers"
        ),
    ] = None
    no_data: Annotated[
        float | None, setting("The value where a grid has no data. If unset, it is as where the grid is lowest")
    ] = None
    paint: Annotated[tuple[PaintStroke, ...], setting("Strokes that are painted over the rest, in order")] = ()
    colours: Annotated[
        tuple[ecosim.Colour, ...],
        setting('The colours of the ground from low values to high, such as ["#000000", "#ffffff"]'),
    ] = ()
    colour_range: Annotated[
        Ends | None,
        setting("The values that get the first colour and the last. If unset, they span the layer's values"),
    ] = None
    colour_genes: Annotated[
        tuple[str, ...],
        setting("Genes that are drawn in the layer's colours, so that an organism that matches blends in"),
    ] = ()
    show_first: Annotated[bool, setting("Whether this is the layer that is shown when the window opens")] = False

    @pydantic.field_validator("colour_range")
    @classmethod
    def _check_rising(cls, ends: Ends) -> Ends:
        if ends[0] >= ends[1]:
            raise ValueError(f"found {list(ends)}, but it should rise. To reverse the scale, reverse the colours")
        return ends

    @pydantic.model_validator(mode="after")
    def _check_one_source(self) -> "LayerSettings":
        if len(given := [name for name in SOURCES if getattr(self, name) is not None]) > 1:
            raise ValueError(f"found {' and '.join(given)}, but it should have only one of them")
        return self


def _ramp(ends: Ends | None, tiles: int) -> Array:
    """The values at the centres of a row of tiles."""
    return ends[0] + (ends[1] - ends[0]) * (np.arange(tiles) + 0.5) / tiles if ends else np.zeros(1)


@lru_cache(4)  # a change to any other setting finds the same map
def _from_file(file: ecosim.MapFile, ends: Ends | None, no_data: float | None, width: int, height: int) -> Array:
    values = file.values(width, height)
    first, last = ends or (file.low, file.high)
    if ends:
        shares = np.clip((values - file.low) / ((file.high - file.low) or np.inf), 0, 1)
        values = first * (1 - shares) + last * shares
    return np.where(np.isnan(values), first if no_data is None else no_data, values)


def _values(layer: LayerSettings, key: str, width: int, height: int) -> Array:
    if layer.file:
        values = _from_file(layer.file, layer.range, layer.no_data, width, height)
    elif layer.gradient:
        values = _ramp(layer.gradient.x, width)[:, None] + _ramp(layer.gradient.y, height)
    else:
        values = np.full((1, 1), layer.value or 0.0)
    if not layer.paint:
        return values
    check_strokes(layer.paint, (width, height), f"{key}.paint")
    coat = coat_of(layer.paint, (width, height))
    return np.where(np.isnan(coat), values, coat)


def _colour_range(layer: LayerSettings) -> Ends:
    """A uniform layer has the scale from 0 to 1 if that holds it, so that its colour changes with its value."""
    if layer.colour_range:
        return layer.colour_range
    if layer.file:
        ends = [*(layer.range or (layer.file.low, layer.file.high))]
    elif layer.gradient:
        ends = [x + y for x in layer.gradient.x or (0.0,) for y in layer.gradient.y or (0.0,)]
    else:
        ends = [layer.value or 0.0]
    if min(ends) == max(ends):
        ends += [0.0, 1.0]
    ends += [stroke.value for stroke in layer.paint]
    return min(ends), max(ends)


def _warnings(layer: LayerSettings, key: str) -> list[str]:
    unused = [name for name in FILE_OPTIONS if getattr(layer, name) is not None and not layer.file]
    warnings = [f"{key}.{name} has no effect, because the layer has no file." for name in unused]
    if layer.file and np.ptp(layer.file.values(*layer.file.size)) == 0:
        warnings.append(f"{key}.file gives every tile the same value. Only a picture's brightness counts.")
    return warnings


def _check_genes(world: ecosim.World, layers: dict[str, LayerSettings]) -> None:
    known = sorted({gene for genome in world.columns(ecosim.Genome) for gene in world.traits(genome.prefab)})
    for name, layer in layers.items():
        for gene in layer.colour_genes:
            if gene not in known:
                problem = f"unknown gene {ecosim.shown(gene)}; this world has {', '.join(known) or 'none'}"
                raise ecosim.SettingError(f"landscape.{name}.colour_genes", problem)


def _check_number(layers: int, tiles: float) -> None:
    if layers > MAX_LAYERS:
        raise ecosim.SettingError("landscape", f"found {layers:,} layers, but the limit is {MAX_LAYERS}")
    if layers > 1 and layers * tiles > MAX_TILES:
        problem = f"its layers have {layers * tiles:,.0f} tiles in all, but the limit is {MAX_TILES:,}"
        raise ecosim.SettingError("landscape", problem)


def plugin(app: ecosim.App, /, **layers: Annotated[LayerSettings, setting("A layer, or false to remove it")]) -> None:
    width, height = app.world.size
    _check_number(len(layers), width * height)
    app.without_dials("*.show_first", "*.file.*")
    for name, layer in layers.items():
        ecosim.check_name(name, key := f"landscape.{name}")
        app.add_map(name, partial(_values, layer, key))
    for name, layer in sorted(layers.items(), key=lambda each: not each[1].show_first):
        app.add_ground(name, *_colour_range(layer), layer.colours, genes=layer.colour_genes)
        paint = partial(add_stroke, f"landscape.{name}.paint", layer.paint, (int(width), int(height)))
        description = f"Drag to paint {name}. Pick the value and the radius under the arena"
        app.add_tool(f"paint {name}", description, "paint", paint, layer=name)
    app.after_prefabs(partial(_check_genes, app.world, layers))
    app.add_clearing(lambda: {f"landscape.{name}.paint": [] for name, layer in layers.items() if layer.paint})
    app.add_warnings(lambda world: [line for name in layers for line in _warnings(layers[name], f"landscape.{name}")])
