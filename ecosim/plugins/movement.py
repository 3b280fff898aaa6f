"""Each body heads for its target at its top speed. A step stops at the target, and slides along a wall."""

import math

import ecosim
from ecosim import Body, Motion
from ecosim.kernels import Array, Walls, in_place, slide, span

# A body that is left with less than this share of its step counts as blocked.
HEADWAY = 0.3


@in_place
def step_to_target(
    start: int,
    stop: int,
    walls: Walls,
    width: float,
    height: float,
    dt: float,
    radius: Array,
    speed: Array,
    target: Array,
    position: Array,
    velocity: Array,
    blocked: Array,
) -> None:
    for row in span(start, stop):
        x, y = position[row, 0], position[row, 1]
        dx, dy = target[row, 0] - x, target[row, 1] - y
        share = min(speed[row] * dt / math.sqrt(dx * dx + dy * dy + 1e-300), 1.0)
        dx, dy = share * dx, share * dy
        end_x, end_y = slide(walls, width, height, x, y, dx, dy, radius[row])
        position[row, 0], position[row, 1] = end_x, end_y
        velocity[row, 0], velocity[row, 1] = (end_x - x) * (1 / dt), (end_y - y) * (1 / dt)
        blocked[row] = (end_x - x) * dx + (end_y - y) * dy < HEADWAY * (dx * dx + dy * dy) - 1e-18


class Movement(ecosim.System):
    def process(self, dt: float) -> None:
        world, (width, height) = self.world, self.world.size
        for body, motion in self.columns(Body, Motion):
            columns = body.radius, motion.speed, motion.target, body.position, body.velocity, motion.blocked
            world.parallel(step_to_target, len(body.ids), world.walls, width, height, dt, *columns)


def paint_target(world: ecosim.World, entity: int, canvas: ecosim.Canvas) -> None:
    # One that has neither moved nor been stopped may have no target yet.
    body, motion = world.get(entity, Body), world.get(entity, Motion)
    if body.speed or motion.blocked:
        canvas.lines(body.position, motion.target, "#ffffffc0")
        canvas.circles(motion.target, 0.1, "#ffffff")


def plugin(app: ecosim.App) -> None:
    app.add_highlight(paint_target, Body, Motion)
    app.add_system(Movement(), phase="move", reseed=False)
    if not app.mentions("walls"):
        # The first obstacle that is drawn switches that plugin on.
        ecosim.add_obstacle_tools(app, "walls.obstacles", ())
