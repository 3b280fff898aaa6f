"""Regions are rectangles of the arena with their own food, costs, founders, metrics and tint, and walls with gaps
between them. Their number has a limit.
"""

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
from ecosim.plugins.ecology.regions.fst import add_fst
from ecosim.plugins.ecology.regions.tools import RegionTools

MAX_REGIONS = 64
TINTS = "#56b4e914", "#e69f0014", "#cc79a714", "#009e7314"

Corner = Annotated[int, setting("Tiles", min=0)]
Side = Annotated[int, setting("Tiles", min=1)]
# This lets a world file remove an inherited region by setting it to `false`.
WITHOUT_FALSE = pydantic.BeforeValidator(
    lambda areas: {name: each for name, each in areas.items() if each is not False} if type(areas) is dict else areas
)
# Below such a validator, pydantic no longer takes a list for a tuple.
AS_TUPLE = pydantic.BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value)


class RegionFood(ecosim.Settings):
    """These settings give a region its own food, in place of a share of the arena's."""

    count: Annotated[
        int,
        setting("Number of food items in the region. If a growth rate is set, this is only the starting number", min=0),
    ] = 0
    rate: Annotated[
        float | None,
        setting("Food items that grow in the region each second. If unset or false, the count stays constant", min=0),
        ecosim.OR_FALSE,
    ] = None
    energy: Annotated[
        float | None, setting("Energy in each of the region's food items. If unset, that of the prefab 'food'", min=0)
    ] = None


class RegionCosts(ecosim.Settings):
    """These settings multiply the costs of `[metabolism]` within a region."""

    living: Annotated[float, setting("Factor by which metabolism.upkeep is multiplied in the region", min=0)] = 1.0
    moving: Annotated[float, setting("Factor by which metabolism.effort is multiplied in the region", min=0)] = 1.0
    sensing: Annotated[float, setting("Factor by which metabolism.sense_cost is multiplied in the region", min=0)] = 1.0


class Region(ecosim.Settings):
    """A region is one rectangle of the arena, as a world file describes it."""

    rect: Annotated[
        tuple[Corner, Corner, Side, Side], setting("The region's x, y, width and height, in whole tiles"), AS_TUPLE
    ]
    food: Annotated[
        RegionFood | None,
        setting("The region's own food. If unset, it gets a share of the arena's food"),
        ecosim.OR_FALSE,
    ] = None
    costs: Annotated[
        RegionCosts | None, setting("Factors for the energy costs of organisms that are in the region"), ecosim.OR_FALSE
    ] = None
    spawn: Annotated[
        dict[str, Annotated[int, setting("Founders", min=0)]],
        setting("Number of founders that start in the region, by prefab name"),
    ] = {}  # noqa: RUF012

    @property
    def edges(self) -> tuple[int, int, int, int]:
        x, y, width, height = self.rect
        return x, y, x + width, y + height

    def contains(self, world: ecosim.World, position: Array) -> Array:
        left, top, right, bottom = _bounds(world, self)
        x, y = position.T
        return (left <= x) & (x < right) & (top <= y) & (y < bottom)


def _bounds(world: ecosim.World, region: Region) -> tuple[float, float, float, float]:
    """A region includes its left and top edges. It includes the other two only where they are the arena's edges."""
    (left, top, right, bottom), (width, height) = region.edges, world.size
    return left, top, right if right < width else math.inf, bottom if bottom < height else math.inf


@ecosim.system(parallel=True)
def charge_local_costs(body: Body, costs: Costs, bounds: Array, factors: Array) -> None:
    """Set the cost factors of the region that the body is in. The arrays have a row for each region with costs."""
    x, y = body.position
    costs.living = costs.moving = costs.sensing = 1.0
    for region in range(len(bounds)):
        left, top, right, bottom = bounds[region, 0], bounds[region, 1], bounds[region, 2], bounds[region, 3]
        if (left <= x) & (x < right) & (top <= y) & (y < bottom):
            costs.living, costs.moving, costs.sensing = factors[region, 0], factors[region, 1], factors[region, 2]


class Settlers(ecosim.System):
    """This system spawns each region's founders at the start of a run."""

    transient = ("areas",)

    def __init__(self, areas: Mapping[str, Region]) -> None:
        self.areas = areas

    def start(self) -> None:
        for region in self.areas.values() if self.world.tick == 0 else ():
            for prefab, count in sorted(region.spawn.items()):
                self.spawn(prefab, count, within=region.rect)


