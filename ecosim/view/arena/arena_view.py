"""The order of the arena's layers: ground, tint, entities, plugins' shapes, the selection, rulers, insets and the
legend of the ground.
"""

from collections.abc import Mapping, Sequence

import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import DrawCommand, Ground
from ecosim.view.arena import ground_legend, insets
from ecosim.view.arena.bodies import draw_bodies
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.draw_commands import OVER, UNDER, Projection, draw_rulers, draw_shapes, region_of
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.arena.ground import draw_ground, draw_layer
from ecosim.view.arena.selection_highlight import SelectionHighlight, draw_halo
from ecosim.view.painting import theme
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface, new_surface


class ArenaView:
    """This view draws one frame at a time, at the size that the camera's view had when it was made.

    `textured` adds ground tiles, glow and gloss. Without `with_legend`, a layer is drawn but not explained.
    """

    def __init__(self, camera: Camera, layout: Layout, *, textured: bool, with_legend: bool = True) -> None:
        self._layout = layout
        self._textured, self._with_legend = textured, with_legend
        self._camera = camera
        self._canvas = ShapeSurface(camera.view_size)
        self._ground = new_surface(camera.view_size)
        self._ground_key: object = None
        self._ground_values: Array | None = None

    def draw(
        self,
        batches: Sequence[EntityBatch],
        commands: Sequence[DrawCommand],
        scheme: ColourScheme,
        highlight: SelectionHighlight | None = None,
        *,
        grounds: Sequence[Ground] = (),
        layers: Mapping[str, Array] | None = None,
    ) -> pygame.Surface:
        camera, canvas, layout = self._camera, self._canvas, self._layout
        commands, panes, plots = insets.split((*commands, *(highlight.commands if highlight else ())))
        focus = next((region_of(command) for command in reversed(commands) if command.kind == "focus"), None)
        legend_height = layout.px(ground_legend.HEIGHT) if grounds and self._with_legend else 0
        camera.follow(focus, legend_height + (insets.pane_height(layout) if panes else 0))
        if highlight and highlight.follower:
            highlight.follower.follow(highlight.batch, highlight.row)
        camera.legend.offer(grounds, camera.arena_size)
        self._update_ground(camera.legend.ground, layers or {})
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
        if legend_height:
            strip = pygame.Rect(0, camera.uncovered_size[1], camera.view_size[0], legend_height)
            camera.legend.draw(canvas.surface, strip, layout.px, self._ground_values)
        return canvas.surface

    def _update_ground(self, ground: Ground | None, layers: Mapping[str, Array]) -> None:
        camera, values = self._camera, layers.get(ground.layer) if ground else None
        key = camera.state, ground and (ground, camera.origin)
        if key != self._ground_key or values is not self._ground_values:
            self._ground_key, self._ground_values = key, values
            draw_ground(self._ground, camera, tiled=self._textured and values is None)
            if ground and values is not None:
                draw_layer(self._ground, camera, ground, values)
