"""Living and moving cost energy, and an organism with none left dies."""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import Body, Energy, setting
from ecosim.kernels import Array, kernel


@kernel
def spend(dt: float, upkeep: float, effort: float, ids: Array, mass: Array, velocity: Array, level: Array) -> Array:
    """Take the tick's costs, and return the ids of those who have nothing left."""
    count = 0
    for row in range(len(ids)):
        squared = velocity[row, 0] * velocity[row, 0] + velocity[row, 1] * velocity[row, 1]
        level[row] -= (effort * mass[row] * squared + upkeep) * dt
        count += not level[row] > 0
    starved = np.empty(count, np.int64)
    for row in range(len(ids) if count else 0):
        if not level[row] > 0:
            count -= 1
            starved[count] = ids[row]
    return starved


class Metabolism(ecosim.System):
    def __init__(self, upkeep: float, effort: float) -> None:
        self.upkeep = upkeep
        self.effort = effort

    def process(self, dt: float) -> None:
        for body, energy in self.columns(Body, Energy):
            starved = spend(dt, self.upkeep, self.effort, body.ids, body.mass, body.velocity, energy.level)
            self.despawn(starved, cause="starved")


def plugin(
    app: ecosim.App,
    upkeep: Annotated[float, setting("Energy a second, just to stay alive", min=0)] = 1.0,
    effort: Annotated[float, setting("Moving costs effort x mass x speed x speed a second", min=0)] = 0.5,
) -> None:
    app.add_system(Metabolism(upkeep, effort), phase="live", reseed=False)
