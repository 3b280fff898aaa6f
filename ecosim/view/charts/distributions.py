"""Draws histograms and scatter plots: the number of bins, the size of points, and how many points turn into shading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.charts.axes import OLD_BRANCH_ENTRY, Axis, Plot, marker
from ecosim.view.charts.scales import axis_range
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import raster, theme
from ecosim.view.painting.formatting import format_number

HISTOGRAM_BINS = 32
# Beyond this many, points would hide each other, so cells are shaded by how many they hold.
_MAX_POINTS = 2_000
_FORMS = {"circle": raster.DISC, "diamond": raster.DIAMOND, "ring": raster.RING}


@dataclass(frozen=True)
class Sample:
    """A sample is one data set of a chart, such as a species. `values` has one column, or two for a scatter plot."""

    name: str
    colour: int
    values: Sequence[Array]
    in_other_branch: bool = False


def bin_indices(values: Array, axis: Axis, count: int) -> Array:
    """Return the bin of each value, among `count` equal bins along the axis. NaN gets the bin `count`."""
    positions = np.subtract(values, axis.low, dtype=np.float32)
    positions *= count / (axis.high - axis.low)
    return np.fmin(np.clip(positions, 0, count - 1, out=positions), count, out=positions).astype(np.intp)


def bin_counts(values: Array, axis: Axis, count: int = HISTOGRAM_BINS) -> Array:
    return np.bincount(bin_indices(values, axis, count), minlength=count + 1)[:count]


def draw_histogram(
    figure: ChartSurface,
    card: pygame.Rect,
    title: str,
    axis: Axis,
    samples: Sequence[Sample],
    selected: float | None = None,
) -> None:
    """Draw a histogram. Heights are percentages of each sample, so a rare species can be seen beside a common one."""
    px, counts = figure.px, [bin_counts(sample.values[0], axis) for sample in samples]
    shares = [100 * each / max(each.sum(), 1) for each in counts]
    names = list(dict.fromkeys(sample.name for sample in samples))
    entries = [
        Entry(f"{each.name}, old branch", "", each.colour, "dashes")
        if each.in_other_branch
        else Entry(each.name, "", each.colour, marker(names.index(each.name)))
        for each in samples
    ]
    key = [entry for entry, each in zip(entries, samples, strict=True) if not each.in_other_branch]
    if len(key) < len(entries):
        key.append(OLD_BRANCH_ENTRY)
    if selected is not None:
        key.append(Entry("selected", "", theme.TEXT, "down"))
    y_axis = Axis("% of total", *axis_range(0, max([1, *(each.max() for each in shares)]), 5))
    plot = Plot(figure, figure.card(card), title, key, axis, y_axis)
    edges = np.linspace(axis.low, axis.high, HISTOGRAM_BINS + 1)
    x = plot.x(edges)
    for sample, entry, heights in zip(samples, entries, shares, strict=True):
        y = plot.y(heights)
        if sample.in_other_branch:
            plot.line(theme.lightened(sample.colour), x.repeat(2)[1:-1], y.repeat(2), dashed=True)
            continue
        alone, tops = len(samples) == 1, np.where(heights > 0, y, np.nan)
        figure.canvas.boxes(
            theme.faded(sample.colour, 0.85 if alone else 0.3), x[:-1], tops, x[1:] - alone * px(1), plot.area.bottom
        )
        if not alone and heights.any():
            plot.line(sample.colour, x.repeat(2)[1:-1], y.repeat(2))
            peak = int(heights.argmax())
            plot.draw_marker(entry.shape, sample.colour, (x[peak] + x[peak + 1]) / 2, y[peak])
    if selected is not None:
        plot.vertical_line(theme.TEXT, at := float(plot.x(selected)))
        plot.draw_marker("down", theme.TEXT, at, plot.area.top)
    if hovered := plot.hovered:
        bar = int(bin_indices(np.array(hovered[:1]), axis, HISTOGRAM_BINS)[0]) % HISTOGRAM_BINS
        figure.canvas.boxes(theme.faded(theme.TEXT, 0.15), x[bar], plot.area.top, x[bar + 1], plot.area.bottom)
        tooltip = [
            entry._replace(value=f"{count[bar]:,} ({share[bar]:.1f}%)")
            for entry, count, share in zip(entries, counts, shares, strict=True)
        ]
        figure.set_tooltip(
            [Entry(axis.name, f"{format_number(edges[bar])} to {format_number(edges[bar + 1])}"), *tooltip]
        )


def draw_scatter(
    figure: ChartSurface,
    bounds: pygame.Rect,
    axes: tuple[Axis, Axis],
    samples: Sequence[Sample],
    selected: tuple[float, float] | None,
    select: Callable[[int, int], object],
) -> None:
    """Draw a scatter plot. A click near a point calls `select` with the indices of its sample and its row."""
    px, shapes = figure.px, [[*_FORMS][index % len(_FORMS)] for index in range(len(samples))]
    key = [Entry(each.name, "", each.colour, shape) for each, shape in zip(samples, shapes, strict=True)]
    dense = [len(each.values[0]) > _MAX_POINTS for each in samples]
    extras = [Entry("brighter: more points")] if any(dense) else []
    if selected:
        extras.append(Entry("selected", "", theme.TEXT, "ring"))
    plot = Plot(figure, bounds, "", key + extras, *axes)
    # The rarest go on top.
    for index in sorted(range(len(samples)), key=lambda index: -len(samples[index].values[0])):
        sample, (xs, ys) = samples[index], samples[index].values
        if dense[index]:
            _draw_density(plot, sample)
        else:
            colour, radius = theme.faded(sample.colour, 0.75), px(26 if len(xs) < 400 else 17) / 10
            figure.canvas.spots(_FORMS[shapes[index]], colour, plot.x(xs), plot.y(ys), radius * (1 + index % 3 / 4))
    if selected:
        x, y = float(plot.x(selected[0])), float(plot.y(selected[1]))
        plot.draw_marker("ring", theme.TEXT, x, y, 15)

    def near(pixel: tuple[int, int], sample: Sample) -> tuple[Array, Array]:
        """Return the rows of the points around a pixel, and their distances from it."""
        (left, top), (right, bottom) = (plot.value_at((pixel[0] + by, pixel[1] + by)) for by in (-px(7), px(7)))
        xs, ys = sample.values
        rows = np.flatnonzero((xs >= left) & (xs <= right) & (ys >= bottom) & (ys <= top))
        return rows, np.hypot(plot.x(xs[rows]) - pixel[0], plot.y(ys[rows]) - pixel[1])

    def choose(pixel: tuple[int, int]) -> None:
        found = [(index, *near(pixel, sample)) for index, sample in enumerate(samples)]
        if best := [
            (distances.min(), index, int(rows[distances.argmin()])) for index, rows, distances in found if len(rows)
        ]:
            select(*min(best)[1:])

    figure.on_click(plot.area.inflate(px(8), px(8)), choose)
    if hovered := plot.hovered:
        tooltip = [Entry(axis.name, format_number(value)) for axis, value in zip(axes, hovered, strict=True)]
        for entry, sample in zip(key, samples, strict=True):
            tooltip.append(entry._replace(value=f"{len(near(figure.pointer, sample)[0]):,} near here"))
        figure.set_tooltip(tooltip)


def _draw_density(plot: Plot, sample: Sample) -> None:
    area, side = plot.area, plot.figure.px(4)
    columns, rows = max(area.width // side, 1), max(area.height // side, 1)
    cells = bin_indices(sample.values[0], plot.x_axis, columns)
    cells *= rows + 1
    cells += bin_indices(sample.values[1], plot.y_axis, rows)
    counts = np.bincount(cells, minlength=(columns + 1) * (rows + 1)).reshape(-1, rows + 1)[:columns, :rows]
    column, row = np.nonzero(counts)
    weight = np.log(counts[column, row]) / max(np.log(counts.max(initial=1)), 1)
    colours = sample.colour & 0xFFFFFF | (50 + 205 * weight).astype(np.int64) << 24
    x, y = np.linspace(area.left, area.right, columns + 1), np.linspace(area.bottom, area.top, rows + 1)
    plot.figure.canvas.boxes(colours, x[column], y[row + 1], x[column + 1], y[row])
