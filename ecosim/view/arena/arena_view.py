"""The view of the world: ground, entities and the plugins' marks."""

from collections.abc import Sequence

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena import insets
from ecosim.view.arena.bodies import draw_bodies
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.draw_commands import OVER, UNDER, Projection, draw_rulers, draw_shapes, region_of
from ecosim.view.arena.ground import draw_ground
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.arena.selection_highlight import SelectionHighlight, draw_halo
from ecosim.view.painting import theme
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface, blank


class ArenaView:
    """Keeps the size that the camera's view has at first. `textured` adds tiles, glow and gloss."""

    def __init__(self, camera: Camera, layout: Layout, *, textured: bool) -> None:
        self._layout = layout
        self._textured = textured
        self._camera = camera
        self._canvas = ShapeSurface(camera.view)
        self._ground = blank(camera.view)
        self._ground_shows: object = None

    def draw(
        self,
        crowds: Sequence[PrefabColumns],
        marks: Sequence[DrawCommand],
        scheme: ColourScheme,
        spotlight: SelectionHighlight | None = None,
    ) -> pygame.Surface:
        camera, canvas, layout = self._camera, self._canvas, self._layout
        marks, panes, plots = insets.split((*marks, *(spotlight.marks if spotlight else ())))
        focus = next((region_of(mark) for mark in reversed(marks) if mark.kind == "focus"), None)
        camera.follow(focus, insets.pane_room(layout) if panes else 0)
        if spotlight and spotlight.follower:
            spotlight.follower.follow(spotlight.crowd, spotlight.row)
        if self._ground_shows != camera.state:
            draw_ground(self._ground, camera, tiled=self._textured)
            self._ground_shows = camera.state
        canvas.begin()
        canvas.surface.blit(self._ground)
        ground, lens = camera.ground, Projection(camera.origin, (camera.scale, camera.scale), layout.scale)
        for mark in marks:
            if mark.kind == "tint":
                canvas.boxes(theme.parse(mark.colour), *ground.topleft, *ground.bottomright)
        for organisms, kinds in ((False, UNDER), (True, OVER)):
            for crowd in crowds:
                if crowd.look.organism == organisms:
                    draw_bodies(canvas, camera, crowd, scheme.colours(crowd), glossy=self._textured)
            canvas.surface.set_clip(ground)
            draw_shapes(canvas, lens, marks, kinds)
            canvas.surface.set_clip(None)
        if spotlight:
            draw_halo(canvas, camera, spotlight.crowd, spotlight.row, layout.scale)
        draw_rulers(canvas, lens, marks, pygame.Rect((0, 0), camera.clear), layout.px(12))
        insets.draw_insets(canvas, layout, panes, plots)
        return canvas.surface
