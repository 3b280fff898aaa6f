"""A run as a picture, with no widgets, on a surface that needs no display."""

import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace

import numpy as np
import pygame

from ecosim.scene import Mark
from ecosim.view import theme
from ecosim.view.bodies import is_enlarged
from ecosim.view.camera import Camera
from ecosim.view.canvas import Canvas, blank
from ecosim.view.charts import Charts
from ecosim.view.header import Readout, draw_header
from ecosim.view.layout import Layout, Parts, Room
from ecosim.view.legend import draw_legend
from ecosim.view.panel import Selection, Sight
from ecosim.view.playback import Playback
from ecosim.view.schemes import Scheme, schemes_of
from ecosim.view.viewport import Viewport

_SECONDS_BETWEEN_PANELS = 0.15
_ROOMS: tuple[Room, ...] = ("none", "small", "full")


class Picture:
    """The header, the field of each future, the legend and a panel. It draws again only the parts that have changed.

    The panel is the charts unless `draw_panel` is given. `wanted` are the parts that the run may or may not fill.
    """

    def __init__(self, playback: Playback, size: tuple[int, int], scale: float = 1.0, *, textured: bool = True) -> None:
        self.playback = playback
        self.stage = playback.source.stage
        self.camera = Camera(self.stage.size)
        self.selection = Selection()
        self.wanted = Parts()
        self.draw_panel: Callable[[Sight], pygame.Surface] | None = None
        self.indent = 0
        self._size, self._scale, self._textured = size, scale, textured
        self._schemes = schemes_of(self.stage)
        self._scheme_index = 0
        self._room: Room = "none"
        self._arranged: object = None
        self._field_shows: object = None
        self.viewports: list[Viewport] = []
        self.refresh()
        self.arrange()

    @property
    def scheme(self) -> Scheme:
        return self._schemes[self._scheme_index % len(self._schemes)]

    def cycle_colours(self, places: int) -> None:
        self._scheme_index += places

    def resize(self, size: tuple[int, int], scale: float) -> None:
        self._size, self._scale = size, scale

    def refresh(self) -> None:
        """Note that the run has changed without moving on."""
        self._read_at: object = None

    def refresh_panel(self) -> None:
        self._side_shows: tuple[object, object] = (None, None)

    def sight(self, future: int = 0) -> Sight:
        """The run as it is now, with the frame of the first future or of the second."""
        self._read()
        seen, playback = self.viewports[future], self.playback
        return Sight(playback.source, playback.other, seen.frame, seen.crowds, self.scheme, self.camera, self.selection)

    def _read(self) -> None:
        sources = [source for source in (self.playback.source, self.playback.other) if source is not None]
        if (now := [(source, source.tick) for source in sources]) == self._read_at:
            return
        if self._read_at is None:
            self.refresh_panel()
        self._read_at, self._field_shows = now, None
        if len(sources) != len(self.viewports):
            self.viewports, self._arranged = [Viewport(source) for source in sources], None
        else:
            for viewport, source in zip(self.viewports, sources, strict=True):
                viewport.source = source
                viewport.read()
        if (stage := sources[0].stage) is not self.stage:
            self.stage, self._schemes = stage, schemes_of(stage)
            self.camera.enclose(stage.size)
        # A field that has once been needed stays, so that the layout does not jump to and fro.
        self._room = max(self._room, *(viewport.room for viewport in self.viewports), key=_ROOMS.index)

    def arrange(self) -> bool:
        """Lay the parts out, if they or the size have changed. True if so."""
        if not self.playback.skipping or not self.viewports or self._read_at is None:
            self._read()
        wanted, aspect = self.wanted, self.camera.field[0] / self.camera.field[1]
        side = wanted.side or self._room == "none"
        legend = wanted.legend and side and bool(self.stage.looks)
        parts = replace(wanted, field=self._room, side=side, legend=legend, forked=len(self.viewports) > 1)
        parts = replace(parts, tabs=wanted.tabs and side)
        if (arranged := (self._size, self._scale, aspect, parts)) == self._arranged:
            return False
        self._arranged = arranged
        self.layout = layout = Layout(self._size, self._scale, aspect, parts)
        if layout.fields:
            self.camera.view = layout.field.size
            for viewport in self.viewports:
                viewport.place(self.camera, layout, textured=self._textured)
        self._legend = Canvas(layout.legend.size)
        self._charts: Charts | None = None
        self._surface = blank(self._size)
        self._surface.fill(theme.rgba(theme.BACKDROP))
        self._field_shows = None
        self._side_due = 0.0
        self.refresh_panel()
        return True

    def draw(self, frames_a_second: float | None = None, *, hurried: bool = False) -> pygame.Surface:
        """The picture as of now. If `hurried`, the panel and legend may be a moment behind."""
        self.arrange()
        if not self.playback.skipping:
            # NaN and overflow are at home here: they stand for shapes that are not drawn.
            with np.errstate(all="ignore"):
                self._draw_fields()
                self._draw_side(hurried)
        draw_header(self._surface, self.layout, self.stage, self._readouts(frames_a_second), self.indent)
        return self._surface

    def _draw_fields(self) -> None:
        if (self.camera.state, self.scheme, astuple(self.selection)) != self._field_shows:
            for future, (viewport, place) in enumerate(zip(self.viewports, self.layout.fields, strict=False)):
                self._surface.blit(viewport.draw(self.scheme, self._spotlight(future)), place)
            self._field_shows = (self.camera.state, self.scheme, astuple(self.selection))

    def _spotlight(self, future: int) -> Sequence[Mark]:
        """What the selection adds to a future's field."""
        entity = self.selection.entity
        return (
            ()
            if entity is None or future != self.selection.in_other
            else self.viewports[future].source.highlight(entity)
        )

    def _draw_side(self, hurried: bool) -> None:
        layout = self.layout
        shows = ((self.scheme, astuple(self.selection)), (self._read_at, self.camera.zoom))
        may_wait = hurried and shows[0] == self._side_shows[0] and time.monotonic() < self._side_due
        if shows == self._side_shows or may_wait or not layout.parts.side:
            return
        sight = self.sight()
        if layout.legend:
            enlarged = any(is_enlarged(crowd, self.camera) for crowd in sight.crowds)
            note = "small bodies enlarged" if enlarged else "true size"
            draw_legend(self._legend, layout, sight.crowds, self.scheme, note)
            self._surface.blit(self._legend.surface, layout.legend)
        self._surface.blit((self.draw_panel or self._draw_charts)(sight), layout.panel)
        self._side_shows, self._side_due = shows, time.monotonic() + _SECONDS_BETWEEN_PANELS

    def _draw_charts(self, sight: Sight) -> pygame.Surface:
        self._charts = self._charts or Charts(self.stage.charts, self.layout.panel.size, self.layout.px)
        return self._charts.draw(sight.source.metrics())

    def _readouts(self, frames_a_second: float | None) -> list[Readout]:
        playback = self.playback
        readouts = [
            ("tick", f"{playback.source.tick:,}", theme.INK),
            *((name, value, theme.ACCENT) for name, value in self.viewports[0].counters),
        ]
        if self.layout.controls:
            if playback.running:
                readouts.append(("speed", "skipping" if playback.skipping else playback.speed_name, theme.INK))
            else:
                readouts.append(("speed", "ended" if playback.ended else "paused", theme.NOTICE))
        if frames_a_second is not None:
            readouts.append(("fps", f"{frames_a_second:.0f}" if frames_a_second else "-", theme.MUTED))
        return readouts
