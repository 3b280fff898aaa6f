"""Living and moving cost energy, and an organism with none left dies."""

from typing import Annotated

import ecosim
from ecosim import Body, Energy, setting
from ecosim.kernels import Array, in_place, span


@in_place
def spend(dt: float, upkeep: float, effort: float, mass: Array, velocity: Array, level: Array) -> bool:
    """Take the tick's costs, and return whether anyone has nothing left."""
    starving = False
    for row in span(0, len(level)):
        squared = velocity[row, 0] * velocity[row, 0] + velocity[row, 1] * velocity[row, 1]
        level[row] -= (effort * mass[row] * squared + upkeep) * dt
        starving |= level[row] <= 0
    return starving


class Metabolism(ecosim.System):
    def __init__(self, upkeep: float, effort: float) -> None:
        self.upkeep = upkeep
        self.effort = effort

    def process(self, dt: float) -> None:
        for body, energy in self.columns(Body, Energy):
            if spend(dt, self.upkeep, self.effort, body.mass, body.velocity, energy.level):
                self.despawn(energy.ids[energy.level <= 0], cause="starved")


def plugin(
    app: ecosim.App,
    upkeep: Annotated[float, setting("Energy a second, just to stay alive", min=0)] = 1.0,
    effort: Annotated[float, setting("Moving costs effort x mass x speed x speed a second", min=0)] = 0.5,
) -> None:
    app.add_system(Metabolism(upkeep, effort), phase="live", reseed=False)
