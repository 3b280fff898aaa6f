"""How much food there is of each kind, where it grows, how it grows back (to a constant count, at a fixed rate, by
spreading, or where it was eaten), and its colour and shape. A tile of the arena holds at most one item.
"""

import itertools
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated

import numpy as np

import ecosim
from ecosim import Food, Genome, Patch, setting
from ecosim.plugins.ecology.food.growth import grow, regrow, spread_seeds, take_root
from ecosim.plugins.ecology.food.kinds import Count, FoodKind, Rate, Regrowth, Soil, Spread, SpreadRange, key_of
from ecosim.plugins.ecology.food.tiles import TileBuffer

MAX_KINDS = 32
COLOUR = "#a6f57a"


class Stock(ecosim.System):
    """This system places the first food of one kind, and applies a change of a constant count at once."""

    follows = ("regions",)
    transient = ("prefab", "kind", "tiles", "growth")

    def __init__(self, prefab: str, kind: FoodKind, tiles: int, growth: ecosim.SystemFunction) -> None:
        self.prefab, self.kind, self.tiles, self.growth = prefab, kind, tiles, growth

    def build(self) -> None:
        """Placing millions of founders takes seconds, so a world that cannot hold the food too is refused first."""
        if self.kind.count + self.world.founder_count > (limit := self.world.max_entities):
            raise ecosim.SettingError("max_entities", f"the world starts with more than {limit:,}")

    def start(self) -> None:
        if not any(food.prefab == self.prefab for food in self.columns(Food)):
            problem = f"the plugin 'food' needs it; for no {self.prefab}, set {key_of(self.prefab)}.count=0"
            raise ecosim.SettingError(f"prefabs.{self.prefab}.food", problem)
        if self.prefab != "food" and any(genome.prefab == self.prefab for genome in self.columns(Genome)):
            raise ecosim.SettingError(key_of(self.prefab), f"'{self.prefab}' is a species, so give it another name")
        # Systems are known by their order, so when a fork adds a kind, it may be another kind's that is started.
        if self.prefab == "food" or self._has_never_grown():
            self.world.run_system(self.growth.bind(seconds=0.0, is_start=True))

    def _has_never_grown(self) -> bool:
        return not (len(self.world.columns_of(self.prefab, Food).ids) or self.world.deaths(self.prefab))

    def retuned(self, changed: frozenset[str]) -> None:
        key, all_patches = key_of(self.prefab), self.columns(Patch) if self.prefab == "food" else []
        if self.prefab != "food" and key in changed:
            self.start()
        count_changed = self.kind.has_constant_count and f"{key}.count" in changed
        region_count_changed = any(each.startswith("regions.") and each.endswith(".food.count") for each in changed)
        if not (count_changed or region_count_changed):
            return
        grown = self.world.columns_of(self.prefab, Food)
        outside, place, quotas = np.ones(len(grown.ids), bool), grown.position, []
        for patches in all_patches:
            for corner, size, count, rate in zip(
                patches.corner, patches.size, patches.count, patches.rate, strict=True
            ):
                inside = ((place >= corner) & (place < corner + size)).all(axis=1)
                outside &= ~inside
                if rate < 0 and region_count_changed:
                    quotas.append((grown.ids[inside], count))
        in_regions = sum(patches.size.prod(axis=1).sum() for patches in all_patches)
        if count_changed and self.kind.count and in_regions >= self.tiles:
            raise ecosim.SettingError("food.count", "regions cover the whole arena; change the regions' own food")
        if count_changed:
            quotas.append((grown.ids[outside], self.kind.count))
        for ids, count in quotas:
            self.despawn(self.random.permutation(ids)[count:])
        self.world.run_system(self.growth.bind(seconds=0.0))


