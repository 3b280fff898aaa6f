"""A trait against position, along one axis of the arena: its slope as a metric, a plot in the window, and transect.csv.

It does not change the run.
"""

import csv
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

import ecosim
from ecosim import Body, Context, Genome, Query, Sketch, setting
from ecosim.kernels import Array, kernel

FILE = "transect.csv"
AXES = "x", "y"
LINE_COLOUR, BAND_COLOUR = ecosim.PALETTE[1], ecosim.PALETTE[1] + "38"
# The window has room for this many plots.
MAX_PLOTS = 2
# A plot's top and bottom move in steps of this share of the gene's range, so that they do not shake.
RANGE_STEP = 1 / 16


@kernel
def summarise_strips(places: Array, values: Array, length: float, strips: int) -> tuple[Array, Array, Array]:
    """The number, mean and standard deviation of the values in each of the equal strips from 0 to `length`."""
    counts, sums, squares = np.zeros(strips, np.int64), np.zeros(strips), np.zeros(strips)
    for row in range(len(places)):
        strip, value = min(max(int(places[row] * strips / length), 0), strips - 1), values[row] - values[0]
        counts[strip] += 1
        sums[strip] += value
        squares[strip] += value * value
    means, sds = np.full(strips, math.nan), np.full(strips, math.nan)
    for strip in range(strips):
        if counts[strip]:
            shift = sums[strip] / counts[strip]
            means[strip] = values[0] + shift
            sds[strip] = math.sqrt(max(squares[strip] / counts[strip] - shift * shift, 0.0))
    return counts, means, sds


@kernel
def least_squares_slope(places: Array, values: Array) -> float:
    """The slope of the straight line that fits best, or NaN unless there are two different places."""
    x = y = xx = xy = 0.0
    for row in range(len(places)):
        place, value = places[row] - places[0], values[row] - values[0]
        x, y, xx, xy = x + place, y + value, xx + place * place, xy + place * value
    spread = len(places) * xx - x * x
    return (len(places) * xy - x * y) / spread if spread > 0 else math.nan


@ecosim.system
def plot_transect(
    organisms: Query[Body, Genome],
    sketch: Sketch,
    ctx: Context,
    title: str,
    trait: str,
    axis: int,
    strips: int,
    step: float,
) -> None:
    """Plot the mean in each strip, in a band of one standard deviation. A plot's y runs downwards, as the arena's."""
    if len(organisms) == 0:
        return
    places, values = np.empty(len(organisms)), np.empty(len(organisms))
    for row, (body, genome) in enumerate(organisms):
        places[row], values[row] = body.position[axis], genome[trait]
    length = ctx.size[axis]
    counts, means, sds = summarise_strips(places, values, length, strips)
    low, high = math.inf, -math.inf
    for strip in range(strips):
        if counts[strip]:
            low, high = min(low, means[strip] - sds[strip]), max(high, means[strip] + sds[strip])
    bottom, top, width = step * math.floor(low / step - 0.1), step * math.ceil(high / step + 0.1), length / strips

    sketch.plot(title, (0.0, -top), (length, top - bottom))
    sketch.ruler("x")
    sketch.ruler("y")
    for strip in range(strips):
        if counts[strip]:
            sketch.rect((strip * width, -means[strip] - sds[strip]), (width, 2 * sds[strip]), BAND_COLOUR)
    for strip in range(1, strips):
        if counts[strip - 1] and counts[strip]:
            sketch.line(((strip - 0.5) * width, -means[strip - 1]), ((strip + 0.5) * width, -means[strip]), LINE_COLOUR)
    sketch.close()


def followed(world: ecosim.World, traits: Sequence[str]) -> list[tuple[str, str]]:
    """Each prefab and trait to measure. With no `traits`, those are all that organisms with a body have."""
    return [
        (genome.prefab, trait)
        for _, genome in world.columns(Body, Genome)
        for trait in dict.fromkeys(traits or world.traits(genome.prefab))
        if trait in world.traits(genome.prefab)
    ]


