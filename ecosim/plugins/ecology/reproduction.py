"""Couples that meet mate for a while, pay for it, and have children whose genes are crossed and mutated."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Context, Energy, Fertility, Genome, Life, Mating, Meal, Query, Vector, setting
from ecosim.genetics import inherit
from ecosim.kernels import NEARLY_ZERO


class Litter(NamedTuple):
    """What a mating costs each parent, and what comes of it."""

    cost: float
    children: int
    child_energy: float
    mutation_chance: float


@ecosim.system(parallel=True)
def mature(life: Life, energy: Energy, fertility: Fertility, mating: Mating, meal: Meal, ctx: Context) -> None:
    """It ages and cools down. It is ready to mate when it is old enough, well fed, rested and otherwise idle."""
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
    litter: Litter,
) -> None:
    """The elder of each couple acts for both."""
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
    if energy.level >= litter.cost and their_energy.level >= litter.cost:
        energy.level -= litter.cost
        their_energy.level -= litter.cost
        ctx.post("mating", -2 * litter.cost)
        for _child in range(litter.children):
            first, second = (body, their_body) if ctx.random() < 0.5 else (their_body, body)
            if child := ctx.spawn_child(first.id, second.id, place_near(first, ctx)):
                inherit(child, first.id, second.id, litter.mutation_chance, ctx)
                kin[child][1].level = litter.child_energy
                ctx.post("born", litter.child_energy)


def place_near(parent: Body, ctx: Context) -> Vector:
    """Within three radii along each axis, and not beyond a wall."""
    offset = Vector(ctx.uniform(-3, 3), ctx.uniform(-3, 3)) * parent.radius
    return ctx.slide(parent.position, offset, parent.radius)


def describe_family(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
    own = world.get(entity, Life)
    children = [
        life.ids[(life.first_parent == entity) | (life.second_parent == entity)] for life in world.columns(Life)
    ]
    card.section("family")
    card.links("parents", [own.first_parent, own.second_parent], "The first, and then the second. A founder has none")
    card.links("living children", np.sort(np.concatenate(children)), "The eldest first")


def plugin(
    app: ecosim.App,
    reach: Annotated[float, setting("Tiles between their bodies within which mating begins", min=0)] = 0.2,
    duration: Annotated[float, setting("Seconds that a mating takes", min=0)] = 1.0,
    cost: Annotated[
        float, setting("Energy from each parent; if either cannot pay there are no children", min=0)
    ] = 120.0,
    cooldown: Annotated[float, setting("Seconds before a parent can mate again", min=0)] = 5.0,
    children: Annotated[int, setting("Born of each mating", min=0, max=100)] = 2,
    child_energy: Annotated[float, setting("The energy that each child is born with", min=0)] = 120.0,
    mutation_chance: Annotated[float, setting("The chance for each gene of each child", min=0, max=1)] = 1.0,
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
    litter = Litter(cost, children, child_energy, mutation_chance)
    own_kind = ecosim.only(own_prefab=True)
    mating = mate.bind(kin=own_kind, reach=reach, duration=duration, cooldown=cooldown, litter=litter)
    app.add_system(mature, phase="reproduce")
    app.add_system(mating.only(where="mating.partner"), phase="reproduce")
