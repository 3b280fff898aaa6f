"""Draws the Inspect tab's rows, with their meters, ranks and links, and limits how many links and
numbers a row shows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pygame

from ecosim.common.wording import counted
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Colouring, InspectorValue, Section
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.charts.axes import Axis
from ecosim.view.charts.distributions import HISTOGRAM_BINS, bin_counts
from ecosim.view.charts.network import NetworkChart
from ecosim.view.charts.scales import axis_range
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number, titled, unit_after
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.text import blit_at, paragraph

_MAX_LINKS = 24
_MAX_BARS = 200
_MAX_NUMBERS_WRITTEN = 3
_MAX_LINES = 4

# A row's height, and a function that draws it in a rectangle of that height.
Row = tuple[int, Callable[[pygame.Rect], None]]


@dataclass(frozen=True)
class SectionDrawer:
    """This class draws those sections of an `entity` that are in `visible_area`. A click on a link calls `select`."""

    figure: ChartSurface
    visible_area: pygame.Rect
    entity: int
    select: Callable[[int], None]

    def draw(self, section: Section, same_prefab: EntityBatch | None, top: int) -> int:
        """Draw a section as a card, and return the y below it. `same_prefab` are the living entities of its prefab."""
        figure, px = self.figure, self.figure.px
        width = self.visible_area.width - px(24)
        rows = [self._row(reading, same_prefab, width, brief=not section.title) for reading in section.readings]
        if section.network:
            chart = NetworkChart(figure, section.network, width)
            rows.append((chart.height, chart.draw))
        if section.title:
            rows.insert(0, self._title(section, width))
        if not rows:
            return top - px(8)
        card = pygame.Rect(0, top, self.visible_area.width, sum(height for height, _ in rows) + px(16))
        if card.colliderect(self.visible_area):
            rect = figure.card(card)
            for height, draw in rows:
                rect.height = height
                if rect.colliderect(self.visible_area):
                    draw(rect.copy())
                rect.top = rect.bottom
        return card.bottom

    def _title(self, section: Section, width: int) -> Row:
        figure, px = self.figure, self.figure.px
        title, description = titled(section.title), section.description.rstrip(".")
        beside = figure.text_width(title, 14) + px(12) + figure.text_width(description, 11) <= width
        height, draw_description = self._small_print("" if beside else description, width)

        def draw(rect: pygame.Rect) -> None:
            figure.write(title, 14, theme.ACCENT, width, midleft=(rect.left, rect.top + px(8)))
            figure.write(description * beside, 11, theme.TEXT_FAINT, midright=(rect.right, rect.top + px(8)))
            draw_description(rect.move(0, px(18)))

        return px(22) + height, draw

    def _small_print(self, text: str, width: int) -> Row:
        px = self.figure.px
        lines = paragraph(text, px(11), theme.TEXT_FAINT, width, _MAX_LINES) if text else ()

        def draw(rect: pygame.Rect) -> None:
            for index, line in enumerate(lines):
                blit_at(self.figure.surface, line, topleft=(rect.left, rect.top + index * px(14)))

        return px(14) * len(lines), draw

    def _row(self, reading: InspectorValue, same_prefab: EntityBatch | None, width: int, *, brief: bool) -> Row:
        figure, px = self.figure, self.figure.px
        below: Row | None = None
        scales = {each.name: each for each in same_prefab.look.colourings} if same_prefab else {}
        if reading.links:
            below = self._links(reading, width)
        elif isinstance(reading.value, str):
            pass
        elif reading.full is not None:
            below = px(12), partial(self._draw_meter, reading.value[0], reading.full)
        elif same_prefab and reading.trait in scales:
            below = px(36), partial(self._draw_rank, reading.value[0], same_prefab, scales[reading.trait or ""])
        elif len(reading.value) > _MAX_NUMBERS_WRITTEN:
            below = px(26), partial(self._draw_numbers, np.array(reading.value))
        explained = bool(reading.description) and not brief and not reading.trait
        height, draw_description = self._small_print(reading.description * explained, width)
        head = px(20 if explained else 19) + height

        def draw(rect: pygame.Rect) -> None:
            middle = rect.top + px(9)
            unit_text = unit_after(_value_text(reading), reading.unit)
            unit = figure.write(unit_text, 11, theme.TEXT_MUTED, width // 3, midright=(rect.right, middle + px(1)))
            end = unit.left - px(4) * bool(reading.unit)
            end = figure.write(_value_text(reading), 13, theme.TEXT, width // 2, midright=(end, middle)).left
            figure.write(reading.name, 13, theme.TEXT_MUTED, end - rect.left - px(8), midleft=(rect.left, middle))
            draw_description(rect.move(0, px(18)))
            if figure.is_hovered(rect.move_to(height=head)):
                exact = _value_text(reading, 6)
                tooltip = Entry(reading.name, f"{exact} {unit_after(exact, reading.unit)}".strip())
                figure.set_tooltip([tooltip], reading.description)
            if below:
                below[1](rect.move_to(top=rect.top + head, height=below[0]))

        return head + (below[0] if below else 0), draw

    def _links(self, reading: InspectorValue, width: int) -> Row:
        figure, px = self.figure, self.figure.px
        chips: list[tuple[str, Callable[[], None] | None]] = [
            (f"{link.prefab} #{link.entity}", partial(self.select, link.entity))
            if link.prefab
            else (f"#{link.entity} (gone)", None)
            for link in reading.links[:_MAX_LINKS]
        ]
        if len(reading.links) > _MAX_LINKS:
            chips.append((f"and {len(reading.links) - _MAX_LINKS:,} more", None))
        offsets, left, top = [], 0, 0
        for text, _ in chips:
            if left and left + figure.chip_width(text) > width:
                left, top = 0, top + px(24)
            offsets.append((left, top))
            left += figure.chip_width(text) + px(4)

        def draw(rect: pygame.Rect) -> None:
            for (text, action), (x, y) in zip(chips, offsets, strict=True):
                figure.chip(text, action, width, topleft=(rect.left + x, rect.top + y))

        return top + px(25), draw

    def _draw_meter(self, value: float, full: float, rect: pygame.Rect) -> None:
        px, bar = self.figure.px, rect.move_to(height=self.figure.px(8))
        fill_rounded(self.figure.surface, bar, theme.BUTTON, px(4))
        share = float(np.clip(np.nan_to_num(np.divide(value, full)), 0, 1))
        fill_rounded(self.figure.surface, bar.move_to(width=round(share * bar.width)), theme.ACCENT, px(4))

    def _draw_rank(self, value: float, same_prefab: EntityBatch, scale: Colouring, rect: pygame.Rect) -> None:
        """Draw where one value lies in a histogram of those of the living."""
        figure, px, values = self.figure, self.figure.px, same_prefab.column(scale.name)
        axis = Axis(scale.name, *axis_range(scale.low, scale.high))
        strip, counts = rect.move_to(width=rect.width - px(112), height=px(19)), bin_counts(values, axis)
        x = np.linspace(strip.left, strip.right, HISTOGRAM_BINS + 1)
        tops = strip.bottom - np.where(counts, counts / max(counts.max(), 1), np.nan) * strip.height
        figure.surface.fill(theme.rgba(theme.BORDER), (*strip.bottomleft, strip.width, 1))
        colour = theme.faded(theme.parse(same_prefab.look.colour) | theme.BLACK, 0.6)
        figure.canvas.boxes(colour, x[:-1], tops, x[1:] - px(1), strip.bottom)
        at = strip.left + axis.share(value) * strip.width
        figure.canvas.lines(theme.WHITE, at, strip.top, at, strip.bottom, px(12) / 10)
        figure.write(format_number(axis.low), 10, theme.TEXT_FAINT, topleft=(strip.left, strip.bottom + px(2)))
        figure.write(format_number(axis.high), 10, theme.TEXT_FAINT, topright=(strip.right, strip.bottom + px(2)))
        if len(values):
            # In the past the frame's values are rounded, so the entity's own rounded value is the one compared.
            own = values[same_prefab.ids == self.entity]
            lower = np.count_nonzero(values < (own[0] if len(own) else value))
            rank = f"above {100 * lower // len(values)}% of all"
            figure.write(rank, 11, theme.TEXT_MUTED, px(106), bottomright=(rect.right, strip.bottom))
            if figure.is_hovered(rect):
                tooltip = {
                    "this entity": format_number(value),
                    "mean": format_number(values.mean()),
                    "with a lower value": f"{lower:,} of {len(values):,}",
                }
                figure.set_tooltip([Entry(*each) for each in tooltip.items()])

    def _draw_numbers(self, values: Array, rect: pygame.Rect) -> None:
        figure, values = self.figure, np.nan_to_num(values[:_MAX_BARS])
        x, middle = np.linspace(rect.left, rect.right, len(values) + 1), rect.top + figure.px(11)
        heights = values / max(abs(values).max(), 1e-12) * figure.px(10)
        figure.canvas.boxes(theme.TEXT_MUTED, x[:-1], middle, x[1:] - 1, middle - heights)
        if figure.is_hovered(rect):
            index = (figure.pointer[0] - rect.left) * len(values) // rect.width
            figure.set_tooltip([Entry(f"number {index + 1}", format_number(values[index], 6))])


def _value_text(reading: InspectorValue, digits: int = 3) -> str:
    if isinstance(reading.value, str):
        return reading.value
    if len(reading.value) > _MAX_NUMBERS_WRITTEN:
        return counted(len(reading.value), "number")
    whole = "" if reading.full is None else f" of {format_number(reading.full, digits)}"
    return ", ".join(format_number(each, digits) for each in reading.value) + whole
