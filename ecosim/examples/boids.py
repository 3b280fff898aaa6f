"""Birds form flocks, as in Reynolds's boids, with settings for their speed, vision, cohesion, separation and alignment.
The rules are those of Mesa's example.

In each tick the birds take turns, in a random order. Each steers towards the birds that it sees, away from those that
are too close, and in the direction that they are heading. Then it flies on, so the next bird sees its new position.
"""

import math
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Nearby, Vector, setting

# A heading has a length of 1, except that of a founder that has not yet seen another bird.
MAX_HEADING_LENGTH = math.sqrt(2)


@ecosim.component
class Boid:
    """A bird of the flock."""

    heading: Vector = ecosim.field((0.0, 0.0), "The direction in which it flies. A founder's is random")
    neighbours: int = ecosim.field(0, "How many others it saw in its last turn", min=0, unit="birds")


class FlockSettings(NamedTuple):
    """These are the plugin's settings, as `fly` takes them."""

    speed: float
    vision: float
    separation: float
    cohere: float
    separate: float
    match: float


@ecosim.system
def take_off(boid: Boid, ctx: Context) -> None:
    boid.heading = Vector(ctx.uniform(-1, 1), ctx.uniform(-1, 1))


@ecosim.system(random_order=True)
def fly(body: Body, boid: Boid, flock: Nearby[Body, Boid], ctx: Context, rules: FlockSettings) -> None:
    steering, seen = Vector(0, 0), 0
    for offset, (_, theirs) in flock.around(
        body.position, rules.vision, wrap=True, slack=rules.speed * MAX_HEADING_LENGTH
    ):
        is_too_close = offset.length_squared < rules.separation * rules.separation
        steering += offset * (rules.cohere - rules.separate * is_too_close) + theirs.heading * rules.match
        seen += 1
    if seen:
        boid.heading = (boid.heading + steering / seen).direction
    boid.neighbours = seen
    body.position = ctx.wrapped(body.position + boid.heading * rules.speed)


def mean_neighbours(world: ecosim.World) -> float:
    boid = world.columns_of("boid", Boid)
    return boid.neighbours.sum() / max(len(boid.ids), 1)


def alignment(world: ecosim.World) -> float:
    """The length of the mean heading: near 0 when headings are random, and 1 when all birds fly the same way."""
    boid = world.columns_of("boid", Boid)
    x, y = boid.heading.sum(axis=0) / max(len(boid.ids), 1)
    return math.sqrt(x * x + y * y)


@ecosim.system
def paint_tail(body: Body, boid: Boid, sketch: ecosim.Sketch) -> None:
    sketch.line(body.position, body.position - 3 * boid.heading, "#cfe3f5b0")


def plugin(
    app: ecosim.App,
    speed: Annotated[float, setting("Distance that a bird flies in a tick, in tiles", min=0, max=10)] = 1.0,
    vision: Annotated[float, setting("How far a bird sees, in tiles", min=0, max=100)] = 15.0,
    separation: Annotated[
        float, setting("Another bird that is nearer than this many tiles is too close", min=0, max=20)
    ] = 1.0,
    cohere: Annotated[float, setting("How strongly a bird steers towards the birds that it sees", min=0, max=1)] = 0.03,
    separate: Annotated[
        float, setting("How strongly a bird steers away from birds that are too close", min=0, max=1)
    ] = 0.015,
    match: Annotated[
        float, setting("How strongly a bird turns to the heading of the birds that it sees", min=0, max=1)
    ] = 0.05,
) -> None:
    app.add_component(Boid, to=None)
    app.add_prefab("boid", genome={}, body={}, boid={})
    app.add_system(take_off, phase="start")
    app.add_system(fly.bind(rules=FlockSettings(speed, vision, separation, cohere, separate, match)), phase="move")
    app.add_metric("neighbours", mean_neighbours, unit="birds in sight")
    app.add_metric("alignment", alignment, unit="0 to 1")
    app.add_colouring("neighbours", Boid, "neighbours", 0, 200)
    app.add_painter(paint_tail)
