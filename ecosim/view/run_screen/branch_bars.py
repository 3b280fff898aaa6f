"""The strip above each branch of a fork, with its name, counters and Keep button."""

from collections.abc import Callable, Sequence
from functools import partial

import pygame

from ecosim.view.arena.viewport import Viewport
from ecosim.view.charts.time_axis import BRANCH_NAMES
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import blit_at, label
from ecosim.view.widgets.factory import WidgetFactory


class BranchBars:
    """Each bar has a branch's name, its counters and a Keep button, which calls `keep` (with True for the old one)."""

    def __init__(self, widgets: WidgetFactory, layout: Layout, keep: Callable[[bool], None]) -> None:
        self._px = px = layout.px
        self._cards = [strip.inflate(-px(20), -px(8)).move(0, px(4)) for strip in layout.branch_bars]
        self.buttons = [
            widgets.button(
                card.move_to(width=px(60), right=card.right).inflate(-px(6), -px(8)),
                partial(keep, bool(index)),
                "Keep",
                tip=f"Continue with the {BRANCH_NAMES[index].lower()}, and discard the other",
            )
            for index, card in enumerate(self._cards)
        ]

    def draw(self, surface: pygame.Surface, viewports: Sequence[Viewport]) -> None:
        px = self._px
        for card, viewport, name, colour in zip(
            self._cards, viewports, BRANCH_NAMES, (theme.ACCENT, theme.TEXT_MUTED), strict=False
        ):
            fill_rounded(surface, card, theme.CARD, px(8))
            source, text_width = viewport.source, card.width - px(76)
            counters = [" ".join(counter) for counter in viewport.counters]
            while len(counters) > 1 and label(", ".join(counters), px(11), theme.TEXT_MUTED).width > text_width:
                counters.pop()
            status = ", ".join(counters)
            if source.tick != viewports[0].source.tick:
                status = f"ended at tick {source.tick:,}" if source.ending else f"at tick {source.tick:,}"
            blit_at(surface, label(name, px(14), colour, text_width), topleft=(card.left + px(10), card.top + px(4)))
            blit_at(
                surface,
                label(status, px(11), theme.TEXT_MUTED, text_width),
                topleft=(card.left + px(10), card.top + px(21)),
            )
