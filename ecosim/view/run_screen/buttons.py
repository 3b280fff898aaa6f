"""The buttons along the bottom. Each does what its key does."""

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.layout import Layout
from ecosim.view.playback.playback import Playback
from ecosim.view.widgets.elements import Button
from ecosim.view.widgets.factory import WidgetFactory
from ecosim.view.widgets.keys import Keyboard

# The key, the symbol, the words, the width, and the gap to the button before.
_FROM_LEFT = (
    ("Space", "pause", "", 48, 14),
    (",", "back", "", 38, 6),
    (".", "step", "", 38, 4),
    ("-", "slower", "", 38, 16),
    ("1", "", "", 68, 2),
    ("+", "faster", "", 38, 2),
    ("C", "", "", 168, 16),
    ("F", "fit", "", 38, 4),
)
_FROM_RIGHT = (
    ("H", "", "?", 38, 14),
    ("Tab", "side", "", 38, 4),
    ("Ctrl+N", "", "New seed", 96, 16),
    ("Ctrl+E", "", "Export", 68, 4),
    ("Ctrl+S", "save", "Save", 84, 4),
    ("B", "fork", "Fork", 84, 4),
)


class Controls:
    def __init__(self, kit: WidgetFactory, layout: Layout, keyboard: Keyboard, *, coloured: bool) -> None:
        useless = [*([] if coloured else ["C"]), *([] if layout.fields else ["F", "Tab"])]
        self._layout = layout
        self.buttons: dict[str, Button] = {}
        px, bar = layout.px, layout.controls
        for row in (_FROM_LEFT, _FROM_RIGHT):
            used = 0
            for key, symbol, words, width, gap in row:
                binding = keyboard.get(key)
                if binding and (act := binding.act_of(key)) and key not in useless:
                    used += px(gap + width)
                    left = used - px(width) if row is _FROM_LEFT else bar.right - used
                    self.buttons[key] = kit.button(
                        pygame.Rect(left, bar.top + px(6), px(width), px(36)),
                        act,
                        words,
                        symbol=symbol,
                        tip=binding.tip,
                        style="primary" if key == "Space" else "plain",
                    )

    def draw(self, surface: pygame.Surface, playback: Playback, colouring: str) -> None:
        layout = self._layout
        bar = layout.controls.union(layout.timeline)
        surface.fill(theme.rgba(theme.PANEL), bar)
        surface.fill(theme.rgba(theme.EDGE), bar.move_to(height=1))
        self.buttons["Space"].present(symbol="pause" if playback.running else "play")
        self.buttons["1"].present(text=playback.speed_name)
        if button := self.buttons.get("C"):
            button.present(text=f"Colour: {colouring}")
