"""`world.neighbours`, which finds every pair of points that are near each other, and its limit on the number of pairs.

It is for systems that have no kernel of their own.
"""

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError
from ecosim.compiler.vector import Pair
from ecosim.kernels import Array
from ecosim.kernels.radius_search import neighbourhood, pairs_within

MAX_PAIRS = 50_000_000


def find_neighbours(
    points: ArrayLike, radius: float, among: ArrayLike | None, torus: Pair | None
) -> tuple[Array, Array, Array]:
    """See `World.neighbours`."""
    if not radius >= 0:
        raise InputError(f"neighbours: found the radius {radius}, but it should be at least 0")
    origins = _as_points(points, torus)
    near = neighbourhood(origins if among is None else _as_points(among, torus), float(radius), torus, 0.0)
    rows, others, offsets, is_complete = pairs_within(near, origins, among is None, MAX_PAIRS)
    if not is_complete:
        raise InputError(f"neighbours: over {MAX_PAIRS:,} pairs are within {radius:g}; search from a kernel")
    return rows, others, offsets


def _as_points(given: ArrayLike, torus: Pair | None) -> Array:
    points = np.array(given, float, order="C", ndmin=2)
    if points.shape[1:] != (2,):
        raise InputError(f"neighbours takes (x, y) or an array of them, but got one of shape {np.shape(given)}")
    return points % torus if torus else points
