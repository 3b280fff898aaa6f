"""Parts of the arena with their own food, costs and founders, walls between them, and metrics for each."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
import pydantic

import ecosim
from ecosim import Body, Costs, Energy, Food, Genome, Obstacle, Patch, setting
from ecosim.kernels import Array
from ecosim.plugins.ecology.regions.tools import RegionTools

MAX_REGIONS = 64
TINTS = "#56b4e914", "#e69f0014", "#cc79a714", "#009e7314"

Corner = Annotated[int, setting("Tiles", min=0)]
Side = Annotated[int, setting("Tiles", min=1)]
# Lets `false` take back an inherited region.
BUT_FALSE = pydantic.BeforeValidator(
    lambda areas: {name: each for name, each in areas.items() if each is not False} if type(areas) is dict else areas
)
# Below such a validator, pydantic no longer takes a list for a tuple.
AS_TUPLE = pydantic.BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value)


class RegionFood(ecosim.Settings):
    count: Annotated[int, setting("Items in the region; with a rate, those at the start", min=0)] = 0
    rate: Annotated[float | None, setting("Items a second, instead of a constant count", min=0), ecosim.OR_FALSE] = None
    energy: Annotated[float | None, setting("What an item gives; unset, as the prefab 'food' says", min=0)] = None


class RegionCosts(ecosim.Settings):
    living: Annotated[float, setting("Times metabolism.upkeep", min=0)] = 1.0
    moving: Annotated[float, setting("Times metabolism.effort", min=0)] = 1.0
    sensing: Annotated[float, setting("Times metabolism.sense_cost", min=0)] = 1.0


class Region(ecosim.Settings):
    rect: Annotated[tuple[Corner, Corner, Side, Side], setting("x, y, width, height, in whole tiles"), AS_TUPLE]
    food: Annotated[RegionFood | None, setting("Its own food; unset, a share of the arena's"), ecosim.OR_FALSE] = None
    costs: Annotated[RegionCosts | None, setting("For whoever is there"), ecosim.OR_FALSE] = None
    spawn: Annotated[
        dict[str, Annotated[int, setting("Founders", min=0)]], setting("Founders that start here, by prefab")
    ] = {}  # noqa: RUF012

    @property
    def edges(self) -> tuple[int, int, int, int]:
        x, y, width, height = self.rect
        return x, y, x + width, y + height

    def holds(self, world: ecosim.World, position: Array) -> Array:
        left, top, right, bottom = _bounds(world, self)
        x, y = position.T
        return (left <= x) & (x < right) & (top <= y) & (y < bottom)


def _bounds(world: ecosim.World, region: Region) -> tuple[float, float, float, float]:
    """A region has its left and top edges. It has the other two only where they are the arena's."""
    (left, top, right, bottom), (width, height) = region.edges, world.size
    return left, top, right if right < width else math.inf, bottom if bottom < height else math.inf


@ecosim.system(parallel=True)
def charge_local_costs(body: Body, costs: Costs, bounds: Array, factors: Array) -> None:
    """Each array has a row for each region that has costs of its own."""
    x, y = body.position
    costs.living = costs.moving = costs.sensing = 1.0
    for region in range(len(bounds)):
        left, top, right, bottom = bounds[region, 0], bounds[region, 1], bounds[region, 2], bounds[region, 3]
        if (left <= x) & (x < right) & (top <= y) & (y < bottom):
            costs.living, costs.moving, costs.sensing = factors[region, 0], factors[region, 1], factors[region, 2]


class Settlers(ecosim.System):
    transient = ("areas",)

    def __init__(self, areas: Mapping[str, Region]) -> None:
        self.areas = areas

    def start(self) -> None:
        for region in self.areas.values() if self.world.tick == 0 else ():
            for prefab, count in sorted(region.spawn.items()):
                self.spawn(prefab, count, within=region.rect)


def _shared(one: Region, other: Region) -> tuple[int, int, int, int]:
    """The x, y, width and height of what two regions share. A side is negative if they are apart."""
    left, top = map(max, one.edges[:2], other.edges[:2])
    right, bottom = map(min, one.edges[2:], other.edges[2:])
    return left, top, right - left, bottom - top


