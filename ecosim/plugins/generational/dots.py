"""Dots set out from the start and follow their genes: their step, speed, number of steps, and how near the goal counts
as arriving. A dot is a point, and dies at an obstacle or the arena's edge.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np

import ecosim
from ecosim import Body, Context, Goal, Start, Vector, component, field, mazes, setting, shared
from ecosim.genetics import HEADINGS, GenomeSpec, NavigationTask, Walk, WalkState
from ecosim.kernels import Array, Walls, first_hit, kernel, no_allocation, touches_wall, unsigned

MAX_CLEARANCE_CELLS = 512


@component
class Stride:
    """How long a dot's steps are. A gene can set it."""

    scale: float = field(1.0, "The factor on the length of each of its steps", min=0, max=1000)


@kernel
def clearance(walls: Walls, width: float, height: float, stride: float) -> tuple[Array, float]:
    """Return a grid that is true where no step can meet a wall, and its cells per unit of length.

    It spares most steps the test against the walls. `stride` is the length of the longest step.
    """
    side = max(stride / 2, max(width, height) / MAX_CLEARANCE_CELLS)
    clear = np.empty((int(height / side) + 2, int(width / side) + 2), np.bool_)
    for row in range(clear.shape[0]):
        for column in range(clear.shape[1]):
            reach = stride + 0.71 * side
            clear[row, column] = not touches_wall(walls, (column + 0.5) * side, (row + 0.5) * side, reach)
    return clear, 1 / side


@kernel
def distances(position: Array, x: float, y: float) -> Array:
    found = np.empty(len(position))
    for row in range(len(position)):
        dx, dy = position[row, 0] - x, position[row, 1] - y
        found[row] = math.sqrt(dx * dx + dy * dy)
    return found


class Dots(NavigationTask):
    """This task walks a dot for each genome. A gene is either a step in some direction, or an acceleration."""

    prefab = "dot"
    transient = (*NavigationTask.transient, "table", "size", "goal", "walls", "clear", "cells_per_unit")

    # Each symbol's step, or its acceleration if there is a `top_speed`.
    table: Array = shared(np.empty((0, 2)))
    top_speed: float = shared(0.0)
    reach: float = shared(0.0)
    square: bool = shared(False)
    size: Vector = shared(Vector(0.0, 0.0))
    goal: Vector = shared(Vector(0.0, 0.0))
    # The result of `clearance`.
    clear: Array = shared(np.empty((0, 0), bool))
    cells_per_unit: float = shared(0.0)

    def __init__(
        self, spec: GenomeSpec, table: Array, top_speed: float, reach: float, square: bool, cell: float
    ) -> None:
        super().__init__(spec)
        self.table, self.top_speed = table, top_speed
        self.reach, self.square, self.cell = reach, square, cell
        self.walls: Walls = None

    def velocity_after(self, velocity: Vector, gene: int) -> Vector:
        x, y, top = self.table[unsigned(gene), 0], self.table[unsigned(gene), 1], self.top_speed
        if top:
            return Vector(min(max(velocity.x + x, -top), top), min(max(velocity.y + y, -top), top))
        return Vector(x, y)

    @no_allocation
    def retrace(self, genome: int, path: Array) -> None:
        velocity = Vector(0.0, 0.0)
        for step in range(len(path) - 1):
            velocity = self.velocity_after(velocity, self.gene(genome, step))
            path[step + 1, 0], path[step + 1, 1] = path[step, 0] + velocity.x, path[step, 1] + velocity.y

    def is_in_arena(self, position: Vector) -> bool:
        return 0 <= position.x <= self.size.x and 0 <= position.y <= self.size.y

    def meets_wall(self, start: Vector, step: Vector, scale: float, ctx: Context) -> bool:
        column, row = start * self.cells_per_unit
        if scale <= 1 and self.clear[unsigned(int(row)), unsigned(int(column))]:
            return False
        return first_hit(ctx.walls, start.x, start.y, step.x, step.y, 0.0)[0] <= 1.0

    def has_arrived(self, position: Vector) -> bool:
        offset = position - self.goal
        if self.square:
            return max(abs(offset.x), abs(offset.y)) <= self.reach
        return offset.length_squared <= self.reach * self.reach

    def allow_for_strides(self) -> None:
        """`retrace` knows nothing of strides, so the champion's path must then come from its trail."""
        if self.columns(Stride):
            self.keeps_trails = True

    def prepare_course(self) -> None:
        self.goal, self.size = Vector(*self.position_of(Goal).tolist()), Vector(*map(float, self.world.size))
        if (walls := self.world.walls) is not self.walls or not self.clear.size:
            stride = 1.42 * self.top_speed or 1.01 * self.table[0, 0]
            self.walls, (self.clear, self.cells_per_unit) = walls, clearance(walls, *self.size, stride)

    def distance(self, position: Array) -> Array:
        return distances(position, *self.position_of(Goal).tolist())

    def warnings(self, world: ecosim.World) -> list[str]:
        return mazes.course_warnings(
            world.walls, world.size, self.position_of(Start), self.position_of(Goal), self.reach
        )


