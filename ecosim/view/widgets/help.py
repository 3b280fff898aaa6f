"""The layout of the "Keys and mouse" overlay, which lists the key bindings that it is given.

Show it with `Gui.open`.
"""

import itertools
from collections.abc import Callable, Sequence

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.text import blit_at, label
from ecosim.view.widgets.dialogs import show_card
from ecosim.view.widgets.elements import transparent_surface
from ecosim.view.widgets.factory import WidgetFactory
from ecosim.view.widgets.keys import Binding

_MODIFIERS = (pygame.K_LSHIFT, pygame.K_RSHIFT, pygame.K_LCTRL, pygame.K_RCTRL, pygame.K_LALT, pygame.K_RALT)


class Help:
    """This modal shows key bindings by group, in two columns of about equal length. Any key closes it."""

    def __init__(self, bindings: Sequence[Binding]) -> None:
        names = dict.fromkeys(binding.group for binding in bindings)
        groups = [[binding for binding in bindings if binding.group == name] for name in names]
        cut = min(range(len(groups) + 1), key=lambda cut: max(_row_count(groups[:cut]), _row_count(groups[cut:])))
        self._columns = groups[:cut], groups[cut:]

    def build(self, widgets: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None:
        px, self._close = widgets.px, close
        rows = max(map(_row_count, self._columns))
        pitch, column_width = min(px(26), (size[1] - px(100)) // rows), px(464)
        card = transparent_surface((2 * column_width + px(40), rows * pitch + px(76)))
        blit_at(card, label("Keys and mouse", px(20), theme.TEXT), topleft=(px(24), px(22)))
        for column, groups in enumerate(self._columns):
            left, middles = px(24) + column * column_width, itertools.count(px(58) + pitch // 2, pitch)
            for group in groups:
                blit_at(
                    card, label(group[0].group.upper(), px(11), theme.ACCENT), midleft=(left, next(middles) + px(3))
                )
                for binding, y in zip(group, middles, strict=False):
                    x = left
                    for key in binding.keys:
                        name = label(key, px(12), theme.TEXT)
                        cap = pygame.Rect(0, 0, name.width + px(14), pitch - px(4)).move_to(midleft=(x, y))
                        fill_rounded(card, cap, theme.BUTTON, px(4))
                        blit_at(card, name, center=cap.center)
                        x = cap.right + px(4)
                    x = max(x + px(6), left + px(112))
                    blit_at(
                        card,
                        label(binding.description, px(13), theme.TEXT_MUTED, left + column_width - x - px(8)),
                        midleft=(x, y),
                    )
        rect = show_card(widgets, size, card)
        widgets.button(pygame.Rect(rect.right - px(96), rect.top + px(16), px(76), px(32)), close, "Close")

    def press(self, event: pygame.Event) -> bool:
        if event.key not in _MODIFIERS:
            self._close()
        return True


def _row_count(groups: Sequence[Sequence[Binding]]) -> int:
    return sum(len(group) + 1 for group in groups)
