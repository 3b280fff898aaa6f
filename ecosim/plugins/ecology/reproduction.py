"""Mating, cloning and births in an ecosystem: the reach, duration, energy cost and cooldown of a mating, the number and
energy of the children, where they appear, and the probability that their genes mutate.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Energy, Fertility, Genome, Life, Mating, Meal, Offspring, Query, Sex, Vector, setting
from ecosim.genetics import add_life_cycle, dispersal, dispersed, litter_size
from ecosim.kernels import NEARLY_ZERO


class BirthSettings(NamedTuple):
    """These settings say what a mating costs each parent, and what children it gives."""

    cost: float
    children: int
    child_energy: float
    mutation_chance: float


Parents = Query[Body, Energy, Mating, Genome, Offspring | None]


def price(count: int, births: BirthSettings) -> float:
    """The energy that a litter costs both parents together, in proportion to its size."""
    return 2 * births.cost * (1.0 if count == births.children else count / max(births.children, 1))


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
    mating: Mating,
    sex: Sex | None,
    offspring: Offspring | None,
    _: Fertility,
    _energy: Energy,
    kin: Parents,
    ctx: Context,
    reach: float,
    duration: float,
    cooldown: float,
    births: BirthSettings,
) -> None:
    """A couple that is within reach mates, and at the end has children. The partner with the lower id acts for both."""
    if mating.partner <= body.id or mating.partner not in kin:
        return
    their_body, _their_energy, theirs, _genome, _offspring = kin[mating.partner]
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
    if sex is None:
        take_turns = offspring is None
        is_mother = take_turns or ctx.random() < 0.5
    else:
        take_turns, is_mother = False, not sex.is_male
    mother, father = (body.id, theirs.id) if is_mother else (theirs.id, body.id)
    bear_litter(mother, father, take_turns, kin, ctx, births)


@ecosim.system
def bud(
    mating: Mating,
    sex: Sex | None,
    _: Fertility,
    _offspring: Offspring,
    kin: Parents,
    ctx: Context,
    cooldown: float,
    births: BirthSettings,
) -> None:
    """A clonal organism has a litter alone as soon as it is ready, unless it is male."""
    if mating.ready and mating.id in kin and (sex is None or not sex.is_male):
        mating.ready, mating.rest = False, cooldown
        bear_litter(mating.id, 0, False, kin, ctx, births)


def bear_litter(mother: int, father: int, take_turns: bool, kin: Parents, ctx: Context, births: BirthSettings) -> None:
    """The parents pay for a litter, and it is born. A clone's `father` is 0.

    With `take_turns`, the two are equals, and a coin toss for each child says which is its first parent.
    """
    her_body, her_energy, _, _genome, offspring = kin[mother]
    his_body, his_energy, _his_mating, _his_genome, _his_offspring = kin[father or mother]
    share = 1.0 if father == 0 else 0.5 if offspring is None else offspring.mother_share
    count = litter_size(offspring, births.children, ctx)
    while her_energy.level < price(count, births) * share or his_energy.level < price(count, births) * (1 - share):
        if offspring is None or count == 0:
            return
        count -= 1
    her_energy.level -= price(count, births) * share
    his_energy.level -= price(count, births) * (1 - share)
    ctx.post("mating", -price(count, births))

    sd = dispersal(offspring, -1.0)
    for _child in range(count):
        first, second = (his_body, mother) if take_turns and ctx.random() >= 0.5 else (her_body, father)
        place = place_near(first, ctx) if sd < 0 else dispersed(first, sd, ctx)
        if child := ctx.spawn_child(first.id, second, place, births.mutation_chance):
            kin[child][1].level = births.child_energy
            ctx.post("born", births.child_energy)


def place_near(parent: Body, ctx: Context) -> Vector:
    """A random position within three radii of the parent along each axis, and not beyond a wall."""
    offset = Vector(ctx.uniform(-3, 3), ctx.uniform(-3, 3)) * parent.radius
    return ctx.slide(parent.position, offset, parent.radius)


def plugin(
    app: ecosim.App,
    reach: Annotated[
        float, setting("Largest gap between two partners' bodies at which mating starts, in tiles", min=0)
    ] = 0.2,
    duration: Annotated[float, setting("Seconds that a mating takes", min=0)] = 1.0,
    cost: Annotated[
        float,
        setting(
            "Energy that each parent pays for a mating. If either cannot pay, there are no children. A prefab's "
            "`offspring` can share the cost unequally, and change it with the size of the litter",
            min=0,
        ),
    ] = 120.0,
    cooldown: Annotated[float, setting("Seconds before a parent can mate again", min=0)] = 5.0,
    children: Annotated[
        int, setting("Number of children from each mating, unless offspring.litter sets it", min=0, max=100)
    ] = 2,
    child_energy: Annotated[float, setting("Energy that each child is born with", min=0)] = 120.0,
    mutation_chance: Annotated[float, setting("Probability that each gene of each child mutates", min=0, max=1)] = 1.0,
) -> None:
    def warnings(world: ecosim.World) -> Iterator[str]:
        given = max(children, 1 if world.columns(Fertility, Offspring) else 0) * child_energy
        if given > 2 * cost and world.columns(Fertility):
            yield (
                f"mating creates energy: parents pay {2 * cost:g} and their children get {given:g}, "
                "so the population can grow without food. Raise reproduction.cost or lower reproduction.child_energy."
            )

    def nothing_mutates(world: ecosim.World) -> bool:
        return not any(gene.mutation for each in world.columns(Fertility) for gene in world.genes(each.prefab).values())

    def add_life_cycles() -> None:
        for fertility in app.world.columns(Fertility):
            add_life_cycle(app, fertility.prefab)

    app.add_warnings(warnings)
    app.warn_if_set("mutation_chance", because="no gene has a step", when=nothing_mutates)
    for component in (Life, Mating, Meal):
        app.add_component(component, to=Fertility)
    births = BirthSettings(cost, children, child_energy, mutation_chance)
    same_species = ecosim.only(own_prefab=True)
    mating = mate.bind(kin=same_species, reach=reach, duration=duration, cooldown=cooldown, births=births)
    app.add_system(mature, phase="reproduce")
    app.add_system(mating.only(where="mating.partner"), phase="reproduce")
    budding = bud.bind(kin=same_species, cooldown=cooldown, births=births)
    app.add_system(budding.only(where="offspring.clonal"), phase="reproduce")
    app.after_prefabs(add_life_cycles)
