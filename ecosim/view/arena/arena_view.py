"""The order of the arena's layers: ground, tint, entities, plugins' shapes, the selection, rulers and insets."""

from collections.abc import Sequence

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena import insets
from ecosim.view.arena.bodies import draw_bodies
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.draw_commands import OVER, UNDER, Projection, draw_rulers, draw_shapes, region_of
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.arena.ground import draw_ground
from ecosim.view.arena.selection_highlight import SelectionHighlight, draw_halo
from ecosim.view.painting import theme
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface, new_surface


class ArenaView:
    """This view draws one frame at a time, at the size that the camera's view had when it was made.

    `textured` adds ground tiles, glow and gloss.
    """

    def __init__(self, camera: Camera, layout: Layout, *, textured: bool) -> None:
        self._layout = layout
        self._textured = textured
        self._camera = camera
        self._canvas = ShapeSurface(camera.view_size)
        self._ground = new_surface(camera.view_size)
        self._ground_key: object = None

    def draw(
        self,
        batches: Sequence[EntityBatch],
        commands: Sequence[DrawCommand],
        scheme: ColourScheme,
        highlight: SelectionHighlight | None = None,
    ) -> pygame.Surface:
        camera, canvas, layout = self._camera, self._canvas, self._layout
        commands, panes, plots = insets.split((*commands, *(highlight.commands if highlight else ())))
        focus = next((region_of(command) for command in reversed(commands) if command.kind == "focus"), None)
        camera.follow(focus, insets.pane_height(layout) if panes else 0)
        if highlight and highlight.follower:
            highlight.follower.follow(highlight.batch, highlight.row)
        if self._ground_key != camera.state:
            draw_ground(self._ground, camera, tiled=self._textured)
            self._ground_key = camera.state
        canvas.begin()
        canvas.surface.blit(self._ground)
        ground, projection = camera.ground, Projection(camera.origin, (camera.scale, camera.scale), layout.scale)
        for command in commands:
            if command.kind == "tint":
                canvas.boxes(theme.parse(command.colour), *ground.topleft, *ground.bottomright)
        for organisms, kinds in ((False, UNDER), (True, OVER)):
            for batch in batches:
                if batch.look.organism == organisms:
                    draw_bodies(canvas, camera, batch, scheme.colours(batch), glossy=self._textured)
            canvas.surface.set_clip(ground)
            draw_shapes(canvas, projection, commands, kinds)
            canvas.surface.set_clip(None)
        if highlight:
            draw_halo(canvas, camera, highlight.batch, highlight.row, layout.scale)
        draw_rulers(canvas, projection, commands, pygame.Rect((0, 0), camera.uncovered_size), layout.px(12))
        insets.draw_insets(canvas, layout, panes, plots)
        return canvas.surface
