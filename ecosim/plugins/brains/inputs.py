"""What a brain can be told. Directions are seen from the organism: how far ahead, and how far to its right."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import ecosim
from ecosim import Danger, Energy, Mating
from ecosim.kernels import (
    Array,
    Grid,
    Walls,
    build_grid,
    first_hit,
    in_place,
    kernel,
    nearest,
    row_of,
    span,
    subroutine,
    uniforms,
)

# The cosine and sine of the angle between the heading and each whisker.
WHISKER_AHEAD, WHISKER_ASIDE = 0.8, 0.6


class Thinkers(NamedTuple):
    """The columns of one species that has brains."""

    body: Any
    sense: Any
    motion: Any
    meal: Any
    mating: Any
    genome: Any
    brain: Any


class Input(NamedTuple):
    """`fill(world, thinkers, out)` writes `width` rows of `out`, which has a column for each organism."""

    width: int
    fill: Callable[[ecosim.World, Thinkers, Array], None]
    needs: type = ecosim.Body
    # What tells its rows apart, if it has two.
    parts: tuple[str, str] = ("ahead", "right")

    def names(self, name: str) -> list[str]:
        return [name] if self.width == 1 else [f"{name} {part}" for part in self.parts]


@subroutine
def _as_seen(heading: Array, out: Array) -> None:
    """Turn the offsets in `out` into directions. With flat arrays the compiler does several rows at once."""
    across, down, facing = out[0], out[1], heading.reshape(heading.size)
    for row in range(len(across)):
        dx, dy, x, y = across[row], down[row], facing[2 * row], facing[2 * row + 1]
        scale = 1 / math.sqrt(dx * dx + dy * dy + 1e-18)
        across[row], down[row] = (dx * x + dy * y) * scale, (dy * x - dx * y) * scale


@in_place
def point_to_places(seen: Array, seen_at: Array, position: Array, heading: Array, out: Array) -> None:
    for row in span(0, len(seen)):
        for axis in range(2):
            out[axis, row] = (seen_at[row, axis] - position[row, axis]) * (seen[row] != 0)
    _as_seen(heading, out)


@in_place
def point_to_mates(directory: Array, ids: Array, seen: Array, position: Array, heading: Array, out: Array) -> None:
    for row in span(0, len(seen)):
        other = row_of(directory, ids, seen[row]) if seen[row] else -1
        for axis in range(2):
            out[axis, row] = (position[other, axis] - position[row, axis]) * (other >= 0)
    _as_seen(heading, out)


@kernel
def nearest_others(start: int, stop: int, grid: Grid, walls: Walls, key: int, reach: Array, found: Array) -> None:
    """For those at these places of the grid. It is two loops, so that a search does not wait for a square root."""
    points, order, within = grid[0], grid[1], np.empty(stop - start)
    for place in range(start, stop):
        least = reach[order[place]] * reach[order[place]]
        # The nearest is no further than those beside it in the grid's order, which spares most of the search.
        # The points end in NaN, which is also what an index below 0 finds.
        for offset in range(-2, 3 if walls is None else -2):
            dx, dy = points[place + offset, 0] - points[place, 0], points[place + offset, 1] - points[place, 1]
            squared = dx * dx + dy * dy
            least = squared if (squared < least) & (offset != 0) else least
        within[place - start] = min(math.sqrt(least) + 1e-6, reach[order[place]])
    for place in range(start, stop):
        found[order[place]] = nearest(
            grid, walls, key, place, points[place, 0], points[place, 1], within[place - start]
        )


@in_place
def point_to_rows(others: Array, position: Array, heading: Array, out: Array) -> None:
    for row in span(0, len(others)):
        for axis in range(2):
            out[axis, row] = (position[others[row], axis] - position[row, axis]) * (others[row] >= 0)
    _as_seen(heading, out)


@in_place
def feel_walls(
    walls: Walls, width: float, height: float, position: Array, reach: Array, heading: Array, out: Array
) -> None:
    """For the left whisker and the right: the share of its length that lies beyond a wall or the field's edge."""
    for row in span(0, len(reach)):
        x, y, length = position[row, 0], position[row, 1], reach[row]
        out[0, row] = out[1, row] = 0.0
        if walls is None and min(x, y, width - x, height - y) >= length:
            continue
        for side in range(2):
            aside = (2 * side - 1) * WHISKER_ASIDE
            dx = length * (WHISKER_AHEAD * heading[row, 0] - aside * heading[row, 1])
            dy = length * (WHISKER_AHEAD * heading[row, 1] + aside * heading[row, 0])
            free = min(first_hit(walls, x, y, dx, dy, 0.0)[0], 1.0)
            if not 0 <= x + dx <= width:
                free = min(free, (width * (dx > 0) - x) / dx)
            if not 0 <= y + dy <= height:
                free = min(free, (height * (dy > 0) - y) / dy)
            out[side, row] = 1 - free


def _food(world: ecosim.World, own: Thinkers, out: Array) -> None:
    point_to_places(own.sense.food, own.sense.food_position, own.body.position, own.brain.heading, out)


def _danger(world: ecosim.World, own: Thinkers, out: Array) -> None:
    danger = world.columns_of(own.body.prefab, Danger)
    point_to_places(danger.hunter, danger.position, own.body.position, own.brain.heading, out)


def _mate(world: ecosim.World, own: Thinkers, out: Array) -> None:
    point_to_mates(world.directory, own.body.ids, own.sense.mate, own.body.position, own.brain.heading, out)


def _neighbour(world: ecosim.World, own: Thinkers, out: Array) -> None:
    position = own.body.position
    search = build_grid(position, 0.5), world.walls, world.key
    others = np.empty(len(position), np.int64)
    world.parallel(nearest_others, len(position), *search, own.sense.range, others, least=3_000)
    point_to_rows(others, position, own.brain.heading, out)


def _walls(world: ecosim.World, own: Thinkers, out: Array) -> None:
    feel_walls(world.walls, *world.size, own.body.position, own.sense.range, own.brain.heading, out)


def _energy(world: ecosim.World, own: Thinkers, out: Array) -> None:
    energy = world.columns_of(own.body.prefab, Energy)
    np.divide(energy.level, energy.capacity + 1e-9, out=out[0])


def _ready(world: ecosim.World, own: Thinkers, out: Array) -> None:
    out[0] = own.mating.ready


def _noise(world: ecosim.World, own: Thinkers, out: Array) -> None:
    out[0] = 2 * uniforms(world.key_for("noise"), own.body.ids, 0) - 1


def offered(name: str, read: Callable[[ecosim.World, str], Any]) -> Input:
    """A mod's input: one number for all of a prefab's organisms, or one for each."""

    def fill(world: ecosim.World, own: Thinkers, out: Array) -> None:
        values = np.asarray(read(world, own.body.prefab), float)
        if values.shape not in ((), out[0].shape) or not np.isfinite(values).all():
            raise ecosim.RunError(f"the brain input '{name}' should give one finite number, or one for each organism")
        out[0] = values

    return Input(1, fill)


INPUTS = {
    "food": Input(2, _food),
    "mate": Input(2, _mate),
    "neighbour": Input(2, _neighbour),
    "danger": Input(2, _danger, Danger),
    "walls": Input(2, _walls, parts=("left", "right")),
    "energy": Input(1, _energy, Energy),
    "ready": Input(1, _ready, Mating),
    "noise": Input(1, _noise),
}
