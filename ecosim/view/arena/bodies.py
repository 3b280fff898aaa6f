"""How organisms, food and walls are drawn: their shapes, glow and gloss, and how much small bodies are enlarged."""

import math

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Look
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.painting import raster, theme
from ecosim.view.painting.shape_surface import ShapeSurface

# An enlarged body's radius goes as this power of its true radius, so the larger of two stays the larger.
_ENLARGEMENT_EXPONENT = 0.6
_MAX_GLOSSY_BODIES = 2500


def _enlarged_below(look: Look, camera: Camera) -> float:
    """Return the radius, in world units, below which bodies are drawn enlarged.

    It is greatest with 50 tiles in view: closer up there is no need, and further off the bodies would merge. It never
    depends on who is alive, so that a population that shrinks is seen to shrink.
    """
    if camera.following:
        return 1e-12  # the plugin has chosen a distance that suits its bodies
    tiles_in_view = min(camera.view_size) / camera.scale
    # Squares that fill a tile must not overlap their neighbours.
    greatest = 0.5 if look.shape == "square" else 2.5 if look.organism else 1.0
    return greatest * min((tiles_in_view / 50) ** 2, math.sqrt(50 / tiles_in_view))


def is_enlarged(batch: EntityBatch, camera: Camera) -> bool:
    radius = batch.column("radius", batch.look.radius)
    return batch.look.shape not in ("obstacle", "rod") and bool((radius < _enlarged_below(batch.look, camera)).any())


def drawn_radius(batch: EntityBatch, camera: Camera) -> Array:
    """Return each body's radius in pixels. The work is in place, since fresh memory costs more than the arithmetic."""
    look, (width, height) = batch.look, camera.view_size
    radius: Array = batch.column("radius", look.radius) * camera.scale
    threshold = _enlarged_below(look, camera) * camera.scale
    enlarged = np.divide(radius, threshold, dtype=np.float32)
    enlarged **= _ENLARGEMENT_EXPONENT
    enlarged *= threshold
    np.maximum(radius, enlarged, out=radius)
    if look.shape == "square":
        return radius
    # Far below a pixel, a body would flicker or vanish. The fewer there are, the more room each can have.
    minimum = min(max(0.1 * math.sqrt(width * height / max(len(batch), 1)), 0.45), 1.0)
    radius *= radius
    radius += minimum**2
    return np.sqrt(radius, out=radius)


def draw_bodies(canvas: ShapeSurface, camera: Camera, batch: EntityBatch, colours: Array, *, glossy: bool) -> None:
    look, (width, height) = batch.look, camera.view_size
    x, y = camera.to_pixels(batch.position)
    if look.shape in ("obstacle", "rod"):
        radius = batch.column("radius", look.radius) * camera.scale
        _draw_obstacles(canvas, camera, batch, colours, x, y, radius)
        return
    radius = drawn_radius(batch, camera)
    if camera.zoom > 1:
        outside = np.maximum(abs(x - width / 2) - width / 2, abs(y - height / 2) - height / 2)
        visible = np.flatnonzero(outside < 3 * radius)
        colours, x, y, radius = colours[visible], x[visible], y[visible], radius[visible]
    if look.shape == "square":
        canvas.boxes(colours, x - radius, y - radius, x + radius, y + radius)
        return
    # Glow and gloss fade out as the view fills, where they would only blur it.
    gloss = min(2 - 2 * len(x) / _MAX_GLOSSY_BODIES, 1) if glossy else 0
    if gloss > 0:
        halo = np.minimum(2.5 * radius, radius + 24)
        canvas.spots(raster.GLOW, theme.faded(colours, 0.5 * gloss), x, y, halo)
    canvas.spots(raster.DIAMOND if look.shape == "diamond" else raster.DISC, colours, x, y, radius)
    if gloss > 0:
        shine = np.where(radius > 2.5, radius, np.nan)
        white = theme.faded(theme.WHITE, 0.6 * gloss)
        canvas.spots(raster.GLOW, white, x - 0.25 * shine, y - 0.25 * shine, 0.65 * shine)


def _draw_obstacles(
    canvas: ShapeSurface, camera: Camera, batch: EntityBatch, colours: Array, x: Array, y: Array, radius: Array
) -> None:
    end_x, end_y = camera.to_pixels(batch.column("end", batch.position))
    box = batch.column("box", 0) == 1
    canvas.surface.set_clip(camera.ground)
    canvas.boxes(colours[box], x[box], y[box], end_x[box], end_y[box])
    canvas.lines(colours[~box], x[~box], y[~box], end_x[~box], end_y[~box], np.maximum(radius[~box], 0.75))
    canvas.surface.set_clip(None)
