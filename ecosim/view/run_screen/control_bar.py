"""The buttons along the bottom of the window, such as Pause, Fork and Save: their order, labels and widths."""

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.layout import Layout
from ecosim.view.playback.playback import Playback
from ecosim.view.widgets.elements import Button
from ecosim.view.widgets.factory import WidgetFactory
from ecosim.view.widgets.keys import Keyboard

# The key, the symbol, the text, the width, and the gap to the button before.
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


class ControlBar:
    """Each button of this bar does what its key does. One whose key is unbound or useless in this run is left out."""

    def __init__(self, widgets: WidgetFactory, layout: Layout, keyboard: Keyboard, *, coloured: bool) -> None:
        useless = [*([] if coloured else ["C"]), *([] if layout.arenas else ["F", "Tab"])]
        self._layout = layout
        self.buttons: dict[str, Button] = {}
        px, bar = layout.px, layout.controls
        for row in (_FROM_LEFT, _FROM_RIGHT):
            used = 0
            for key, symbol, text, width, gap in row:
                binding = keyboard.get(key)
                if binding and (action := binding.action_for(key)) and key not in useless:
                    used += px(gap + width)
                    left = used - px(width) if row is _FROM_LEFT else bar.right - used
                    self.buttons[key] = widgets.button(
                        pygame.Rect(left, bar.top + px(6), px(width), px(36)),
                        action,
                        text,
                        symbol=symbol,
                        tip=binding.tip,
                        style="primary" if key == "Space" else "plain",
                    )

    def draw(self, surface: pygame.Surface, playback: Playback, colouring: str) -> None:
        layout = self._layout
        bar = layout.controls.union(layout.timeline)
        surface.fill(theme.rgba(theme.PANEL), bar)
        surface.fill(theme.rgba(theme.BORDER), bar.move_to(height=1))
        self.buttons["Space"].set_state(symbol="pause" if playback.running else "play")
        self.buttons["1"].set_state(text=playback.speed_name)
        if button := self.buttons.get("C"):
            button.set_state(text=f"Colour: {colouring}")
