"""Everything that the window shows, on a surface that needs no display."""

import time

import numpy as np
import pygame

from ecosim.view import insets, overlays, theme
from ecosim.view.bodies import is_enlarged
from ecosim.view.camera import Camera
from ecosim.view.canvas import Canvas, blank
from ecosim.view.charts import Charts
from ecosim.view.columns import crowds_of
from ecosim.view.controls import Controls
from ecosim.view.field import Field
from ecosim.view.header import Readout, draw_header
from ecosim.view.layout import SMALLEST, USUAL, Layout
from ecosim.view.legend import draw_legend
from ecosim.view.playback import Playback, Replay
from ecosim.view.schemes import Scheme, schemes_of
from ecosim.view.timeline import Timeline

_MOST_COUNTERS = 3
_SECONDS_BETWEEN_CHARTS = 0.15


class Picture:
    """Draws again only the parts that have changed. A film has no controls, and gives its own scale."""

    def __init__(
        self, playback: Playback, size: tuple[int, int], film_scale: float | None = None, *, textured: bool = True
    ) -> None:
        self.playback = playback
        self.stage = playback.source.stage
        self.camera = Camera(self.stage.size)
        self.pointer = (-1, -1)
        self._schemes = schemes_of(self.stage)
        self._scheme_index = 0
        self._film_scale = film_scale
        self._textured = textured
        self._counters: list[tuple[str, str]] = []
        self.resize(size)

    @property
    def scheme(self) -> Scheme:
        return self._schemes[self._scheme_index % len(self._schemes)]

    def cycle_colours(self, places: int) -> None:
        self._scheme_index += places

    def resize(self, size: tuple[int, int]) -> None:
        interactive = self._film_scale is None
        if interactive:
            # Not every desktop holds a window to its minimum size.
            size = (max(size[0], SMALLEST[0]), max(size[1], SMALLEST[1]))
        scale = self._film_scale or max(min(size[0] / USUAL[0], size[1] / USUAL[1]), 1)
        recording = self.playback.recording if interactive and isinstance(self.playback, Replay) else None
        aspect = self.camera.field[0] / self.camera.field[1]
        self.layout = Layout(size, scale, aspect, controls=interactive, timeline=recording is not None)
        self.camera.view = self.layout.field.size
        self.controls = Controls(self.layout)
        self.charts = Charts(self.stage.charts, self.layout)
        self.timeline = None if recording is None else Timeline(recording, self.layout)
        self._field = Field(self.camera, self.layout, textured=self._textured)
        self._legend = Canvas(self.layout.legend.size)
        self._surface = blank(size)
        self._surface.fill(theme.rgba(theme.BACKDROP))
        self._field_shows: object = None
        self._side_shows: tuple[object, object] = (None, None)
        self._side_due = 0.0

    def draw(self, frames_a_second: float | None = None, *, hurried: bool = False) -> pygame.Surface:
        """The picture as of now. If `hurried`, the charts and legend may be a moment behind."""
        tick = self.playback.source.tick
        field_shows = (tick, self.camera.state, self.scheme, self.playback.notice)
        side_shows = ((self.scheme, self.charts.top_row), (tick, self.camera.zoom))
        may_wait = hurried and side_shows[0] == self._side_shows[0] and time.monotonic() < self._side_due
        side_is_stale = side_shows != self._side_shows and not may_wait
        if self.playback.skipping:
            side_is_stale = False
        elif field_shows != self._field_shows or side_is_stale:
            self._draw_run(with_side=side_is_stale)
            self._field_shows = field_shows
        if side_is_stale:
            self._side_shows, self._side_due = side_shows, time.monotonic() + _SECONDS_BETWEEN_CHARTS
        draw_header(self._surface, self.layout, self.stage, self._readouts(frames_a_second))
        if self.layout.controls:
            self.controls.draw(self._surface, self.playback, self.scheme.colouring.name, self.pointer)
        if self.timeline:
            self.timeline.draw(self._surface)
        return self._surface

    def _draw_run(self, *, with_side: bool) -> None:
        layout, source = self.layout, self.playback.source
        frame = source.frame()
        # NaN and overflow are at home here: they stand for shapes that are not drawn.
        with np.errstate(all="ignore"):
            crowds = crowds_of(self.stage, frame)
            population = sum(len(crowd) for crowd in crowds if crowd.look.organism)
            counters = [mark.text.rpartition("\t")[::2] for mark in frame.marks if mark.kind == "counter"]
            self._counters = counters[:_MOST_COUNTERS] or [("population", f"{population:,}")]
            field = self._field.draw(crowds, frame.marks, self.scheme)
            if with_side:
                enlarged = any(is_enlarged(crowd, self.camera) for crowd in crowds)
                note = "small bodies enlarged" if enlarged else "true size"
                draw_legend(self._legend, layout, crowds, self.scheme, note)
                self._surface.blit(self._legend.surface, layout.legend)
                self._surface.blit(self.charts.draw(source.metrics()), layout.charts)
        overlays.draw_captions(field, layout, insets.split(frame.marks)[0])
        if self.camera.zoom > 1 and not self.camera.following:
            overlays.draw_map(field, layout, self.camera)
        if layout.controls and (notice := self.playback.notice):
            overlays.draw_notice(field, layout, notice)
        self._surface.blit(field, layout.field)

    def _readouts(self, frames_a_second: float | None) -> list[Readout]:
        playback = self.playback
        readouts = [
            ("tick", f"{playback.source.tick:,}", theme.INK),
            *((name, value, theme.ACCENT) for name, value in self._counters),
        ]
        if self.layout.controls:
            if playback.running:
                readouts.append(("speed", "skipping" if playback.skipping else playback.speed_name, theme.INK))
            else:
                readouts.append(("speed", "ended" if playback.ended else "paused", theme.NOTICE))
        if frames_a_second is not None:
            readouts.append(("fps", f"{frames_a_second:.0f}" if frames_a_second else "-", theme.MUTED))
        return readouts
