"""Each body heads for its target at its top speed, which a layer can lower. A step stops at the target, and slides
along a wall or is blocked. A selected organism's target is highlighted.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

import ecosim
from ecosim import Body, Brain, Context, Layer, Motion, Query, Sense, setting
from ecosim.kernels import Array

# A body that is left with less than this share of its step counts as blocked.
MIN_PROGRESS = 0.3
# The slowest ground leaves a body this share of its speed, so that none is stuck for ever.
MIN_SPEED_SHARE = 0.05


@ecosim.system(parallel=True)
def move(body: Body, motion: Motion, terrain: Layer | None, ctx: Context) -> None:
    offset, speed = motion.target - body.position, motion.speed
    if terrain is not None:
        speed *= min(max(terrain[body.position] * 1.0, MIN_SPEED_SHARE), 1.0)
    step = offset * min(speed * ctx.dt / (offset.length + 1e-150), 1.0)
    end = ctx.slide(body.position, step, body.radius)
    moved = end - body.position
    body.position, body.velocity = end, moved * (1 / ctx.dt)
    motion.blocked = moved.dot(step) < MIN_PROGRESS * step.length_squared - 1e-18


@ecosim.system
def aim_newcomers(bodies: Query[Body, Motion], newest_id: Array) -> None:
    """Make a new body that has no target stay where it is. It would otherwise head for the arena's corner at (0, 0)."""
    known = newest_id[0]
    for body, motion in bodies:
        if body.id > known and motion.target.length_squared == 0:
            motion.target = body.position
        newest_id[0] = max(newest_id[0], body.id)


def paint_target(world: ecosim.World, entity: int, canvas: ecosim.Canvas) -> None:
    # One that has neither moved nor been stopped may have no target yet.
    body, motion = world.get(entity, Body), world.get(entity, Motion)
    if body.speed or motion.blocked:
        canvas.lines(body.position, motion.target, "#ffffffc0")
        canvas.circles(motion.target, 0.1, "#ffffff")


def plugin(
    app: ecosim.App,
    speed_layer: Annotated[
        str | None,
        setting("Name of a layer that gives the share of its top speed that a body has on each tile, from 0.05 to 1"),
        ecosim.OR_FALSE,
    ] = None,
) -> None:
    if speed_layer is not None:
        app.check_layer(speed_layer, "movement.speed_layer")
    # The prefabs that no built-in plugin gives a target.
    unsteered: list[str] = []

    def hold_unsteered() -> None:
        steered = {brain.prefab for brain in app.world.columns(Brain)}
        steered |= {sense.prefab for sense in app.world.columns(Sense) if "behaviour" in app.settings}
        unsteered.extend(body.prefab for body, _ in app.world.columns(Body, Motion) if body.prefab not in steered)
        if unsteered:
            system = aim_newcomers.bind(bodies=ecosim.only(unsteered), newest_id=np.zeros(1, np.int64))
            app.add_system(system, phase="move")

    def warnings(world: ecosim.World) -> Iterator[str]:
        for prefab in () if app.has_mods else unsteered:
            yield f"nothing steers '{prefab}', so it stands still. It needs a sense, and [behaviour] or a brain."

    app.after_prefabs(hold_unsteered)
    app.add_warnings(warnings)
    app.add_highlight(paint_target, Body, Motion)
    app.add_system(move.bind(terrain=speed_layer), phase="move")
    if not app.mentions("walls"):
        # The first obstacle that is drawn switches that plugin on.
        ecosim.add_obstacle_tools(app, "walls.obstacles", ())
