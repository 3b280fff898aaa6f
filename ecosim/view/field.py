"""The view of the world: ground, entities and the plugins' marks."""

from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.scene import Mark
from ecosim.view import raster, theme
from ecosim.view.bodies import draw_bodies
from ecosim.view.camera import Camera
from ecosim.view.canvas import Canvas, blank
from ecosim.view.columns import Crowd, rows_of
from ecosim.view.ground import draw_ground
from ecosim.view.schemes import Scheme


class Field:
    """Keeps the size that the camera's view has at first. `textured` adds tiles, glow and gloss."""

    def __init__(self, camera: Camera, *, textured: bool) -> None:
        self._textured = textured
        self._camera = camera
        self._canvas = Canvas(camera.view)
        self._ground = blank(camera.view)
        self._ground_shows: object = None

    def draw(self, crowds: Sequence[Crowd], marks: Sequence[Mark], scheme: Scheme) -> pygame.Surface:
        camera, canvas = self._camera, self._canvas
        if self._ground_shows != camera.state:
            draw_ground(self._ground, camera, tiled=self._textured)
            self._ground_shows = camera.state
        canvas.begin()
        canvas.surface.blit(self._ground)
        ground = camera.ground
        for mark in marks:
            if mark.kind == "tint":
                canvas.boxes(theme.parse(mark.colour), *ground.topleft, *ground.bottomright)
        for organisms, kinds in ((False, ("rects", "lines")), (True, ("circles", "rings"))):
            for crowd in crowds:
                if crowd.look.organism == organisms:
                    draw_bodies(canvas, camera, crowd, scheme.colours(crowd), glossy=self._textured)
            canvas.surface.set_clip(ground)
            for mark in marks:
                if mark.kind in kinds:
                    self._draw_mark(mark)
            canvas.surface.set_clip(None)
        return canvas.surface

    def _draw_mark(self, mark: Mark) -> None:
        camera, canvas, colour = self._camera, self._canvas, theme.parse(mark.colour)
        if mark.kind in ("circles", "rings"):
            shapes = rows_of(mark.shapes, 3)
            radius = np.where(shapes[:, 2] >= 0, np.maximum(shapes[:, 2] * camera.scale, 0.75), np.nan)
            form = raster.DISC if mark.kind == "circles" else raster.RING
            canvas.spots(form, colour, *camera.to_pixels(shapes), radius)
        elif mark.kind == "lines":
            shapes = rows_of(mark.shapes, 4)
            canvas.lines(colour, *camera.to_pixels(shapes), *camera.to_pixels(shapes[:, 2:]), 0.75)
        elif mark.kind == "rects":
            shapes = rows_of(mark.shapes, 4)
            canvas.boxes(colour, *camera.to_pixels(shapes), *camera.to_pixels(shapes[:, :2] + shapes[:, 2:]))
