"""Who eats whom. A hunter sees the nearest prey that it could eat as food, and prey see the nearest such hunter."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Danger, Energy, Food, Genome, Meal, Sense, field, setting
from ecosim.kernels import (
    NEARLY_ZERO,
    Array,
    Grid,
    Walls,
    build_grid,
    first_hit,
    in_place,
    jittered,
    kernel,
    nearest,
    nearest_up_to,
    row_of,
    span,
    uniform,
)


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


@in_place
def forget_quarry(dt: float, quarry: Array, rest: Array, food: Array, eating_left: Array) -> None:
    """Prey move, so a hunter chooses afresh in each tick."""
    for row in span(0, len(quarry)):
        if quarry[row] and food[row] == quarry[row]:
            food[row], eating_left[row] = 0, 0.0
        quarry[row] = 0
        rest[row] = rest[row] - dt if rest[row] > dt + NEARLY_ZERO else 0.0


@kernel
def crowded(walls: Walls, key: int, position: Array, territory: float) -> Array:
    """Whether each has another in sight within its territory."""
    grid, found = build_grid(position, 0.5), np.empty(len(position), np.bool_)
    for place, row in enumerate(grid[1]):
        found[row] = nearest(grid, walls, key, place, position[row, 0], position[row, 1], territory) >= 0
    return found


@kernel
def jittered_grid(key: int, ids: Array, position: Array) -> Grid:
    points = np.empty_like(position)
    for row in range(len(ids)):
        points[row, 0], points[row, 1] = jittered(key, ids[row], position[row, 0], position[row, 1])
    return build_grid(points, 0.5)


@in_place
def see_nearer(
    start: int,
    stop: int,
    grid: Grid,
    walls: Walls,
    key: int,
    their_ids: Array,
    their_position: Array,
    their_value: Array,
    limit: Array,
    position: Array,
    reach: Array,
    seen: Array,
    seen_at: Array,
) -> None:
    """Let each see the nearest of them whose value is at most its own `limit`, unless it sees something nearer."""
    for row in span(start, stop):
        x, y, within = position[row, 0], position[row, 1], reach[row]
        if limit[row] == -np.inf:
            continue
        if seen[row]:
            dx, dy = seen_at[row, 0] - x, seen_at[row, 1] - y
            within = np.sqrt(dx * dx + dy * dy)
        found = nearest_up_to(grid, walls, key, -1, x, y, within, their_value, limit[row])
        if found < 0:
            continue
        if seen[row]:
            # The search also finds one that is just as near, which would favour whichever prefab is searched last.
            dx, dy = their_position[found, 0] - x, their_position[found, 1] - y
            lots = uniform(key, their_ids[found], 2), uniform(key, seen[row], 2)
            if (np.sqrt(dx * dx + dy * dy), lots[0]) > (within, lots[1]):
                continue
        seen[row] = their_ids[found]
        seen_at[row, 0], seen_at[row, 1] = their_position[found, 0], their_position[found, 1]


@kernel
def catches(
    directory: Array,
    walls: Walls,
    key: int,
    reach: float,
    ids: Array,
    position: Array,
    radius: Array,
    quarry: Array,
    food: Array,
    prey_ids: Array,
    prey_position: Array,
    prey_radius: Array,
) -> tuple[Array, Array]:
    """A lot for each hunter that has reached the quarry it chose, and the rows of the two."""
    lots, rows = np.empty(len(ids)), np.empty((len(ids), 2), np.int64)
    count = 0
    for row in range(len(ids)):
        prey = row_of(directory, prey_ids, quarry[row]) if quarry[row] and food[row] == quarry[row] else -1
        if prey < 0:
            continue
        x, y = position[row, 0], position[row, 1]
        dx, dy = prey_position[prey, 0] - x, prey_position[prey, 1] - y
        touch = radius[row] + prey_radius[prey] + reach + NEARLY_ZERO
        if dx * dx + dy * dy <= touch * touch and first_hit(walls, x, y, dx, dy, 0.0)[0] > 1.0:
            lots[count], rows[count, 0], rows[count, 1] = uniform(key, ids[row], 0), row, prey
            count += 1
    return lots[:count], rows[:count]


class Prey(NamedTuple):
    body: Any
    energy: Any


class Eater(NamedTuple):
    """The columns of a species that has a diet, and of what it eats."""

    diet: Diet
    body: Any
    sense: Any
    meal: Any
    energy: Any
    hunter: Any
    foods: Sequence[Any]
    prey: Sequence[Prey]


class FoodWeb(ecosim.System):
    transient = ("diets", "eaters")

    def __init__(self, diets: Mapping[str, Diet]) -> None:
        self.diets = diets

    @cached_property
    def eaters(self) -> list[Eater]:
        foods, prey = self.columns(Food), [Prey(*columns) for columns in self.columns(Body, Energy)]
        return [
            Eater(
                diet := self.diets[columns[0].prefab],
                *columns,
                [each for each in foods if each.prefab in diet.eats],  # type: ignore[call-arg]
                [each for each in prey if each.body.prefab in diet.eats],
            )
            for columns in self.columns(Body, Sense, Meal, Energy, Hunter)
            if columns[0].prefab in self.diets
        ]


class Spotting(FoodWeb):
    def process(self, dt: float) -> None:
        wary = {each[0].prefab: each for each in self.columns(Body, Sense, Danger)}
        for _, _, danger in wary.values():
            danger.hunter.fill(0)
        for diet, body, sense, meal, _, hunter, foods, prey in self.eaters:
            forget_quarry(dt, hunter.quarry, hunter.rest, meal.food, meal.left)
            seeing = body.position, sense.range, sense.food, sense.food_position
            if len(foods) < len(self.columns(Food)):
                sense.food.fill(0)
                for food in foods:
                    self.look(food, food.energy, np.full(len(body.ids), np.inf), seeing)
            if not prey:
                hunter.state.fill(Hunt.GRAZING.value)
                continue
            hunter.state.fill(Hunt.HUNTING.value)
            if diet.territory:
                hunter.state[crowded(self.world.walls, self.world.key, body.position, diet.territory)] = (
                    Hunt.CROWDED.value
                )
            hunter.state[hunter.rest > 0] = Hunt.DIGESTING.value
            plant, hungry = sense.food.copy(), np.where(hunter.state == Hunt.HUNTING.value, body.mass, -np.inf)
            for their_body, _ in prey:
                needed = diet.size_advantage * their_body.mass
                self.look(their_body, needed, hungry, seeing)
                if their_body.prefab in wary:
                    _, their_sense, danger = wary[their_body.prefab]
                    fearing = their_body.position, their_sense.range, danger.hunter, danger.position
                    self.look(body, -body.mass, -needed, fearing)
            hunter.quarry = sense.food * (sense.food != plant)

    def look(self, seen: Any, value: Array, limit: Array, seeing: tuple[Array, ...]) -> None:
        world, them = self.world, (seen.ids, seen.position, value)
        if len(value) and len(limit):
            grid = jittered_grid(world.key, seen.ids, seen.position)
            world.parallel(see_nearer, len(limit), grid, world.walls, world.key, *them, limit, *seeing)


class Hunting(FoodWeb):
    """Catches take effect in an order drawn by lot. Prey is eaten once, and a hunter that is eaten catches nothing."""

    def process(self, dt: float) -> None:
        world, found = self.world, []
        for eater in self.eaters:
            rules = world.directory, world.walls, world.key, eater.diet.reach
            hunters = eater.body.ids, eater.body.position, eater.body.radius, eater.hunter.quarry, eater.meal.food
            for prey in eater.prey:
                lots, rows = catches(*rules, *hunters, prey.body.ids, prey.body.position, prey.body.radius)
                found += [(lot, eater, prey, pair) for lot, pair in zip(lots.tolist(), rows.tolist(), strict=True)]
        dead: dict[int, None] = {}
        for _, eater, prey, (row, prey_row) in sorted(found, key=lambda catch: catch[0]):
            if eater.body.ids.item(row) not in dead and (victim := prey.body.ids.item(prey_row)) not in dead:
                dead[victim] = None
                self.devour(eater, row, prey, prey_row)
        if dead:
            self.despawn(list(dead), "hunted")

    def devour(self, eater: Eater, row: int, prey: Prey, prey_row: int) -> None:
        held, level = prey.energy.level.item(prey_row), eater.energy.level.item(row)
        meat = eater.diet.efficiency * max(held, 0.0)
        wasted = max(meat - max(eater.energy.capacity.item(row) - level, 0.0), 0.0)
        eater.energy.level[row], eater.hunter.rest[row] = level + meat - wasted, eater.diet.digestion
        accounts = self.world.ledger[eater.body.prefab]
        accounts["eaten"] += meat
        accounts["lost_at_cap"] -= wasted
        self.world.ledger[prey.body.prefab]["lost_at_death"] -= held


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
    app.add_system(Spotting(species), phase="sense", reseed=False)
    app.add_system(Hunting(species), phase="interact", reseed=False)
