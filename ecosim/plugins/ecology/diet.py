"""Who eats whom. A hunter sees the nearest prey that it could eat as food, and prey see the nearest such hunter."""

import enum
from collections.abc import Iterator, Mapping
from functools import partial
from math import inf
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Danger, Energy, Food, Genome, Meal, Nearby, Query, Sense, Vector, field, only, setting
from ecosim.kernels import NEARLY_ZERO

# Rounding must not decide whether a hunter that is exactly heavy enough can eat its prey.
LEEWAY = 1 + 1e-12


class Diet(ecosim.Settings):
    eats: Annotated[tuple[str, ...], setting("Prefabs of food, and species")]
    size_advantage: Annotated[float, setting("Its mass must be at least this many times its prey's", min=0)] = 0.0
    efficiency: Annotated[float, setting("The share of its prey's energy that it gains", min=0, max=1)] = 0.8
    reach: Annotated[float, setting("Tiles between their bodies within which it catches its prey", min=0)] = 0.2
    digestion: Annotated[float, setting("Seconds after a kill for which it does not hunt", min=0)] = 2.0
    territory: Annotated[
        float, setting("It does not hunt with another of its kind in sight within so many tiles", min=0)
    ] = 0.0


class Hunt(enum.IntEnum):
    HUNTING = 0
    DIGESTING = 1
    CROWDED = 2
    GRAZING = 3


@ecosim.component
class Hunter:
    """An organism with a diet of its own."""

    state: Hunt = field(Hunt.HUNTING, "Whether it looks for prey, or why not")
    quarry: int = field(0, "The id of the prey that it sees as its nearest food, or 0", entity=True)
    rest: float = field(0.0, "Seconds until it hunts again", min=0, unit="s")


class Appetite(NamedTuple):
    """What a species needs to catch its prey, and what comes of a kill."""

    species: str
    reach: float
    efficiency: float
    digestion: float


@ecosim.system(parallel=True)
def look_for_own_food(body: Body, sense: Sense, foods: Nearby[Food]) -> None:
    """A species with a diet overlooks the food that is not part of it."""
    sense.food = foods.nearest(body.position, sense.range)
    sense.food_position = foods[sense.food].position if sense.food else Vector(0, 0)


@ecosim.system(parallel=True)
def prepare_to_hunt(
    body: Body, meal: Meal, hunter: Hunter, rivals: Nearby[Body], ctx: Context, has_prey: bool, territory: float
) -> None:
    """Prey move, so it chooses afresh in each tick. It does not hunt while it digests, or with a rival in sight."""
    if hunter.quarry and meal.food == hunter.quarry:
        meal.food, meal.left = 0, 0.0
    hunter.quarry = 0
    hunter.rest = hunter.rest - ctx.dt if hunter.rest > ctx.dt + NEARLY_ZERO else 0.0
    if not has_prey:
        hunter.state = Hunt.GRAZING
    elif hunter.rest > 0:
        hunter.state = Hunt.DIGESTING
    elif territory and rivals.nearest(body.position, territory):
        hunter.state = Hunt.CROWDED
    else:
        hunter.state = Hunt.HUNTING


@ecosim.system(parallel=True)
def look_for_prey(
    body: Body, sense: Sense, hunter: Hunter, prey: Nearby[Body], ctx: Context, size_advantage: float
) -> None:
    """It sees the nearest prey that is light enough as its food, unless it has seen other food that is nearer."""
    if hunter.state != Hunt.HUNTING:
        return
    heaviest = LEEWAY * body.mass / size_advantage if size_advantage else inf
    if found := prey.nearest_up_to(body.position, sense.range, heaviest):
        place = prey[found].position
        if not sense.food or is_nearer(place, sense.food_position, body, ctx):
            sense.food = hunter.quarry = found
            sense.food_position = place


@ecosim.system
def forget_danger(danger: Danger) -> None:
    danger.hunter = 0


@ecosim.system(parallel=True)
def look_for_hunters(
    body: Body, sense: Sense, danger: Danger, hunters: Nearby[Body], ctx: Context, size_advantage: float
) -> None:
    """It fears the nearest hunter that is heavy enough to eat it, whether or not that one is hunting."""
    if found := hunters.nearest_from(body.position, sense.range, size_advantage * body.mass / LEEWAY):
        place = hunters[found].position
        if not danger.hunter or is_nearer(place, danger.position, body, ctx):
            danger.hunter, danger.position = found, place


def is_nearer(place: Vector, other: Vector, body: Body, ctx: Context) -> bool:
    """If the two are equally near, either may count as nearer."""
    distance, other_distance = body.position.distance_to(place), body.position.distance_to(other)
    return distance < other_distance or (distance == other_distance and ctx.random() < 0.5)