def places_and_values(world: ecosim.World, prefab: str, trait: str, axis: int) -> tuple[Array, Array]:
    body, genome = world.columns_of(prefab, Body, Genome)
    return body.position[:, axis].copy(), genome[trait]


def slope(prefab: str, trait: str, axis: int, world: ecosim.World) -> float:
    """How much the fitted line rises from one edge of the arena to the other."""
    return least_squares_slope(*places_and_values(world, prefab, trait, axis)) * world.size[axis]


def table(world: ecosim.World, traits: Sequence[str], axis: str, strips: int) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["tick", "prefab", "trait", "axis", "start", "end", "count", "mean", "sd"])
    length = float(world.size[AXES.index(axis)])
    for prefab, trait in followed(world, traits):
        columns = summarise_strips(*places_and_values(world, prefab, trait, AXES.index(axis)), length, strips)
        for strip, (count, mean, sd) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            start, end = length * strip / strips, length * (strip + 1) / strips
            writer.writerow([world.tick, prefab, trait, axis, start, end, count, *((mean, sd) if count else ("", ""))])
    return text.getvalue().encode()


def summary_lines(axis: str, summary: Mapping[str, Any]) -> Iterator[str]:
    for prefab, slopes in summary["slope"].items():
        if known := [f"{trait} {value:.3g}" for trait, value in slopes.items() if value is not None]:
            yield f"{prefab}: slope along {axis}, from edge to edge: {', '.join(known)}"


def plugin(
    app: ecosim.App,
    traits: Annotated[
        tuple[str, ...], setting("The genes whose traits are measured against position. If empty, all of them")
    ] = (),
    axis: Annotated[Literal["x", "y"], setting("The axis of the arena along which position is measured")] = "x",
    strips: Annotated[
        int, setting("Number of equal strips in the plot and in transect.csv, each with its own mean", min=2, max=1_000)
    ] = 15,
) -> None:
    along = AXES.index(axis)

    def add_measures() -> None:
        known = dict.fromkeys(trait for _, trait in followed(app.world, ()))
        if not known:
            raise ecosim.SettingError("transect", "no prefab has both a body and a gene that is a single number")
        for trait in traits:
            if trait not in known:
                raise ecosim.SettingError("transect.traits", f"unknown gene '{trait}'; {ecosim.suggest(trait, known)}")
        for number, (prefab, trait) in enumerate(followed(app.world, traits)):
            measure, gene = partial(slope, prefab, trait, along), app.world.traits(prefab)[trait]
            app.add_metric(f"slope.{prefab}.{trait}", measure, f"slope along {axis}", unit="rise from edge to edge")
            if number < MAX_PLOTS:
                title, step = f"{trait} of {prefab} against {axis}", RANGE_STEP * (gene.max - gene.min) or 1.0
                plot = plot_transect.bind(title=title, trait=trait, axis=along, strips=strips, step=step)
                app.add_painter(plot.bind(organisms=ecosim.only(prefab)))

    def report(world: ecosim.World) -> dict[str, Any]:
        slopes: dict[str, dict[str, float]] = {}
        for prefab, trait in followed(world, traits):
            slopes.setdefault(prefab, {})[trait] = slope(prefab, trait, along, world)
        return {"slope": slopes}

    @contextmanager
    def write_at_end(world: ecosim.World, folder: Path) -> Iterator[Callable[[ecosim.App], None]]:
        """A change of settings may bring another app and world, and the table is of the last."""
        latest = [app]
        yield lambda changed: latest.__setitem__(0, changed)
        if settings := latest[0].settings.get("transect"):
            with ecosim.whole_file(folder / FILE) as file:
                file.write(table(latest[0].world, **settings))

    app.after_prefabs(add_measures)
    app.add_report(report)
    app.add_summary_lines(partial(summary_lines, axis))
    app.add_output(write_at_end, files=[FILE])
    app.without_dials("*")
