"""The tab of charts over time, which films show too, and the grid that cards are laid out in."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pygame

from ecosim.protocols.scene import Frame, Mark
from ecosim.view import theme
from ecosim.view.columns import rows_of
from ecosim.view.distributions import Sample, draw_histogram
from ecosim.view.panel import Sight
from ecosim.view.paper import Paper
from ecosim.view.past import Past
from ecosim.view.plots import Axis
from ecosim.view.scrolling import ScrollingPanel
from ecosim.view.series import draw_series
from ecosim.view.traces import ends_of, usable

_MOST_HISTOGRAMS = 8

# What draws one chart in a place.
Card = Callable[[pygame.Rect], None]


class Charts(ScrollingPanel):
    title = "Charts"

    def paint(self, sight: Sight) -> int:
        # The key of two futures, or any key in a narrow card, needs a line of its own.
        roomy = not sight.other and self.area.width >= self.paper.px(400)
        return draw_charts(self.paper, self.window, self.offset, sight, least=116 if roomy else 132)


def draw_charts(paper: Paper, window: pygame.Rect, offset: int, sight: Sight, least: int) -> int:
    """`least` is how low a card may be."""
    past = Past.of(sight.source, sight.other)
    cards: list[Card] = [partial(draw_series, paper, chart=each, past=past) for each in sight.source.stage.charts]
    futures = [_histograms(frame) for frame in (sight.frame, sight.other_frame) if frame]
    cards[1:1] = [
        partial(_draw_marked, paper, [each[index] for each in futures if index < len(each)])
        for index in range(len(futures[0]))
    ]
    if not cards:
        paper.remark(window, "This world has nothing to chart.")
    return draw_cards(paper, window, offset, cards, least)


def draw_cards(
    paper: Paper,
    window: pygame.Rect,
    offset: int,
    cards: Sequence[Card],
    least: int = 116,
    seen: pygame.Rect | None = None,
) -> int:
    """In as few columns as let them all be seen, if any do. Returns their height.

    They are sized to fill `window`, and only those are drawn that fall within it, or within `seen` if that is given.
    """
    px, seen = paper.px, seen or window
    gap = px(8)
    width, height = window.width + gap, window.height + gap
    fitting = max(height // px(least), 1)
    # A tall, narrow card is harder to read than a wide one, so a wide tab has columns even if it could do without.
    wanted = max(math.ceil(len(cards) / fitting), min(len(cards) // 2, paper.surface.width // px(480)))
    columns = max(min(wanted, paper.surface.width // px(230)), 1)
    rows = max(math.ceil(len(cards) / columns), 1)
    across = width // columns
    down = min(height // (rows if rows <= fitting else max(height // px(least + 24), 1)), max(px(260), across // 2))
    for index, draw in enumerate(cards):
        row, column = divmod(index, columns)
        spanned = columns - column if index == len(cards) - 1 else 1
        place = pygame.Rect(column * across, row * down - offset, spanned * across - gap, down - gap).move(
            window.topleft
        )
        if place.colliderect(seen):
            paper.surface.set_clip(place.clip(seen))
            draw(place)
    return rows * down - gap


def _histograms(frame: Frame) -> list[Mark]:
    return [mark for mark in frame.marks if mark.kind == "histogram"][:_MOST_HISTOGRAMS]


def _draw_marked(paper: Paper, marks: Sequence[Mark], place: pygame.Rect) -> None:
    """A plugin's histogram, in each future."""
    columns = [usable(rows_of(mark.shapes, 1)[:, 0]) for mark in marks]
    columns = [values[~np.isnan(values)] for values in columns]
    title, _, name = marks[0].text.partition("\t")
    known = np.concatenate(columns)
    axis = Axis(name, *(ends_of(known.min(), known.max(), 10) if len(known) else (0, 1)))
    samples = [Sample("all", theme.category(0), [values], bool(future)) for future, values in enumerate(columns)]
    draw_histogram(paper, place, title, axis, samples)
