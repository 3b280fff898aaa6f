"""Puts the header, arenas, legend and panel together for the window and films, and sets how often the charts, the side
bar and groups' colours refresh.

It draws a run without any widgets, on a surface that needs no display.
"""

import time
from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np
import pygame

from ecosim.protocols.controls import Point
from ecosim.view.arena.bodies import is_enlarged
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme, colour_schemes
from ecosim.view.arena.legend import draw_legend
from ecosim.view.arena.picking import find_entity, pick
from ecosim.view.arena.selection_highlight import Follower, SelectionHighlight
from ecosim.view.arena.viewport import Viewport
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.painting import theme
from ecosim.view.painting.layout import ArenaSpace, Layout, LayoutParts
from ecosim.view.painting.shape_surface import ShapeSurface, new_surface
from ecosim.view.panels.charts import draw_charts
from ecosim.view.panels.header import draw_header, header_readouts
from ecosim.view.panels.panel import PanelState
from ecosim.view.playback.event_captions import EventCaptions
from ecosim.view.playback.playback import LivePlayback, Playback
from ecosim.view.playback.selection import Selection

_SECONDS_BETWEEN_PANELS = 0.15
_SECONDS_BETWEEN_GROUP_UPDATES = 0.5
_ARENA_SPACES: tuple[ArenaSpace, ...] = ("none", "small", "full")