def _borders(areas: Mapping[str, Region], thickness: float, gap: float) -> Iterator[tuple[float, ...]]:
    """A wall on either side of the gap in the middle of each border, as `Fixtures.obstacles` takes them."""
    for one, other in itertools.combinations(areas.values(), 2):
        x, y, width, height = _shared(one, other)
        length, half = width + height, thickness / 2
        if min(width, height) == 0 and length > gap:
            for start, end in [(0, (length - gap) / 2), ((length + gap) / 2, length)] if gap else [(0, length)]:
                box = (x - half, y + start, x + half, y + end) if height else (x + start, y - half, x + end, y + half)
                yield *box, 0, 1


def _check_places(world: ecosim.World, areas: Mapping[str, Region]) -> None:
    if len(areas) > MAX_REGIONS:
        raise ecosim.SettingError("regions.areas", f"found {len(areas):,}, but the limit is {MAX_REGIONS}")
    width, height = world.size
    for name, region in areas.items():
        key, tiles = f"regions.areas.{name}", region.rect[2] * region.rect[3]
        ecosim.check_name(name, key)
        if region.edges[2] > width or region.edges[3] > height:
            problem = f"found {list(region.rect)}, which reaches outside the arena of {width:g} x {height:g}"
            raise ecosim.SettingError(f"{key}.rect", problem)
        if region.food and region.food.count > tiles:
            problem = f"found {region.food.count:,}, but the region has only {ecosim.counted(tiles, 'tile')}"
            raise ecosim.SettingError(f"{key}.food.count", problem)
    for one, other in itertools.combinations(areas, 2):
        if min(_shared(areas[one], areas[other])[2:]) > 0:
            raise ecosim.SettingError(f"regions.areas.{other}.rect", f"overlaps the region '{one}'")


def _add_patches(app: ecosim.App, areas: Mapping[str, Region]) -> None:
    grown = [(region.rect, region.food) for region in areas.values() if region.food]
    if grown:
        app.require("food")
    fields = {
        "patch.size": np.array([rect[2:] for rect, _ in grown], float),
        "patch.count": np.array([food.count for _, food in grown]),
        "patch.rate": np.array([-1.0 if food.rate is None else food.rate for _, food in grown]),
        "patch.energy": np.array([-1.0 if food.energy is None else food.energy for _, food in grown]),
    }
    app.add_prefab("patch")
    app.add_component(Patch, to="patch")
    system = ecosim.Fixtures("patch", [rect[:2] for rect, _ in grown], fields, column="patch.corner")
    app.add_system(system, phase="sense", reseed=False)


def _count(region: Region, placed: Any, world: ecosim.World) -> int:
    return int(np.count_nonzero(region.holds(world, placed.position)))


def _mean(region: Region, body: Any, genome: Any, gene: str, world: ecosim.World) -> float:
    values = genome[gene][region.holds(world, body.position)]
    return float(values.cumsum()[-1] / len(values)) if len(values) else math.nan


def _add_measures(app: ecosim.App, areas: Mapping[str, Region]) -> None:
    world = app.world
    for name, region in areas.items():
        for body, genome in world.columns(Body, Genome):
            title = f"{name}.{body.prefab}"
            app.add_metric(
                f"{title}.population", partial(_count, region, body), "population by region", unit="organisms"
            )
            for gene in world.traits(body.prefab):
                mean, unit = partial(_mean, region, body, genome, gene), world.unit(body.prefab, f"genome.{gene}")
                app.add_metric(f"{title}.{gene}.mean", mean, f"{gene} by region", unit=unit)
        for food in world.columns(Food):
            app.add_metric(f"{name}.{food.prefab}.count", partial(_count, region, food), None)


def _report(areas: Mapping[str, Region], world: ecosim.World) -> dict[str, Any]:
    def living(region: Region, body: Any, genome: Any) -> dict[str, Any]:
        count = _count(region, body, world)
        genes = world.traits(body.prefab) if count else ()
        return {"population": count, "traits": {gene: _mean(region, body, genome, gene, world) for gene in genes}}

    species = world.columns(Body, Genome)
    return {
        "regions": {name: {each[0].prefab: living(area, *each) for each in species} for name, area in areas.items()}
    }


