"""Reynolds's flock, by the rules of Mesa's example.

In each tick the birds take turns, in a random order. Each steers towards the birds that it sees, away from those that
are too close, and the way that they are heading. Then it flies on, so the next bird sees where it has got to.
"""

import math
from typing import Annotated

import ecosim
from ecosim import Body, setting
from ecosim.kernels import Array, kernel, neighbour, neighbourhood, neighbours, shuffled, wrapped


@ecosim.component
class Boid:
    """A bird of the flock."""

    heading: ecosim.Vector = ecosim.field((0.0, 0.0), "The way that it flies; a founder's is drawn at random")
    neighbours: int = ecosim.field(0, "How many others it saw in its last turn", min=0, unit="birds")


@kernel
def fly(
    key: int, size: tuple[float, float], rules: tuple[float, ...], position: Array, heading: Array, seen: Array
) -> None:
    speed, vision, separation, cohere, separate, match = rules
    squared = 1.0  # of the longest heading, which is 1 only once every bird has met another
    for bird in range(len(heading)):
        squared = max(squared, heading[bird, 0] * heading[bird, 0] + heading[bird, 1] * heading[bird, 1])
    flock = neighbourhood(position, vision, size, slack=speed * math.sqrt(squared))
    for bird in shuffled(key, len(position)):
        x, y, ahead_x, ahead_y = position[bird, 0], position[bird, 1], heading[bird, 0], heading[bird, 1]
        others = neighbours(flock, x, y, bird)
        seen[bird] = len(others)
        if len(others):
            steer_x = steer_y = 0.0
            for each in others:
                other, dx, dy = neighbour(flock, each)
                pull = cohere - separate if dx * dx + dy * dy < separation * separation else cohere
                steer_x += pull * dx + match * heading[other, 0]
                steer_y += pull * dy + match * heading[other, 1]
            ahead_x, ahead_y = ahead_x + steer_x / len(others), ahead_y + steer_y / len(others)
            length = math.sqrt(ahead_x * ahead_x + ahead_y * ahead_y) or 1.0
            ahead_x, ahead_y = ahead_x / length, ahead_y / length
            heading[bird, 0], heading[bird, 1] = ahead_x, ahead_y
        position[bird, 0] = wrapped(x + speed * ahead_x, size[0])
        position[bird, 1] = wrapped(y + speed * ahead_y, size[1])


class Flocking(ecosim.System):
    def __init__(self, *rules: float) -> None:
        self.rules = rules

    def start(self) -> None:
        boid = self.world.columns_of("boid", Boid)
        boid.heading = self.random.uniform(-1, 1, boid.heading.shape)

    def process(self, dt: float) -> None:
        body, boid = self.world.columns_of("boid", Body, Boid)
        fly(self.world.key, self.world.size, self.rules, body.position, boid.heading, boid.neighbours)


def mean_neighbours(world: ecosim.World) -> float:
    boid = world.columns_of("boid", Boid)
    return boid.neighbours.sum() / max(len(boid.ids), 1)


def alignment(world: ecosim.World) -> float:
    """The length of the mean heading: near 0 in a muddle, and 1 when all fly the same way."""
    boid = world.columns_of("boid", Boid)
    x, y = boid.heading.sum(axis=0) / max(len(boid.ids), 1)
    return math.sqrt(x * x + y * y)


def paint_tails(world: ecosim.World, canvas: ecosim.Canvas) -> None:
    body, boid = world.columns_of("boid", Body, Boid)
    canvas.lines(body.position, body.position - 3 * boid.heading, "#cfe3f5b0")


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
    app.add_system(Flocking(speed, vision, separation, cohere, separate, match), phase="move", reseed=False)
    app.add_metric("neighbours", mean_neighbours, unit="birds in sight")
    app.add_metric("alignment", alignment, unit="0 to 1")
    app.add_colouring("neighbours", Boid, "neighbours", 0, 200)
    app.add_painter(paint_tails)
