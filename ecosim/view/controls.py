"""The bar along the bottom: buttons, and a reminder of the keys."""

import pygame

from ecosim.view import theme
from ecosim.view.icons import emblem, icon, plate
from ecosim.view.layout import Layout
from ecosim.view.playback import Playback
from ecosim.view.text import label, put

# A button is named after its action. With each go its width, and the gap after it.
_BUTTONS = (
    ("pause", 52, 6),
    ("back", 38, 6),
    ("step", 38, 18),
    ("slower", 38, 2),
    ("normal", 68, 2),
    ("faster", 38, 18),
    ("colour", 128, 6),
    ("fit", 38, 0),
)
_HINTS = (
    ("Space", "pause"),
    (".", "step"),
    ("S", "skip"),
    ("- +", "speed"),
    ("C", "colour"),
    ("F", "fit"),
    ("Wheel", "zoom"),
    ("Drag", "pan"),
)


class Controls:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.buttons: dict[str, pygame.Rect] = {}
        px, left = layout.px, layout.px(14)
        for action, width, gap in _BUTTONS:
            if layout.controls and (action != "back" or layout.timeline):
                self.buttons[action] = pygame.Rect(left, layout.controls.top + px(10), px(width), px(36))
                left += px(width + gap)

    def action_at(self, pixel: tuple[int, int]) -> str | None:
        return next((action for action, place in self.buttons.items() if place.collidepoint(pixel)), None)

    def draw(self, surface: pygame.Surface, playback: Playback, colouring: str, pointer: tuple[int, int]) -> None:
        px, bar = self._layout.px, self._layout.controls.union(self._layout.timeline)
        surface.fill(theme.rgba(theme.PANEL), bar)
        surface.fill(theme.rgba(theme.EDGE), bar.move_to(height=1))
        for action, place in self.buttons.items():
            lit = place.collidepoint(pointer)
            if action == "pause":
                plate(surface, place, theme.INK if lit else theme.ACCENT, px(8))
                face = icon("pause" if playback.running else "play", px(18), theme.BACKDROP)
                put(surface, face, center=place.center)
                continue
            plate(surface, place, theme.BUTTON_LIT if lit else theme.BUTTON, px(8))
            if action == "normal":
                put(surface, label(playback.speed_name, px(14), theme.INK), center=place.center)
            elif action == "colour":
                badge = put(surface, emblem(px(18)), midleft=(place.left + px(10), place.centery))
                name = label(colouring, px(14), theme.INK, place.right - badge.right - px(14))
                put(surface, name, midleft=(badge.right + px(8), place.centery))
            else:
                put(surface, icon(action, px(16), theme.INK), center=place.center)
        self._draw_hints(surface)

    def _draw_hints(self, surface: pygame.Surface) -> None:
        px, bar = self._layout.px, self._layout.controls
        room = bar.right - self.buttons["fit"].right - px(24)
        hints = []
        for keys, meaning in _HINTS:
            if meaning == "step" and "back" in self.buttons:
                keys = ",  ."
            cap, words = label(keys, px(11), theme.MUTED), label(meaning, px(12), theme.FAINT)
            room -= cap.width + words.width + px(31)
            if room >= 0:
                hints.append((cap, words))
        right = bar.right - px(2)
        for cap, words in reversed(hints):
            right = put(surface, words, midright=(right - px(12), bar.centery)).left - px(5)
            key = pygame.Rect(0, 0, cap.width + px(14), px(20)).move_to(midright=(right, bar.centery))
            plate(surface, key, theme.BUTTON, px(4))
            put(surface, cap, center=key.center)
            right = key.left
