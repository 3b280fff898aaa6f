"""The charts beside the field, which scroll if there are more than fit."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pygame

from ecosim.kernels.compiler import Array
from ecosim.scene import Chart
from ecosim.view import raster, theme
from ecosim.view.canvas import Canvas
from ecosim.view.icons import icon, plate
from ecosim.view.text import label, number, put
from ecosim.view.traces import Buckets, Trace, value_axis


class Charts:
    def __init__(self, charts: Sequence[Chart], size: tuple[int, int], px: Callable[[float], int]) -> None:
        self._charts = charts
        self._px = px
        self._canvas = Canvas(size)
        self._gap = gap = px(8)
        width, height = size[0] + gap, size[1] + gap
        rows_that_fit = max(height // px(104), 1)
        self._columns = max(min(math.ceil(len(charts) / rows_that_fit), width // px(210)), 1)
        rows = math.ceil(len(charts) / self._columns)
        self._visible_rows = max(min(rows, rows_that_fit), 1)
        self._hidden_rows = max(rows - rows_that_fit, 0)
        if self._hidden_rows:
            width -= px(10)
        self._pitch = (width // self._columns, min(height // self._visible_rows, px(260)))
        self.top_row = 0

    def scroll(self, rows: int) -> None:
        self.top_row = min(max(self.top_row + rows, 0), self._hidden_rows)

    def draw(self, metrics: Mapping[str, Array]) -> pygame.Surface:
        surface, (across, down) = self._canvas.surface, self._pitch
        self._canvas.begin()
        surface.fill(theme.rgba(theme.BACKDROP))
        axes = {chart.across for chart in self._charts}
        buckets = {axis: Buckets(metrics, across // self._px(3), axis) for axis in axes}
        first = self.top_row * self._columns
        for index in range(first, min(first + self._visible_rows * self._columns, len(self._charts))):
            row, column = divmod(index - first, self._columns)
            card = pygame.Rect(column * across, row * down, across - self._gap, down - self._gap)
            if index == len(self._charts) - 1:
                card.width = (self._columns - column) * across - self._gap
            self._draw_chart(card, index, buckets[self._charts[index].across])
        if self._hidden_rows:
            track = surface.get_rect().move_to(width=self._px(4), right=surface.width)
            per_row = track.height / (self._visible_rows + self._hidden_rows)
            thumb = track.move_to(top=self.top_row * per_row, height=max(self._visible_rows * per_row, 4))
            plate(surface, track, theme.CARD, self._px(2))
            plate(surface, thumb, theme.FAINT, self._px(2))
        return surface

    def _draw_chart(self, card: pygame.Rect, index: int, buckets: Buckets) -> None:
        px, surface, chart = self._px, self._canvas.surface, self._charts[index]
        plate(surface, card, theme.CARD, px(8))
        traces = [buckets.trace(series) for series in chart.series]
        # Lone lines differ from chart to chart. Among several, a place in the order keeps its colour.
        colours = [theme.category(index if len(traces) == 1 else place) for place in range(len(traces))]
        inside = card.inflate(-px(24), -px(16))
        top = self._draw_heading(inside, chart, traces, colours) + px(10)
        bottom = inside.bottom - px(14)

        low, high, rules = value_axis(traces, chart.low, chart.high, min(max((bottom - top) // px(15), 2), 5))
        names = [label(number(rule, 6), px(11), theme.MUTED, px(64)) for rule in rules]
        left = inside.left + max([px(24), *(name.width for name in names)]) + px(6)
        plot = pygame.Rect(left, top, inside.right - left, bottom - top)

        def height_of(values: Array) -> Array:
            return plot.bottom - np.clip((values - low) / (high - low), 0, 1) * plot.height

        free = card.bottom
        for name, y in zip(names, height_of(np.array(rules)), strict=True):
            surface.fill(theme.rgba(theme.EDGE), (plot.left, y, plot.width, 1))
            if y + name.height / 2 <= free:
                free = put(surface, name, midright=(plot.left - px(6), y)).top
        ends = {"topleft": buckets.first, "topright": buckets.last}
        for anchor, tick in ends.items():
            text = f"{chart.across} {number(tick)}" if anchor == "topleft" else number(tick)
            place = getattr(plot.move(0, plot.height + px(5)), anchor)
            put(surface, label(text, px(11), theme.FAINT, plot.width // 2), **{anchor: place})

        for trace, colour in zip(traces, colours, strict=True):
            x = plot.left + (trace.ticks - buckets.first) / (buckets.last - buckets.first) * plot.width
            y = height_of(trace.mean)
            if not np.isnan(trace.spread).all():
                self._shade(
                    theme.faded(colour, 0.2),
                    x,
                    height_of(trace.mean + trace.spread),
                    height_of(trace.mean - trace.spread),
                )
            elif len(traces) == 1:
                self._shade(theme.faded(colour, 0.12), x, y, height_of(np.zeros_like(y)))
            least, most = height_of(trace.least), height_of(trace.most)
            wild = least - most > px(4)
            self._canvas.lines(theme.faded(colour, 0.35), x[wild], least[wild], x[wild], most[wild], px(1))
            self._canvas.lines(colour, x[:-1], y[:-1], x[1:], y[1:], px(9) / 10)
            self._canvas.spots(raster.DISC, colour, x[-1:], y[-1:], px(3))

    def _shade(self, colour: int, x: Array, top: Array, bottom: Array) -> None:
        known = ~np.isnan(x)
        if known.any():
            x, top, bottom = x[known], top[known], bottom[known]
            columns = np.arange(round(x[0]), round(x[-1]))
            self._canvas.boxes(colour, columns, np.interp(columns, x, top), columns + 1, np.interp(columns, x, bottom))

    def _draw_heading(self, inside: pygame.Rect, chart: Chart, traces: list[Trace], colours: list[int]) -> int:
        """The title and each series' latest value. Returns where they end."""
        px, surface = self._px, self._canvas.surface
        middle = inside.top + px(8)
        heading = chart.title.capitalize() if chart.title.islower() else chart.title
        if len(traces) == 1:
            reading = label(_reading(traces[0]), px(14), colours[0], inside.width // 2)
            room = put(surface, reading, midright=(inside.right, middle)).left - inside.left - px(8)
            return put(surface, label(heading, px(14), theme.INK, room), midleft=(inside.left, middle)).bottom
        title = put(surface, label(heading, px(14), theme.INK, inside.width), midleft=(inside.left, middle))
        names = [series.label for series in chart.series]
        # The choice of line counts on room for a long value, so that it does not change as the values do.
        wanted = sum(label(name, px(12), theme.MUTED).width + px(66) for name in names)
        left = title.right + px(16)
        if wanted > inside.right - left:
            left, middle = inside.left, middle + px(17)
        shown = min(len(names), max((inside.right - left) // px(60), 1))
        right = inside.right
        if shown < len(names):
            more = label(f"+{len(names) - shown}", px(12), theme.MUTED)
            right = put(surface, more, midright=(right, middle)).left
        cramped = wanted > 1.25 * (right - left)
        for index in range(shown):
            share = (right - left) // (shown - index) if cramped else right - left
            value = label("" if cramped else number(traces[index].latest), px(12), colours[index])
            name = label(names[index], px(12), theme.MUTED, share - value.width - px(16))
            put(surface, icon("circle", px(7), colours[index]), midleft=(left, middle))
            left = put(surface, name, midleft=(left + px(11), middle)).right + px(4)
            left = put(surface, value, midleft=(left, middle)).right + px(4 if cramped else 10)
        return middle + px(7)


def _reading(trace: Trace) -> str:
    spread = trace.spread[-1] if len(trace.spread) else math.nan
    return number(trace.latest) + (f" ± {number(spread, 2)}" if math.isfinite(spread + trace.latest) else "")