class SceneRenderer:
    """A renderer draws the header, each branch's arena, the legend and one panel. It redraws only what has changed.

    The panel shows the charts unless `draw_panel` is set. `wanted_parts` are the parts that the caller asks for; those
    that the run has nothing to put in are left out. `header_indent` leaves room for a Back button, in pixels.

    Each `_..._key` attribute holds the inputs from which a part was last made, so that comparing them tells whether it
    is out of date.
    """

    def __init__(self, playback: Playback, size: tuple[int, int], scale: float = 1.0, *, textured: bool = True) -> None:
        self.playback = playback
        self.scene_info = playback.source.scene_info
        self.camera = Camera(self.scene_info.size)
        self.selection = Selection()
        self.wanted_parts = LayoutParts()
        self.draw_panel: Callable[[PanelState], pygame.Surface] | None = None
        self.header_indent = 0
        self.captions = EventCaptions()
        self._size, self._scale, self._textured = size, scale, textured
        self._schemes = colour_schemes(self.scene_info)
        self._scheme_index = 0
        self._follower, self._group_colours = Follower(self.camera), GroupColours(self.scene_info.censuses)
        self._groups_key: object = None
        self._groups_due = 0.0
        self._inspected_key: object = None
        self._arena_space: ArenaSpace = "none"
        self._layout_key: object = None
        self._viewports_key: object = None
        self._arenas_key: object = None
        self.viewports: list[Viewport] = []
        self.refresh()
        self.arrange()

    @property
    def scheme(self) -> ColourScheme:
        scheme = self._schemes[self._scheme_index % len(self._schemes)]
        groups = scheme.colouring.name if scheme.colouring.groups else None
        return replace(scheme, coloured_groups=self._group_colours.by_colour(groups)) if groups else scheme

    @property
    def has_other_colourings(self) -> bool:
        return len(self._schemes) > 1

    def colour_by(self, name: str | None) -> None:
        self._scheme_index = next((index for index, each in enumerate(self._schemes) if each.colouring.name == name), 0)

    def select(self, branch: int, point: Point, reach: float) -> bool:
        """Select the entity drawn within `reach` of a point, in world units, or else nothing. True if there is one."""
        self._read_frames()
        selection, x, y = self.selection, *self.camera.to_pixels(np.array([point]))
        batches = self.viewports[branch].batches if branch < len(self.viewports) else ()
        selection.entity = pick(batches, self.camera, (x[0], y[0]), reach * self.camera.scale)
        selection.in_other_branch = bool(branch)
        return selection.entity is not None

    def cycle_colours(self, step: int) -> None:
        self._scheme_index += step

    def resize(self, size: tuple[int, int], scale: float) -> None:
        self._size, self._scale = size, scale

    def refresh(self) -> None:
        """Note that the run has changed although its tick has not."""
        self._frames_key: object = None

    def refresh_panel(self) -> None:
        self._sidebar_key: tuple[object, object] = (None, None)

    def panel_state(self) -> PanelState:
        """Return what a panel needs to draw the run as it is now."""
        self._read_frames()
        current, *others = self.viewports
        return PanelState(
            source=self.playback.source,
            frame=current.frame,
            batches=current.batches,
            other_branch=self.playback.other_branch,
            other_frame=others[0].frame if others else None,
            other_batches=others[0].batches if others else [],
            selection=self.selection,
            scheme=self.scheme,
            group_colours=self._group_colours,
            colour_by=self.colour_by,
        )

    def _read_frames(self) -> None:
        sources = [source for source in (self.playback.source, self.playback.other_branch) if source is not None]
        now = [(source, source.tick) for source in sources]
        # A tick with no stored frame shows an earlier frame until the run has simulated it again.
        if now == self._frames_key and all(each.frame.tick == each.source.tick for each in self.viewports):
            return
        if self._frames_key is None:
            self.refresh_panel()
        self._frames_key, self._arenas_key = now, None
        if len(sources) != len(self.viewports):
            self.viewports, self._layout_key = [Viewport(source) for source in sources], None
        else:
            for viewport, source in zip(self.viewports, sources, strict=True):
                viewport.source = source
                viewport.read()
        self.captions.follow(sources[0], is_seeking=getattr(self.playback, "held", False))
        for viewport in self.viewports:
            viewport.frame = self.captions.added_to(viewport.frame, viewport.source)
        if (scene_info := sources[0].scene_info) is not self.scene_info:
            self.scene_info, self._schemes = scene_info, colour_schemes(scene_info)
            self.camera.set_arena_size(scene_info.size)
            if scene_info.censuses != self._group_colours.censuses:
                self._group_colours = GroupColours(scene_info.censuses)
        # The arena never shrinks again, so that the layout does not jump to and fro.
        self._arena_space = max(
            self._arena_space, *(viewport.arena_space for viewport in self.viewports), key=_ARENA_SPACES.index
        )

    def arrange(self) -> bool:
        """Compute the layout again if the parts or the size have changed, and return whether they had."""
        stale = not self.viewports or self._frames_key is None or self.viewports[0].source is not self.playback.source
        if stale or not self.playback.skipping:
            self._read_frames()
        wanted, aspect = self.wanted_parts, self.camera.arena_size[0] / self.camera.arena_size[1]
        sidebar = wanted.sidebar or self._arena_space == "none"
        legend = wanted.legend and sidebar and bool(self.scene_info.looks)
        parts = replace(wanted, arena=self._arena_space, sidebar=sidebar, legend=legend, forked=len(self.viewports) > 1)
        kinds = (command.kind for command in self.viewports[0].frame.draw_commands)
        fixed_aspect = parts.forked and not any(kind in ("focus", "pane") for kind in kinds)
        parts = replace(parts, tabs=wanted.tabs and sidebar, fixed_aspect=fixed_aspect)
        if (layout_key := (self._size, self._scale, aspect, parts)) == self._layout_key:
            return False
        self._layout_key = layout_key
        self.layout = layout = Layout(self._size, self._scale, aspect, parts)
        if layout.arenas and (viewports_key := (layout.arenas, self._scale, [*self.viewports])) != self._viewports_key:
            self._viewports_key, self.camera.view_size = viewports_key, layout.arena.size
            for viewport in self.viewports:
                viewport.place(self.camera, layout, textured=self._textured)
        self._legend = ShapeSurface(layout.legend.size)
        self._figure: ChartSurface | None = None
        self._surface = new_surface(self._size)
        self._surface.fill(theme.rgba(theme.BACKGROUND))
        self._arenas_key = None
        self._sidebar_due = 0.0
        self.refresh_panel()
        return True

    def draw(self, frames_per_second: float | None = None, *, throttled: bool = False) -> pygame.Surface:
        """Draw the current picture. With `throttled`, the panel and the legend may lag by a fraction of a second."""
        self._request_past_details()
        self.arrange()
        if not self.playback.skipping:
            # NaN and overflow are expected here: they stand for shapes that are not drawn.
            with np.errstate(all="ignore"):
                self._update_group_colours(throttled)
                self._draw_arenas()
                self._draw_sidebar(throttled)
        readouts = header_readouts(self.playback, self.viewports[0].counters, self.layout, frames_per_second)
        draw_header(self._surface, self.layout, self.scene_info, readouts, self.header_indent)
        return self._surface

    def _request_past_details(self) -> None:
        """Keep asking about the selection at a past tick: a live run simulates that tick again only while asked."""
        playback, selection = self.playback, self.selection
        if not (isinstance(playback, LivePlayback) and playback.in_past and not playback.running):
            return
        source = playback.other_branch if selection.in_other_branch and playback.other_branch else playback.source
        if selection.entity is not None and (asked := (source, source.tick, selection.entity)) != self._inspected_key:
            batches = self.panel_state().selected_batches
            if not find_entity(batches, selection.entity) or source.inspect(selection.entity):
                self._inspected_key = asked
                self.refresh()

    def _update_group_colours(self, throttled: bool) -> None:
        may_wait = throttled and time.monotonic() < self._groups_due
        if self.scheme.colouring.groups and self._groups_key != self._frames_key and not may_wait:
            self._group_colours.update([viewport.source.metrics() for viewport in self.viewports])
            self._groups_key, self._groups_due = self._frames_key, time.monotonic() + _SECONDS_BETWEEN_GROUP_UPDATES

    def _draw_arenas(self) -> None:
        selection = self.selection
        if selection.in_other_branch and len(self.viewports) < 2:
            selection.entity, selection.in_other_branch = None, False
        selection.followed = self._follower.continues(selection.followed and selection.entity is not None)
        if (self.camera.state, self.camera.legend.state, self.scheme, astuple(selection)) != self._arenas_key:
            # The branch with the selection is drawn first, since following it moves the shared camera.
            branches = range(len(self.layout.arenas))
            for branch in sorted(branches, key=lambda branch: branch != selection.in_other_branch):
                arena = self.viewports[branch].draw(self.scheme, self._highlight_in(branch))
                self._surface.blit(arena, self.layout.arenas[branch])
            self._arenas_key = (self.camera.state, self.camera.legend.state, self.scheme, astuple(selection))

    def _highlight_in(self, branch: int) -> SelectionHighlight | None:
        selection, viewport = self.selection, self.viewports[branch]
        if selection.entity is None or branch != selection.in_other_branch:
            return None
        commands, found = viewport.source.highlight(selection.entity), find_entity(viewport.batches, selection.entity)
        return SelectionHighlight(*found, commands, self._follower if selection.followed else None) if found else None

    def _draw_sidebar(self, throttled: bool) -> None:
        layout = self.layout
        key = ((self.scheme, astuple(self.selection)), (self._frames_key, self.camera.zoom))
        may_wait = throttled and key[0] == self._sidebar_key[0] and time.monotonic() < self._sidebar_due
        if key == self._sidebar_key or may_wait or not layout.parts.sidebar:
            return
        state = self.panel_state()
        if layout.legend:
            enlarged = any(is_enlarged(batch, self.camera) for batch in state.batches)
            note = "small bodies enlarged" if enlarged else "true size"
            draw_legend(self._legend, layout, state.batches, self.scheme, note)
            self._surface.blit(self._legend.surface, layout.legend)
        self._surface.blit((self.draw_panel or self._draw_charts)(state), layout.panel)
        self._sidebar_key, self._sidebar_due = key, time.monotonic() + _SECONDS_BETWEEN_PANELS

    def _draw_charts(self, state: PanelState) -> pygame.Surface:
        figure = self._figure = self._figure or ChartSurface(self.layout.panel.size, self.layout.px)
        figure.begin((-1, -1))
        draw_charts(figure, figure.surface.get_rect(), 0, state, min_height=100)  # a film cannot be scrolled
        return figure.finish()
