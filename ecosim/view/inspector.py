"""The tab that tells all about the selected entity."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pygame

from ecosim.kernels.compiler import Array
from ecosim.protocols.scene import Colouring, Inspection, Reading, Section
from ecosim.view import theme
from ecosim.view.columns import Crowd
from ecosim.view.distributions import BARS, tally
from ecosim.view.icons import icon, plate
from ecosim.view.network import draw_network, network_height
from ecosim.view.panel import Selection, Sight
from ecosim.view.paper import Entry
from ecosim.view.picking import find
from ecosim.view.plots import Axis, titled
from ecosim.view.scrolling import ScrollingPanel
from ecosim.view.text import number, paragraph, put
from ecosim.view.traces import ends_of
from ecosim.view.widgets import Kit

_MOST_LINKS = 24
_MOST_BARS = 200
_MOST_NUMBERS = 3
_MOST_LINES = 4

# Its height, and what draws it in a place of that height.
Row = tuple[int, Callable[[pygame.Rect], None]]


class Inspector(ScrollingPanel):
    title = "Inspect"

    def __init__(self) -> None:
        self._selection = Selection()
        self.shown: Inspection | None = None
        self.note = ""
        self._shown_for: tuple[int | None, bool] = None, False

    def place(self, kit: Kit, area: pygame.Rect) -> None:
        self.top = kit.px(58)
        super().place(kit, area)
        place = pygame.Rect(0, area.top + kit.px(10), kit.width_for("Following"), kit.px(30))
        tip = "Keep the camera on it (L)"
        self.follow = kit.button(place.move_to(right=area.right - kit.px(10)), self._toggle, "Follow", tip=tip)

    def _toggle(self) -> None:
        self._selection.followed = not self._selection.followed

    def _select(self, entity: int) -> None:
        self._selection.entity = entity

    def paint(self, sight: Sight) -> int:
        paper, selection = self.paper, sight.selection
        self._selection = selection
        found = self._look(sight)
        self._draw_heading(sight)
        self.follow.present(
            text="Following" if selection.followed else "Follow",
            chosen=selection.followed,
            enabled=bool(found) or selection.followed,
        )
        if not self.shown:
            advice = "Click anything on the field to inspect it."
            if not any(map(len, sight.crowds)):
                advice = "There is nothing on the field to inspect."
            paper.remark(paper.surface.get_rect(), self.note or advice)
            return 0
        paper.surface.set_clip(self.window)
        crowds = sight.crowds_in(other=selection.in_other)
        kin = next((crowd for crowd in crowds if crowd.look.prefab == self.shown.prefab), None)
        top = first = self.window.top - self.offset
        for section in sorted(self.shown.sections, key=lambda each: bool(each.title) and not each.layers):
            top = self._draw_section(section, kin, top) + paper.px(8)
        return top - first - paper.px(8)

    def _look(self, sight: Sight) -> bool:
        """Bring `shown` and `note` up to date, and say whether the entity is there now."""
        selection = sight.selection
        entity, source = selection.entity, sight.other if selection.in_other and sight.other else sight.source
        if (entity, selection.in_other) != self._shown_for:
            self._shown_for, self.shown, self.note = (entity, selection.in_other), None, ""
            self.scroller.scroll_to(0)
        if entity is None:
            return False
        whole, found = source.inspect(entity), find(sight.crowds_in(other=selection.in_other), entity)
        if whole and whole.fate is None:
            self.shown, self.note = whole, ""
            return True
        if found:
            self.shown = _from_frame(entity, source.tick, *found)
            self.note = "Recorded: only what is drawn was kept, rounded."
            return True
        self.shown = shown = whole or self.shown
        if shown is None:
            self.note = f"There is no #{entity} at this tick."
        elif source.tick < shown.tick:
            self.note = f"Not here yet. Its values at tick {shown.tick:,}:"
        elif shown.fate is not None:
            self.note = f"{titled(shown.fate)} at tick {shown.tick:,}. Its last values:"
        else:
            self.note = f"Gone. Its values at tick {shown.tick:,}:"
        return False

    def _draw_heading(self, sight: Sight) -> None:
        paper, px, shown = self.paper, self.paper.px, self.shown
        room = paper.card(pygame.Rect(0, 0, paper.surface.width, self.top - px(8)))
        room.width -= self.follow.rect.width + px(6)
        if shown is None:
            paper.write("Nothing is selected", 16, theme.MUTED, room.width, midleft=room.midleft)
            return
        left, middle = room.left, room.top + px(8)
        for look in (look for look in sight.source.stage.looks if look.prefab == shown.prefab):
            shape = icon(look.shape, px(12), theme.parse(look.colour) | theme.BLACK)
            left = put(paper.surface, shape, midleft=(left, middle)).right + px(8)
        paper.write(f"{titled(shown.prefab)} #{shown.entity}", 16, theme.INK, room.right - left, midleft=(left, middle))
        whose = " in the old future" if sight.selection.in_other and sight.other else ""
        note, colour = (self.note, theme.NOTICE) if self.note else (f"At tick {shown.tick:,}{whose}", theme.FAINT)
        if paper.points_at(paper.write(note, 12, colour, room.width, bottomleft=room.bottomleft)) and self.note:
            paper.tell((), note)

    def _draw_section(self, section: Section, kin: Crowd | None, top: int) -> int:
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

    def _row(self, reading: Reading, kin: Crowd | None, width: int, *, brief: bool) -> Row:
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
            unit = paper.write(reading.unit, 11, theme.MUTED, width // 3, midright=(place.right, middle + px(1)))
            end = unit.left - px(4) * bool(reading.unit)
            end = paper.write(_words(reading), 13, theme.INK, width // 2, midright=(end, middle)).left
            paper.write(reading.name, 13, theme.MUTED, end - place.left - px(8), midleft=(place.left, middle))
            draw_about(place.move(0, px(18)))
            if paper.points_at(place.move_to(height=head)):
                paper.tell([Entry(reading.name, f"{_words(reading, 6)} {reading.unit}".strip())], reading.description)
            if below:
                below[1](place.move_to(top=place.top + head, height=below[0]))

        return head + (below[0] if below else 0), draw

    def _links(self, reading: Reading, width: int) -> Row:
        paper, px = self.paper, self.paper.px
        chips: list[tuple[str, Callable[[], None] | None]] = [
            (f"{link.prefab} #{link.entity}", partial(self._select, link.entity))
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

    def _draw_rank(self, value: float, kin: Crowd, scale: Colouring, place: pygame.Rect) -> None:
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
            own = values[kin.ids == (self.shown and self.shown.entity)]
            lower = np.count_nonzero(values < (own[0] if len(own) else value))
            rank = f"above {100 * lower // len(values)}% of all"
            paper.write(rank, 11, theme.MUTED, px(106), bottomright=(place.right, strip.bottom))
            if paper.points_at(place):
                told = {
                    "this one": number(value),
                    "mean": number(values.mean()),
                    "lower": f"{lower:,} of {len(values):,}",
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


def _words(reading: Reading, digits: int = 3) -> str:
    if isinstance(reading.value, str):
        return reading.value
    if len(reading.value) > _MOST_NUMBERS:
        return f"{len(reading.value):,} numbers"
    whole = "" if reading.full is None else f" of {number(reading.full, digits)}"
    return ", ".join(number(each, digits) for each in reading.value) + whole


def _from_frame(entity: int, tick: int, crowd: Crowd, row: int) -> Inspection:
    """All that a frame holds on one entity."""
    one, look = crowd.only(row), crowd.look
    readings = []
    for each in sorted(look.colourings, key=lambda each: not each.labels):
        value = float(one.column(each.name)[0])
        if each.groups:
            readings.append(Reading(each.name, f"#{value or entity:.0f}"))
        elif each.labels:
            readings.append(Reading(each.name, each.labels[int(value)] if 0 <= value < len(each.labels) else "-"))
        else:
            readings.append(Reading(each.name, (value,), each.unit, trait=each.name))
    drawn: Sequence[tuple[str, Array]] = (
        ("position", one.position),
        ("end", one.column("end", np.full((1, 2), np.nan))),
        ("radius", one.column("radius")),
    )
    readings += [Reading(name, tuple(cells.ravel().tolist())) for name, cells in drawn if not np.isnan(cells).all()]
    return Inspection(entity, look.prefab, tick, (Section("", readings=tuple(readings)),))
