"""The side bar's row of tab buttons: which tab is open at first, switching tabs, and hiding the bar."""

from collections.abc import Sequence
from functools import partial

import pygame

from ecosim.view.painting.layout import Layout
from ecosim.view.panels.panel import Panel
from ecosim.view.widgets.factory import WidgetFactory


class SideBar:
    """The side bar has a tab for each of its `panels`, of which `panel` is open."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.panels = panels
        self.panel = panels[0]
        self.hidden = False
        self._area = pygame.Rect()
        self._placement: object = None

    def open(self, panel: Panel) -> None:
        self.panel, self.hidden = panel, False

    def toggle(self) -> None:
        self.hidden = not self.hidden

    def cycle(self, step: int) -> None:
        self.open(self.panels[(self.panels.index(self.panel) + step * (not self.hidden)) % len(self.panels)])

    def place_tabs(self, widgets: WidgetFactory, layout: Layout) -> None:
        self._widgets, self.tabs, self._placement = widgets.child(), {}, None
        widths, left = [widgets.width_for(panel.title) for panel in self.panels], layout.tabs.left
        spare = min((layout.tabs.width - sum(widths)) // len(widths), widgets.px(50))
        for width, panel in zip(widths, self.panels if layout.parts.sidebar else (), strict=False):
            rect = layout.tabs.move_to(left=left, width=width + spare - widgets.px(2))
            left += width + spare
            self.tabs[panel.title] = widgets.button(rect, partial(self.open, panel), panel.title, style="tab")

    def place_panel(self, layout: Layout) -> bool:
        """Give the open panel its area. Return True if it is another panel than before, or has moved."""
        self._area = layout.panel if layout.parts.sidebar else pygame.Rect()
        if (self.panel, self._area) == self._placement:
            return False
        self._placement = (self.panel, self._area)
        self._widgets.clear()
        for title, tab in self.tabs.items():
            tab.set_state(chosen=title == self.panel.title)
        if self._area:
            self.panel.place(self._widgets.child(), self._area)
        return True

    def handle(self, event: pygame.Event) -> None:
        if self._area.collidepoint(self._widgets.pointer):
            self.panel.handle(event)
