"""How much food there is, how it grows back (to a constant count, or at a fixed rate), and its colour and shape. A tile
of the arena holds at most one item.
"""

from typing import Annotated, NoReturn

import numpy as np

import ecosim
from ecosim import Context, Food, Patch, Query, setting
from ecosim.kernels import NEARLY_ZERO, Array, cell_of

# Food grows on a tile only if no wall is within this distance of the tile's centre.
CLEARANCE = 0.49
MAX_MISSES = 64

# Left, top, right and bottom, in whole tiles.
TileRect = tuple[int, int, int, int]


class TileBuffer(ecosim.Struct):
    """This buffer is working space for choosing free tiles. No tile stays marked from one tick to the next."""

    is_scratch = True
    taken: Array = ecosim.shared(np.empty((0, 0), bool))
    # Tile numbers, for drawing tiles without replacement.
    shuffled: Array = ecosim.shared(np.empty(0, np.int32))

    def __init__(self, width: int, height: int) -> None:
        self.taken = np.zeros((height, width), bool)

    @ecosim.in_python
    def list_tiles(self, count: int) -> None:
        self.shuffled = np.arange(count, dtype=np.int32)

    @ecosim.in_python
    def raise_no_room(self, left: int, top: int, wanted: int, free: int, cause: str) -> NoReturn:
        key = "food.count" if left < 0 else f"food.count of the region at {[left, top]}"
        raise ecosim.SettingError(
            key, f"found {wanted:,}, but the {cause} leave only {ecosim.counted(free, 'tile')} free"
        )


@ecosim.system
def grow(
    foods: Query[Food],
    grown: Query[Food],
    patches: Query[Patch],
    ctx: Context,
    buffer: TileBuffer,
    count: int,
    rate: float,
    seconds: float,
    is_start: bool,
) -> None:
    """Each patch grows its own food, and the settings apply to the rest of the arena. A rate below 0 means no rate."""
    height, width = buffer.taken.shape
    present, other_tiles = len(grown), width * height
    for patch in patches:
        rect = left, top, right, bottom = rect_of(patch, width, height)
        inside, tiles = count_within(grown, rect), (right - left) * (bottom - top)
        wanted = (
            patch.count - inside if patch.rate < 0 or is_start else items_due(patch.rate * seconds, tiles, ctx.tick)
        )
        placed = place_food(foods, ctx, buffer, rect, min(wanted, tiles - inside), patch.energy)
        if is_start and placed < wanted:
            buffer.raise_no_room(left, top, patch.count, inside + placed, "walls")
        present, other_tiles = present - inside, other_tiles - tiles
    wanted = count - present if rate < 0 or is_start else items_due(rate * seconds, width * height, ctx.tick)
    if wanted > 0:
        mark_patches(patches, buffer, True)
        placed = place_food(foods, ctx, buffer, (0, 0, width, height), min(wanted, other_tiles - present), -1.0)
        mark_patches(patches, buffer, False)
        if is_start and placed < wanted:
            buffer.raise_no_room(-1, -1, count, present + placed, "walls and regions" if len(patches) else "walls")


def items_due(per_tick: float, limit: int, tick: int) -> int:
    """How many items a rate gives in this tick."""
    each = min(per_tick, float(limit))
    return int(each * tick + NEARLY_ZERO) - int(each * (tick - 1) + NEARLY_ZERO)


def rect_of(patch: Patch, width: int, height: int) -> TileRect:
    """A patch's tiles, clamped to the arena whatever a mod has put in its fields."""
    near, far = patch.corner, patch.corner + patch.size
    return (
        cell_of(near.x, 1.0, width + 1),
        cell_of(near.y, 1.0, height + 1),
        cell_of(far.x, 1.0, width + 1),
        cell_of(far.y, 1.0, height + 1),
    )


def count_within(foods: Query[Food], rect: TileRect) -> int:
    (left, top, right, bottom), count = rect, 0
    for food in foods:
        count += (left <= food.position.x < right) and (top <= food.position.y < bottom)
    return count


def mark_patches(patches: Query[Patch], buffer: TileBuffer, is_taken: bool) -> None:
    height, width = buffer.taken.shape
    for patch in patches:
        left, top, right, bottom = rect_of(patch, width, height)
        for y in range(top, bottom):
            for x in range(left, right):
                buffer.taken[y, x] = is_taken


def mark_food(foods: Query[Food], buffer: TileBuffer, is_taken: bool) -> None:
    height, width = buffer.taken.shape
    for food in foods:
        if 0 <= food.position.x < width and 0 <= food.position.y < height:
            buffer.taken[int(food.position.y), int(food.position.x)] = is_taken


