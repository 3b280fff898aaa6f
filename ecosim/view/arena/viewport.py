"""One branch's picture of the arena: reads its frame, decides when the minimap shows, and picks the header's counters
(the population, or a limited number of plugins' own).
"""

import pygame

from ecosim.protocols.scene import SceneSource
from ecosim.view.arena import insets, overlays
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.draw_commands import OVER, UNDER
from ecosim.view.arena.entity_batch import entity_batches
from ecosim.view.arena.minimap import draw_minimap
from ecosim.view.arena.selection_highlight import SelectionHighlight
from ecosim.view.painting.layout import ArenaSpace, Layout

_MAX_COUNTERS = 3


class Viewport:
    """A viewport shows one source. `frame` and `batches` may be the simulation's arrays: valid until it advances."""

    def __init__(self, source: SceneSource) -> None:
        self.source = source
        self.read()

    def read(self) -> None:
        self.frame, self._grounds = self.source.frame(), self.source.scene_info.grounds
        self.batches = entity_batches(self.source.scene_info, self.frame)
        population = sum(len(batch) for batch in self.batches if batch.look.organism)
        counters = [
            command.text.rpartition("\t")[::2] for command in self.frame.draw_commands if command.kind == "counter"
        ]
        self.counters = counters[:_MAX_COUNTERS] or [("population", f"{population:,}")]

    @property
    def arena_space(self) -> ArenaSpace:
        """How much of the window this frame needs. A plugin's drawing with no entities needs less than a world does."""
        kinds = {command.kind for command in self.frame.draw_commands}
        if self.batches or self._grounds or kinds & {"focus", "pane", "plot"}:
            return "full"
        return "small" if kinds & {*UNDER, *OVER, "tint", "caption", "ruler"} else "none"

    def place(self, camera: Camera, layout: Layout, *, textured: bool) -> None:
        self._camera, self._layout = camera, layout
        self._arena_view = ArenaView(camera, layout, textured=textured)

    def draw(self, scheme: ColourScheme, highlight: SelectionHighlight | None) -> pygame.Surface:
        camera, layout = self._camera, self._layout
        surface = self._arena_view.draw(
            self.batches, self.frame.draw_commands, scheme, highlight, grounds=self._grounds, layers=self.frame.layers
        )
        overlays.draw_captions(surface, layout, insets.split(self.frame.draw_commands)[0])
        if camera.zoom > 1 and not camera.following:
            draw_minimap(surface, layout, camera)
        return surface
