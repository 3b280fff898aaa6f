"""A recording's ticks from first to last, as a bar to click or drag."""

import pygame

from ecosim.scene import Recording
from ecosim.view import theme
from ecosim.view.icons import icon, plate
from ecosim.view.layout import Layout
from ecosim.view.text import label, put


class Timeline:
    def __init__(self, recording: Recording, layout: Layout) -> None:
        self._recording = recording
        self._px = px = layout.px
        self._ends = [label(f"{tick:,}", px(12), theme.MUTED, px(120)) for tick in recording.span]
        left, right = px(30) + self._ends[0].width, layout.timeline.right - px(30) - self._ends[1].width
        self.track = pygame.Rect(left, layout.timeline.top + px(16), right - left, px(6))

    def tick_at(self, x: int) -> int:
        first, last = self._recording.span
        return first + round((x - self.track.left) / self.track.width * (last - first))

    def draw(self, surface: pygame.Surface) -> None:
        px, track, (first, last) = self._px, self.track, self._recording.span
        played = round(min(max((self._recording.tick - first) / max(last - first, 1), 0), 1) * track.width)
        put(surface, self._ends[0], midright=(track.left - px(14), track.centery))
        put(surface, self._ends[1], midleft=(track.right + px(14), track.centery))
        plate(surface, track, theme.BUTTON_LIT, px(3))
        surface.set_clip(track.move_to(width=played))
        plate(surface, track, theme.ACCENT, px(3))
        surface.set_clip(None)
        put(surface, icon("circle", px(16), theme.INK), center=(track.left + played, track.centery))
