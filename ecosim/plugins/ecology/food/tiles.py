"""Choosing the tiles on which food grows: at random, or weighted by a layer. A tile holds at most one item, of any
kind, and none near a wall.
"""

from typing import NoReturn

import numpy as np

import ecosim
from ecosim import Context, Food, Layer, Patch, Query
from ecosim.kernels import Array, cell_of
from ecosim.plugins.ecology.food.kinds import key_of

# Food grows on a tile only if no wall is within this distance of the tile's centre.
CLEARANCE = 0.49
MAX_MISSES = 64
# A layer may hold infinity, but the sum of its weights must be finite.
MAX_WEIGHT = 1e200

# Left, top, right and bottom, in whole tiles.
TileRect = tuple[int, int, int, int]


class TileBuffer(ecosim.Struct):
    """This buffer is working space for choosing free tiles. Nothing in it outlasts a tick."""

    is_scratch = True
    # A tile is taken if it holds the current mark, so a new mark frees them all at once. It is indexed [x, y].
    marks: Array = ecosim.shared(np.empty((0, 0), np.uint8))
    mark: int = ecosim.shared(0)
    # Tile numbers, for drawing tiles without replacement.
    shuffled: Array = ecosim.shared(np.empty(0, np.int32))
    # For each tile, the sum of its weight and those of all the tiles before it.
    running_weights: Array = ecosim.shared(np.empty(0))

    def __init__(self, width: int, height: int, has_weights: bool) -> None:
        self.marks, self.running_weights = np.zeros((width, height), np.uint8), np.empty(width * height * has_weights)

    def free_all(self) -> None:
        self.mark += 1
        if self.mark == 256:
            self.marks.fill(0)
            self.mark = 1

    def take(self, x: int, y: int) -> None:
        self.marks[x, y] = self.mark

    def is_taken(self, x: int, y: int) -> bool:
        return bool(self.marks[x, y] == self.mark)

    @ecosim.in_python
    def list_tiles(self, count: int) -> None:
        self.shuffled = np.arange(count, dtype=np.int32)

    @ecosim.in_python
    def raise_no_room(self, prefab: str, left: int, top: int, wanted: int, free: int, cause: str) -> NoReturn:
        key = f"{key_of(prefab)}.count" if left < 0 else f"food.count of the region at {[left, top]}"
        raise ecosim.SettingError(
            key, f"found {wanted:,}, but the {cause} leave only {ecosim.counted(free, 'tile')} free"
        )


def rect_of(patch: Patch, buffer: TileBuffer) -> TileRect:
    """A patch's tiles, clamped to the arena whatever a mod has put in its fields."""
    near, far, (width, height) = patch.corner, patch.corner + patch.size, buffer.marks.shape
    return (
        cell_of(near.x, 1.0, width + 1),
        cell_of(near.y, 1.0, height + 1),
        cell_of(far.x, 1.0, width + 1),
        cell_of(far.y, 1.0, height + 1),
    )


def mark_food(foods: Query[Food], buffer: TileBuffer) -> None:
    """Begin afresh, with only the tiles that hold food taken."""
    buffer.free_all()
    width, height = buffer.marks.shape
    for food in foods:
        if 0 <= food.position.x < width and 0 <= food.position.y < height:
            buffer.take(int(food.position.x), int(food.position.y))


def mark_patches(patches: Query[Patch], buffer: TileBuffer) -> None:
    for patch in patches:
        left, top, right, bottom = rect_of(patch, buffer)
        for x in range(left, right):
            for y in range(top, bottom):
                buffer.take(x, y)


def is_free(x: int, y: int, buffer: TileBuffer, ctx: Context) -> bool:
    return not (buffer.is_taken(x, y) or ctx.touches_wall((x + 0.5, y + 0.5), CLEARANCE))


def choose_evenly(wanted: int, rect: TileRect, buffer: TileBuffer, ctx: Context) -> Array:
    """Take up to `wanted` random free tiles of a rectangle, and return the x and y of each."""
    left, top, right, bottom = rect
    chosen, count, misses = np.empty((wanted, 2), np.int64), 0, 0
    # Random tiles are tried until too many in a row are taken. Then the rest are drawn without replacement.
    untried, is_crowded = max(right - left, 0) * max(bottom - top, 0), False
    while count < wanted and untried:
        tile = ctx.integer(untried)
        if is_crowded:
            untried -= 1
            buffer.shuffled[tile], tile = buffer.shuffled[untried], int(buffer.shuffled[tile])
        x, y = left + tile % (right - left), top + tile // (right - left)
        if is_free(x, y, buffer, ctx):
            buffer.take(x, y)
            chosen[count, 0], chosen[count, 1] = x, y
            count, misses = count + 1, 0
        elif (misses := misses + 1) == MAX_MISSES + untried // 8 and not is_crowded:
            buffer.list_tiles(untried)
            is_crowded = True
    return chosen[:count]


def choose_by_weight(wanted: int, rect: TileRect, weights: Layer, buffer: TileBuffer, ctx: Context) -> Array:
    """Like `choose_evenly`, but a tile's chance is in proportion to its weight, and nil unless that is above 0."""
    left, top, right, bottom = rect
    chosen, count, misses = np.empty((wanted, 2), np.int64), 0, 0
    total = _sum_weights(rect, weights, buffer, ctx, False)
    while count < wanted and total > 0:
        tile = _first_above(buffer.running_weights, (right - left) * (bottom - top), ctx.random() * total)
        x, y = left + tile // (bottom - top), top + tile % (bottom - top)
        if weights.cells[x, y] > 0 and is_free(x, y, buffer, ctx):
            buffer.take(x, y)
            chosen[count, 0], chosen[count, 1] = x, y
            count, misses = count + 1, 0
        elif (misses := misses + 1) == MAX_MISSES:
            total, misses = _sum_weights(rect, weights, buffer, ctx, True), 0
    return chosen[:count]


def _sum_weights(rect: TileRect, weights: Layer, buffer: TileBuffer, ctx: Context, only_free: bool) -> float:
    """Fill in the buffer's running weights, and return the total. Leaving out the tiles that are not free is slower."""
    (left, top, right, bottom), total, tile = rect, 0.0, 0
    cells, running = weights.cells, buffer.running_weights
    for x in range(left, right):
        for y in range(top, bottom):
            if cells[x, y] > 0 and (not only_free or is_free(x, y, buffer, ctx)):
                total += min(cells[x, y] * 1.0, MAX_WEIGHT)
            running[tile], tile = total, tile + 1
    return total


def _first_above(rising: Array, count: int, value: float) -> int:
    """The index of the first of `count` rising numbers that is above `value`, or else of the last."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if rising[middle] > value else (middle + 1, high)
    return low
