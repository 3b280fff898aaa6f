"""The Settings tab as a whole: lays out the rows of live settings in columns, on a card for each plugin,
and scrolls.
"""

from collections.abc import Callable, Sequence

import pygame

from ecosim.protocols.controls import LiveSetting, Value
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.shape_surface import new_surface
from ecosim.view.painting.text import blit_at, label
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.setting_row import SettingRow, group_and_name
from ecosim.view.widgets.factory import Gui, WidgetFactory


class SettingsPanel:
    """This panel is the Settings tab. `get_settings` returns the settings as they are now, and `apply` changes one."""

    title = "Settings"

    def __init__(
        self, gui: Gui, get_settings: Callable[[], Sequence[LiveSetting]], apply: Callable[[str, Value], None]
    ) -> None:
        self._gui, self._get_settings, self._apply = gui, get_settings, apply
        self._initial_values = {setting.key: setting.value for setting in get_settings()}
        self._area, self._offset = pygame.Rect(), 0
        self.rows: dict[str, SettingRow] = {}

    def place(self, widgets: WidgetFactory, area: pygame.Rect) -> None:
        self._widgets, self._surface = widgets, new_surface(area.size)
        self._lay_out(self._get_settings(), area)

    def warm_up(self, area: pygame.Rect) -> None:
        """Draw the tab unseen, so that its text and shapes are cached. That halves the wait when it is first opened."""
        self.place(widgets := self._gui.widgets.child(), area)
        self.draw()
        widgets.clear()

    def _lay_out(self, settings: Sequence[LiveSetting], area: pygame.Rect) -> None:
        px, anchor, self._area = self._widgets.px, self._anchor_row(), area
        self._widgets.clear()
        self.rows, self._cards = {}, {}
        groups: dict[str, list[LiveSetting]] = {}
        for setting in settings:
            groups.setdefault(group_and_name(setting)[0], []).append(setting)
        card = pygame.Rect(0, -px(8), area.width - px(14), 0)
        columns = max(card.width // px(320), 1)
        pitch = card.width // columns
        for name, members in groups.items():
            self._cards[name] = card = card.move_to(top=card.bottom + px(8), height=px(30))
            for index, setting in enumerate(members):
                if index % columns == 0:
                    top = card.bottom
                rect = pygame.Rect(index % columns * pitch + px(12), top, pitch - px(24), 0)
                initial = self._initial_values.setdefault(setting.key, setting.value)
                self.rows[setting.key] = row = SettingRow(self._gui, setting, initial, rect, self._apply)
                card.height = max(card.bottom, row.rect.bottom) - card.top
        self.scroll_bar = self._widgets.scroll_bar(area)
        self.scroll_bar.set_content_height(card.bottom)
        if anchor and (moved := self.rows.get(anchor.setting.key)):
            self._offset += moved.rect.top - anchor.rect.top
        self.scroll_bar.scroll_to(self._offset)
        self._scrolling_widgets = self._widgets.scrolling_child(area.move_to(width=area.width - px(12)), card.bottom)

    def handle(self, event: pygame.Event) -> None:
        """Do nothing: the widgets handle all input here."""

    def apply_held_slider(self) -> None:
        for row in self.rows.values():
            row.apply_held_slider()

    def _anchor_row(self) -> SettingRow | None:
        """Return the row to keep still in a new layout: the one under the pointer, or else the first in view."""
        (x, y), offset = self._widgets.pointer, self._offset
        pointer = (x - self._area.left, y - self._area.top + offset) if self._area.collidepoint(x, y) else (-1, -1)
        in_view = [row for row in self.rows.values() if row.rect.bottom > offset]
        pointed_at = [row for row in in_view if row.rect.collidepoint(pointer)]
        return next(iter(pointed_at or in_view), None) if pointed_at or offset else None

    def draw(self, state: PanelState | None = None) -> pygame.Surface:
        px, surface, settings = self._widgets.px, self._surface, self._get_settings()
        laid_out = {key: row.setting.choices for key, row in self.rows.items()}
        if {setting.key: setting.choices for setting in settings} != laid_out:
            known = self._cards
            self._lay_out(settings, self._area)
            for name in [name for name in self._cards if name not in known][:1]:
                self.scroll_bar.scroll_to(self._cards[name].top)
        offset = self._offset = self.scroll_bar.offset
        self._scrolling_widgets.scroll_to(offset)
        visible = surface.get_rect(top=offset)
        surface.fill(theme.rgba(theme.BACKGROUND))
        for name, card in self._cards.items():
            if card.colliderect(visible):
                fill_rounded(surface, card := card.move(0, -offset), theme.CARD, px(8))
                heading = label(name.upper(), px(11), theme.ACCENT, card.width - px(24))
                blit_at(surface, heading, topleft=(card.left + px(12), card.top + px(11)))
        for setting in settings:
            row = self.rows[setting.key]
            row.setting = setting
            if row.rect.colliderect(visible):
                if not row.buttons:
                    row.build(self._scrolling_widgets)
                row.draw(surface, offset)
        if not settings:
            blit_at(
                surface,
                label("No setting can be changed during this run.", px(13), theme.TEXT_MUTED),
                topleft=(0, px(8)),
            )
        return surface
