"""One future's field, drawn again only when something in it has changed."""

import pygame

from ecosim.protocols.scene import SceneSource
from ecosim.view.arena import insets, overlays
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.draw_commands import OVER, UNDER
from ecosim.view.arena.prefab_columns import crowds_of
from ecosim.view.arena.selection_highlight import SelectionHighlight
from ecosim.view.painting.layout import Layout, Room

_MOST_COUNTERS = 3


class Viewport:
    """`frame` and `crowds` may be the simulation's own arrays, so they are good only until it moves on."""

    def __init__(self, source: SceneSource) -> None:
        self.source = source
        self.read()

    def read(self) -> None:
        self.frame = self.source.frame()
        self.crowds = crowds_of(self.source.scene_info, self.frame)
        population = sum(len(crowd) for crowd in self.crowds if crowd.look.organism)
        counters = [mark.text.rpartition("\t")[::2] for mark in self.frame.draw_commands if mark.kind == "counter"]
        self.counters = counters[:_MOST_COUNTERS] or [("population", f"{population:,}")]

    @property
    def room(self) -> Room:
        """What a plugin merely sketches, with no entity in it, needs less than a world does."""
        kinds = {mark.kind for mark in self.frame.draw_commands}
        if self.crowds or kinds & {"focus", "pane", "plot"}:
            return "full"
        return "small" if kinds & {*UNDER, *OVER, "tint", "caption", "ruler"} else "none"

    def place(self, camera: Camera, layout: Layout, *, textured: bool) -> None:
        self._camera, self._layout = camera, layout
        self._field = ArenaView(camera, layout, textured=textured)

    def draw(self, scheme: ColourScheme, spotlight: SelectionHighlight | None) -> pygame.Surface:
        camera, layout = self._camera, self._layout
        surface = self._field.draw(self.crowds, self.frame.draw_commands, scheme, spotlight)
        overlays.draw_captions(surface, layout, insets.split(self.frame.draw_commands)[0])
        if camera.zoom > 1 and not camera.following:
            overlays.draw_map(surface, layout, camera)
        return surface
