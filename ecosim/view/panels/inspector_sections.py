"""The inspector's cards: a row for each reading, with its meter, rank or links."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pygame

from ecosim.common.wording import counted
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Colouring, InspectorValue, Section
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.charts.distributions import BARS, tally
from ecosim.view.charts.network import draw_network, network_height
from ecosim.view.charts.plots import Axis
from ecosim.view.charts.scales import ends_of
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import number, titled, unit_after
from ecosim.view.painting.icons import plate
from ecosim.view.painting.text import paragraph, put

_MOST_LINKS = 24
_MOST_BARS = 200
_MOST_NUMBERS = 3
_MOST_LINES = 4

# Its height, and what draws it in a place of that height.
Row = tuple[int, Callable[[pygame.Rect], None]]


@dataclass(frozen=True)
class Sections:
    """Draws those of one `entity` that fall within `window`. A click on a link calls `select`."""

    paper: ChartSurface
    window: pygame.Rect
    entity: int
    select: Callable[[int], None]

    def draw(self, section: Section, kin: PrefabColumns | None, top: int) -> int:
        """`kin` are the living of its prefab. Returns where the card ends."""
        paper, px = self.paper, self.paper.px
        width = self.window.width - px(24)
        rows = [self._row(reading, kin, width, brief=not section.title) for reading in section.readings]
        if section.layers:
            rows.append((network_height(paper, section.layers), partial(draw_network, paper, layers=section.layers)))
        if section.title:
            rows.insert(0, self._title(section, width))
        if not rows:
            return top - px(8)
        card = pygame.Rect(0, top, self.window.width, sum(height for height, _ in rows) + px(16))
        if card.colliderect(self.window):
            place = paper.card(card)
            for height, draw in rows:
                place.height = height
                if place.colliderect(self.window):
                    draw(place.copy())
                place.top = place.bottom
        return card.bottom

    def _title(self, section: Section, width: int) -> Row:
        paper, px, title, about = self.paper, self.paper.px, titled(section.title), section.description.rstrip(".")
        beside = paper.width(title, 14) + px(12) + paper.width(about, 11) <= width
        height, draw_about = self._small_print("" if beside else about, width)

        def draw(place: pygame.Rect) -> None:
            paper.write(title, 14, theme.ACCENT, width, midleft=(place.left, place.top + px(8)))
            paper.write(about * beside, 11, theme.FAINT, midright=(place.right, place.top + px(8)))
            draw_about(place.move(0, px(18)))

        return px(22) + height, draw

    def _small_print(self, words: str, width: int) -> Row:
        px = self.paper.px
        lines = paragraph(words, px(11), theme.FAINT, width, _MOST_LINES) if words else ()

        def draw(place: pygame.Rect) -> None:
            for index, line in enumerate(lines):
                put(self.paper.surface, line, topleft=(place.left, place.top + index * px(14)))

        return px(14) * len(lines), draw

    def _row(self, reading: InspectorValue, kin: PrefabColumns | None, width: int, *, brief: bool) -> Row:
        paper, px = self.paper, self.paper.px
        below: Row | None = None
        scales = {each.name: each for each in kin.look.colourings} if kin else {}
        if reading.links:
            below = self._links(reading, width)
        elif isinstance(reading.value, str):
            pass
        elif reading.full is not None:
            below = px(12), partial(self._draw_meter, reading.value[0], reading.full)
        elif kin and reading.trait in scales:
            below = px(36), partial(self._draw_rank, reading.value[0], kin, scales[reading.trait or ""])
        elif len(reading.value) > _MOST_NUMBERS:
            below = px(26), partial(self._draw_numbers, np.array(reading.value))
        explained = bool(reading.description) and not brief and not reading.trait
        height, draw_about = self._small_print(reading.description * explained, width)
        head = px(20 if explained else 19) + height

        def draw(place: pygame.Rect) -> None:
            middle = place.top + px(9)
            written = unit_after(_words(reading), reading.unit)
            unit = paper.write(written, 11, theme.MUTED, width // 3, midright=(place.right, middle + px(1)))
            end = unit.left - px(4) * bool(reading.unit)
            end = paper.write(_words(reading), 13, theme.INK, width // 2, midright=(end, middle)).left
            paper.write(reading.name, 13, theme.MUTED, end - place.left - px(8), midleft=(place.left, middle))
            draw_about(place.move(0, px(18)))
            if paper.points_at(place.move_to(height=head)):
                exact = _words(reading, 6)
                told = Entry(reading.name, f"{exact} {unit_after(exact, reading.unit)}".strip())
                paper.tell([told], reading.description)
            if below:
                below[1](place.move_to(top=place.top + head, height=below[0]))

        return head + (below[0] if below else 0), draw

    def _links(self, reading: InspectorValue, width: int) -> Row:
        paper, px = self.paper, self.paper.px
        chips: list[tuple[str, Callable[[], None] | None]] = [
            (f"{link.prefab} #{link.entity}", partial(self.select, link.entity))
            if link.prefab
            else (f"#{link.entity} (gone)", None)
            for link in reading.links[:_MOST_LINKS]
        ]
        if len(reading.links) > _MOST_LINKS:
            chips.append((f"and {len(reading.links) - _MOST_LINKS:,} more", None))
        places, left, top = [], 0, 0
        for text, _ in chips:
            if left and left + paper.chip_width(text) > width:
                left, top = 0, top + px(24)
            places.append((left, top))
            left += paper.chip_width(text) + px(4)

        def draw(place: pygame.Rect) -> None:
            for (text, act), (x, y) in zip(chips, places, strict=True):
                paper.chip(text, act, width, topleft=(place.left + x, place.top + y))

        return top + px(25), draw

    def _draw_meter(self, value: float, full: float, place: pygame.Rect) -> None:
        px, bar = self.paper.px, place.move_to(height=self.paper.px(8))
        plate(self.paper.surface, bar, theme.BUTTON, px(4))
        share = float(np.clip(np.nan_to_num(np.divide(value, full)), 0, 1))
        plate(self.paper.surface, bar.move_to(width=round(share * bar.width)), theme.ACCENT, px(4))

    def _draw_rank(self, value: float, kin: PrefabColumns, scale: Colouring, place: pygame.Rect) -> None:
        """Where one value lies among those of the living."""
        paper, px, values = self.paper, self.paper.px, kin.column(scale.name)
        axis = Axis(scale.name, *ends_of(scale.low, scale.high))
        strip, counts = place.move_to(width=place.width - px(112), height=px(19)), tally(values, axis)
        x = np.linspace(strip.left, strip.right, BARS + 1)
        tops = strip.bottom - np.where(counts, counts / max(counts.max(), 1), np.nan) * strip.height
        paper.surface.fill(theme.rgba(theme.EDGE), (*strip.bottomleft, strip.width, 1))
        colour = theme.faded(theme.parse(kin.look.colour) | theme.BLACK, 0.6)
        paper.canvas.boxes(colour, x[:-1], tops, x[1:] - px(1), strip.bottom)
        at = strip.left + axis.share(value) * strip.width
        paper.canvas.lines(theme.WHITE, at, strip.top, at, strip.bottom, px(12) / 10)
        paper.write(number(axis.low), 10, theme.FAINT, topleft=(strip.left, strip.bottom + px(2)))
        paper.write(number(axis.high), 10, theme.FAINT, topright=(strip.right, strip.bottom + px(2)))
        if len(values):
            # In the past the crowd's values are rounded, so it is compared as one of them.
            own = values[kin.ids == self.entity]
            lower = np.count_nonzero(values < (own[0] if len(own) else value))
            rank = f"above {100 * lower // len(values)}% of all"
            paper.write(rank, 11, theme.MUTED, px(106), bottomright=(place.right, strip.bottom))
            if paper.points_at(place):
                told = {
                    "this entity": number(value),
                    "mean": number(values.mean()),
                    "with a lower value": f"{lower:,} of {len(values):,}",
                }
                paper.tell([Entry(*each) for each in told.items()])

    def _draw_numbers(self, values: Array, place: pygame.Rect) -> None:
        paper, values = self.paper, np.nan_to_num(values[:_MOST_BARS])
        x, middle = np.linspace(place.left, place.right, len(values) + 1), place.top + paper.px(11)
        heights = values / max(abs(values).max(), 1e-12) * paper.px(10)
        paper.canvas.boxes(theme.MUTED, x[:-1], middle, x[1:] - 1, middle - heights)
        if paper.points_at(place):
            index = (paper.pointer[0] - place.left) * len(values) // place.width
            paper.tell([Entry(f"number {index + 1}", number(values[index], 6))])


def _words(reading: InspectorValue, digits: int = 3) -> str:
    if isinstance(reading.value, str):
        return reading.value
    if len(reading.value) > _MOST_NUMBERS:
        return counted(len(reading.value), "number")
    whole = "" if reading.full is None else f" of {number(reading.full, digits)}"
    return ", ".join(number(each, digits) for each in reading.value) + whole
