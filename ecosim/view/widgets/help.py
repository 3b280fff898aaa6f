"""The overlay that lists every key. Show it with `Gui.open`."""

import itertools
from collections.abc import Callable, Sequence

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.text import label, put
from ecosim.view.widgets.dialogs import lay_card
from ecosim.view.widgets.elements import clear_sheet
from ecosim.view.widgets.factory import WidgetFactory
from ecosim.view.widgets.keys import Binding

_MODIFIERS = (pygame.K_LSHIFT, pygame.K_RSHIFT, pygame.K_LCTRL, pygame.K_RCTRL, pygame.K_LALT, pygame.K_RALT)


class Help:
    def __init__(self, bindings: Sequence[Binding]) -> None:
        names = dict.fromkeys(binding.group for binding in bindings)
        groups = [[binding for binding in bindings if binding.group == name] for name in names]
        cut = min(range(len(groups) + 1), key=lambda cut: max(_rows(groups[:cut]), _rows(groups[cut:])))
        self._columns = groups[:cut], groups[cut:]

    def build(self, kit: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None:
        px, self._close = kit.px, close
        rows = max(map(_rows, self._columns))
        pitch, across = min(px(26), (size[1] - px(100)) // rows), px(464)
        card = clear_sheet((2 * across + px(40), rows * pitch + px(76)))
        put(card, label("Keys and mouse", px(20), theme.INK), topleft=(px(24), px(22)))
        for column, groups in enumerate(self._columns):
            left, middles = px(24) + column * across, itertools.count(px(58) + pitch // 2, pitch)
            for group in groups:
                put(card, label(group[0].group.upper(), px(11), theme.ACCENT), midleft=(left, next(middles) + px(3)))
                for binding, y in zip(group, middles, strict=False):
                    x = left
                    for key in binding.keys:
                        name = label(key, px(12), theme.INK)
                        cap = pygame.Rect(0, 0, name.width + px(14), pitch - px(4)).move_to(midleft=(x, y))
                        plate(card, cap, theme.BUTTON, px(4))
                        put(card, name, center=cap.center)
                        x = cap.right + px(4)
                    x = max(x + px(6), left + px(112))
                    put(card, label(binding.words, px(13), theme.MUTED, left + across - x - px(8)), midleft=(x, y))
        place = lay_card(kit, size, card)
        kit.button(pygame.Rect(place.right - px(96), place.top + px(16), px(76), px(32)), close, "Close")

    def press(self, event: pygame.Event) -> bool:
        if event.key not in _MODIFIERS:
            self._close()
        return True


def _rows(groups: Sequence[Sequence[Binding]]) -> int:
    return sum(len(group) + 1 for group in groups)
