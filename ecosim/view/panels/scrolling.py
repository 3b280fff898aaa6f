"""What the tabs of charts and the inspector share: paper that scrolls, and that can be clicked on."""

import numpy as np
import pygame

from ecosim.view.charts.surface import ChartSurface
from ecosim.view.panels.panel import PanelState
from ecosim.view.widgets.factory import WidgetFactory


class ScrollingPanel:
    """A subclass supplies `paint`. What is above `top` stays still, and the rest is seen through `window`."""

    top = 0
    _height = 0

    def place(self, kit: WidgetFactory, area: pygame.Rect) -> None:
        self._kit, self.area = kit, area
        self.paper = ChartSurface(area.size, kit.px)
        self.scroller = kit.scroller(area.move_to(top=area.top + self.top, height=area.height - self.top))
        self.scroller.hold(self._height)

    @property
    def window(self) -> pygame.Rect:
        height = self.area.height - self.top
        return pygame.Rect(0, self.top, self.area.width - self._kit.px(12) * (self._height > height), height)

    @property
    def offset(self) -> int:
        return self.scroller.offset

    def paint(self, sight: PanelState) -> int:
        """Draw on `paper`, and return the height of what scrolls."""
        raise NotImplementedError

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.paper.click(self._within(event.pos))

    def draw(self, sight: PanelState) -> pygame.Surface:
        # The height is known only once it has been painted, and may bring the bar or move the contents.
        for _ in range(2):
            before = self.window, self.offset
            self.paper.begin(self._within(self._kit.pointer))
            with np.errstate(all="ignore"):
                self._height = self.paint(sight)
            self.scroller.hold(self._height)
            if (self.window, self.offset) == before:
                break
        return self.paper.finish()

    def _within(self, pixel: tuple[int, int]) -> tuple[int, int]:
        return pixel[0] - self.area.left, pixel[1] - self.area.top
