"""Which entity a click selects when several are under or near the pointer."""

from collections.abc import Sequence

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.view.arena.bodies import drawn_radius
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.entity_batch import EntityBatch


def pick(batches: Sequence[EntityBatch], camera: Camera, pixel: tuple[float, float], reach: float) -> int | None:
    """Return the entity that is drawn at a pixel of the view, or else the nearest within `reach` pixels of its edge.

    A small entity wins over a wall that it touches, and an organism over the food that it stands on. Otherwise the
    entity with the nearest centre wins.
    """
    found = []
    with np.errstate(all="ignore"):
        for batch in batches:
            if len(batch.ids):
                gap, centre = _distances(batch, camera, pixel)
                rows = np.flatnonzero(gap <= reach)
                handicap = reach * (batch.look.shape == "obstacle") + 0.5 * (not batch.look.organism)
                rank = np.maximum(gap[rows], 0) + centre[rows] / 100 + handicap
                if len(rows):
                    best = np.lexsort((batch.ids[rows], rank))[0]
                    found.append((rank[best], int(batch.ids[rows[best]])))
    return min(found)[1] if found else None


def _distances(batch: EntityBatch, camera: Camera, pixel: tuple[float, float]) -> tuple[Array, Array]:
    """Return the pixel's distance from each entity's edge and centre. Lines and boxes count as 50 from their centre."""
    x, y = camera.to_pixels(batch.position)
    dx, dy = pixel[0] - x, pixel[1] - y
    if batch.look.shape not in ("obstacle", "rod"):
        centre = np.maximum(abs(dx), abs(dy)) if batch.look.shape == "square" else np.sqrt(dx * dx + dy * dy)
        return centre - drawn_radius(batch, camera), centre
    end_x, end_y = camera.to_pixels(batch.column("end", batch.position))
    run, rise = end_x - x, end_y - y
    along = np.clip((dx * run + dy * rise) / np.maximum(run * run + rise * rise, 1e-12), 0, 1)
    line = np.hypot(dx - along * run, dy - along * rise) - batch.column("radius", batch.look.radius) * camera.scale
    box = np.maximum(abs(dx - run / 2) - abs(run) / 2, abs(dy - rise / 2) - abs(rise) / 2)
    return np.where(batch.column("box", 0) == 1, box, line), np.full(len(x), 50.0)


def find_entity(batches: Sequence[EntityBatch], entity: int | None) -> tuple[EntityBatch, int] | None:
    """Return an entity's batch and its row there, or None if it is not in the frame."""
    for batch in batches if entity is not None else ():
        for row in np.flatnonzero(batch.ids == entity):
            return batch, int(row)
    return None
