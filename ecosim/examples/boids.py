"""Reynolds's flock, by the rules of Mesa's example.

In each tick the birds take turns, in a random order. Each steers towards the birds that it sees, away from those that
are too close, and the way that they are heading. Then it flies on, so the next bird sees where it has got to.
"""

import math
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Nearby, Vector, setting

# That of a founder that has met no other yet.
LONGEST_HEADING = math.sqrt(2)


@ecosim.component
class Boid:
    """A bird of the flock."""

    heading: Vector = ecosim.field((0.0, 0.0), "The way that it flies; a founder's is drawn at random")
    neighbours: int = ecosim.field(0, "How many others it saw in its last turn", min=0, unit="birds")


class Rules(NamedTuple):
    """The plugin's settings."""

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
def fly(body: Body, boid: Boid, flock: Nearby[Body, Boid], ctx: Context, rules: Rules) -> None:
    steering, seen = Vector(0, 0), 0
    for way, (_, theirs) in flock.around(body.position, rules.vision, wrap=True, slack=rules.speed * LONGEST_HEADING):
        is_too_close = way.length_squared < rules.separation * rules.separation
        steering += way * (rules.cohere - rules.separate * is_too_close) + theirs.heading * rules.match
        seen += 1
    if seen:
        boid.heading = (boid.heading + steering / seen).direction
    boid.neighbours = seen
    body.position = ctx.wrapped(body.position + boid.heading * rules.speed)


def mean_neighbours(world: ecosim.World) -> float:
    boid = world.columns_of("boid", Boid)
    return boid.neighbours.sum() / max(len(boid.ids), 1)


def alignment(world: ecosim.World) -> float:
    """The length of the mean heading: near 0 in a muddle, and 1 when all fly the same way."""
    boid = world.columns_of("boid", Boid)
    x, y = boid.heading.sum(axis=0) / max(len(boid.ids), 1)
    return math.sqrt(x * x + y * y)


@ecosim.system
def paint_tail(body: Body, boid: Boid, sketch: ecosim.Sketch) -> None:
    sketch.line(body.position, body.position - 3 * boid.heading, "#cfe3f5b0")


def plugin(
    app: ecosim.App,
    speed: Annotated[float, setting("Tiles a tick", min=0, max=10)] = 1.0,
    vision: Annotated[float, setting("How far a bird sees; tiles", min=0, max=100)] = 15.0,
    separation: Annotated[float, setting("A bird nearer than this is too close; tiles", min=0, max=20)] = 1.0,
    cohere: Annotated[float, setting("The pull towards the others", min=0, max=1)] = 0.03,
    separate: Annotated[float, setting("The push from those that are too close", min=0, max=1)] = 0.015,
    match: Annotated[float, setting("The pull towards the others' heading", min=0, max=1)] = 0.05,
) -> None:
    app.add_component(Boid, to=None)
    app.add_prefab("boid", genome={}, body={}, boid={})
    app.add_system(take_off, phase="start")
    app.add_system(fly.bind(rules=Rules(speed, vision, separation, cohere, separate, match)), phase="move")
    app.add_metric("neighbours", mean_neighbours, unit="birds in sight")
    app.add_metric("alignment", alignment, unit="0 to 1")
    app.add_colouring("neighbours", Boid, "neighbours", 0, 200)
    app.add_painter(paint_tail)
