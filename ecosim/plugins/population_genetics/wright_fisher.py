"""The Wright-Fisher life cycle: every so many ticks, a fixed number of children replace all the adults.

Each child's parents are drawn at random from the whole arena, with replacement, in proportion to their
`Viability.chance`. It is the life cycle that most formulas of population genetics assume.
"""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import (
    Body,
    Context,
    Counter,
    Energy,
    Fertility,
    Genome,
    Life,
    Offspring,
    Query,
    Sex,
    Vector,
    Viability,
    setting,
)
from ecosim.genetics import (
    Kin,
    MatingRule,
    add_life_cycle,
    can_mate,
    choice_of,
    dispersal,
    dispersed,
    grow_older,
    is_clonal,
)
from ecosim.kernels import Array

# The adults and their children exist together for a moment, and a world holds at most twice this many entities.
MAX_POPULATION = 2_500_000
# A mother meets this many candidates. If none will do, another mother is drawn in her place.
CANDIDATES = 100
# A generation stays smaller than it should be if this many mothers for each child are not enough.
MOTHERS_PER_CHILD = 20
PLACEMENT_TRIES = 1_000


@ecosim.system
def replace_generation(
    adults: Query[Body, Viability | None, Sex | None, Offspring | None, Energy | None],
    kin: Kin,
    ctx: Context,
    choice: MatingRule | None,
    population: int,
    every: int,
    selfing: bool,
    mutation_chance: float,
) -> None:
    if ctx.tick % every != 0:
        return

    ids, as_mother, as_father = np.empty(len(adults), np.int64), np.empty(len(adults)), np.empty(len(adults))
    for row, (body, viability, sex, offspring, _energy) in enumerate(adults):
        fitness = 1.0 if viability is None else viability.chance
        fertility = 1.0 if offspring is None or offspring.litter < 0 else offspring.litter
        ids[row] = body.id
        as_mother[row] = fitness * fertility if sex is None or not sex.is_male else 0.0
        as_father[row] = fitness if sex is None or sex.is_male else 0.0
    mothers, fathers = np.cumsum(as_mother), np.cumsum(as_father)

    born = tried = 0
    while born < population and tried < MOTHERS_PER_CHILD * population and (mother := draw(ids, mothers, ctx)):
        tried += 1
        body, _viability, _sex, offspring, _energy = adults[mother]
        father = 0 if is_clonal(offspring) else find_father(mother, ids, fathers, selfing, kin, choice, ctx)
        if father == 0 and not is_clonal(offspring):
            continue
        child = ctx.spawn_child(mother, father, birthplace(body, offspring, ctx), mutation_chance)
        if child == 0:
            break
        born += 1
        if (energy := adults[child][4]) is not None:
            ctx.post("born", energy.level, child)

    for body, _viability, _sex, _offspring, energy in adults:
        if energy is not None:
            ctx.post("lost_at_death", -energy.level, body.id)
        ctx.despawn(body.id, "replaced")


def draw(ids: Array, running_totals: Array, ctx: Context) -> int:
    """One of the ids, in proportion to its weight, or 0 if no weight is above 0."""
    if len(ids) == 0 or not running_totals[-1] > 0:
        return 0
    # The first total that reaches a number above 0 cannot be that of an id whose weight is 0.
    return int(ids[np.searchsorted(running_totals, (1 - ctx.random()) * running_totals[-1])])


def find_father(
    mother: int, ids: Array, fathers: Array, selfing: bool, kin: Kin, choice: MatingRule | None, ctx: Context
) -> int:
    """The first candidate with whom she can mate, or 0."""
    for _ in range(CANDIDATES):
        father = draw(ids, fathers, ctx)
        if father == 0 or ((selfing or father != mother) and can_mate(mother, father, kin, choice)):
            return father
    return 0


def birthplace(mother: Body, offspring: Offspring | None, ctx: Context) -> Vector:
    """Anywhere that is clear of obstacles, or near the mother if she has a `dispersal`."""
    if (sd := dispersal(offspring, -1.0)) >= 0:
        return dispersed(mother, sd, ctx)
    for _ in range(PLACEMENT_TRIES):
        place = Vector(ctx.uniform(0.0, ctx.size.x), ctx.uniform(0.0, ctx.size.y))
        if not ctx.touches_wall(place, mother.radius):
            return place
    return mother.position


@ecosim.system
def count_generation(ctx: Context, generations: Counter, every: int) -> None:
    if ctx.tick % every == 0:
        generations.add(1)


def check_one_life_cycle(app: ecosim.App, prefab: str) -> None:
    key = f"wright_fisher.population.{prefab}"
    if "reproduction" in app.settings and any(each.prefab == prefab for each in app.world.columns(Fertility)):
        raise ecosim.SettingError(key, "it already breeds by [reproduction]; switch that off, or remove its fertility")
    if "breeding" in app.settings:
        species = app.settings["breeding"].get("species")
        if species is None or prefab in species:
            raise ecosim.SettingError(key, "it already breeds by [breeding]; switch that off, or set breeding.species")


def plugin(
    app: ecosim.App,
    population: Annotated[
        dict[str, Annotated[int, setting("Number of children in each generation", min=1, max=MAX_POPULATION)]],
        setting("The prefabs that have this life cycle, each with the number of children in a generation"),
    ] = {"organism": 100},  # noqa: B006
    every: Annotated[int, setting("Ticks that a generation lasts", min=1)] = 1,
    selfing: Annotated[
        bool, setting("Whether a hermaphrodite can be both parents of a child, as the textbook formulas assume")
    ] = True,
    mutation_chance: Annotated[
        float, setting("Factor by which each gene's rate of mutation is multiplied", min=0, max=1)
    ] = 1.0,
) -> None:
    prefabs = sorted(population)
    generations = app.add_counter("generations")

    def add_components() -> None:
        for prefab in prefabs:
            app.check_prefab(prefab, f"wright_fisher.population.{prefab}")
            for component in (Body, Genome, Life):
                app.add_component(component, to=prefab)

    def add_systems() -> None:
        replace = replace_generation.bind(every=every, selfing=selfing, mutation_chance=mutation_chance)
        for prefab in prefabs:
            check_one_life_cycle(app, prefab)
            own, choice = ecosim.only(prefab), choice_of(app, prefab)
            add_life_cycle(app, prefab)
            app.add_system(grow_older.only(prefab), phase="reproduce")
            app.add_system(replace.bind(adults=own, kin=own, choice=choice, population=population[prefab]), "reproduce")
        app.add_system(count_generation.bind(generations=generations, every=every), phase="reproduce")

    def all_have_sexes(world: ecosim.World) -> bool:
        return {*prefabs} <= {sex.prefab for sex in world.columns(Sex)}

    def nothing_mutates(world: ecosim.World) -> bool:
        return not any(gene.mutation and gene.rate for prefab in prefabs for gene in world.genes(prefab).values())

    if not prefabs:
        raise ecosim.SettingError("wright_fisher.population", "it should name a prefab, as in { organism = 100 }")
    app.after_loading(add_components)
    app.after_prefabs(add_systems)
    app.warn_if_set("selfing", because="the organisms have two sexes", when=all_have_sexes)
    app.warn_if_set("mutation_chance", because="no gene mutates", when=nothing_mutates)