@ecosim.system(leaps=True)
def move_dot(body: Body, walk: Walk, stride: Stride | None, ctx: Context, task: Dots) -> None:
    if not task.may_walk(body, walk):
        return
    position, velocity, steps, nearest_squared = body.position, body.velocity, walk.steps, math.inf
    genome, last_step, scale = walk.genome, task.last_step(walk, ctx), 1.0 if stride is None else stride.scale
    while steps < last_step:
        velocity = task.velocity_after(velocity, task.gene(genome, steps))
        step = velocity * scale
        if not task.is_in_arena(position + step) or task.meets_wall(position, step, scale, ctx):
            walk.state = WalkState.DEAD
            break
        position, steps = position + step, steps + 1
        task.record_trail(genome, steps, position)
        nearest_squared = min((position - task.goal).length_squared, nearest_squared)
        if task.has_arrived(position):
            walk.state = WalkState.REACHED
            break
    body.position, body.velocity, walk.nearest = position, velocity, min(math.sqrt(nearest_squared), walk.nearest)
    task.finish_move(walk, steps)


def classic(measures: Mapping[str, Array]) -> Array:
    return np.where(measures["reached"], 100.0, -measures["distance"]) + 1 / measures["steps"].clip(1)


def inertia(measures: Mapping[str, Array]) -> Array:
    steps, distance = measures["steps"].clip(1), measures["distance"].clip(1e-9)
    return np.where(measures["reached"], 1 / 16 + 10_000 / (steps * steps), 1 / (distance * distance))


def plugin(
    app: ecosim.App,
    genome: Annotated[
        Literal["headings", "accelerations"],
        setting("What a gene means: a step along a heading in whole degrees, or a whole acceleration along each axis"),
    ] = "headings",
    length: Annotated[
        int, setting("Number of genes in a founder, under the classic strategy", min=0, max=1_000_000)
    ] = 60,
    grows: Annotated[bool, setting("Whether a dot that runs out of genes gains random ones. If not, it stops")] = False,
    most_steps: Annotated[int, setting("Maximum number of steps that a dot can take", min=1, max=1_000_000)] = 10_000,
    step: Annotated[float, setting("Length of a step, if the genes are headings", min=1e-3, max=1e4)] = 5.0,
    push: Annotated[
        int, setting("Largest acceleration along each axis, if the genes are accelerations", min=1, max=80)
    ] = 5,
    top_speed: Annotated[
        float, setting("Highest speed along each axis, if the genes are accelerations", above=0, max=1e4)
    ] = 10.0,
    reach: Annotated[float, setting("A dot has arrived once it is this near to the goal's centre", above=0)] = 8.0,
    square_goal: Annotated[
        bool, setting("Whether reach is measured along each axis, which makes the goal a square and not a circle")
    ] = False,
    cell: Annotated[
        float | None,
        setting("Side of the cells into which the archive strategy divides the arena. If unset, 2.4 steps", min=1e-3),
    ] = None,
) -> None:
    app.without_dials(
        "genome", "length", "grows", "most_steps", "push", "top_speed" if genome == "headings" else "step"
    )
    app.require("course", "evolve")
    unused = ("push", "top_speed") if genome == "headings" else ("step",)
    app.warn_if_set(*unused, because=f"the genes are {genome}")
    strategy = app.settings["evolve"]["strategy"]
    unused_by = {"archive": "length"} | dict.fromkeys(("classic", "neat", "novelty", "map_elites"), "cell")
    if unused_by_strategy := unused_by.get(strategy):
        app.warn_if_set(unused_by_strategy, because=f"the strategy is '{strategy}'")
    if not (length or grows):
        raise ecosim.SettingError("dots.length", "found 0, but a genome that does not grow needs at least 1 gene")
    if genome == "headings":
        table, top_speed, side = HEADINGS * step, 0.0, 0
    else:
        side = 2 * push + 1
        table = np.column_stack(np.divmod(np.arange(side * side), side)) - float(push)
    spec = GenomeSpec(
        min(length, most_steps), most_steps, len(table), grows=grows, steps=None if side else table, side=side
    )
    task = Dots(spec, table, top_speed, reach, square_goal, cell or 2.4 * (top_speed or step))
    task.install(app, move_dot, radius=3)
    app.add_component(Stride, to=None)
    app.after_prefabs(task.allow_for_strides)
    app.add_warnings(task.warnings)
    app.offer("fitness", "classic", classic)
    app.offer("fitness", "inertia", inertia)
