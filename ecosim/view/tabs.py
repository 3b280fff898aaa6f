"""The tabs that every run and replay has."""

import pygame

from ecosim.scene import Source
from ecosim.view.charts import Charts
from ecosim.view.panel import Panel, Sight
from ecosim.view.widgets import Kit


class ChartsPanel:
    title = "Charts"

    def __init__(self, source: Source) -> None:
        self._source = source

    def place(self, kit: Kit, area: pygame.Rect) -> None:
        self._charts = Charts(self._source.stage.charts, area.size, kit.px)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._charts.scroll(-event.y)

    def draw(self, sight: Sight) -> pygame.Surface:
        return self._charts.draw(sight.source.metrics())


def panels_for(source: Source) -> list[Panel]:
    """In their order. The legend stands over the first."""
    return [ChartsPanel(source)]
