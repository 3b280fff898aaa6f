"""Finding the entity that the pointer means."""

from collections.abc import Sequence

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.view.arena.bodies import drawn_radius
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.prefab_columns import PrefabColumns


def pick(crowds: Sequence[PrefabColumns], camera: Camera, pixel: tuple[float, float], reach: float) -> int | None:
    """The entity that is drawn at a pixel of the view, or else the nearest within `reach` pixels of its edge.

    What is small wins over a wall that it touches, and an organism over the food that it stands on. Otherwise, of
    several under the pointer, it is the one whose centre is nearest.
    """
    found = []
    with np.errstate(all="ignore"):
        for crowd in crowds:
            if len(crowd.ids):
                gap, centre = _distances(crowd, camera, pixel)
                rows = np.flatnonzero(gap <= reach)
                handicap = reach * (crowd.look.shape == "obstacle") + 0.5 * (not crowd.look.organism)
                rank = np.maximum(gap[rows], 0) + centre[rows] / 100 + handicap
                if len(rows):
                    best = np.lexsort((crowd.ids[rows], rank))[0]
                    found.append((rank[best], int(crowd.ids[rows[best]])))
    return min(found)[1] if found else None


def _distances(crowd: PrefabColumns, camera: Camera, pixel: tuple[float, float]) -> tuple[Array, Array]:
    """In pixels, from each one's edge and from its centre. Those that have no centre count as a little way off."""
    x, y = camera.to_pixels(crowd.position)
    dx, dy = pixel[0] - x, pixel[1] - y
    if crowd.look.shape not in ("obstacle", "rod"):
        centre = np.maximum(abs(dx), abs(dy)) if crowd.look.shape == "square" else np.sqrt(dx * dx + dy * dy)
        return centre - drawn_radius(crowd, camera), centre
    end_x, end_y = camera.to_pixels(crowd.column("end", crowd.position))
    run, rise = end_x - x, end_y - y
    along = np.clip((dx * run + dy * rise) / np.maximum(run * run + rise * rise, 1e-12), 0, 1)
    line = np.hypot(dx - along * run, dy - along * rise) - crowd.column("radius", crowd.look.radius) * camera.scale
    box = np.maximum(abs(dx - run / 2) - abs(run) / 2, abs(dy - rise / 2) - abs(rise) / 2)
    return np.where(crowd.column("box", 0) == 1, box, line), np.full(len(x), 50.0)


def find(crowds: Sequence[PrefabColumns], entity: int | None) -> tuple[PrefabColumns, int] | None:
    """Its crowd and its row, if it is in the frame."""
    for crowd in crowds if entity is not None else ():
        for row in np.flatnonzero(crowd.ids == entity):
            return crowd, int(row)
    return None