def _overlap(one: Region, other: Region) -> tuple[int, int, int, int]:
    """The x, y, width and height of the overlap of two regions. A side is negative if they are apart."""
    left, top = map(max, one.edges[:2], other.edges[:2])
    right, bottom = map(min, one.edges[2:], other.edges[2:])
    return left, top, right - left, bottom - top


def _borders(areas: Mapping[str, Region], thickness: float, gap: float) -> Iterator[tuple[float, ...]]:
    """A wall on either side of the gap in the middle of each border, as `Fixtures.obstacles` takes them."""
    for one, other in itertools.combinations(areas.values(), 2):
        x, y, width, height = _overlap(one, other)
        length, half = width + height, thickness / 2
        if min(width, height) == 0 and length > gap:
            for start, end in [(0, (length - gap) / 2), ((length + gap) / 2, length)] if gap else [(0, length)]:
                box = (x - half, y + start, x + half, y + end) if height else (x + start, y - half, x + end, y + half)
                yield *box, 0, 1


def _check_regions(world: ecosim.World, areas: Mapping[str, Region]) -> None:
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
        if min(_overlap(areas[one], areas[other])[2:]) > 0:
            raise ecosim.SettingError(f"regions.areas.{other}.rect", f"overlaps the region '{one}'")


def _add_patches(app: ecosim.App, areas: Mapping[str, Region]) -> None:
    with_food = [(region.rect, region.food) for region in areas.values() if region.food]
    if with_food:
        app.require("food")
    fields = {
        "patch.size": np.array([rect[2:] for rect, _ in with_food], float),
        "patch.count": np.array([food.count for _, food in with_food]),
        "patch.rate": np.array([-1.0 if food.rate is None else food.rate for _, food in with_food]),
        "patch.energy": np.array([-1.0 if food.energy is None else food.energy for _, food in with_food]),
    }
    app.add_prefab("patch")
    app.add_component(Patch, to="patch")
    system = ecosim.Fixtures("patch", [rect[:2] for rect, _ in with_food], fields, column="patch.corner")
    app.add_system(system, phase="sense", reseed=False)


def _count(region: Region, placed: Any, world: ecosim.World) -> int:
    return int(np.count_nonzero(region.contains(world, placed.position)))


def _mean(region: Region, body: Any, genome: Any, gene: str, world: ecosim.World) -> float:
    values = genome[gene][region.contains(world, body.position)]
    return float(values.cumsum()[-1] / len(values)) if len(values) else math.nan


def _add_metrics(app: ecosim.App, areas: Mapping[str, Region]) -> None:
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
    areas: Annotated[dict[str, Region], setting("The regions, by name"), WITHOUT_FALSE] = {},  # noqa: B006
    wall: Annotated[
        float,
        setting("Thickness of the wall wherever two regions meet, in tiles. With 0 there is no wall", min=0, max=100),
    ] = 0.0,
    gap: Annotated[
        float, setting("Width of the opening in the middle of each wall between regions, in tiles", min=0)
    ] = 0.0,
) -> None:
    app.without_dials("areas.*.spawn.*")
    if len(areas) < 2:
        app.without_dials("wall", "gap")
    elif not wall:
        app.without_dials("gap")
    with_rates = [name for name, area in areas.items() if area.food and area.food.rate is not None]
    app.without_dials(*(f"areas.{name}.food.count" for name in with_rates))
    world, areas = app.world, dict(sorted(areas.items()))
    _check_regions(world, areas)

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
    if with_costs := [(_bounds(world, region), region.costs) for region in areas.values() if region.costs]:
        app.require("metabolism")
        app.add_component(Costs, to=(Body, Energy))
        bounds = np.array([bounds for bounds, _ in with_costs], float)
        factors = np.array([(costs.living, costs.moving, costs.sensing) for _, costs in with_costs], float)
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
    app.after_prefabs(partial(_add_metrics, app, areas))
    app.after_prefabs(partial(add_fst, app, {name: region.contains for name, region in areas.items()}))
    app.add_report(partial(_report, areas))
    app.add_summary_lines(_summary_lines)
    app.add_painter(paint, steady=True)
    RegionTools({name: region.edges for name, region in areas.items()}, world.size).offer(app)
