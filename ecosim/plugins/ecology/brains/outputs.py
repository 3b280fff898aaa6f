"""How a brain's outputs, each from -1 to 1, make an organism turn, move, eat and mate."""

from typing import NamedTuple

import ecosim
from ecosim import Body, Brain, Context, Mating, Meal, Motion, Query, Sense, Vector
from ecosim.plugins.ecology.brains.inputs import to_the_right
from ecosim.plugins.ecology.brains.neurons import Neurons

OUTPUTS = "turn", "speed", "eat", "mate"


class OutputIndices(NamedTuple):
    """These are the indices of the built-in outputs among a brain's neurons, with -1 for one that it lacks."""

    turn: int
    speed: int
    eat: int
    mate: int


def output_value(neurons: Neurons, row: int, index: int, default: float) -> float:
    return float(neurons.values[row, index]) if index >= 0 else default


@ecosim.system(parallel=True)
def face_somewhere(brain: Brain, ctx: Context) -> None:
    """Give a random heading to an organism that has none. Points in a circle, unlike a square, favour no direction."""
    while not 0.99 < brain.heading.length_squared < 1.01:
        point = Vector(ctx.uniform(-1, 1), ctx.uniform(-1, 1))
        if point.length_squared < 1:
            brain.heading = point.direction


@ecosim.system
def part(mating: Mating, partners: Query[Mating]) -> None:
    """A couple parts if one has died, or if they did not begin to mate in the tick in which they paired."""
    if mating.left == 0 or mating.partner not in partners or partners[mating.partner].partner != mating.id:
        mating.leave_partner()


@ecosim.system(random_order=True)
def pair_up(
    body: Body,
    sense: Sense,
    mating: Mating,
    kin: Query[Body, Mating],
    ctx: Context,
    neurons: Neurons,
    outputs: OutputIndices,
    reach: float,
) -> None:
    """Two that are ready and within reach pair up if both want to.

    If several want one mate, the random order decides.
    """
    if not (mating.ready and sense.mate in kin):
        return
    their_body, theirs = kin[sense.mate]
    is_within_reach = body.position.distance_to(their_body.position) <= body.radius + their_body.radius + reach
    wish = output_value(neurons, ctx.row, outputs.mate, 1.0)
    their_wish = output_value(neurons, ctx.row_of(theirs.id), outputs.mate, 1.0)
    if is_within_reach and theirs.ready and wish > 0 and their_wish > 0:
        mating.pair_with(theirs)


@ecosim.system(parallel=True)
def act(
    body: Body,
    sense: Sense,
    brain: Brain,
    motion: Motion,
    meal: Meal,
    mating: Mating,
    ctx: Context,
    neurons: Neurons,
    outputs: OutputIndices,
    agility: float,
) -> None:
    """The organism chooses the food that it sees, turns, and steps ahead. It stands still to eat or to mate."""
    is_hungry = (output_value(neurons, ctx.row, outputs.eat, 1.0) > 0) & (mating.partner == 0)
    if not (meal.left > 0 and is_hungry and ctx.exists(meal.food)):
        meal.food, meal.position, meal.left = sense.food * is_hungry, sense.food_position, 0.0
    brain.heading = turned(brain.heading, agility * ctx.dt * output_value(neurons, ctx.row, outputs.turn, 0.0))
    pace = (1 + output_value(neurons, ctx.row, outputs.speed, 1.0)) / 2
    is_free = (meal.left == 0) & (mating.partner == 0)
    motion.target = body.position + brain.heading * (pace * motion.speed * ctx.dt * is_free)


def turned(heading: Vector, angle: float) -> Vector:
    """Turn a heading by about `angle` radians.

    The tangent of half an angle gives its sine and cosine by arithmetic alone.
    """
    half = angle / 2
    return (heading * (1 - half * half) + to_the_right(heading) * (2 * half)) * (1 / (1 + half * half))