def place_food(foods: Query[Food], ctx: Context, buffer: TileBuffer, rect: TileRect, wanted: int, energy: float) -> int:
    """Put food on random free tiles of a rectangle, and return how many items found one.

    An energy below 0 leaves the prefab's own.
    """
    if wanted <= 0:
        return 0
    left, top, right, bottom = rect
    mark_food(foods, buffer, True)
    chosen, count, misses = np.empty((wanted, 2), np.int64), 0, 0
    # Random tiles are tried until too many in a row are taken. Then the rest are drawn without replacement.
    untried, is_crowded = max(right - left, 0) * max(bottom - top, 0), False
    while count < wanted and untried:
        tile = ctx.integer(untried)
        if is_crowded:
            untried -= 1
            buffer.shuffled[tile], tile = buffer.shuffled[untried], int(buffer.shuffled[tile])
        x, y = left + tile % (right - left), top + tile // (right - left)
        if not (buffer.taken[y, x] or ctx.touches_wall((x + 0.5, y + 0.5), CLEARANCE)):
            buffer.taken[y, x], chosen[count, 0], chosen[count, 1] = True, x, y
            count, misses = count + 1, 0
        elif (misses := misses + 1) == MAX_MISSES + untried // 8 and not is_crowded:
            buffer.list_tiles(untried)
            is_crowded = True
    mark_food(foods, buffer, False)
    for index in range(count):
        x, y = chosen[index, 0], chosen[index, 1]
        buffer.taken[y, x] = False
        if (item := ctx.spawn("food", (x + 0.5, y + 0.5))) and energy >= 0:
            foods[item].energy = energy
    return count


class Stock(ecosim.System):
    """This system places the first food, and applies a change of a constant count at once."""

    follows = ("regions",)
    transient = ("growth", "tiles")

    def __init__(self, count: int, rate: float | None, tiles: int, growth: ecosim.SystemFunction) -> None:
        self.count, self.rate, self.tiles, self.growth = count, rate, tiles, growth

    def build(self) -> None:
        """Placing millions of founders takes seconds, so a world that cannot hold the food too is refused first."""
        if self.count + self.world.founder_count > (limit := self.world.max_entities):
            raise ecosim.SettingError("max_entities", f"the world starts with more than {limit:,}")

    def start(self) -> None:
        if not any(food.prefab == "food" for food in self.columns(Food)):
            raise ecosim.SettingError("prefabs.food.food", "the plugin 'food' needs it; for no food, set food.count=0")
        self.world.run_system(self.growth.bind(seconds=0.0, is_start=True))

    def retuned(self, changed: frozenset[str]) -> None:
        count_changed = self.rate is None and "food.count" in changed
        region_count_changed = any(key.startswith("regions.") and key.endswith(".food.count") for key in changed)
        if not (count_changed or region_count_changed):
            return
        grown = self.world.columns_of("food", Food)
        outside, place, quotas = np.ones(len(grown.ids), bool), grown.position, []
        for patches in self.columns(Patch):
            for corner, size, count, rate in zip(
                patches.corner, patches.size, patches.count, patches.rate, strict=True
            ):
                inside = ((place >= corner) & (place < corner + size)).all(axis=1)
                outside &= ~inside
                if rate < 0 and region_count_changed:
                    quotas.append((grown.ids[inside], count))
        in_regions = sum(patches.size.prod(axis=1).sum() for patches in self.columns(Patch))
        if count_changed and self.count and in_regions >= self.tiles:
            raise ecosim.SettingError("food.count", "regions cover the whole arena; change the regions' own food")
        if count_changed:
            quotas.append((grown.ids[outside], self.count))
        for ids, count in quotas:
            self.despawn(self.random.permutation(ids)[count:])
        self.world.run_system(self.growth.bind(seconds=0.0))


def plugin(
    app: ecosim.App,
    count: Annotated[
        int, setting("Number of food items. If a growth rate is set, this is only the starting number", min=0)
    ] = 40,
    rate: Annotated[
        float | None,
        setting(
            "Food items that grow each second. If unset or false, eaten items are replaced at once, so the "
            "count stays constant",
            min=0,
        ),
        ecosim.OR_FALSE,
    ] = None,
) -> None:
    width, height = map(int, app.world.size)
    if count > width * height:
        raise ecosim.SettingError(
            "food.count", f"found {count:,}, but the arena has only {ecosim.counted(width * height, 'tile')}"
        )
    if count > app.world.max_entities:
        raise ecosim.SettingError("food.count", f"found {count:,}, but max_entities is {app.world.max_entities:,}")
    app.add_prefab("food", look={"shape": "diamond", "colour": "#a6f57a", "radius": 0.22})
    app.add_component(Food, to="food")
    app.also_load("regions", when="editor")  # so that the first region can be drawn
    if rate is not None:
        app.without_dials("count")
    growth = grow.bind(
        grown=ecosim.only("food"), buffer=TileBuffer(width, height), seconds=app.world.dt, is_start=False
    )
    growth = growth.bind(count=count, rate=-1.0 if rate is None else rate)
    app.add_system(Stock(count, rate, width * height, growth), phase="live", reseed=False)
    app.add_system(growth, phase="live")
