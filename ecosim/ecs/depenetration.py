"""Moving bodies out of obstacles, as when a wall is drawn on top of them."""

import numpy as np

from ecosim.common.errors import InputError
from ecosim.ecs.world import World
from ecosim.kernels import Array
from ecosim.kernels.walls import touching_walls

_AROUND = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if 2 in (abs(x), abs(y))], float)
_DIRECTIONS = _AROUND / np.sqrt(np.square(_AROUND).sum(axis=1))[:, None]
# The first distance that is tried, in tiles, and the factor by which it grows until a free place is found.
FIRST_DISTANCE, GROWTH = 0.02, 1.15


def nearest_free_positions(world: World, position: Array, radius: Array) -> Array:
    """For each circle, its own position if no obstacle is there, and otherwise about the nearest free one.

    Each circle tries the directions in its own random order, so that none is favoured where several are free.
    """
    places, walls, distance = position.copy(), world.walls, FIRST_DISTANCE
    stuck = np.flatnonzero(touching_walls(walls, places, radius))
    # What has run before in this tick must not matter, or a resumed run would differ.
    random = np.random.default_rng(world.streams.key("free places", world.tick))
    orders = random.permuted(np.tile(np.arange(len(_DIRECTIONS)), (len(stuck), 1)), axis=1)
    while len(stuck):
        if distance > sum(world.size):
            raise InputError("the obstacles would leave no room to stand")
        for attempt in range(len(_DIRECTIONS)):
            places[stuck] = (position[stuck] + distance * _DIRECTIONS[orders[:, attempt]]).clip(0, world.size)
            is_still_stuck = touching_walls(walls, places[stuck], radius[stuck])
            stuck, orders = stuck[is_still_stuck], orders[is_still_stuck]
        distance *= GROWTH
    return places