def _add_kind(app: ecosim.App, prefab: str, kind: FoodKind, buffer: TileBuffer) -> None:
    key, tiles, dt = key_of(prefab), buffer.marks.size, app.world.dt
    if kind.count > tiles:
        problem = f"found {kind.count:,}, but the arena has only {ecosim.counted(tiles, 'tile')}"
        raise ecosim.SettingError(f"{key}.count", problem)
    if kind.count > (limit := app.world.max_entities):
        raise ecosim.SettingError(f"{key}.count", f"found {kind.count:,}, but max_entities is {limit:,}")
    if kind.layer is not None:
        app.check_layer(kind.layer, f"{key}.layer")
    unused = ["count"] * (not kind.has_constant_count) + ["spread_range"] * (kind.spread is None)
    app.without_dials(*(f"{key}.{name}".removeprefix("food.") for name in unused))

    # A region's own food takes the place of the prefab "food" only.
    patches = ecosim.only(None if prefab == "food" else ())
    shared = {"prefab": prefab, "patches": patches, "soil": kind.layer, "buffer": buffer}
    rate = -1.0 if kind.has_constant_count else kind.rate or 0.0
    growth = grow.bind(**shared, grown=ecosim.only(prefab), count=kind.count, rate=rate, seconds=dt, is_start=False)
    app.add_system(Stock(prefab, kind, tiles, growth), phase="live", reseed=False)
    app.add_system(growth, phase="live")
    if kind.spread is not None:
        seeding = spread_seeds.bind(**shared, grown=ecosim.only(prefab), spread=kind.spread, reach=kind.spread_range)
        app.add_system(seeding, phase="live")
    if kind.regrowth is not None:
        app.add_layer(roots := f"{prefab}_roots")
        app.add_system(take_root.only(prefab).bind(roots=roots), phase="sense")
        app.add_system(regrow.bind(**shared, roots=roots, share_per_tick=dt / kind.regrowth), phase="live")


def _count_items(prefab: str, world: ecosim.World) -> int:
    return len(world.columns_of(prefab, Food).ids)


def _warnings(kinds: Mapping[str, FoodKind], world: ecosim.World) -> Iterator[str]:
    for prefab, kind in kinds.items():
        key, items = key_of(prefab), _count_items(prefab, world)
        if kind.layer is not None and not (world.layers[kind.layer] > 0).any():
            yield f"no {prefab} can grow so far, because the layer '{kind.layer}' is nowhere above 0."
        elif kind.layer is not None and items < kind.count:
            yield f"{key}.count is {kind.count:,}, but the layer '{kind.layer}' has room for only {items:,} so far."
        if kind.spread is None and kind.spread_range != FoodKind().spread_range:
            yield f"{key}.spread_range has no effect, because {key}.spread is not set."
        if kind.grows_locally and not (items or kind.count or kind.rate):
            yield f"no {prefab} can spread or regrow, because there is none to start from: set {key}.count."


def plugin(
    app: ecosim.App,
    count: Count = 40,
    rate: Rate = None,
    layer: Soil = None,
    spread: Spread = None,
    spread_range: SpreadRange = 1,
    regrowth: Regrowth = None,
    kinds: Annotated[
        dict[str, FoodKind], setting("More kinds of food, each with its own growth, by the name of its prefab")
    ] = {},  # noqa: B006
) -> None:
    if len(kinds) > MAX_KINDS:
        raise ecosim.SettingError("food.kinds", f"found {len(kinds):,}, but the limit is {MAX_KINDS}")
    if "food" in kinds:
        raise ecosim.SettingError("food.kinds.food", "needs another name, because [food] itself is for that prefab")
    usual = FoodKind.model_construct(
        count=count, rate=rate, layer=layer, spread=spread, spread_range=spread_range, regrowth=regrowth
    )
    every_kind = {"food": usual} | dict(sorted(kinds.items()))
    width, height = map(int, app.world.size)
    buffer = TileBuffer(width, height, has_weights=any(kind.layer for kind in every_kind.values()))
    colours = itertools.chain([COLOUR], itertools.cycle(ecosim.PALETTE[1:]))
    for (prefab, kind), colour in zip(every_kind.items(), colours, strict=False):
        ecosim.check_name(prefab, key_of(prefab))
        app.add_prefab(prefab, look={"shape": "diamond", "colour": colour, "radius": 0.22})
        app.add_component(Food, to=prefab)
        _add_kind(app, prefab, kind, buffer)
        if kinds or kind.grows_locally:
            app.add_metric(f"{prefab}.items", partial(_count_items, prefab), "food", unit="items", colour=colour)
    app.add_warnings(partial(_warnings, every_kind))
    app.also_load("regions", when="editor")  # so that the first region can be drawn
