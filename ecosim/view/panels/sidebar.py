"""The tabs beside the field, of which one panel is open."""

from collections.abc import Sequence
from functools import partial

import pygame

from ecosim.view.painting.layout import Layout
from ecosim.view.panels.panel import Panel
from ecosim.view.widgets.factory import WidgetFactory


class SideBar:
    def __init__(self, panels: Sequence[Panel]) -> None:
        self.panels = panels
        self.panel = panels[0]
        self.hidden = False
        self._area = pygame.Rect()
        self._placed: object = None

    def open(self, panel: Panel) -> None:
        self.panel, self.hidden = panel, False

    def toggle(self) -> None:
        self.hidden = not self.hidden

    def cycle(self, places: int) -> None:
        self.open(self.panels[(self.panels.index(self.panel) + places * (not self.hidden)) % len(self.panels)])

    def place_tabs(self, kit: WidgetFactory, layout: Layout) -> None:
        self._kit, self.tabs, self._placed = kit.part(), {}, None
        widths, left = [kit.width_for(panel.title) for panel in self.panels], layout.tabs.left
        spare = min((layout.tabs.width - sum(widths)) // len(widths), kit.px(50))
        for width, panel in zip(widths, self.panels if layout.parts.side else (), strict=False):
            place = layout.tabs.move_to(left=left, width=width + spare - kit.px(2))
            left += width + spare
            self.tabs[panel.title] = kit.button(place, partial(self.open, panel), panel.title, style="tab")

    def place_panel(self, layout: Layout) -> bool:
        """True if it is another panel or has moved."""
        self._area = layout.panel if layout.parts.side else pygame.Rect()
        if (self.panel, self._area) == self._placed:
            return False
        self._placed = (self.panel, self._area)
        self._kit.clear()
        for title, tab in self.tabs.items():
            tab.present(chosen=title == self.panel.title)
        if self._area:
            self.panel.place(self._kit.part(), self._area)
        return True

    def handle(self, event: pygame.Event) -> None:
        if self._area.collidepoint(self._kit.pointer):
            self.panel.handle(event)
