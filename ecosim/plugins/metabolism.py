"""Living, moving and sensing cost energy, and an organism with none left dies."""

from functools import cached_property
from typing import Annotated, Any

import ecosim
from ecosim import Body, Costs, Energy, Sense, setting
from ecosim.kernels import Array, in_place, span


@in_place
def spend(
    dt: float,
    upkeep: float,
    effort: float,
    sense_cost: float,
    mass: Array,
    velocity: Array,
    level: Array,
    reach: Array | None,
    factors: tuple[Array, Array, Array] | None,
) -> tuple[float, float, float, float, bool]:
    """Take the tick's costs. Return the three totals, what the starved overdrew, and whether there are any."""
    all_living = all_moving = all_sensing = overdrawn = 0.0
    starving = False
    for row in span(0, len(level)):
        squared = velocity[row, 0] * velocity[row, 0] + velocity[row, 1] * velocity[row, 1]
        living, moving, sensing = upkeep, effort * mass[row] * squared, 0.0
        if reach is not None:
            sensing = sense_cost * reach[row]
        if factors is not None:
            living, moving, sensing = living * factors[0][row], moving * factors[1][row], sensing * factors[2][row]
        level[row] -= (moving + living + sensing) * dt
        all_living, all_moving, all_sensing = all_living + living, all_moving + moving, all_sensing + sensing
        if level[row] <= 0:
            starving, overdrawn = True, overdrawn - level[row]
    return all_living * dt, all_moving * dt, all_sensing * dt, overdrawn, starving


class Metabolism(ecosim.System):
    transient = ("species",)

    def __init__(self, upkeep: float, effort: float, sense_cost: float) -> None:
        self.upkeep = upkeep
        self.effort = effort
        self.sense_cost = sense_cost

    @cached_property
    def species(self) -> list[tuple[Any, ...]]:
        """Each one's body, energy, sense or None, and costs or None."""
        senses, costs = ({each.prefab: each for each in self.columns(component)} for component in (Sense, Costs))
        return [(*each, senses.get(each[0].prefab), costs.get(each[0].prefab)) for each in self.columns(Body, Energy)]

    def process(self, dt: float) -> None:
        for body, energy, sense, costs in self.species:
            reach = sense.range if self.sense_cost and sense else None
            factors = costs and (costs.living, costs.moving, costs.sensing)
            living, moving, sensing, overdrawn, starving = spend(
                dt, self.upkeep, self.effort, self.sense_cost, body.mass, body.velocity, energy.level, reach, factors
            )
            accounts = self.world.ledger[body.prefab]
            accounts["living"] -= living
            accounts["moving"] -= moving
            if sensing:
                accounts["sensing"] -= sensing
            if starving:
                accounts["lost_at_death"] += overdrawn
                self.despawn(energy.ids[energy.level <= 0], cause="starved")


def plugin(
    app: ecosim.App,
    upkeep: Annotated[float, setting("Energy a second, just to stay alive", min=0)] = 1.0,
    effort: Annotated[float, setting("Moving costs effort x mass x speed x speed a second", min=0)] = 0.5,
    sense_cost: Annotated[float, setting("Energy a second for each tile of its sense's range", min=0)] = 0.0,
) -> None:
    app.add_system(Metabolism(upkeep, effort, sense_cost), phase="live", reseed=False)
