"""The base class of the chart tabs and the inspector: a chart surface that scrolls and can be clicked."""

import numpy as np
import pygame

from ecosim.view.charts.surface import ChartSurface
from ecosim.view.panels.panel import PanelState
from ecosim.view.widgets.factory import WidgetFactory


class ScrollingPanel:
    """This panel scrolls what a subclass draws in `paint`.

    The top `header_height` pixels stay still, and the rest is seen through `visible_area`.
    """

    header_height = 0
    _content_height = 0

    def place(self, widgets: WidgetFactory, area: pygame.Rect) -> None:
        self._widgets, self.area = widgets, area
        self.figure = ChartSurface(area.size, widgets.px)
        self.scroll_bar = widgets.scroll_bar(
            area.move_to(top=area.top + self.header_height, height=area.height - self.header_height)
        )
        self.scroll_bar.set_content_height(self._content_height)

    @property
    def visible_area(self) -> pygame.Rect:
        height = self.area.height - self.header_height
        return pygame.Rect(
            0, self.header_height, self.area.width - self._widgets.px(12) * (self._content_height > height), height
        )

    @property
    def offset(self) -> int:
        return self.scroll_bar.offset

    def paint(self, state: PanelState) -> int:
        """Draw on `figure`, and return the height of the part that scrolls."""
        raise NotImplementedError

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.figure.click(self._to_local(event.pos))

    def draw(self, state: PanelState) -> pygame.Surface:
        # The height is known only once it has been painted, and may bring the scroll bar or move the contents.
        for _ in range(2):
            before = self.visible_area, self.offset
            self.figure.begin(self._to_local(self._widgets.pointer))
            with np.errstate(all="ignore"):
                self._content_height = self.paint(state)
            self.scroll_bar.set_content_height(self._content_height)
            if (self.visible_area, self.offset) == before:
                break
        return self.figure.finish()

    def _to_local(self, pixel: tuple[int, int]) -> tuple[int, int]:
        return pixel[0] - self.area.left, pixel[1] - self.area.top
