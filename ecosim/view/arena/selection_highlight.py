"""The ring round the selected entity, and Follow: how close the camera zooms in on it, and what stops the following."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.bodies import drawn_radius
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.painting import raster, theme
from ecosim.view.painting.shape_surface import ShapeSurface

# A camera that begins to follow comes so close that the view is this many of the entity's radii across.
_RADII_IN_VIEW = 200
_MIN_FOLLOW_ZOOM = 2.0
_MAX_COORDINATE = 1e7


class Follower:
    """A follower keeps the camera on an entity. It continues when the user zooms, and stops on panning or fitting."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        # The zoom and the centre at which the last frame left the camera.
        self._last_view: tuple[float, tuple[float, float]] | None = None

    def continues(self, wanted: bool) -> bool:
        """Return whether following continues, given what the user has done with the camera since the last frame."""
        camera = self._camera
        if wanted and self._last_view:
            zoom, centre = self._last_view
            wanted = camera.centre == centre if camera.zoom == zoom else camera.zoom != 1
        if not wanted:
            self._last_view = None
        return wanted

    def follow(self, batch: EntityBatch, row: int) -> None:
        camera, one = self._camera, batch.only(row)
        middle = (one.position[0] + one.column("end", one.position)[0]) / 2
        if not (abs(middle) < _MAX_COORDINATE).all():
            return
        if self._last_view is None and camera.zoom == 1 and not camera.following:
            radius = float(np.fmax(one.column("radius", one.look.radius)[0], 1e-3))
            camera.zoom_by(max(min(camera.region_size) / (_RADII_IN_VIEW * radius), _MIN_FOLLOW_ZOOM))
        camera.centre = float(middle[0] - camera.region_corner[0]), float(middle[1] - camera.region_corner[1])
        if not camera.following:
            camera.pan(0, 0)  # this clamps the centre to the arena
        self._last_view = camera.zoom, camera.centre


class SelectionHighlight(NamedTuple):
    """A highlight is the selected entity's batch and row, what plugins draw for it, and its follower if it has one."""

    batch: EntityBatch
    row: int
    commands: Sequence[DrawCommand]
    follower: Follower | None


def draw_halo(canvas: ShapeSurface, camera: Camera, batch: EntityBatch, row: int, scale: float) -> None:
    """Outline one entity, in white on black so that it shows on any colour."""
    one = batch.only(row)
    x, y = camera.to_pixels(one.position)
    if batch.look.shape in ("obstacle", "rod"):
        end_x, end_y = camera.to_pixels(one.column("end", one.position))
        if one.column("box", 0)[0] == 1:
            xs, ys = np.concatenate([x, end_x, end_x, x, x]), np.concatenate([y, y, end_y, end_y, y])
            canvas.lines(theme.WHITE, xs[:-1], ys[:-1], xs[1:], ys[1:], scale)
        else:
            radius = one.column("radius", batch.look.radius) * camera.scale + 2 * scale
            canvas.lines(theme.faded(theme.WHITE, 0.75), x, y, end_x, end_y, radius)
        return
    radius = drawn_radius(one, camera)[0] * (1.42 if batch.look.shape == "square" else 1) + 5 * scale
    canvas.spots(raster.RING, theme.BLACK, x, y, radius + np.array([-1, 2 * scale]))
    canvas.spots(raster.RING, theme.WHITE, x, y, radius + np.arange(0, 2 * scale - 0.4, 0.5))
    run, rise = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
    near, far = radius + 3 * scale, radius + 9 * scale
    canvas.lines(theme.WHITE, x + run * near, y + rise * near, x + run * far, y + rise * far, scale)
