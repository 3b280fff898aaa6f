"""The timeline under the arena: clicking and dragging to seek, and the marker and tool tip of each intervention and
event.
"""

from typing import NamedTuple

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.playback.event_times import occurrences
from ecosim.view.playback.playback import LivePlayback, RewindablePlayback

_MARKER_REACH = 6  # pixels at scale 1, within which the pointer is on a marker
_MAX_LINES = 6  # of a tool tip


class _Marker(NamedTuple):
    """A marker stands for what happens from `tick` to `last_tick`, which its `lines` describe."""

    tick: int
    last_tick: int
    lines: list[str]
    is_event: bool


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
            marker = self.marker_at(event.pos)
            playback.seek(marker.tick if marker else self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEMOTION and playback.held:
            playback.seek(self._tick_at(event.pos[0]))
        elif event.type == pygame.MOUSEBUTTONUP and left:
            playback.held = False

    @property
    def span(self) -> tuple[int, int]:
        """The ticks at the two ends. In a live run the bar goes on past the present, to the last event to come."""
        (first, last), events = self._playback.recording.span, self._playback.recording.scene_info.events
        ends = [event.time + event.over for event in events if event.unit == "tick"]
        return first, max([last, *ends]) if isinstance(self._playback, LivePlayback) else last

    def _tick_at(self, x: int) -> int:
        first, last = self.span
        return first + round((x - self.track.left) / self.track.width * (last - first))

    def _x_of(self, tick: int, span: tuple[int, int]) -> int:
        share = (tick - span[0]) / max(span[1] - span[0], 1)
        return self.track.left + round(min(max(share, 0), 1) * self.track.width)

    def _markers(self) -> dict[int, _Marker]:
        """Return the marker at each x that has any: that of the last tick there, with all the events of that tick."""
        recording, span, markers = self._playback.recording, self.span, dict[int, _Marker]()
        for tick, description in recording.interventions():
            if span[0] <= tick <= span[1]:
                markers[self._x_of(tick, span)] = _Marker(tick, tick, [description], is_event=False)
        for each in occurrences(recording, *span):
            there = markers.get(x := self._x_of(each.tick, span))
            earlier = there if there and there.tick == each.tick else _Marker(0, 0, [], is_event=True)
            markers[x] = _Marker(each.tick, max(each.last_tick, earlier.last_tick), earlier.lines + each.lines, True)
        return markers

    def marker_at(self, pixel: tuple[int, int]) -> _Marker | None:
        if not self._area.collidepoint(pixel) or pixel[1] >= self.track.top:
            return None
        markers = self._markers()
        x = min(markers, key=lambda x: abs(x - pixel[0]), default=None)
        return markers[x] if x is not None and abs(x - pixel[0]) <= self._px(_MARKER_REACH) else None

    def draw(self, surface: pygame.Surface, pointer: tuple[int, int]) -> None:
        recording, px, track, span = self._playback.recording, self._px, self.track, self.span
        first, last = (label(f"{tick:,}", px(12), theme.TEXT_MUTED, px(66)) for tick in span)
        blit_at(surface, first, midright=(track.left - px(14), track.centery))
        blit_at(surface, last, midleft=(track.right + px(14), track.centery))
        present, played = recording.span[1], self._x_of(recording.tick, span)
        surface.fill(theme.rgba(theme.BUTTON_HOVER), track.inflate(-px(4), -px(4)))
        simulated = self._x_of(present, span) if present < span[1] else track.right
        for colour, right in ((theme.BUTTON_HOVER, simulated), (theme.ACCENT, played)):
            surface.set_clip(track.move_to(width=right - track.left))
            fill_rounded(surface, track, colour, px(3))
        surface.set_clip(None)
        for x, marker in self._markers().items():
            colour, y = theme.EVENT if marker.is_event else theme.WARNING, track.top - px(10)
            surface.fill(theme.rgba(colour), (x, y - px(1), self._x_of(marker.last_tick, span) - x, px(2)))
            shape = "diamond" if not marker.is_event else "circle" if marker.tick <= present else "ring"
            blit_at(surface, icon("circle", px(10), theme.PANEL), center=(x, y))
            blit_at(surface, icon(shape, px(10), colour), center=(x, y))
        blit_at(surface, icon("circle", px(16), theme.TEXT), center=(played, track.centery))
        if pointed_at := self.marker_at(pointer):
            self._draw_tool_tip(surface, pointed_at, pointer[0])

    def _draw_tool_tip(self, surface: pygame.Surface, marker: _Marker, x: int) -> None:
        px, texts = self._px, [f"Tick {marker.tick:,}: {marker.lines[0]}", *marker.lines[1:_MAX_LINES]]
        lines = [line for text in texts for line in paragraph(text, px(13), theme.TEXT, px(500), 3)][:_MAX_LINES]
        pitch = lines[0].height + px(4)
        box = pygame.Rect(0, 0, max(line.width for line in lines) + px(20), len(lines) * pitch + px(10))
        # The side bar's scroll bar would be drawn over it.
        box = box.move_to(midbottom=(x, self._area.top - px(3))).clamp(surface.get_rect().inflate(-px(52), 0))
        fill_rounded(surface, box, theme.BUTTON_HOVER, px(6))
        for index, line in enumerate(lines):
            blit_at(surface, line, topleft=(box.left + px(10), box.top + px(7) + index * pitch))
