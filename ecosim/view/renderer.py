"""A run as a picture, with no widgets, on a surface that needs no display."""

import time
from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np
import pygame

from ecosim.protocols.controls import Point
from ecosim.view.arena.bodies import is_enlarged
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme, schemes_of
from ecosim.view.arena.legend import draw_legend
from ecosim.view.arena.picking import find, pick
from ecosim.view.arena.selection_highlight import Follower, SelectionHighlight
from ecosim.view.arena.viewport import Viewport
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.painting import theme
from ecosim.view.painting.header import Readout, draw_header
from ecosim.view.painting.layout import Layout, Parts, Room
from ecosim.view.painting.shape_surface import ShapeSurface, blank
from ecosim.view.panels.charts import draw_charts
from ecosim.view.panels.panel import PanelState
from ecosim.view.playback.playback import LivePlayback, Playback
from ecosim.view.playback.selection import Selection

_SECONDS_BETWEEN_PANELS = 0.15
_SECONDS_BETWEEN_LEADERS = 0.5
_ROOMS: tuple[Room, ...] = ("none", "small", "full")


class SceneRenderer:
    """The header, the field of each future, the legend and a panel. It draws again only the parts that have changed.

    The panel is the charts unless `draw_panel` is given. `wanted` are the parts that the run may or may not fill.
    """

    def __init__(self, playback: Playback, size: tuple[int, int], scale: float = 1.0, *, textured: bool = True) -> None:
        self.playback = playback
        self.scene_info = playback.source.scene_info
        self.camera = Camera(self.scene_info.size)
        self.selection = Selection()
        self.wanted = Parts()
        self.draw_panel: Callable[[PanelState], pygame.Surface] | None = None
        self.indent = 0
        self._size, self._scale, self._textured = size, scale, textured
        self._schemes = schemes_of(self.scene_info)
        self._scheme_index = 0
        self._follower, self._leaders = Follower(self.camera), GroupColours(self.scene_info.censuses)
        self._leaders_show: object = None
        self._leaders_due = 0.0
        self._known_in_full: object = None
        self._room: Room = "none"
        self._arranged: object = None
        self._placed: object = None
        self._field_shows: object = None
        self.viewports: list[Viewport] = []
        self.refresh()
        self.arrange()

    @property
    def scheme(self) -> ColourScheme:
        scheme = self._schemes[self._scheme_index % len(self._schemes)]
        groups = scheme.colouring.name if scheme.colouring.groups else None
        return replace(scheme, leaders=self._leaders.by_colour(groups)) if groups else scheme

    @property
    def has_other_colourings(self) -> bool:
        return len(self._schemes) > 1

    def colour_by(self, name: str | None) -> None:
        self._scheme_index = next((index for index, each in enumerate(self._schemes) if each.colouring.name == name), 0)

    def select(self, future: int, point: Point, reach: float) -> bool:
        """Select what is drawn within `reach` of a point of the world, or else nothing. True if there was something."""
        self._read()
        selection, x, y = self.selection, *self.camera.to_pixels(np.array([point]))
        crowds = self.viewports[future].crowds if future < len(self.viewports) else ()
        selection.entity = pick(crowds, self.camera, (x[0], y[0]), reach * self.camera.scale)
        selection.in_other = bool(future)
        return selection.entity is not None

    def cycle_colours(self, places: int) -> None:
        self._scheme_index += places

    def resize(self, size: tuple[int, int], scale: float) -> None:
        self._size, self._scale = size, scale

    def refresh(self) -> None:
        """Note that the run has changed without moving on."""
        self._read_at: object = None

    def refresh_panel(self) -> None:
        self._side_shows: tuple[object, object] = (None, None)

    def sight(self) -> PanelState:
        """The run as it is now."""
        self._read()
        (seen, *others), playback = self.viewports, self.playback
        own = playback.source, playback.other, seen.frame, seen.crowds, self.scheme, self.camera, self.selection
        frame, crowds = (others[0].frame, others[0].crowds) if others else (None, [])
        return PanelState(*own, frame, crowds, self._leaders, self.colour_by)

    def _read(self) -> None:
        sources = [source for source in (self.playback.source, self.playback.other) if source is not None]
        now = [(source, source.tick) for source in sources]
        # A tick that was skipped shows an earlier frame until the run has worked it out.
        if now == self._read_at and all(each.frame.tick == each.source.tick for each in self.viewports):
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
        if (scene_info := sources[0].scene_info) is not self.scene_info:
            self.scene_info, self._schemes = scene_info, schemes_of(scene_info)
            self.camera.enclose(scene_info.size)
            if scene_info.censuses != self._leaders.censuses:
                self._leaders = GroupColours(scene_info.censuses)
        # A field that has once been needed stays, so that the layout does not jump to and fro.
        self._room = max(self._room, *(viewport.room for viewport in self.viewports), key=_ROOMS.index)

    def arrange(self) -> bool:
        """Lay the parts out, if they or the size have changed. True if so."""
        stale = not self.viewports or self._read_at is None or self.viewports[0].source is not self.playback.source
        if stale or not self.playback.skipping:
            self._read()
        wanted, aspect = self.wanted, self.camera.field[0] / self.camera.field[1]
        side = wanted.side or self._room == "none"
        legend = wanted.legend and side and bool(self.scene_info.looks)
        parts = replace(wanted, field=self._room, side=side, legend=legend, forked=len(self.viewports) > 1)
        fenced = parts.forked and not any(
            mark.kind in ("focus", "pane") for mark in self.viewports[0].frame.draw_commands
        )
        parts = replace(parts, tabs=wanted.tabs and side, fenced=fenced)
        if (arranged := (self._size, self._scale, aspect, parts)) == self._arranged:
            return False
        self._arranged = arranged
        self.layout = layout = Layout(self._size, self._scale, aspect, parts)
        if layout.fields and (placed := (layout.fields, self._scale, [*self.viewports])) != self._placed:
            self._placed, self.camera.view = placed, layout.field.size
            for viewport in self.viewports:
                viewport.place(self.camera, layout, textured=self._textured)
        self._legend = ShapeSurface(layout.legend.size)
        self._paper: ChartSurface | None = None
        self._surface = blank(self._size)
        self._surface.fill(theme.rgba(theme.BACKDROP))
        self._field_shows = None
        self._side_due = 0.0
        self.refresh_panel()
        return True

    def draw(self, frames_a_second: float | None = None, *, hurried: bool = False) -> pygame.Surface:
        """The picture as of now. If `hurried`, the panel and legend may be a moment behind."""
        self._await_the_past()
        self.arrange()
        if not self.playback.skipping:
            # NaN and overflow are at home here: they stand for shapes that are not drawn.
            with np.errstate(all="ignore"):
                self._find_leaders(hurried)
                self._draw_fields()
                self._draw_side(hurried)
        draw_header(self._surface, self.layout, self.scene_info, self._readouts(frames_a_second), self.indent)
        return self._surface

    def _await_the_past(self) -> None:
        """A live run works out a past tick in full bit by bit, for as long as it is asked about it."""
        playback, selection = self.playback, self.selection
        if not (isinstance(playback, LivePlayback) and playback.in_past and not playback.running):
            return
        source = playback.other if selection.in_other and playback.other else playback.source
        if selection.entity is not None and (asked := (source, source.tick, selection.entity)) != self._known_in_full:
            crowds = self.sight().crowds_in(other=selection.in_other)
            if not find(crowds, selection.entity) or source.inspect(selection.entity):
                self._known_in_full = asked
                self.refresh()

    def _find_leaders(self, hurried: bool) -> None:
        may_wait = hurried and time.monotonic() < self._leaders_due
        if self.scheme.colouring.groups and self._leaders_show != self._read_at and not may_wait:
            self._leaders.update([viewport.source.metrics() for viewport in self.viewports])
            self._leaders_show, self._leaders_due = self._read_at, time.monotonic() + _SECONDS_BETWEEN_LEADERS

    def _draw_fields(self) -> None:
        selection = self.selection
        if selection.in_other and len(self.viewports) < 2:
            selection.entity, selection.in_other = None, False
        selection.followed = self._follower.holds(selection.followed and selection.entity is not None)
        if (self.camera.state, self.scheme, astuple(selection)) != self._field_shows:
            # The one with the selection goes first, since it may move the camera that they share.
            for future in sorted(range(len(self.layout.fields)), key=lambda future: future != selection.in_other):
                field = self.viewports[future].draw(self.scheme, self._spotlight(future))
                self._surface.blit(field, self.layout.fields[future])
            self._field_shows = (self.camera.state, self.scheme, astuple(selection))

    def _spotlight(self, future: int) -> SelectionHighlight | None:
        selection, viewport = self.selection, self.viewports[future]
        if selection.entity is None or future != selection.in_other:
            return None
        marks, found = viewport.source.highlight(selection.entity), find(viewport.crowds, selection.entity)
        return SelectionHighlight(*found, marks, self._follower if selection.followed else None) if found else None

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

    def _draw_charts(self, sight: PanelState) -> pygame.Surface:
        paper = self._paper = self._paper or ChartSurface(self.layout.panel.size, self.layout.px)
        paper.begin((-1, -1))
        draw_charts(paper, paper.surface.get_rect(), 0, sight, least=100)  # a film cannot be scrolled
        return paper.finish()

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
