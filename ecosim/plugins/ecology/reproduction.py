"""Mating and births in an ecosystem: the reach, duration, energy cost and cooldown of a mating, the number and energy
of the children, where they appear, and the probability that their genes mutate.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Context, Energy, Fertility, Genome, Life, Mating, Meal, Query, Vector, setting
from ecosim.kernels import NEARLY_ZERO


class BirthSettings(NamedTuple):
    """These settings say what a mating costs each parent, and what children it gives."""

    cost: float
    children: int
    child_energy: float
    mutation_chance: float


@ecosim.system(parallel=True)
def mature(life: Life, energy: Energy, fertility: Fertility, mating: Mating, meal: Meal, ctx: Context) -> None:
    """The organism ages and rests. It is ready to mate when it is old enough, well fed, rested and otherwise idle."""
    life.age += ctx.dt
    mating.rest = mating.rest - ctx.dt if mating.rest > ctx.dt + NEARLY_ZERO else 0.0
    is_fertile = (life.age + NEARLY_ZERO >= fertility.age) & (energy.level >= fertility.energy)
    mating.ready = is_fertile & (mating.rest == 0) & (mating.partner == 0) & (meal.left == 0)


@ecosim.system
def mate(
    body: Body,
    energy: Energy,
    mating: Mating,
    _: Fertility,
    kin: Query[Body, Energy, Mating, Genome],
    ctx: Context,
    reach: float,
    duration: float,
    cooldown: float,
    births: BirthSettings,
) -> None:
    """A couple that is within reach mates, and at the end has children. The partner with the lower id acts for both."""
    if mating.partner <= body.id or mating.partner not in kin:
        return
    their_body, their_energy, theirs, _genome = kin[mating.partner]
    has_begun = mating.left > 0
    gap = body.position.distance_to(their_body.position) - body.radius - their_body.radius
    if theirs.partner != body.id or not (has_begun or gap <= reach + NEARLY_ZERO):
        return
    mating.left = theirs.left = mating.left - ctx.dt if has_begun else duration
    if mating.left > NEARLY_ZERO:
        return

    mating.left = theirs.left = 0.0
    mating.partner = theirs.partner = 0
    mating.rest = theirs.rest = cooldown
    if energy.level >= births.cost and their_energy.level >= births.cost:
        energy.level -= births.cost
        their_energy.level -= births.cost
        ctx.post("mating", -2 * births.cost)
        for _child in range(births.children):
            first, second = (body, their_body) if ctx.random() < 0.5 else (their_body, body)
            if child := ctx.spawn_child(first.id, second.id, place_near(first, ctx), births.mutation_chance):
                kin[child][1].level = births.child_energy
                ctx.post("born", births.child_energy)


def place_near(parent: Body, ctx: Context) -> Vector:
    """A random position within three radii of the parent along each axis, and not beyond a wall."""
    offset = Vector(ctx.uniform(-3, 3), ctx.uniform(-3, 3)) * parent.radius
    return ctx.slide(parent.position, offset, parent.radius)


def describe_family(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
    life_of_entity = world.get(entity, Life)
    children = [
        life.ids[(life.first_parent == entity) | (life.second_parent == entity)] for life in world.columns(Life)
    ]
    card.section("family")
    card.links(
        "parents",
        [life_of_entity.first_parent, life_of_entity.second_parent],
        "Its first parent, and then its second. A founder has none",
    )
    card.links("living children", np.sort(np.concatenate(children)), "Its children that are alive, the eldest first")


def plugin(
    app: ecosim.App,
    reach: Annotated[
        float, setting("Largest gap between two partners' bodies at which mating starts, in tiles", min=0)
    ] = 0.2,
    duration: Annotated[float, setting("Seconds that a mating takes", min=0)] = 1.0,
    cost: Annotated[
        float, setting("Energy that each parent pays for a mating. If either cannot pay, there are no children", min=0)
    ] = 120.0,
    cooldown: Annotated[float, setting("Seconds before a parent can mate again", min=0)] = 5.0,
    children: Annotated[int, setting("Number of children from each mating", min=0, max=100)] = 2,
    child_energy: Annotated[float, setting("Energy that each child is born with", min=0)] = 120.0,
    mutation_chance: Annotated[float, setting("Probability that each gene of each child mutates", min=0, max=1)] = 1.0,
) -> None:
    def warnings(world: ecosim.World) -> Iterator[str]:
        if children * child_energy > 2 * cost and world.columns(Fertility):
            yield (
                f"mating creates energy: parents pay {2 * cost:g} and their children get {children * child_energy:g}, "
                "so the population can grow without food. Raise reproduction.cost or lower reproduction.child_energy."
            )

    def nothing_mutates(world: ecosim.World) -> bool:
        return not any(gene.mutation for each in world.columns(Fertility) for gene in world.genes(each.prefab).values())

    app.add_warnings(warnings)
    app.warn_if_set("mutation_chance", because="no gene has a step", when=nothing_mutates)
    app.add_inspector(describe_family, Life)
    for component in (Life, Mating, Meal):
        app.add_component(component, to=Fertility)
    births = BirthSettings(cost, children, child_energy, mutation_chance)
    same_species = ecosim.only(own_prefab=True)
    mating = mate.bind(kin=same_species, reach=reach, duration=duration, cooldown=cooldown, births=births)
    app.add_system(mature, phase="reproduce")
    app.add_system(mating.only(where="mating.partner"), phase="reproduce")
