"""The tab of settings, grouped by plugin."""

from collections.abc import Callable, Sequence

import pygame

from ecosim.protocols.controls import LiveSetting, Value
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.shape_surface import blank
from ecosim.view.painting.text import label, put
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.setting_row import SettingRow, named
from ecosim.view.widgets.factory import Gui, WidgetFactory


class SettingsPanel:
    title = "Settings"

    def __init__(
        self, gui: Gui, dials: Callable[[], Sequence[LiveSetting]], apply: Callable[[str, Value], None]
    ) -> None:
        self._gui, self._dials, self._apply = gui, dials, apply
        self._starts = {dial.key: dial.value for dial in dials()}
        self._area, self._offset = pygame.Rect(), 0
        self.rows: dict[str, SettingRow] = {}

    def place(self, kit: WidgetFactory, area: pygame.Rect) -> None:
        self._kit, self._surface = kit, blank(area.size)
        self._lay_out(self._dials(), area)

    def rehearse(self, area: pygame.Rect) -> None:
        """Draw it unseen, so that its words and shapes are cached. That halves the wait when it is first opened."""
        self.place(kit := self._gui.kit.part(), area)
        self.draw()
        kit.clear()

    def _lay_out(self, dials: Sequence[LiveSetting], area: pygame.Rect) -> None:
        px, anchor, self._area = self._kit.px, self._anchor(), area
        self._kit.clear()
        self.rows, self._cards = {}, {}
        groups: dict[str, list[LiveSetting]] = {}
        for dial in dials:
            groups.setdefault(named(dial)[0], []).append(dial)
        card = pygame.Rect(0, -px(8), area.width - px(14), 0)
        columns = max(card.width // px(320), 1)
        pitch = card.width // columns
        for name, members in groups.items():
            self._cards[name] = card = card.move_to(top=card.bottom + px(8), height=px(30))
            for index, dial in enumerate(members):
                if index % columns == 0:
                    top = card.bottom
                place = pygame.Rect(index % columns * pitch + px(12), top, pitch - px(24), 0)
                start = self._starts.setdefault(dial.key, dial.value)
                self.rows[dial.key] = row = SettingRow(self._gui, dial, start, place, self._apply)
                card.height = max(card.bottom, row.place.bottom) - card.top
        self.scroller = self._kit.scroller(area)
        self.scroller.hold(card.bottom)
        if anchor and (moved := self.rows.get(anchor.dial.key)):
            self._offset += moved.place.top - anchor.place.top
        self.scroller.scroll_to(self._offset)
        self._sliding = self._kit.sliding_part(area.move_to(width=area.width - px(12)), card.bottom)

    def handle(self, event: pygame.Event) -> None:
        """Its widgets take all that matters."""

    def rest(self) -> None:
        for row in self.rows.values():
            row.rest()

    def _anchor(self) -> SettingRow | None:
        """The row that stays still when the tab is laid out again: that under the pointer, or the first in view."""
        (x, y), offset = self._kit.pointer, self._offset
        pointer = (x - self._area.left, y - self._area.top + offset) if self._area.collidepoint(x, y) else (-1, -1)
        in_view = [row for row in self.rows.values() if row.place.bottom > offset]
        pointed_at = [row for row in in_view if row.place.collidepoint(pointer)]
        return next(iter(pointed_at or in_view), None) if pointed_at or offset else None

    def draw(self, sight: PanelState | None = None) -> pygame.Surface:
        px, surface, dials = self._kit.px, self._surface, self._dials()
        if {dial.key: dial.choices for dial in dials} != {key: row.dial.choices for key, row in self.rows.items()}:
            known = self._cards
            self._lay_out(dials, self._area)
            for name in [name for name in self._cards if name not in known][:1]:
                self.scroller.scroll_to(self._cards[name].top)
        offset = self._offset = self.scroller.offset
        self._sliding.slide(offset)
        seen = surface.get_rect(top=offset)
        surface.fill(theme.rgba(theme.BACKDROP))
        for name, card in self._cards.items():
            if card.colliderect(seen):
                plate(surface, card := card.move(0, -offset), theme.CARD, px(8))
                heading = label(name.upper(), px(11), theme.ACCENT, card.width - px(24))
                put(surface, heading, topleft=(card.left + px(12), card.top + px(11)))
        for dial in dials:
            row = self.rows[dial.key]
            row.dial = dial
            if row.place.colliderect(seen):
                if not row.buttons:
                    row.build(self._sliding)
                row.draw(surface, offset)
        if not dials:
            put(surface, label("No setting can be changed during this run.", px(13), theme.MUTED), topleft=(0, px(8)))
        return surface
