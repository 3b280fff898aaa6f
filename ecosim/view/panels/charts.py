"""The tab of charts over time, which films show too."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pygame

from ecosim.protocols.scene import DrawCommand, Frame
from ecosim.view.arena.prefab_columns import rows_of
from ecosim.view.charts.distributions import Sample, draw_histogram
from ecosim.view.charts.history import ChartHistory
from ecosim.view.charts.plots import Axis
from ecosim.view.charts.scales import ends_of, usable, widened
from ecosim.view.charts.series import draw_series
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.painting import theme
from ecosim.view.panels.grid import Card, draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel

_MOST_HISTOGRAMS = 8


class ChartsPanel(ScrollingPanel):
    title = "Charts"

    def paint(self, sight: PanelState) -> int:
        # The key of two futures, or any key in a narrow card, needs a line of its own.
        roomy = not sight.other and self.area.width >= self.paper.px(400)
        return draw_charts(self.paper, self.window, self.offset, sight, least=116 if roomy else 132)


def draw_charts(paper: ChartSurface, window: pygame.Rect, offset: int, sight: PanelState, least: int) -> int:
    """`least` is how low a card may be."""
    past = ChartHistory.of(sight.source, sight.other)
    cards: list[Card] = [partial(draw_series, paper, chart=each, past=past) for each in sight.source.scene_info.charts]
    futures = [_histograms(frame) for frame in (sight.frame, sight.other_frame) if frame]
    cards[1:1] = [
        partial(_draw_marked, paper, [each[index] for each in futures if index < len(each)])
        for index in range(len(futures[0]))
    ]
    if not cards:
        paper.remark(window, "This world has no charts.")
    return draw_cards(paper, window, offset, cards, least)


def _histograms(frame: Frame) -> list[DrawCommand]:
    return [mark for mark in frame.draw_commands if mark.kind == "histogram"][:_MOST_HISTOGRAMS]


def _draw_marked(paper: ChartSurface, marks: Sequence[DrawCommand], place: pygame.Rect) -> None:
    """A plugin's histogram, in each future."""
    columns = [usable(rows_of(mark.shapes, 1)[:, 0]) for mark in marks]
    columns = [values[~np.isnan(values)] for values in columns]
    title, _, name = marks[0].text.partition("\t")
    known = np.concatenate(columns)
    axis = Axis(name, *(ends_of(*widened(known.min(), known.max()), 10) if len(known) else (0, 1)))
    samples = [Sample("all", theme.category(0), [values], bool(future)) for future, values in enumerate(columns)]
    draw_histogram(paper, place, title, axis, samples)
