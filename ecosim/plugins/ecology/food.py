"""Food grows, at most one item a tile: up to a constant count, or at a fixed rate."""

from typing import Annotated, NoReturn

import numpy as np

import ecosim
from ecosim import Context, Food, Patch, Query, setting
from ecosim.kernels import NEARLY_ZERO, Array, cell_of

# A tile is free of walls if this much around its centre is.
CLEARANCE = 0.49
TRIES = 64

# Left, top, right and bottom, in whole tiles.
Plot = tuple[int, int, int, int]


class Ground(ecosim.Struct):
    """Room to mark the tiles that are taken. Between two sowings none is marked."""

    is_scratch = True
    taken: Array = ecosim.shared(np.empty((0, 0), bool))
    # Room to draw tiles without replacement.
    shuffled: Array = ecosim.shared(np.empty(0, np.int32))

    def __init__(self, width: int, height: int) -> None:
        self.taken = np.zeros((height, width), bool)

    @ecosim.in_python
    def list_tiles(self, count: int) -> None:
        self.shuffled = np.arange(count, dtype=np.int32)

    @ecosim.in_python
    def refuse(self, left: int, top: int, wanted: int, free: int, cause: str) -> NoReturn:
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
    ground: Ground,
    count: int,
    rate: float,
    seconds: float,
    is_start: bool,
) -> None:
    """Each patch grows its own food, and the settings apply to the rest of the arena. A rate below 0 is none."""
    height, width = ground.taken.shape
    present, room = len(grown), width * height
    for patch in patches:
        plot = left, top, right, bottom = plot_of(patch, width, height)
        inside, tiles = count_within(grown, plot), (right - left) * (bottom - top)
        wanted = patch.count - inside if patch.rate < 0 or is_start else due(patch.rate * seconds, tiles, ctx.tick)
        sown = sow(foods, ctx, ground, plot, min(wanted, tiles - inside), patch.energy)
        if is_start and sown < wanted:
            ground.refuse(left, top, patch.count, inside + sown, "walls")
        present, room = present - inside, room - tiles
    wanted = count - present if rate < 0 or is_start else due(rate * seconds, width * height, ctx.tick)
    if wanted > 0:
        mark_patches(patches, ground, True)
        sown = sow(foods, ctx, ground, (0, 0, width, height), min(wanted, room - present), -1.0)
        mark_patches(patches, ground, False)
        if is_start and sown < wanted:
            ground.refuse(-1, -1, count, present + sown, "walls and regions" if len(patches) else "walls")


def due(a_tick: float, most: int, tick: int) -> int:
    """How many items a rate gives in this tick."""
    each = min(a_tick, float(most))
    return int(each * tick + NEARLY_ZERO) - int(each * (tick - 1) + NEARLY_ZERO)


def plot_of(patch: Patch, width: int, height: int) -> Plot:
    """It is kept on the arena, whatever the patch's fields hold."""
    near, far = patch.corner, patch.corner + patch.size
    return (
        cell_of(near.x, 1.0, width + 1),
        cell_of(near.y, 1.0, height + 1),
        cell_of(far.x, 1.0, width + 1),
        cell_of(far.y, 1.0, height + 1),
    )


def count_within(foods: Query[Food], plot: Plot) -> int:
    (left, top, right, bottom), count = plot, 0
    for food in foods:
        count += (left <= food.position.x < right) and (top <= food.position.y < bottom)
    return count


def mark_patches(patches: Query[Patch], ground: Ground, is_taken: bool) -> None:
    height, width = ground.taken.shape
    for patch in patches:
        left, top, right, bottom = plot_of(patch, width, height)
        for y in range(top, bottom):
            for x in range(left, right):
                ground.taken[y, x] = is_taken


def mark_food(foods: Query[Food], ground: Ground, is_taken: bool) -> None:
    height, width = ground.taken.shape
    for food in foods:
        if 0 <= food.position.x < width and 0 <= food.position.y < height:
            ground.taken[int(food.position.y), int(food.position.x)] = is_taken


