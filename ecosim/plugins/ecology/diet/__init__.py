"""Predators and prey: which species eats which food or prey, and a hunter's reach, energy gain, rest after a kill, size
advantage and territory, and the camouflage that hides one from the other.

A hunter treats the nearest prey that it could eat as food, and prey treat the nearest such hunter as a danger.
"""

import enum
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import inf
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Danger, Energy, Food, Genome, Meal, Nearby, Query, Sense, Vector, field, only, setting
from ecosim.kernels import NEARLY_ZERO
from ecosim.plugins.ecology.diet.camouflage import (
    Camouflage,
    CamouflageSettings,
    add_camouflage,
    is_noticed,
    nearest_noticed,
)

# Rounding must not decide whether a hunter that is exactly heavy enough can eat its prey.
MASS_TOLERANCE = 1 + 1e-12


class Diet(ecosim.Settings):
    """A diet lists what one species eats, and says how it hunts."""

    eats: Annotated[tuple[str, ...], setting("Names of the food prefabs and the prey species that this species eats")]
    size_advantage: Annotated[
        float, setting("A hunter's mass must be at least this many times its prey's mass", min=0)
    ] = 0.0
    efficiency: Annotated[float, setting("Share of the prey's energy that the hunter gains", min=0, max=1)] = 0.8
    reach: Annotated[
        float, setting("Largest gap between the two bodies at which the prey is caught, in tiles", min=0)
    ] = 0.2
    digestion: Annotated[float, setting("Seconds for which a hunter rests after a kill", min=0)] = 2.0
    territory: Annotated[
        float, setting("A hunter does not hunt while it sees another of its species within this many tiles", min=0)
    ] = 0.0


class HuntState(enum.IntEnum):
    """The state says whether a hunter looks for prey, or why it does not."""

    HUNTING = 0
    DIGESTING = 1
    CROWDED = 2
    GRAZING = 3


@ecosim.component
class Hunter:
    """The hunt of an organism whose species has a diet."""

    state: HuntState = field(
        HuntState.HUNTING,
        "Whether it is hunting, digesting a kill, crowded by a rival, or grazing because it has no prey",
    )
    quarry: int = field(0, "The id of the prey that it is chasing, or 0", entity=True)
    rest: float = field(0.0, "Seconds until it hunts again", min=0, unit="s")


class CatchSettings(NamedTuple):
    """These are the settings of one species' diet that `catch` needs."""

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
    """Drop the last tick's prey, since prey move, and decide whether the hunter may hunt in this tick."""
    if hunter.quarry and meal.food == hunter.quarry:
        meal.food, meal.left = 0, 0.0
    hunter.quarry = 0
    hunter.rest = hunter.rest - ctx.dt if hunter.rest > ctx.dt + NEARLY_ZERO else 0.0
    if not has_prey:
        hunter.state = HuntState.GRAZING
    elif hunter.rest > 0:
        hunter.state = HuntState.DIGESTING
    elif territory and rivals.nearest(body.position, territory):
        hunter.state = HuntState.CROWDED
    else:
        hunter.state = HuntState.HUNTING


@ecosim.system(parallel=True)
def look_for_prey(
    body: Body, sense: Sense, hunter: Hunter, prey: Nearby[Body, Camouflage | None], ctx: Context, size_advantage: float
) -> None:
    """The nearest prey that is light enough becomes the hunter's food, unless it has seen other food that is nearer."""
    if hunter.state != HuntState.HUNTING:
        return
    heaviest = MASS_TOLERANCE * body.mass / size_advantage if size_advantage else inf
    found = prey.nearest_up_to(body.position, sense.range, heaviest)
    if found and not is_noticed(body, sense, *prey[found]):
        found = nearest_noticed(body, sense, prey, ctx, 0.0, heaviest)
    if found:
        position = prey[found][0].position
        if not sense.food or is_nearer(position, sense.food_position, body, ctx):
            sense.food = hunter.quarry = found
            sense.food_position = position


@ecosim.system
def forget_danger(danger: Danger) -> None:
    danger.hunter = 0


@ecosim.system(parallel=True)
def look_for_hunters(
    body: Body,
    sense: Sense,
    danger: Danger,
    hunters: Nearby[Body, Camouflage | None],
    ctx: Context,
    size_advantage: float,
) -> None:
    """Prey fear the nearest hunter that is heavy enough to eat them, whether or not it is hunting."""
    lightest = size_advantage * body.mass / MASS_TOLERANCE
    found = hunters.nearest_from(body.position, sense.range, lightest)
    if found and not is_noticed(body, sense, *hunters[found]):
        found = nearest_noticed(body, sense, hunters, ctx, lightest, inf)
    if found:
        position = hunters[found][0].position
        if not danger.hunter or is_nearer(position, danger.position, body, ctx):
            danger.hunter, danger.position = found, position


def is_nearer(position: Vector, other: Vector, body: Body, ctx: Context) -> bool:
    """Whether `position` is nearer to the body than `other` is. A tie is broken at random."""
    distance, other_distance = body.position.distance_to(position), body.position.distance_to(other)
    return distance < other_distance or (distance == other_distance and ctx.random() < 0.5)


