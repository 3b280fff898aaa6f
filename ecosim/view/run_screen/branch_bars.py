"""The strips that name the two futures of a fork, each with a button to keep it."""

from collections.abc import Callable, Sequence
from functools import partial

import pygame

from ecosim.view.arena.viewport import Viewport
from ecosim.view.charts.history import NAMES
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import label, put
from ecosim.view.widgets.factory import WidgetFactory


class BranchBars:
    def __init__(self, kit: WidgetFactory, layout: Layout, keep: Callable[[bool], None]) -> None:
        self._px = px = layout.px
        self._cards = [strip.inflate(-px(20), -px(8)).move(0, px(4)) for strip in layout.names]
        self.buttons = [
            kit.button(
                card.move_to(width=px(60), right=card.right).inflate(-px(6), -px(8)),
                partial(keep, bool(index)),
                "Keep",
                tip=f"Continue with the {NAMES[index].lower()}, and discard the other",
            )
            for index, card in enumerate(self._cards)
        ]

    def draw(self, surface: pygame.Surface, viewports: Sequence[Viewport]) -> None:
        px = self._px
        for card, viewport, name, colour in zip(
            self._cards, viewports, NAMES, (theme.ACCENT, theme.MUTED), strict=False
        ):
            plate(surface, card, theme.CARD, px(8))
            source, room = viewport.source, card.width - px(76)
            counters = [" ".join(counter) for counter in viewport.counters]
            while len(counters) > 1 and label(", ".join(counters), px(11), theme.MUTED).width > room:
                counters.pop()
            state = ", ".join(counters)
            if source.tick != viewports[0].source.tick:
                state = f"ended at tick {source.tick:,}" if source.ending else f"at tick {source.tick:,}"
            put(surface, label(name, px(14), colour, room), topleft=(card.left + px(10), card.top + px(4)))
            put(surface, label(state, px(11), theme.MUTED, room), topleft=(card.left + px(10), card.top + px(21)))