@ecosim.system(random_order=True)
def catch(
    body: Body,
    energy: Energy,
    meal: Meal,
    hunter: Hunter,
    prey: Query[Body, Energy],
    ctx: Context,
    appetites: tuple[Appetite, ...],
) -> None:
    """All species take turns in one random order. Prey is eaten once, and a hunter that is eaten catches nothing."""
    if meal.food != hunter.quarry or hunter.quarry not in prey:
        return
    their_body, their_energy = prey[hunter.quarry]
    gap = body.position.distance_to(their_body.position) - body.radius - their_body.radius
    for species, reach, efficiency, digestion in appetites:
        is_within_reach = gap <= reach + NEARLY_ZERO and ctx.is_a(body.id, species)
        if is_within_reach and ctx.is_in_sight(body.position, their_body.position):
            energy.gain(efficiency * max(their_energy.level, 0.0), ctx)
            hunter.rest = digestion
            ctx.post("lost_at_death", -their_energy.level, hunter.quarry)
            ctx.despawn(hunter.quarry, "hunted")


def _add_systems(app: ecosim.App, species: Mapping[str, Diet]) -> None:
    foods = {food.prefab for food in app.world.columns(Food)}
    animals = {body.prefab for body, _ in app.world.columns(Body, Energy)}
    wary = {body.prefab for body, _, _ in app.world.columns(Body, Sense, Danger)}
    app.add_system(forget_danger, phase="sense")
    for name, diet in species.items():
        if not foods.issubset(diet.eats):
            app.add_system(look_for_own_food.only(name).bind(foods=only(foods.intersection(diet.eats))), phase="sense")
        prey, advantage = animals.intersection(diet.eats), diet.size_advantage
        hunted, hunters = only(prey, compared_by="body.mass"), only(name, compared_by="body.mass")
        for system in (
            prepare_to_hunt.only(name).bind(rivals=only(name), has_prey=bool(prey), territory=diet.territory),
            look_for_prey.only(name).bind(prey=hunted, size_advantage=advantage),
            look_for_hunters.only(prey & wary).bind(hunters=hunters, size_advantage=advantage),
        ):
            app.add_system(system, phase="sense")
    appetites = tuple(Appetite(name, diet.reach, diet.efficiency, diet.digestion) for name, diet in species.items())
    if appetites:
        app.add_system(catch.only(where="hunter.quarry").bind(appetites=appetites), phase="interact")


def _warnings(species: Mapping[str, Diet], world: ecosim.World) -> Iterator[str]:
    """Of diets that match nothing at the start."""
    counts = {genome.prefab: len(genome.ids) for genome in world.columns(Genome)}
    for name, diet in species.items():
        key, prey = f"diet.species.{name}", [eaten for eaten in diet.eats if eaten in counts]
        if not counts[name]:
            yield f"{key} has no effect so far, because there is no '{name}'."
            continue
        for eaten in prey:
            if not counts[eaten]:
                yield f"{key}.eats has '{eaten}', but so far there is none."
        usual = Diet(eats=diet.eats)
        if not prey and (unused := [setting for setting, value in diet if value != getattr(usual, setting)]):
            yield f"{key} eats no organisms, so these have no effect: {', '.join(unused)}."


def plugin(
    app: ecosim.App,
    species: Annotated[dict[str, Diet], setting("Each one's diet. The others eat all food, and no organisms")],
) -> None:
    def equip() -> None:
        for name, diet in species.items():
            app.check_prefab(name, f"diet.species.{name}")
            for eaten in diet.eats:
                app.check_prefab(eaten, f"diet.species.{name}.eats")
            if name in diet.eats and diet.size_advantage <= 1:
                problem = f"found {diet.size_advantage:g}, but to eat its own kind it should be above 1"
                raise ecosim.SettingError(f"diet.species.{name}.size_advantage", problem)
            app.add_component(Hunter, to=name)
            app.add_component(Meal, to=name)

    def check() -> None:
        world = app.world
        able = {each[0].prefab for each in world.columns(Genome, Body, Sense, Meal, Energy, Hunter)}
        edible = {each.prefab for each in world.columns(Food)}
        edible |= {each[0].prefab for each in world.columns(Genome, Body, Energy)}
        for name, diet in species.items():
            if name not in able:
                raise ecosim.SettingError(f"diet.species.{name}", "needs a genome, a body, a sense and energy")
            for eaten in sorted(set(diet.eats) - edible):
                problem = f"'{eaten}' is neither food nor an organism with a body and energy"
                raise ecosim.SettingError(f"diet.species.{name}.eats", problem)

    app.require("sensing")
    app.add_warnings(partial(_warnings, species))
    app.add_component(Danger, to=(Body, Sense))
    app.add_colouring("hunt", Hunter, "state", colours=("#ef2f32", "#ffeb51", "#ff9a86", "#56b4e9"))
    app.after_loading(equip)
    app.after_prefabs(check)
    app.after_prefabs(partial(_add_systems, app, dict(sorted(species.items()))))