def sow(foods: Query[Food], ctx: Context, ground: Ground, plot: Plot, wanted: int, energy: float) -> int:
    """Put food on random free tiles of a plot, and return how many items found one. An energy below 0 is the usual."""
    if wanted <= 0:
        return 0
    left, top, right, bottom = plot
    mark_food(foods, ground, True)
    chosen, count, misses = np.empty((wanted, 2), np.int64), 0, 0
    # Random tiles are tried until too many in a row are taken. Then the rest are drawn without replacement.
    untried, is_crowded = max(right - left, 0) * max(bottom - top, 0), False
    while count < wanted and untried:
        tile = ctx.integer(untried)
        if is_crowded:
            untried -= 1
            ground.shuffled[tile], tile = ground.shuffled[untried], int(ground.shuffled[tile])
        x, y = left + tile % (right - left), top + tile // (right - left)
        if not (ground.taken[y, x] or ctx.touches_wall((x + 0.5, y + 0.5), CLEARANCE)):
            ground.taken[y, x], chosen[count, 0], chosen[count, 1] = True, x, y
            count, misses = count + 1, 0
        elif (misses := misses + 1) == TRIES + untried // 8 and not is_crowded:
            ground.list_tiles(untried)
            is_crowded = True
    mark_food(foods, ground, False)
    for index in range(count):
        x, y = chosen[index, 0], chosen[index, 1]
        ground.taken[y, x] = False
        if (item := ctx.spawn("food", (x + 0.5, y + 0.5))) and energy >= 0:
            foods[item].energy = energy
    return count


class Stock(ecosim.System):
    """Lays out the first food, and makes a new constant count hold at once."""

    follows = ("regions",)
    transient = ("growth", "tiles")

    def __init__(self, count: int, rate: float | None, tiles: int, growth: ecosim.SystemFunction) -> None:
        self.count, self.rate, self.tiles, self.growth = count, rate, tiles, growth

    def build(self) -> None:
        """Placing millions of founders takes seconds, so a world that cannot hold the food too is refused first."""
        if self.count + self.world.founder_count > (most := self.world.max_entities):
            raise ecosim.SettingError("max_entities", f"the world starts with more than {most:,}")

    def start(self) -> None:
        if not any(food.prefab == "food" for food in self.columns(Food)):
            raise ecosim.SettingError("prefabs.food.food", "the plugin 'food' needs it; for no food, set food.count=0")
        self.world.run_system(self.growth.bind(seconds=0.0, is_start=True))

    def retuned(self, changed: frozenset[str]) -> None:
        own = self.rate is None and "food.count" in changed
        regional = any(key.startswith("regions.") and key.endswith(".food.count") for key in changed)
        if not (own or regional):
            return
        grown = self.world.columns_of("food", Food)
        outside, place, counted = np.ones(len(grown.ids), bool), grown.position, []
        for patches in self.columns(Patch):
            for corner, size, count, rate in zip(
                patches.corner, patches.size, patches.count, patches.rate, strict=True
            ):
                inside = ((place >= corner) & (place < corner + size)).all(axis=1)
                outside &= ~inside
                if rate < 0 and regional:
                    counted.append((grown.ids[inside], count))
        in_regions = sum(patches.size.prod(axis=1).sum() for patches in self.columns(Patch))
        if own and self.count and in_regions >= self.tiles:
            raise ecosim.SettingError("food.count", "regions cover the whole arena; change the regions' own food")
        if own:
            counted.append((grown.ids[outside], self.count))
        for ids, count in counted:
            self.despawn(self.random.permutation(ids)[count:])
        self.world.run_system(self.growth.bind(seconds=0.0))


def plugin(
    app: ecosim.App,
    count: Annotated[int, setting("Items on the arena; with a rate, those at the start", min=0)] = 40,
    rate: Annotated[
        float | None,
        setting("Items a second, instead of a constant count; false takes it back", min=0),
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
    growth = grow.bind(grown=ecosim.only("food"), ground=Ground(width, height), seconds=app.world.dt, is_start=False)
    growth = growth.bind(count=count, rate=-1.0 if rate is None else rate)
    app.add_system(Stock(count, rate, width * height, growth), phase="live", reseed=False)
    app.add_system(growth, phase="live")