@ecosim.system(random_order=True)
def catch(
    body: Body,
    energy: Energy,
    meal: Meal,
    hunter: Hunter,
    prey: Query[Body, Energy],
    ctx: Context,
    catch_settings: tuple[CatchSettings, ...],
) -> None:
    """A hunter within reach of its prey kills it.

    All species take turns in one random order. Prey is eaten only once, and a hunter that was eaten catches nothing.
    """
    if meal.food != hunter.quarry or hunter.quarry not in prey:
        return
    their_body, their_energy = prey[hunter.quarry]
    gap = body.position.distance_to(their_body.position) - body.radius - their_body.radius
    for species, reach, efficiency, digestion in catch_settings:
        is_within_reach = gap <= reach + NEARLY_ZERO and ctx.is_a(body.id, species)
        if is_within_reach and ctx.is_in_sight(body.position, their_body.position):
            energy.gain(efficiency * max(their_energy.level, 0.0), ctx)
            hunter.rest = digestion
            ctx.post("lost_at_death", -their_energy.level, hunter.quarry)
            ctx.despawn(hunter.quarry, "hunted")


def _add_systems(app: ecosim.App, species: Mapping[str, Diet]) -> None:
    foods = {food.prefab for food in app.world.columns(Food)}
    animals = {body.prefab for body, _ in app.world.columns(Body, Energy)}
    watchful = {body.prefab for body, _, _ in app.world.columns(Body, Sense, Danger)}
    app.add_system(forget_danger, phase="sense")
    for name, diet in species.items():
        if not foods.issubset(diet.eats):
            app.add_system(look_for_own_food.only(name).bind(foods=only(foods.intersection(diet.eats))), phase="sense")
        prey, advantage = animals.intersection(diet.eats), diet.size_advantage
        hunted, hunters = only(prey, compared_by="body.mass"), only(name, compared_by="body.mass")
        for system in (
            prepare_to_hunt.only(name).bind(rivals=only(name), has_prey=bool(prey), territory=diet.territory),
            look_for_prey.only(name).bind(prey=hunted, size_advantage=advantage),
            look_for_hunters.only(prey & watchful).bind(hunters=hunters, size_advantage=advantage),
        ):
            app.add_system(system, phase="sense")
    catch_settings = tuple(
        CatchSettings(name, diet.reach, diet.efficiency, diet.digestion) for name, diet in species.items()
    )
    if catch_settings:
        app.add_system(catch.only(where="hunter.quarry").bind(catch_settings=catch_settings), phase="interact")


def _warnings(species: Mapping[str, Diet], camouflaged: Iterable[str], world: ecosim.World) -> Iterator[str]:
    """Warn of diets that match no organism at the start of the run, and of camouflage that hides from nobody."""
    counts = {genome.prefab: len(genome.ids) for genome in world.columns(Genome)}
    in_hunts = {
        each for name, diet in species.items() for eaten in diet.eats if eaten in counts for each in (name, eaten)
    }
    for name in sorted(set(camouflaged) - in_hunts):
        yield f"diet.camouflage.{name} has no effect, because '{name}' neither hunts nor is hunted."
    for name, diet in species.items():
        key, prey = f"diet.species.{name}", [eaten for eaten in diet.eats if eaten in counts]
        if not counts[name]:
            yield f"{key} has no effect so far, because there is no '{name}'."
            continue
        for eaten in prey:
            if not counts[eaten]:
                yield f"{key}.eats has '{eaten}', but so far there is none."
        defaults = Diet(eats=diet.eats)
        if not prey and (unused := [setting for setting, value in diet if value != getattr(defaults, setting)]):
            yield f"{key} eats no organisms, so these have no effect: {', '.join(unused)}."


def plugin(
    app: ecosim.App,
    species: Annotated[
        dict[str, Diet],
        setting("The diet of each species, by prefab name. A species without one eats all food and no organisms"),
    ],
    camouflage: Annotated[
        dict[str, CamouflageSettings], setting("How each species hides from its hunters and its prey, by prefab name")
    ] = {},  # noqa: B006
) -> None:
    def add_components() -> None:
        for name, diet in species.items():
            app.check_prefab(name, f"diet.species.{name}")
            for eaten in diet.eats:
                app.check_prefab(eaten, f"diet.species.{name}.eats")
            if name in diet.eats and diet.size_advantage <= 1:
                problem = f"found {diet.size_advantage:g}, but to eat its own species it should be above 1"
                raise ecosim.SettingError(f"diet.species.{name}.size_advantage", problem)
            app.add_component(Hunter, to=name)
            app.add_component(Meal, to=name)

    def check_species() -> None:
        world = app.world
        can_hunt = {each[0].prefab for each in world.columns(Genome, Body, Sense, Meal, Energy, Hunter)}
        edible = {each.prefab for each in world.columns(Food)}
        edible |= {each[0].prefab for each in world.columns(Genome, Body, Energy)}
        for name, diet in species.items():
            if name not in can_hunt:
                raise ecosim.SettingError(
                    f"diet.species.{name}", "the prefab needs a genome, a body, a sense and energy"
                )
            for eaten in sorted(set(diet.eats) - edible):
                problem = f"'{eaten}' is neither food nor an organism with a body and energy"
                raise ecosim.SettingError(f"diet.species.{name}.eats", problem)

    app.require("sensing")
    app.add_warnings(partial(_warnings, species, camouflage))
    for name, settings in sorted(camouflage.items()):
        add_camouflage(app, name, settings)
    app.add_component(Danger, to=(Body, Sense))
    app.add_colouring("hunt", Hunter, "state", colours=("#ef2f32", "#ffeb51", "#ff9a86", "#56b4e9"))
    app.after_loading(add_components)
    app.after_prefabs(check_species)
    app.after_prefabs(partial(_add_systems, app, dict(sorted(species.items()))))
