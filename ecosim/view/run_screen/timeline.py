"""The timeline under the arena: clicking and dragging to seek, and the marker and caption of each intervention."""

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import blit_at, label
from ecosim.view.playback.playback import RewindablePlayback

_MARKER_REACH = 6  # pixels at scale 1, within which the pointer is on a marker


class Timeline:
    """The timeline is a bar to click or drag. Pointing at a marker describes it, and a click on it goes to its tick."""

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
            marker = self._marker_at(event.pos)
            playback.seek(marker[0] if marker else self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEMOTION and playback.held:
            playback.seek(self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEBUTTONUP and left:
            playback.held = False

    def _tick_at(self, x: int) -> int:
        first, last = self._playback.recording.span
        return first + round((x - self.track.left) / self.track.width * (last - first))

    def _markers(self) -> dict[int, tuple[int, str]]:
        """Return the tick and the description of the last intervention at each x that has any."""
        (first, last), track = self._playback.recording.span, self.track
        pitch = track.width / max(last - first, 1)
        return {
            track.left + round((tick - first) * pitch): (tick, description)
            for tick, description in self._playback.recording.interventions()
            if first <= tick <= last
        }

    def _marker_at(self, pixel: tuple[int, int]) -> tuple[int, str] | None:
        if not self._area.collidepoint(pixel) or pixel[1] >= self.track.top:
            return None
        markers = self._markers()
        x = min(markers, key=lambda x: abs(x - pixel[0]), default=None)
        return markers[x] if x is not None and abs(x - pixel[0]) <= self._px(_MARKER_REACH) else None

    def draw(self, surface: pygame.Surface, pointer: tuple[int, int]) -> None:
        recording, px, track = self._playback.recording, self._px, self.track
        first, last = recording.span
        played = round(min(max((recording.tick - first) / (last - first), 0), 1) * track.width) if last > first else 0
        blit_at(
            surface,
            label(f"{first:,}", px(12), theme.TEXT_MUTED, px(66)),
            midright=(track.left - px(14), track.centery),
        )
        blit_at(
            surface, label(f"{last:,}", px(12), theme.TEXT_MUTED, px(66)), midleft=(track.right + px(14), track.centery)
        )
        fill_rounded(surface, track, theme.BUTTON_HOVER, px(3))
        surface.set_clip(track.move_to(width=played))
        fill_rounded(surface, track, theme.ACCENT, px(3))
        surface.set_clip(None)
        for x in self._markers():
            blit_at(surface, icon("diamond", px(10), theme.WARNING), center=(x, track.top - px(10)))
        blit_at(surface, icon("circle", px(16), theme.TEXT), center=(track.left + played, track.centery))
        if marker := self._marker_at(pointer):
            caption = label(f"Tick {marker[0]:,}: {marker[1]}", px(13), theme.TEXT, px(500))
            rect = caption.get_rect(midbottom=(pointer[0], self._area.top - px(10))).inflate(px(20), px(14))
            fill_rounded(surface, rect := rect.clamp(surface.get_rect()), theme.BUTTON_HOVER, px(6))
            blit_at(surface, caption, center=rect.center)
