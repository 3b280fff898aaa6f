"""A run's ticks from first to last, as a bar to click or drag, with a mark at each intervention."""

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import icon, plate
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import label, put
from ecosim.view.playback.playback import RewindablePlayback

_NEAR = 6  # pixels at scale 1, within which the pointer means a mark


class Timeline:
    def __init__(self, playback: RewindablePlayback) -> None:
        self._playback = playback

    def place(self, layout: Layout) -> None:
        self._px = px = layout.px
        self._area = area = layout.timeline
        self.track = pygame.Rect(px(84), area.top + px(20), area.width - px(168), px(6))

    def handle(self, event: pygame.Event) -> None:
        playback, left = self._playback, getattr(event, "button", None) == pygame.BUTTON_LEFT
        if event.type == pygame.MOUSEBUTTONDOWN and left and self._area.collidepoint(event.pos):
            playback.held = True
            mark = self._mark_at(event.pos)
            playback.seek(mark[0] if mark else self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEMOTION and playback.held:
            playback.seek(self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEBUTTONUP and left:
            playback.held = False

    def _tick_at(self, x: int) -> int:
        first, last = self._playback.recording.span
        return first + round((x - self.track.left) / self.track.width * (last - first))

    def _marks(self) -> dict[int, tuple[int, str]]:
        """The last intervention at each pixel that has any."""
        (first, last), track = self._playback.recording.span, self.track
        pitch = track.width / max(last - first, 1)
        return {
            track.left + round((tick - first) * pitch): (tick, words)
            for tick, words in self._playback.recording.interventions()
            if first <= tick <= last
        }

    def _mark_at(self, pixel: tuple[int, int]) -> tuple[int, str] | None:
        if not self._area.collidepoint(pixel) or pixel[1] >= self.track.top:
            return None
        marks = self._marks()
        x = min(marks, key=lambda x: abs(x - pixel[0]), default=None)
        return marks[x] if x is not None and abs(x - pixel[0]) <= self._px(_NEAR) else None

    def draw(self, surface: pygame.Surface, pointer: tuple[int, int]) -> None:
        recording, px, track = self._playback.recording, self._px, self.track
        first, last = recording.span
        played = round(min(max((recording.tick - first) / (last - first), 0), 1) * track.width) if last > first else 0
        put(surface, label(f"{first:,}", px(12), theme.MUTED, px(66)), midright=(track.left - px(14), track.centery))
        put(surface, label(f"{last:,}", px(12), theme.MUTED, px(66)), midleft=(track.right + px(14), track.centery))
        plate(surface, track, theme.BUTTON_LIT, px(3))
        surface.set_clip(track.move_to(width=played))
        plate(surface, track, theme.ACCENT, px(3))
        surface.set_clip(None)
        for x in self._marks():
            put(surface, icon("diamond", px(10), theme.NOTICE), center=(x, track.top - px(10)))
        put(surface, icon("circle", px(16), theme.INK), center=(track.left + played, track.centery))
        if mark := self._mark_at(pointer):
            words = label(f"Tick {mark[0]:,}: {mark[1]}", px(13), theme.INK, px(500))
            place = words.get_rect(midbottom=(pointer[0], self._area.top - px(10))).inflate(px(20), px(14))
            plate(surface, place := place.clamp(surface.get_rect()), theme.BUTTON_LIT, px(6))
            put(surface, words, center=place.center)
