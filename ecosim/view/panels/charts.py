"""The Charts tab: puts the line charts and a limited number of plugins' histograms on cards. Films show the same
charts.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pygame

from ecosim.protocols.scene import DrawCommand, Frame
from ecosim.view.arena.entity_batch import rows_of
from ecosim.view.charts.axes import Axis
from ecosim.view.charts.distributions import Sample, draw_histogram
from ecosim.view.charts.scales import axis_range, usable, widened
from ecosim.view.charts.series import draw_series
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.charts.time_axis import ChartHistory
from ecosim.view.painting import theme
from ecosim.view.panels.grid import DrawCard, draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel

_MAX_HISTOGRAMS = 8


class ChartsPanel(ScrollingPanel):
    """This panel is the Charts tab."""

    title = "Charts"

    def paint(self, state: PanelState) -> int:
        # The key of two branches, or any key in a narrow card, needs a line of its own.
        roomy = not state.other_branch and self.area.width >= self.figure.px(400)
        return draw_charts(self.figure, self.visible_area, self.offset, state, min_height=116 if roomy else 132)


def draw_charts(
    figure: ChartSurface, visible_area: pygame.Rect, offset: int, state: PanelState, min_height: int
) -> int:
    """Draw all of a run's charts, and return their total height. `min_height` is a card's, in pixels at scale 1."""
    history = ChartHistory.of(state.source, state.other_branch)
    info = state.source.scene_info
    titled: list[tuple[str, DrawCard]] = [
        (each.title, partial(draw_series, figure, chart=each, history=history)) for each in info.charts
    ]
    branches = [_histograms(frame) for frame in (state.frame, state.other_frame) if frame]
    histograms = [[each[index] for each in branches if index < len(each)] for index in range(len(branches[0]))]
    titled[1:1] = [
        (commands[0].text.partition("\t")[0], partial(_draw_plugin_histogram, figure, commands))
        for commands in histograms
    ]
    places = {title: place for place, title in enumerate(dict.fromkeys(info.first_charts))}
    cards = [card for _, card in sorted(titled, key=lambda each: places.get(each[0], len(places)))]
    if not cards:
        figure.placeholder(visible_area, "This world has no charts.")
    return draw_cards(figure, visible_area, offset, cards, min_height)


def _histograms(frame: Frame) -> list[DrawCommand]:
    return [command for command in frame.draw_commands if command.kind == "histogram"][:_MAX_HISTOGRAMS]


def _draw_plugin_histogram(figure: ChartSurface, commands: Sequence[DrawCommand], rect: pygame.Rect) -> None:
    """Draw a plugin's histogram, given its draw command in each branch."""
    columns = [usable(rows_of(command.shapes, 1)[:, 0]) for command in commands]
    columns = [values[~np.isnan(values)] for values in columns]
    title, _, name = commands[0].text.partition("\t")
    known = np.concatenate(columns)
    axis = Axis(name, *(axis_range(*widened(known.min(), known.max()), 10) if len(known) else (0, 1)))
    samples = [Sample("all", theme.category_colour(0), [values], bool(branch)) for branch, values in enumerate(columns)]
    draw_histogram(figure, rect, title, axis, samples)
