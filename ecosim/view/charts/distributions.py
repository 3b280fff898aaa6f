"""How traits are distributed: a histogram of one, and a plot of one against another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.charts.plots import OTHER_FUTURE, Axis, Plot, marker
from ecosim.view.charts.scales import ends_of
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import raster, theme
from ecosim.view.painting.formatting import number

BARS = 32
# Beyond this many, points would hide each other, so cells are shaded by how many they hold.
_MOST_POINTS = 2_000
_FORMS = {"circle": raster.DISC, "diamond": raster.DIAMOND, "ring": raster.RING}


@dataclass(frozen=True)
class Sample:
    """Values of one kind of thing. For a plot of two traits, they are a pair of columns."""

    name: str
    colour: int
    values: Sequence[Array]
    in_other: bool = False


def cells_of(values: Array, axis: Axis, count: int) -> Array:
    """Which of `count` equal parts of the axis each value is in. One that is not a number gets `count`."""
    places = np.subtract(values, axis.low, dtype=np.float32)
    places *= count / (axis.high - axis.low)
    return np.fmin(np.clip(places, 0, count - 1, out=places), count, out=places).astype(np.intp)


def tally(values: Array, axis: Axis, count: int = BARS) -> Array:
    return np.bincount(cells_of(values, axis, count), minlength=count + 1)[:count]


def draw_histogram(
    paper: ChartSurface,
    card: pygame.Rect,
    title: str,
    axis: Axis,
    samples: Sequence[Sample],
    selected: float | None = None,
) -> None:
    """Heights are shares of each sample, so that a rare species can be seen beside a common one."""
    px, counts = paper.px, [tally(sample.values[0], axis) for sample in samples]
    shares = [100 * each / max(each.sum(), 1) for each in counts]
    names = list(dict.fromkeys(sample.name for sample in samples))
    entries = [
        Entry(f"{each.name}, old branch", "", each.colour, "dashes")
        if each.in_other
        else Entry(each.name, "", each.colour, marker(names.index(each.name)))
        for each in samples
    ]
    key = [entry for entry, each in zip(entries, samples, strict=True) if not each.in_other]
    key += [OTHER_FUTURE] * (len(key) < len(entries)) + [Entry("selected", "", theme.INK, "down")] * (
        selected is not None
    )
    up = Axis("% of total", *ends_of(0, max([1, *(each.max() for each in shares)]), 5))
    plot = Plot(paper, paper.card(card), title, key, axis, up)
    edges = np.linspace(axis.low, axis.high, BARS + 1)
    x = plot.x(edges)
    for sample, entry, heights in zip(samples, entries, shares, strict=True):
        y = plot.y(heights)
        if sample.in_other:
            plot.line(theme.paler(sample.colour), x.repeat(2)[1:-1], y.repeat(2), dashed=True)
            continue
        alone, tops = len(samples) == 1, np.where(heights > 0, y, np.nan)
        paper.canvas.boxes(
            theme.faded(sample.colour, 0.85 if alone else 0.3), x[:-1], tops, x[1:] - alone * px(1), plot.area.bottom
        )
        if not alone and heights.any():
            plot.line(sample.colour, x.repeat(2)[1:-1], y.repeat(2))
            peak = int(heights.argmax())
            plot.mark(entry.shape, sample.colour, (x[peak] + x[peak + 1]) / 2, y[peak])
    if selected is not None:
        plot.upright(theme.INK, at := float(plot.x(selected)))
        plot.mark("down", theme.INK, at, plot.area.top)
    if pointed := plot.pointed:
        bar = int(cells_of(np.array(pointed[:1]), axis, BARS)[0]) % BARS
        paper.canvas.boxes(theme.faded(theme.INK, 0.15), x[bar], plot.area.top, x[bar + 1], plot.area.bottom)
        told = [
            entry._replace(value=f"{count[bar]:,} ({share[bar]:.1f}%)")
            for entry, count, share in zip(entries, counts, shares, strict=True)
        ]
        paper.tell([Entry(axis.name, f"{number(edges[bar])} to {number(edges[bar + 1])}"), *told])


def draw_scatter(
    paper: ChartSurface,
    room: pygame.Rect,
    axes: tuple[Axis, Axis],
    samples: Sequence[Sample],
    selected: tuple[float, float] | None,
    select: Callable[[int, int], object],
) -> None:
    """A click near a point calls `select` with the places of its sample and of its row."""
    px, shapes = paper.px, [[*_FORMS][index % len(_FORMS)] for index in range(len(samples))]
    key = [Entry(each.name, "", each.colour, shape) for each, shape in zip(samples, shapes, strict=True)]
    dense = [len(each.values[0]) > _MOST_POINTS for each in samples]
    extras = [Entry("brighter: more points")] * any(dense) + [Entry("selected", "", theme.INK, "ring")] * bool(selected)
    plot = Plot(paper, room, "", key + extras, *axes)
    # The rarest go on top.
    for index in sorted(range(len(samples)), key=lambda index: -len(samples[index].values[0])):
        sample, (across, up) = samples[index], samples[index].values
        if dense[index]:
            _draw_density(plot, sample)
        else:
            colour, radius = theme.faded(sample.colour, 0.75), px(26 if len(across) < 400 else 17) / 10
            paper.canvas.spots(_FORMS[shapes[index]], colour, plot.x(across), plot.y(up), radius * (1 + index % 3 / 4))
    if selected:
        x, y = float(plot.x(selected[0])), float(plot.y(selected[1]))
        plot.mark("ring", theme.INK, x, y, 15)

    def near(pixel: tuple[int, int], sample: Sample) -> tuple[Array, Array]:
        """The rows of the points around a pixel, and their distances from it."""
        (left, top), (right, bottom) = (plot.value_at((pixel[0] + by, pixel[1] + by)) for by in (-px(7), px(7)))
        across, up = sample.values
        rows = np.flatnonzero((across >= left) & (across <= right) & (up >= bottom) & (up <= top))
        return rows, np.hypot(plot.x(across[rows]) - pixel[0], plot.y(up[rows]) - pixel[1])

    def choose(pixel: tuple[int, int]) -> None:
        found = [(index, *near(pixel, sample)) for index, sample in enumerate(samples)]
        if best := [(far.min(), index, int(rows[far.argmin()])) for index, rows, far in found if len(rows)]:
            select(*min(best)[1:])

    paper.on_click(plot.area.inflate(px(8), px(8)), choose)
    if pointed := plot.pointed:
        told = [Entry(axis.name, number(value)) for axis, value in zip(axes, pointed, strict=True)]
        for entry, sample in zip(key, samples, strict=True):
            told.append(entry._replace(value=f"{len(near(paper.pointer, sample)[0]):,} near here"))
        paper.tell(told)


def _draw_density(plot: Plot, sample: Sample) -> None:
    area, side = plot.area, plot.paper.px(4)
    columns, rows = max(area.width // side, 1), max(area.height // side, 1)
    cells = cells_of(sample.values[0], plot.across, columns)
    cells *= rows + 1
    cells += cells_of(sample.values[1], plot.up, rows)
    counts = np.bincount(cells, minlength=(columns + 1) * (rows + 1)).reshape(-1, rows + 1)[:columns, :rows]
    column, row = np.nonzero(counts)
    weight = np.log(counts[column, row]) / max(np.log(counts.max(initial=1)), 1)
    colours = sample.colour & 0xFFFFFF | (50 + 205 * weight).astype(np.int64) << 24
    x, y = np.linspace(area.left, area.right, columns + 1), np.linspace(area.bottom, area.top, rows + 1)
    plot.paper.canvas.boxes(colours, x[column], y[row + 1], x[column + 1], y[row])
