"""Draws the entities of one prefab."""

import numpy as np

from ecosim.kernels.compiler import Array
from ecosim.scene import Look
from ecosim.view import raster, theme
from ecosim.view.camera import Camera
from ecosim.view.canvas import Canvas
from ecosim.view.columns import Crowd

_MOST_MAGNIFIED = 8.0
_SMALLEST_RADIUS = 0.45  # pixels
_MOST_POLISHED = 2500


def magnification(look: Look, camera: Camera) -> float:
    """How many times life size a prefab is drawn: enough to be seen, but no more than fills a tile.

    It depends on the Look and not on who is alive, so that a population that shrinks is seen to shrink.
    """
    if look.shape == "obstacle" or not look.radius > 0:
        return 1.0
    tiles_in_view = min(camera.view) / camera.scale
    # A power below 1 lets bodies still grow on the screen as the camera comes closer.
    wanted = (0.5 if look.organism else 0.42) * min(tiles_in_view / 50, 1.0) ** 0.7
    return float(min(max(wanted / look.radius, 1.0), _MOST_MAGNIFIED))


def draw_bodies(canvas: Canvas, camera: Camera, crowd: Crowd, colours: Array) -> None:
    look = crowd.look
    x, y = camera.to_pixels(crowd.position)
    radius = crowd.column("radius", look.radius) * camera.scale
    if look.shape == "obstacle":
        _draw_obstacles(canvas, camera, crowd, colours, x, y, radius)
        return
    if (gain := magnification(look, camera) - 1) > 0:
        # A giant needs no help to be seen, and would hide its neighbours.
        radius += gain * np.minimum(radius, 2 * look.radius * camera.scale)
    # Far below a pixel, a body would flicker or vanish.
    radius = np.sqrt(radius * radius + _SMALLEST_RADIUS**2)
    if look.shape == "square":
        canvas.boxes(colours, x - radius, y - radius, x + radius, y + radius)
        return
    width, height = camera.view
    if camera.zoom > 1:
        seen = np.flatnonzero(
            np.maximum(abs(x - width / 2) - width / 2, abs(y - height / 2) - height / 2) < 3 * radius
        )
        colours, x, y, radius = colours[seen], x[seen], y[seen], radius[seen]
    form = raster.DIAMOND if look.shape == "diamond" else raster.DISC
    # Glow and gloss fade out as the view fills, where they would only blur it.
    polish = min(2 - 2 * len(x) / _MOST_POLISHED, 1)
    if polish > 0:
        canvas.spots(
            raster.GLOW, theme.faded(colours, 0.5 * polish), x, y, np.minimum(2.5 * radius, radius + 24)
        )
    canvas.spots(form, colours, x, y, radius)
    if polish > 0:
        large = radius > 2.5
        x, y, radius = x[large], y[large], radius[large]
        canvas.spots(
            raster.GLOW,
            theme.faded(theme.WHITE, 0.6 * polish),
            x - 0.25 * radius,
            y - 0.25 * radius,
            0.65 * radius,
        )


def _draw_obstacles(
    canvas: Canvas, camera: Camera, crowd: Crowd, colours: Array, x: Array, y: Array, radius: Array
) -> None:
    end_x, end_y = camera.to_pixels(crowd.column("end", crowd.position))
    box = crowd.column("box", 0) == 1
    canvas.surface.set_clip(camera.ground)
    canvas.boxes(colours[box], x[box], y[box], end_x[box], end_y[box])
    canvas.lines(colours[~box], x[~box], y[~box], end_x[~box], end_y[~box], np.maximum(radius[~box], 0.75))
    canvas.surface.set_clip(None)