def _summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for region, species in summary["regions"].items():
        for prefab, living in species.items():
            means = "".join(f", {gene} {mean:.2f}" for gene, mean in living["traits"].items())
            yield f"{region}: {living['population']:,} {prefab}{means}"


def _warnings(app: ecosim.App, areas: Mapping[str, Region], world: ecosim.World) -> Iterator[str]:
    for name, region in areas.items():
        for cost, base in {"living": "upkeep", "moving": "effort", "sensing": "sense_cost"}.items():
            if region.costs and getattr(region.costs, cost) != 1 and not app.settings["metabolism"].get(base, 1):
                yield f"regions.areas.{name}.costs.{cost} has no effect, because metabolism.{base} is 0."
        if region.food and region.food.energy is not None and not (region.food.count or region.food.rate):
            yield f"regions.areas.{name}.food.energy has no effect, because its food has no count or rate."
    own_tiles = sum(region.rect[2] * region.rect[3] for region in areas.values() if region.food)
    if own_tiles >= math.prod(map(int, world.size)) and app.settings["food"].get("rate"):
        yield "food.rate has no effect, because every tile is in a region that has its own food."


def plugin(
    app: ecosim.App,
    areas: Annotated[dict[str, Region], setting("The regions, by name"), BUT_FALSE] = {},  # noqa: B006
    wall: Annotated[
        float, setting("The thickness of a wall wherever two regions meet; 0 for none", min=0, max=100)
    ] = 0.0,
    gap: Annotated[float, setting("Tiles left open in the middle of each such wall", min=0)] = 0.0,
) -> None:
    app.without_dials("areas.*.spawn.*")
    if len(areas) < 2:
        app.without_dials("wall", "gap")
    elif not wall:
        app.without_dials("gap")
    with_rates = [name for name, area in areas.items() if area.food and area.food.rate is not None]
    app.without_dials(*(f"areas.{name}.food.count" for name in with_rates))
    world, areas = app.world, dict(sorted(areas.items()))
    _check_places(world, areas)

    def check_founders() -> None:
        for name, region in areas.items():
            for prefab in region.spawn:
                app.check_prefab(prefab, f"regions.areas.{name}.spawn.{prefab}")

    def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
        for region, tint in zip(areas.values(), itertools.cycle(TINTS)):
            canvas.rects(region.rect[:2], region.rect[2:], tint)
            corners = np.take(region.edges, [(0, 1), (2, 1), (2, 3), (0, 3), (0, 1)])
            canvas.lines(corners[:-1], corners[1:], tint[:7] + "30")

    _add_patches(app, areas)
    app.add_prefab("border", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_component(Obstacle, to="border")
    borders = list(_borders(areas, wall, gap)) if wall else []
    app.add_system(ecosim.Fixtures.obstacles("border", borders), phase="sense", reseed=False)
    app.add_system(Settlers(areas), phase="sense", reseed=False)
    if costly := [(_bounds(world, region), region.costs) for region in areas.values() if region.costs]:
        app.require("metabolism")
        app.add_component(Costs, to=(Body, Energy))
        bounds = np.array([bounds for bounds, _ in costly], float)
        factors = np.array([(costs.living, costs.moving, costs.sensing) for _, costs in costly], float)
        bounds.flags.writeable = factors.flags.writeable = False  # they are settings, which a replay need not save
        for phase in ("start", "interact"):
            app.add_system(charge_local_costs.bind(bounds=bounds, factors=factors), phase=phase)
    if not borders:
        because = (
            "regions.wall is 0" if gap and not wall else "no two regions share a border that is longer than the gap"
        )
        app.warn_if_set("wall", "gap", because=because)
    app.add_warnings(partial(_warnings, app, areas))
    app.after_loading(check_founders)
    app.after_prefabs(partial(_add_measures, app, areas))
    app.add_report(partial(_report, areas))
    app.add_summary_lines(_summary_lines)
    app.add_painter(paint, steady=True)
    RegionTools({name: region.edges for name, region in areas.items()}, world.size).offer(app)
