"""Keeping entities out of obstacles that they did not walk into."""

import numpy as np

from ecosim.common.errors import InputError
from ecosim.ecs.world import World
from ecosim.kernels import Array
from ecosim.kernels.walls import touching_walls

_AROUND = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if 2 in (abs(x), abs(y))], float)
_DIRECTIONS = _AROUND / np.sqrt(np.square(_AROUND).sum(axis=1))[:, None]
FIRST_STEP, GROWTH = 0.02, 1.15


def nearest_free_positions(world: World, position: Array, radius: Array) -> Array:
    """Each circle's own place if no obstacle is there, and otherwise about the nearest that is free.

    A circle tries the directions in a random order of its own, so that none is favoured where several are free.
    """
    places, walls, distance = position.copy(), world.walls, FIRST_STEP
    stuck = np.flatnonzero(touching_walls(walls, places, radius))
    # What has run before in this tick must not matter, or a resumed run would differ.
    random = np.random.default_rng(world.streams.key("free places", world.tick))
    orders = random.permuted(np.tile(np.arange(len(_DIRECTIONS)), (len(stuck), 1)), axis=1)
    while len(stuck):
        if distance > sum(world.size):
            raise InputError("the obstacles would leave no room to stand")
        for turn in range(len(_DIRECTIONS)):
            places[stuck] = (position[stuck] + distance * _DIRECTIONS[orders[:, turn]]).clip(0, world.size)
            still = touching_walls(walls, places[stuck], radius[stuck])
            stuck, orders = stuck[still], orders[still]
        distance *= GROWTH
    return places
