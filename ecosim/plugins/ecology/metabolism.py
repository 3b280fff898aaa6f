"""The energy costs of living, moving and sensing. An organism with no energy left starves."""

from typing import Annotated

import ecosim
from ecosim import Body, Context, Costs, Energy, Layer, Sense, setting


@ecosim.system
def metabolise(
    body: Body,
    energy: Energy,
    sense: Sense | None,
    costs: Costs | None,
    terrain: Layer | None,
    ctx: Context,
    upkeep: float,
    effort: float,
    sense_cost: float,
) -> None:
    living = upkeep
    moving = effort * body.mass * body.velocity.length_squared
    sensing = 0.0 if sense is None else sense_cost * sense.range
    if terrain is not None:
        moving *= max(terrain[body.position] * 1.0, 0.0)
    if costs is not None:  # a region can scale each of the costs
        living, moving, sensing = living * costs.living, moving * costs.moving, sensing * costs.sensing
    energy.level -= (living + moving + sensing) * ctx.dt
    ctx.post("living", -living * ctx.dt)
    ctx.post("moving", -moving * ctx.dt)
    if sensing:
        ctx.post("sensing", -sensing * ctx.dt)
    if energy.level <= 0:
        ctx.post("lost_at_death", -energy.level)
        ctx.despawn(body.id, "starved")


def describe(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
    energy = world.get(entity, Energy)
    card.meter("energy", energy.level, energy.capacity, description="The organism starves when this reaches zero")


def plugin(
    app: ecosim.App,
    upkeep: Annotated[float, setting("Energy that an organism spends each second just to stay alive", min=0)] = 1.0,
    effort: Annotated[
        float, setting("Cost of moving. Each second it takes effort x mass x speed x speed in energy", min=0)
    ] = 0.5,
    sense_cost: Annotated[
        float, setting("Energy that an organism spends each second for each tile of its sense range", min=0)
    ] = 0.0,
    effort_layer: Annotated[
        str | None,
        setting("Name of a layer by whose value on a tile the cost of moving there is multiplied. Below 0 counts as 0"),
        ecosim.OR_FALSE,
    ] = None,
) -> None:
    if effort_layer is not None:
        app.check_layer(effort_layer, "metabolism.effort_layer")
    app.warn_if_set("effort_layer", because="metabolism.effort is 0", when=lambda world: not effort)
    app.warn_if_set("sense_cost", because="nothing has a sense", when=lambda world: not world.columns(Energy, Sense))
    app.add_inspector(describe, Energy)
    costs = metabolise.bind(terrain=effort_layer, upkeep=upkeep, effort=effort, sense_cost=sense_cost)
    app.add_system(costs, phase="live")
