"""Draws the frame of every chart (title, axis labels, grid lines), and sets the thickness, dashes and marker shapes of
lines.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.charts.scales import grid_values_between
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number
from ecosim.view.painting.icons import icon
from ecosim.view.painting.text import blit_at

# Each line has a marker of its own, so that colour is never all that tells two apart.
MARKERS = ("circle", "square", "diamond", "play", "cross", "hourglass", "down")
OLD_BRANCH_ENTRY = Entry("old branch", shape="dashes")


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


@dataclass(frozen=True)
class Axis:
    """An axis has a name and a range of values."""

    name: str
    low: float
    high: float

    def share(self, values: Array | float) -> Array:
        """Return how far along the axis each value lies, from 0 to 1."""
        return np.clip((np.asarray(values) - self.low) / (self.high - self.low), 0, 1)


def _draw_heading(
    figure: ChartSurface, bounds: pygame.Rect, title: str, unit: str, key: Sequence[Entry], note: str
) -> int:
    """Draw the title, the unit and the key, on one line if they fit. Return the y below them."""
    px, strip = figure.px, bounds.move_to(height=figure.px(15))
    if title:
        end = figure.write(note, 13, theme.TEXT, bounds.width // 2, midright=strip.midright).left
        left = figure.write(title, 14, theme.TEXT, end - bounds.left - px(8), midleft=strip.midleft).right + px(8)
        # The note has a fixed width, so that the chart does not jump as its digits change.
        beside = strip.move_to(left=left, width=bounds.right - px(84) * bool(note) - left)
        needed = figure.text_width(unit, 11) + px(6) + sum(map(figure.key_width, key))
        strip = beside.move(0, px(1)) if needed <= beside.width else strip.move(0, px(18))
    unit_rect = figure.write(unit, 11, theme.TEXT_FAINT, bounds.width // 2, midleft=strip.midleft)
    strip.height *= min(max((bounds.bottom - strip.top - px(56)) // strip.height, 1), 4)
    return figure.key(strip, key, unit_rect.width + px(14))


class Plot:
    """A plot draws a chart's frame in `bounds`, and leaves `area` for the data. `x` and `y` map values to pixels."""

    def __init__(
        self,
        figure: ChartSurface,
        bounds: pygame.Rect,
        title: str,
        key: Sequence[Entry],
        x_axis: Axis,
        y_axis: Axis,
        note: str = "",
    ) -> None:
        self.figure, self.x_axis, self.y_axis = figure, x_axis, y_axis
        px, top = figure.px, _draw_heading(figure, bounds, title, y_axis.name, key, note) + figure.px(8)
        bottom = max(bounds.bottom - px(14), top + 2)
        grid_values = grid_values_between(y_axis.low, y_axis.high, min(max((bottom - top) // px(17), 2), 5))
        names = [format_number(value, 6) for value in grid_values]
        left = bounds.left + min(max([px(24), *(figure.text_width(name, 11) for name in names)]), px(64)) + px(6)
        self.area = area = pygame.Rect(left, top, max(bounds.right - left, 2), bottom - top)
        free = bounds.bottom + px(20)
        for name, y in zip(names, self.y(np.array(grid_values)), strict=True):
            figure.surface.fill(theme.rgba(theme.BORDER), (area.left, y, area.width, 1))
            if y + px(6) <= free:
                free = figure.write(name, 11, theme.TEXT_MUTED, px(64), midright=(area.left - px(6), y)).top
        self._label_x_axis()

    def _label_x_axis(self) -> None:
        figure, area, px = self.figure, self.area, self.figure.px
        top = area.bottom + px(5)
        caption = figure.write(self.x_axis.name, 11, theme.TEXT_FAINT, area.width * 2 // 3, topright=(area.right, top))
        end = caption.left - px(6)
        free = area.left - px(30)
        for value in grid_values_between(self.x_axis.low, self.x_axis.high, max(area.width // px(52), 5)):
            x, name = float(self.x(value)), format_number(value, 6)
            figure.surface.fill(theme.rgba(theme.TEXT_FAINT), (min(x, area.right - 1), area.bottom, 1, px(3)))
            if free <= x - (half := figure.text_width(name, 11) / 2) and x + half <= end:
                free = figure.write(name, 11, theme.TEXT_MUTED, midtop=(x, top)).right + px(6)

    def x(self, values: Array | float) -> Array:
        return self.area.left + self.x_axis.share(values) * self.area.width

    def y(self, values: Array | float) -> Array:
        return self.area.bottom - self.y_axis.share(values) * self.area.height

    def value_at(self, pixel: tuple[int, int]) -> tuple[float, float]:
        area, x_axis, y_axis = self.area, self.x_axis, self.y_axis
        return (
            x_axis.low + (pixel[0] - area.left) / area.width * (x_axis.high - x_axis.low),
            y_axis.low + (area.bottom - pixel[1]) / area.height * (y_axis.high - y_axis.low),
        )

    @property
    def hovered(self) -> tuple[float, float] | None:
        """The x and y values under the pointer, or None if it is outside the plot."""
        return self.value_at(self.figure.pointer) if self.figure.is_hovered(self.area) else None

    def line(self, colour: int, x: Array, y: Array, *, dashed: bool = False) -> None:
        px = self.figure.px
        if dashed and len(x) > 1:
            known = np.isfinite(x + y)
            steps = np.nan_to_num(np.hypot(np.diff(x), np.diff(y)))
            along = np.concatenate([[0], np.cumsum(steps)])
            starts = np.arange(0, along[-1], px(8))
            x, y = np.where(known, x, np.nan), np.where(known, y, np.nan)
            ends = [np.interp(at, along, each) for at in (starts, starts + px(3)) for each in (x, y)]
            self.figure.canvas.lines(colour, ends[0], ends[1], ends[2], ends[3], px(8) / 10)
        else:
            self.figure.canvas.lines(colour, x[:-1], y[:-1], x[1:], y[1:], px(9) / 10)

    def shade(self, colour: int, x: Array, top: Array, bottom: Array) -> None:
        """Fill the area between two curves."""
        known = ~np.isnan(x)
        if known.any():
            x, top, bottom = x[known], top[known], bottom[known]
            columns = np.arange(round(x[0]), round(x[-1]))
            tops, bottoms = np.interp(columns, x, top), np.interp(columns, x, bottom)
            tops = np.where(abs(tops - bottoms) > 0.05, tops, np.nan)
            self.figure.canvas.boxes(colour, columns, tops, columns + 1, bottoms)

    def draw_marker(self, shape: str, colour: int, x: float, y: float, size: int = 9) -> None:
        if np.isfinite(x + y):
            px, surface = self.figure.px, self.figure.surface
            blit_at(surface, icon(shape, px(size + 3), theme.CARD), center=(x, y))
            blit_at(surface, icon(shape, px(size), colour), center=(x, y))

    def vertical_line(self, colour: int, x: float) -> None:
        self.figure.canvas.boxes(colour, x - 0.5, self.area.top, x + self.figure.px(1) - 0.5, self.area.bottom)
