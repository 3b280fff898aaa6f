"""What every chart has: a title, a key, and two ruled axes with their names and units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.charts.scales import rules_between
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import number
from ecosim.view.painting.icons import icon
from ecosim.view.painting.text import put

# Each line has a marker of its own, so that colour is never all that tells two apart.
MARKERS = ("circle", "square", "diamond", "play", "cross", "hourglass", "down")
OTHER_FUTURE = Entry("old branch", shape="dashes")


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float

    def share(self, values: Array | float) -> Array:
        return np.clip((np.asarray(values) - self.low) / (self.high - self.low), 0, 1)


def _draw_heading(
    paper: ChartSurface, room: pygame.Rect, title: str, unit: str, key: Sequence[Entry], note: str
) -> int:
    """On one line if all fits there. Returns where it ends."""
    px, strip = paper.px, room.move_to(height=paper.px(15))
    if title:
        end = paper.write(note, 13, theme.INK, room.width // 2, midright=strip.midright).left
        left = paper.write(title, 14, theme.INK, end - room.left - px(8), midleft=strip.midleft).right + px(8)
        # The note has a fixed room, so that the chart does not jump as its digits change.
        beside = strip.move_to(left=left, width=room.right - px(84) * bool(note) - left)
        needed = paper.width(unit, 11) + px(6) + sum(map(paper.key_width, key))
        strip = beside.move(0, px(1)) if needed <= beside.width else strip.move(0, px(18))
    named = paper.write(unit, 11, theme.FAINT, room.width // 2, midleft=strip.midleft)
    strip.height *= min(max((room.bottom - strip.top - px(56)) // strip.height, 1), 4)
    return paper.key(strip, key, named.width + px(14))


class Plot:
    """Draws a chart's frame in `room`, and leaves `area` for the data."""

    def __init__(
        self,
        paper: ChartSurface,
        room: pygame.Rect,
        title: str,
        key: Sequence[Entry],
        across: Axis,
        up: Axis,
        note: str = "",
    ) -> None:
        self.paper, self.across, self.up = paper, across, up
        px, top = paper.px, _draw_heading(paper, room, title, up.name, key, note) + paper.px(8)
        bottom = max(room.bottom - px(14), top + 2)
        rules = rules_between(up.low, up.high, min(max((bottom - top) // px(17), 2), 5))
        names = [number(rule, 6) for rule in rules]
        left = room.left + min(max([px(24), *(paper.width(name, 11) for name in names)]), px(64)) + px(6)
        self.area = area = pygame.Rect(left, top, max(room.right - left, 2), bottom - top)
        free = room.bottom + px(20)
        for name, y in zip(names, self.y(np.array(rules)), strict=True):
            paper.surface.fill(theme.rgba(theme.EDGE), (area.left, y, area.width, 1))
            if y + px(6) <= free:
                free = paper.write(name, 11, theme.MUTED, px(64), midright=(area.left - px(6), y)).top
        self._name_across()

    def _name_across(self) -> None:
        paper, area, px = self.paper, self.area, self.paper.px
        top = area.bottom + px(5)
        caption = paper.write(self.across.name, 11, theme.FAINT, area.width * 2 // 3, topright=(area.right, top))
        end = caption.left - px(6)
        free = area.left - px(30)
        for rule in rules_between(self.across.low, self.across.high, max(area.width // px(52), 5)):
            x, name = float(self.x(rule)), number(rule, 6)
            paper.surface.fill(theme.rgba(theme.FAINT), (min(x, area.right - 1), area.bottom, 1, px(3)))
            if free <= x - (half := paper.width(name, 11) / 2) and x + half <= end:
                free = paper.write(name, 11, theme.MUTED, midtop=(x, top)).right + px(6)

    def x(self, values: Array | float) -> Array:
        return self.area.left + self.across.share(values) * self.area.width

    def y(self, values: Array | float) -> Array:
        return self.area.bottom - self.up.share(values) * self.area.height

    def value_at(self, pixel: tuple[int, int]) -> tuple[float, float]:
        area, across, up = self.area, self.across, self.up
        return (
            across.low + (pixel[0] - area.left) / area.width * (across.high - across.low),
            up.low + (area.bottom - pixel[1]) / area.height * (up.high - up.low),
        )

    @property
    def pointed(self) -> tuple[float, float] | None:
        """The values under the pointer, if that is here."""
        return self.value_at(self.paper.pointer) if self.paper.points_at(self.area) else None

    def line(self, colour: int, x: Array, y: Array, *, dashed: bool = False) -> None:
        px = self.paper.px
        if dashed and len(x) > 1:
            known = np.isfinite(x + y)
            steps = np.nan_to_num(np.hypot(np.diff(x), np.diff(y)))
            along = np.concatenate([[0], np.cumsum(steps)])
            starts = np.arange(0, along[-1], px(8))
            x, y = np.where(known, x, np.nan), np.where(known, y, np.nan)
            ends = [np.interp(at, along, each) for at in (starts, starts + px(3)) for each in (x, y)]
            self.paper.canvas.lines(colour, ends[0], ends[1], ends[2], ends[3], px(8) / 10)
        else:
            self.paper.canvas.lines(colour, x[:-1], y[:-1], x[1:], y[1:], px(9) / 10)

    def shade(self, colour: int, x: Array, top: Array, bottom: Array) -> None:
        known = ~np.isnan(x)
        if known.any():
            x, top, bottom = x[known], top[known], bottom[known]
            columns = np.arange(round(x[0]), round(x[-1]))
            tops, bottoms = np.interp(columns, x, top), np.interp(columns, x, bottom)
            tops = np.where(abs(tops - bottoms) > 0.05, tops, np.nan)
            self.paper.canvas.boxes(colour, columns, tops, columns + 1, bottoms)

    def mark(self, shape: str, colour: int, x: float, y: float, size: int = 9) -> None:
        if np.isfinite(x + y):
            px, surface = self.paper.px, self.paper.surface
            put(surface, icon(shape, px(size + 3), theme.CARD), center=(x, y))
            put(surface, icon(shape, px(size), colour), center=(x, y))

    def upright(self, colour: int, x: float) -> None:
        self.paper.canvas.boxes(colour, x - 0.5, self.area.top, x + self.paper.px(1) - 0.5, self.area.bottom)
