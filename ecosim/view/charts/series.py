"""A chart of metrics over time."""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.protocols.scene import Chart, Series
from ecosim.view.charts.downsampling import Trace, value_axis
from ecosim.view.charts.history import ChartHistory
from ecosim.view.charts.plots import Axis, Plot, marker
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import number, titled, unit_after

_MOST_LINES = 32
_MARKERS_A_LINE = 3


def draw_series(paper: ChartSurface, card: pygame.Rect, chart: Chart, past: ChartHistory) -> None:
    room, lines = paper.card(card), chart.series[:_MOST_LINES]
    buckets = past.buckets(chart.across, max(card.width // paper.px(3), 1))
    own, *others = [[each.trace(series) for series in lines] for each in buckets]
    colours = theme.told_apart([series.colour for series in lines])
    key = [
        Entry(name, number(trace.latest) if len(lines) > 1 else "", colour, marker(index))
        for index, (name, trace, colour) in enumerate(zip(_names(lines), own, colours, strict=True))
    ]
    named = key
    if len(key) == 1 and key[0].words in (chart.title.lower(), chart.unit, chart.unit.removesuffix("s")):
        named = [key[0]._replace(words="new branch")] * bool(others)
    band = [Entry("\N{PLUS-MINUS SIGN}1 sd")] * any(series.spread for series in lines)
    up = Axis(chart.unit, *value_axis([*own, *(trace for each in others for trace in each)], chart.low, chart.high))
    across = Axis(chart.across, buckets[0].first, max(each.last for each in buckets))
    note = _reading(own[0].latest, own[0].spread[-1:].sum()) if len(own) == 1 else ""
    plot = Plot(paper, room, titled(chart.title), named + past.key + band, across, up, note)

    for trace, colour in zip(own, colours, strict=True):
        _draw_surroundings(plot, trace, colour, filled=len(own) == 1 and not others)
    for traces in others:
        for trace, colour in zip(traces, colours, strict=True):
            plot.line(theme.paler(colour), plot.x(trace.ticks), plot.y(trace.mean), dashed=True)
    for index, (trace, entry) in enumerate(zip(own, key, strict=True)):
        x, y = plot.x(trace.ticks), plot.y(trace.mean)
        plot.line(entry.colour, x, y)
        staggered = (np.arange(_MARKERS_A_LINE) + (index + 0.5) / len(own)) / _MARKERS_A_LINE * (len(x) - 1)
        for at in [*(staggered.astype(int) if len(own) > 1 else ()), -1] if len(x) else ():
            plot.mark(entry.shape, entry.colour, x[at], y[at], 8)
    if all(np.isnan(trace.mean).all() for each in (own, *others) for trace in each):
        paper.write("No value yet", 12, theme.MUTED, plot.area.width, center=plot.area.center)
    near = past.mark(plot)
    if plot.pointed and own and len(own[0].ticks):
        paper.tell([*_read_out(plot, plot.pointed[0], key, [own, *others], chart.unit), *near])


def _names(lines: Sequence[Series]) -> list[str]:
    """Their labels, without the dotted parts that all of them have."""
    parts = [series.label.replace("_", " ").split(".") for series in lines]
    shared = set(parts[0]).intersection(*parts) if len(parts) > 1 else ()
    return [" ".join([part for part in each if part not in shared] or each) for each in parts]


def _draw_surroundings(plot: Plot, trace: Trace, colour: int, *, filled: bool) -> None:
    x, px = plot.x(trace.ticks), plot.paper.px
    if not np.isnan(trace.spread).all():
        plot.shade(theme.faded(colour, 0.2), x, plot.y(trace.mean + trace.spread), plot.y(trace.mean - trace.spread))
    elif filled:
        plot.shade(theme.faded(colour, 0.12), x, plot.y(trace.mean), plot.y(np.zeros_like(x)))
    least, most = plot.y(trace.least), plot.y(trace.most)
    wild = least - most > px(4)
    plot.paper.canvas.lines(theme.faded(colour, 0.35), x[wild], least[wild], x[wild], most[wild], px(1))


def _read_out(plot: Plot, when: float, key: Sequence[Entry], futures: list[list[Trace]], unit: str) -> list[Entry]:
    def nearest(trace: Trace) -> int:
        return int(np.argmin(np.nan_to_num(abs(trace.ticks - when), nan=math.inf)))

    tick = futures[0][0].ticks[nearest(futures[0][0])]
    plot.upright(theme.FAINT, float(plot.x(tick)))
    told = [Entry(f"{plot.across.name} {tick:,.0f}")]
    for future, traces in enumerate(futures):
        for entry, trace in zip(key, traces, strict=True):
            if len(trace.ticks):
                reading = _reading(trace.mean[at := nearest(trace)], trace.spread[at])
                value = f"{reading} {unit_after(reading, unit)}".strip()
                other = {"words": f"{entry.words}, old branch", "shape": "dashes"} if future else {}
                told.append(entry._replace(value=value, **other))  # type: ignore[arg-type]
    return told


def _reading(value: float, spread: float) -> str:
    return number(value) + (f" \N{PLUS-MINUS SIGN} {number(spread, 2)}" if math.isfinite(spread + value) else "")
