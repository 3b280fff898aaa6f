"""Draws a line chart of metrics over time: how many lines and markers it has, the band of spread, and its tool tip's
text.
"""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.protocols.scene import Chart, Series
from ecosim.view.charts.axes import Axis, Plot, marker
from ecosim.view.charts.downsampling import Trace, value_axis
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.charts.time_axis import ChartHistory
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number, titled, unit_after

_MAX_LINES = 32
_MARKERS_PER_LINE = 3


def draw_series(figure: ChartSurface, card: pygame.Rect, chart: Chart, history: ChartHistory) -> None:
    bounds, lines = figure.card(card), chart.series[:_MAX_LINES]
    buckets = history.buckets(chart.across, max(card.width // figure.px(3), 1))
    current, *others = [[each.trace(series) for series in lines] for each in buckets]
    colours = theme.distinct_colours([series.colour for series in lines])
    key = [
        Entry(name, format_number(trace.latest) if len(lines) > 1 else "", colour, marker(index))
        for index, (name, trace, colour) in enumerate(zip(_names(lines), current, colours, strict=True))
    ]
    named = key
    if len(key) == 1 and key[0].text in (chart.title.lower(), chart.unit, chart.unit.removesuffix("s")):
        named = [key[0]._replace(text="new branch")] * bool(others)
    band = [Entry("\N{PLUS-MINUS SIGN}1 sd")] * any(series.spread for series in lines)
    y_axis = Axis(
        chart.unit, *value_axis([*current, *(trace for each in others for trace in each)], chart.low, chart.high)
    )
    x_axis = Axis(chart.across, buckets[0].first, max(each.last for each in buckets))
    note = _format_value(current[0].latest, current[0].spread[-1:].sum()) if len(current) == 1 else ""
    plot = Plot(figure, bounds, titled(chart.title), named + history.key + band, x_axis, y_axis, note)

    for trace, colour in zip(current, colours, strict=True):
        _draw_spread(plot, trace, colour, filled=len(current) == 1 and not others)
    for traces in others:
        for trace, colour in zip(traces, colours, strict=True):
            plot.line(theme.lightened(colour), plot.x(trace.ticks), plot.y(trace.mean), dashed=True)
    for index, (trace, entry) in enumerate(zip(current, key, strict=True)):
        x, y = plot.x(trace.ticks), plot.y(trace.mean)
        plot.line(entry.colour, x, y)
        staggered = (np.arange(_MARKERS_PER_LINE) + (index + 0.5) / len(current)) / _MARKERS_PER_LINE * (len(x) - 1)
        for at in [*(staggered.astype(int) if len(current) > 1 else ()), -1] if len(x) else ():
            plot.draw_marker(entry.shape, entry.colour, x[at], y[at], 8)
    if all(np.isnan(trace.mean).all() for each in (current, *others) for trace in each):
        figure.write("No value yet", 12, theme.TEXT_MUTED, plot.area.width, center=plot.area.center)
    nearby_changes = history.draw_events(plot)
    if plot.hovered and current and len(current[0].ticks):
        figure.set_tooltip([*_tooltip(plot, plot.hovered[0], key, [current, *others], chart.unit), *nearby_changes])


def _names(lines: Sequence[Series]) -> list[str]:
    """Return the lines' labels, without the dotted parts that all of them have."""
    parts = [series.label.replace("_", " ").split(".") for series in lines]
    shared = set(parts[0]).intersection(*parts) if len(parts) > 1 else ()
    return [" ".join([part for part in each if part not in shared] or each) for each in parts]


def _draw_spread(plot: Plot, trace: Trace, colour: int, *, filled: bool) -> None:
    """Draw what lies behind a line: its band of spread or its fill, and the range of each bucket that has a spike."""
    x, px = plot.x(trace.ticks), plot.figure.px
    if not np.isnan(trace.spread).all():
        plot.shade(theme.faded(colour, 0.2), x, plot.y(trace.mean + trace.spread), plot.y(trace.mean - trace.spread))
    elif filled:
        plot.shade(theme.faded(colour, 0.12), x, plot.y(trace.mean), plot.y(np.zeros_like(x)))
    lows, highs = plot.y(trace.minimum), plot.y(trace.maximum)
    spiky = lows - highs > px(4)
    plot.figure.canvas.lines(theme.faded(colour, 0.35), x[spiky], lows[spiky], x[spiky], highs[spiky], px(1))


def _tooltip(plot: Plot, when: float, key: Sequence[Entry], branches: list[list[Trace]], unit: str) -> list[Entry]:
    def nearest(trace: Trace) -> int:
        return int(np.argmin(np.nan_to_num(abs(trace.ticks - when), nan=math.inf)))

    tick = branches[0][0].ticks[nearest(branches[0][0])]
    plot.vertical_line(theme.TEXT_FAINT, float(plot.x(tick)))
    tooltip = [Entry(f"{plot.x_axis.name} {tick:,.0f}")]
    for branch, traces in enumerate(branches):
        for entry, trace in zip(key, traces, strict=True):
            if len(trace.ticks):
                reading = _format_value(trace.mean[at := nearest(trace)], trace.spread[at])
                value = f"{reading} {unit_after(reading, unit)}".strip()
                text, shape = (f"{entry.text}, old branch", "dashes") if branch else (entry.text, entry.shape)
                tooltip.append(Entry(text, value, entry.colour, shape))
    return tooltip


def _format_value(value: float, spread: float) -> str:
    if math.isfinite(spread + value):
        return f"{format_number(value)} \N{PLUS-MINUS SIGN} {format_number(spread, 2)}"
    return format_number(value)
