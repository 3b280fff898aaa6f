"""The three ways in which food grows: on random tiles, by spreading from the items that stand, and again on the tile
where it was eaten.

Each system grows one kind. `foods` is the food of every kind, `grown` that of its own, and `patches` are the regions
that have their own food, which only `grow` supplies.
"""

import ecosim
from ecosim import Context, Food, Layer, Patch, Query
from ecosim.kernels import NEARLY_ZERO
from ecosim.plugins.ecology.food.tiles import (
    TileBuffer,
    TileRect,
    choose_by_weight,
    choose_evenly,
    is_free,
    mark_food,
    mark_patches,
    rect_of,
)

MAX_SEEDS_PER_TICK = 100.0


@ecosim.system
def grow(
    foods: Query[Food],
    grown: Query[Food],
    patches: Query[Patch],
    soil: Layer | None,
    ctx: Context,
    buffer: TileBuffer,
    prefab: str,
    count: int,
    rate: float,
    seconds: float,
    is_start: bool,
) -> None:
    """Each patch grows its own food, and the settings apply to the rest of the arena. A rate below 0 means no rate."""
    width, height = buffer.marks.shape
    present, other_tiles = len(grown), width * height
    for patch in patches:
        rect = left, top, right, bottom = rect_of(patch, buffer)
        inside, tiles = count_within(grown, rect), (right - left) * (bottom - top)
        wanted = (
            patch.count - inside if patch.rate < 0 or is_start else items_due(patch.rate * seconds, tiles, ctx.tick)
        )
        if wanted > 0:
            mark_food(foods, buffer)
            placed = place_food(prefab, min(wanted, tiles - inside), rect, patch.energy, foods, soil, buffer, ctx)
            if is_start and placed < wanted and soil is None:
                buffer.raise_no_room(prefab, left, top, patch.count, inside + placed, "walls")
        present, other_tiles = present - inside, other_tiles - tiles
    wanted = count - present if rate < 0 or is_start else items_due(rate * seconds, width * height, ctx.tick)
    if wanted > 0:
        mark_food(foods, buffer)
        mark_patches(patches, buffer)
        arena = 0, 0, width, height
        placed = place_food(prefab, min(wanted, other_tiles - present), arena, -1.0, foods, soil, buffer, ctx)
        if is_start and placed < wanted and soil is None:
            cause = "walls and regions" if len(patches) else "walls and other food" if len(foods) else "walls"
            buffer.raise_no_room(prefab, -1, -1, count, present + placed, cause)


def items_due(per_tick: float, limit: int, tick: int) -> int:
    """How many items a rate gives in this tick."""
    each = min(per_tick, float(limit))
    return int(each * tick + NEARLY_ZERO) - int(each * (tick - 1) + NEARLY_ZERO)


def count_within(foods: Query[Food], rect: TileRect) -> int:
    (left, top, right, bottom), count = rect, 0
    for food in foods:
        count += (left <= food.position.x < right) and (top <= food.position.y < bottom)
    return count


def place_food(
    prefab: str,
    wanted: int,
    rect: TileRect,
    energy: float,
    foods: Query[Food],
    soil: Layer | None,
    buffer: TileBuffer,
    ctx: Context,
) -> int:
    """Put food on random free tiles of a rectangle, and return how many items found one.

    An energy below 0 leaves the prefab's own.
    """
    if wanted <= 0:
        return 0
    if soil is None:
        chosen = choose_evenly(wanted, rect, buffer, ctx)
    else:
        chosen = choose_by_weight(wanted, rect, soil, buffer, ctx)
    for index in range(len(chosen)):
        if (item := ctx.spawn(prefab, (chosen[index, 0] + 0.5, chosen[index, 1] + 0.5))) and energy >= 0:
            foods[item].energy = energy
    return len(chosen)


@ecosim.system
def spread_seeds(
    foods: Query[Food],
    grown: Query[Food],
    patches: Query[Patch],
    soil: Layer | None,
    ctx: Context,
    buffer: TileBuffer,
    prefab: str,
    spread: float,
    reach: int,
) -> None:
    """Each item drops seeds on the tiles around it, and a seed that lands on a free tile may become an item.

    Growth is therefore logistic: slow where few items are left, and slow again where few tiles are free.
    """
    mark_food(foods, buffer)
    mark_patches(patches, buffer)
    (width, height), side = buffer.marks.shape, 2 * reach + 1
    for parent in grown:
        for _seed in range(int(min(spread * ctx.dt, MAX_SEEDS_PER_TICK) + ctx.random())):
            # A seed never lands on its parent's tile, which is the middle one of the square.
            tile = (side * side // 2 + 1 + ctx.integer(side * side - 1)) % (side * side)
            x, y = int(parent.position.x) + tile % side - reach, int(parent.position.y) + tile // side - reach
            is_in_arena = 0 <= x < width and 0 <= y < height
            if is_in_arena and is_free(x, y, buffer, ctx) and ctx.random() < fertility(soil, x, y):
                buffer.take(x, y)
                ctx.spawn(prefab, (x + 0.5, y + 0.5))


@ecosim.system
def take_root(food: Food, roots: Layer) -> None:
    roots[food.position] = 1.0


@ecosim.system
def regrow(
    foods: Query[Food],
    patches: Query[Patch],
    soil: Layer | None,
    roots: Layer,
    ctx: Context,
    buffer: TileBuffer,
    prefab: str,
    share_per_tick: float,
) -> None:
    """An item that is gone leaves its roots, which grow it again whenever their tile is free.

    `roots` holds the share of the growing that each tile has still to do, or 0 where nothing has grown yet.
    """
    mark_food(foods, buffer)
    mark_patches(patches, buffer)
    (width, height), left = buffer.marks.shape, roots.cells
    for x in range(width):
        for y in range(height):
            if left[x, y] > 0 and is_free(x, y, buffer, ctx):
                left[x, y] -= share_per_tick * fertility(soil, x, y)
                if left[x, y] <= NEARLY_ZERO:
                    left[x, y] = 1.0
                    ctx.spawn(prefab, (x + 0.5, y + 0.5))


def fertility(soil: Layer | None, x: int, y: int) -> float:
    """How well food spreads and regrows on a tile, from 0 to 1."""
    if soil is None:
        return 1.0
    return min(max(float(soil.cells[x, y] * 1.0), 0.0), 1.0)
