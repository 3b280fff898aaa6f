"""What a brain can sense: the names and values of the built-in inputs, and the angle of the whiskers that feel walls.

A direction is two numbers: how far ahead, and how far to the right.

Each input is a system, which writes its numbers into the organism's neurons from the index `first` on.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Brain, Context, Danger, Energy, Mating, Nearby, Query, Sense, Vector
from ecosim.kernels import Array, cast_rays, first_hit, unit_vector
from ecosim.plugins.ecology.brains.neurons import Neurons

# The cosine and sine of the angle between the heading and each whisker.
WHISKER_AHEAD, WHISKER_ASIDE = 0.8, 0.6


@ecosim.system(parallel=True)
def see_food(body: Body, sense: Sense, brain: Brain, ctx: Context, neurons: Neurons, first: int) -> None:
    write_direction((sense.food_position - body.position) * (1 if sense.food else 0), brain, ctx, neurons, first)


@ecosim.system(parallel=True)
def see_danger(body: Body, danger: Danger, brain: Brain, ctx: Context, neurons: Neurons, first: int) -> None:
    write_direction((danger.position - body.position) * (1 if danger.hunter else 0), brain, ctx, neurons, first)


@ecosim.system(parallel=True)
def see_mate(
    body: Body, sense: Sense, brain: Brain, others: Query[Body], ctx: Context, neurons: Neurons, first: int
) -> None:
    offset = others[sense.mate].position - body.position if sense.mate and sense.mate in others else Vector(0, 0)
    write_direction(offset, brain, ctx, neurons, first)


@ecosim.system(parallel=True)
def see_neighbour(
    body: Body, sense: Sense, brain: Brain, kin: Nearby[Body], ctx: Context, neurons: Neurons, first: int
) -> None:
    nearest = kin.nearest(body.position, sense.range)
    write_direction(kin[nearest or body.id].position - body.position, brain, ctx, neurons, first)


def write_direction(offset: Vector, brain: Brain, ctx: Context, neurons: Neurons, first: int) -> None:
    """Write the direction of an offset as the organism sees it.

    A zero offset, for nothing in sight, gives two zeros.
    """
    ahead, scale = brain.heading, 1 / math.sqrt(offset.length_squared + 1e-18)
    neurons.values[ctx.row, first] = offset.dot(ahead) * scale
    neurons.values[ctx.row, first + 1] = offset.dot(to_the_right(ahead)) * scale


def to_the_right(heading: Vector) -> Vector:
    return Vector(-heading.y, heading.x)


@ecosim.system(parallel=True)
def feel_walls(body: Body, sense: Sense, brain: Brain, ctx: Context, neurons: Neurons, first: int) -> None:
    """For the left whisker and the right: the share of its length that lies beyond a wall or the arena's edge."""
    x, y = body.position
    for side in range(2):
        aside = to_the_right(brain.heading) * ((2 * side - 1) * WHISKER_ASIDE)
        dx, dy = (brain.heading * WHISKER_AHEAD + aside) * sense.range
        free = min(first_hit(ctx.walls, x, y, dx, dy, 0.0)[0], 1.0)
        neurons.values[ctx.row, first + side] = 1 - cut_at_edges(free, body.position, Vector(dx, dy), ctx.size)


@ecosim.system(parallel=True)
def find_ranges(
    body: Body, sense: Sense, brain: Brain, ctx: Context, neurons: Neurons, first: int, directions: Array
) -> None:
    """For each ray: the share of its length that is clear of walls and of the arena's edge."""
    ahead, shares = brain.heading * sense.range, neurons.values[ctx.row, first:]
    cast_rays(ctx.walls, body.position.x, body.position.y, ahead.x, ahead.y, directions, shares)
    for ray in range(len(directions)):
        offset = ahead * directions[ray, 0] + to_the_right(ahead) * directions[ray, 1]
        shares[ray] = cut_at_edges(shares[ray], body.position, offset, ctx.size)


def cut_at_edges(share: float, start: Vector, offset: Vector, size: Vector) -> float:
    """Lower the share of a ray that is clear, if the ray leaves the arena any sooner."""
    if not 0 <= start.x + offset.x <= size.x:
        share = min(share, (size.x * (offset.x > 0) - start.x) / offset.x)
    if not 0 <= start.y + offset.y <= size.y:
        share = min(share, (size.y * (offset.y > 0) - start.y) / offset.y)
    return share


@ecosim.system(parallel=True)
def feel_energy(energy: Energy, ctx: Context, neurons: Neurons, first: int) -> None:
    neurons.values[ctx.row, first] = energy.level / (energy.capacity + 1e-9)


@ecosim.system(parallel=True)
def feel_ready(mating: Mating, ctx: Context, neurons: Neurons, first: int) -> None:
    neurons.values[ctx.row, first] = mating.ready


@ecosim.system(parallel=True)
def hear_noise(_: Brain, ctx: Context, neurons: Neurons, first: int) -> None:
    neurons.values[ctx.row, first] = ctx.uniform(-1, 1)


class BrainInput(NamedTuple):
    """A brain input is the system that writes it, and the component that an organism needs for it."""

    system: ecosim.SystemFunction
    # The names of its numbers, if it has more than one.
    parts: tuple[str, ...] = ()
    needs: type = Body


@functools.cache  # a slider can change a setting in place only if the plugin offers the same inputs again
def rangefinders(angles: tuple[float, ...]) -> BrainInput:
    directions = np.array([unit_vector(float(angle)) for angle in angles]).reshape(-1, 2)
    return BrainInput(find_ranges.bind(directions=directions), tuple(f"{angle:g}" for angle in angles))


DIRECTION = "ahead", "right"
INPUTS = {
    "food": BrainInput(see_food, DIRECTION),
    "mate": BrainInput(see_mate, DIRECTION),
    "neighbour": BrainInput(see_neighbour.bind(kin=ecosim.only(own_prefab=True)), DIRECTION),
    "danger": BrainInput(see_danger, DIRECTION, Danger),
    "walls": BrainInput(feel_walls, ("left", "right")),
    "energy": BrainInput(feel_energy, needs=Energy),
    "ready": BrainInput(feel_ready),
    "noise": BrainInput(hear_noise),
}
