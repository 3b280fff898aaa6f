"""Walkers look for a way through a maze of cells, from a file or generated to a size, in a limited number of moves. A
gene is a move up, down, left or right, and a wall cancels it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
import pydantic

import ecosim
from ecosim import Body, Context, Goal, SettingError, Vector, mazes, setting, shared
from ecosim.genetics import MOVES, GenomeSpec, NavigationTask, Walk, WalkState, lay_course
from ecosim.kernels import Array, cell_of, kernel, no_allocation, unsigned
from ecosim.plugins.generational.maze.tools import MazeTools

Cell = tuple[int, int]
MAX_MOVES = 1_000_000
DEFAULT_ARENA_SIZE = 50, 50  # the size of a world that sets none


@kernel
def manhattan_distances(goals: Array, height: int, width: int) -> Array:
    """Each cell's Manhattan distance from the nearest goal, straight through the walls."""
    distance = np.full((height, width), height + width, np.int32)
    for goal in goals:
        if 0 <= goal[0] < width and 0 <= goal[1] < height:
            distance[int(goal[1]), int(goal[0])] = 0
    for direction in (1, -1):
        view = distance[::direction, ::direction]
        for y in range(height):
            for x in range(width):
                view[y, x] = min(view[y, x], view[max(y - 1, 0), x] + 1, view[y, max(x - 1, 0)] + 1)
    return distance


@kernel
def look_up(grid: Array, places: Array) -> Array:
    """The grid's value at each x and y. A point outside the grid counts as in the nearest cell."""
    found, (height, width) = np.empty(len(places)), grid.shape
    for row in range(len(places)):
        x, y = cell_of(places[row, 0], 1.0, width), cell_of(places[row, 1], 1.0, height)
        found[row] = grid[y, x]
    return found


class MazeWalkers(NavigationTask):
    """This task walks a maze of cells with each genome."""

    prefab = "walker"
    cell = 1.0
    transient = (*NavigationTask.transient, "exits", "distances", "prepared_goals")

    # For each cell: a bit for each move that is open, and the Manhattan distance to the nearest goal.
    exits: Array = shared(np.empty((0, 0), np.uint8))
    distances: Array = shared(np.empty((0, 0), np.int32))

    def __init__(self, spec: GenomeSpec, exits: Array) -> None:
        super().__init__(spec)
        self.exits = np.ascontiguousarray(exits, np.uint8)
        self.prepared_goals: list[bytes] | None = None

    def cell_after(self, x: int, y: int, move: int) -> Cell:
        """The cell that a move leads to. Moves 0 to 3 are up, down, left and right, and a blocked one stays put."""
        direction = (self.exits[unsigned(y), unsigned(x)] >> move & 1) * (2 * (move & 1) - 1)
        return x + direction * (move >> 1), y + direction * (1 - (move >> 1))

    def distance_at(self, x: int, y: int) -> int:
        return int(self.distances[unsigned(y), unsigned(x)])

    @no_allocation
    def retrace(self, genome: int, path: Array) -> None:
        if self.is_in_arena(Vector(path[0, 0], path[0, 1])):
            x, y = int(path[0, 0]), int(path[0, 1])
            for step in range(len(path) - 1):
                x, y = self.cell_after(x, y, self.gene(genome, step))
                path[step + 1, 0], path[step + 1, 1] = x + 0.5, y + 0.5

    def is_in_arena(self, position: Vector) -> bool:
        return bool(0 <= position.x < self.exits.shape[1] and 0 <= position.y < self.exits.shape[0])

    def prepare_course(self) -> None:
        goals = [goal.position for goal in self.columns(Goal)]
        if (seen := [each.tobytes() for each in goals]) != self.prepared_goals:
            self.prepared_goals, self.distances = seen, manhattan_distances(np.concatenate(goals), *self.exits.shape)

    def distance(self, position: Array) -> Array:
        self.prepare_course()
        return look_up(self.distances, position)

    def path_for_report(self, path: Array) -> Array:
        return path.astype(int)

    def classic(self, measures: Mapping[str, Array]) -> Array:
        """The fitness (2N - the smallest distance on the way) squared, where 2N is the maze's width plus its height."""
        return np.square(sum(self.exits.shape) - measures["nearest"])


@ecosim.system(leaps=True)
def move_walker(body: Body, walk: Walk, ctx: Context, task: MazeWalkers) -> None:
    if not task.may_walk(body, walk):
        return
    x, y, steps, nearest = int(body.position.x), int(body.position.y), walk.steps, walk.nearest
    genome, last_step = walk.genome, task.last_step(walk, ctx)
    while steps < last_step and task.distance_at(x, y) > 0:
        x, y = task.cell_after(x, y, task.gene(genome, steps))
        steps += 1
        task.record_trail(genome, steps, Vector(x + 0.5, y + 0.5))
        nearest = min(nearest, task.distance_at(x, y))
    if task.distance_at(x, y) == 0:
        walk.state = WalkState.REACHED
    body.position, walk.nearest = Vector(x + 0.5, y + 0.5), nearest
    task.finish_move(walk, steps)


def plugin(
    app: ecosim.App,
    file: Annotated[
        ecosim.TextFile | None,
        setting("A maze file: a grid of the letters X, O, S and F, a micromouse maze, or a Moving AI map"),
        ecosim.Replaces("rows", "start", "goal", "size", "seed", "loops"),
        pydantic.AfterValidator(mazes.without_comments),
    ] = None,
    rows: Annotated[
        tuple[str, ...],
        setting("The maze written out in place of a file: the rows of an X/O/S/F grid, or of micromouse text"),
        ecosim.Replaces("file", "start", "goal", "size", "seed", "loops"),
    ] = (),
    start: Annotated[
        Cell | None, setting("The x and y of the start, in cells from the top left. If unset, the maze's own start")
    ] = None,
    goal: Annotated[
        Cell | None, setting("The x and y of the goal, in cells from the top left. If unset, the maze's own goal")
    ] = None,
    size: Annotated[
        Cell,
        setting("Width and height in cells of the maze that is generated if there is no file or rows"),
        ecosim.Replaces("file", "rows"),
    ] = (16, 16),
    seed: Annotated[
        int, setting("Seed of the generated maze. Each gives another maze, whatever the run's seed", min=0)
    ] = 0,
    loops: Annotated[
        float,
        setting(
            "Share of a generated maze's walls that are removed, so that there is more than one way through",
            min=0,
            max=1,
        ),
    ] = 0.0,
    length: Annotated[
        int | None,
        setting(
            "Number of moves in a founder, under the classic strategy. If unset, one for each cell",
            min=1,
            max=MAX_MOVES,
        ),
    ] = None,
) -> None:
    app.without_dials("length", *(("size.*", "seed", "loops") if file or rows else ()))
    app.require("evolve")
    key = "maze.file" if file else "maze.rows" if rows else "maze.size"
    try:
        text = (file.text, file.name) if file else ("\n".join(rows), "its rows")
        maze = mazes.parse(*text) if file or rows else mazes.generate(*size, seed, loops)
    except ecosim.InputError as error:
        raise SettingError(key, str(error)) from None
    if not isinstance(maze, mazes.Maze):
        raise SettingError(key, "it is a list of walls, with no cells; use it as course.file in the world 'dots'")
    height, width = maze.exits.shape
    max_moves = 4 * width * height + 100
    if file or rows:
        app.warn_if_set("size", "seed", "loops", because=f"the maze comes from {key}")
    if app.settings["evolve"]["strategy"] == "archive" and (length or 0) <= max_moves:
        app.warn_if_set("length", because="the strategy is 'archive'")
    if app.world.size not in (DEFAULT_ARENA_SIZE, (width, height)):
        app.add_warnings(lambda world: ["size has no effect, because the maze decides it. Did you mean maze.size?"])
    app.world.size = float(width), float(height)
    maze = replace(maze, start=start or maze.start, goals=(goal,) if goal else maze.goals)
    starts, goals = (
        _checked_centres("start", [maze.start] if maze.start else [], maze),
        _checked_centres("goal", [*maze.goals], maze),
    )
    has_solid_cells = bool(maze.solid.any() or (rows and not file and "-" not in rows[-1]))
    MazeTools(maze, has_solid_cells, from_rows=key == "maze.rows").offer(app)
    app.add_warnings(lambda world: mazes.maze_warnings(maze))
    shapes = maze.wall_shapes()
    shapes[shapes[:, 5] == 0, 4] = 0.06  # thin walls get a radius only so that they are drawn
    lay_course(app, shapes, starts, goals, radii=(0.25, 0.3))
    length = min(length or width * height, MAX_MOVES)
    task = MazeWalkers(GenomeSpec(length, min(max(length, max_moves), MAX_MOVES), 4, steps=MOVES), maze.exits)
    task.install(app, move_walker, radius=0.2)
    app.offer("fitness", "classic", task.classic)


def _checked_centres(name: str, cells: list[Cell], maze: mazes.Maze) -> Array:
    """Check that there is a start or a goal and that each is an open cell, and return the cells' centres."""
    height, width = maze.exits.shape
    advice = f'set one with --set "maze.{name}=[x, y]", from [0, 0] at the top left to [{width - 1}, {height - 1}]'
    if not cells:
        raise SettingError(f"maze.{name}", f"the maze has no {name}", advice)
    for x, y in cells:
        if not (0 <= x < width and 0 <= y < height):
            raise SettingError(f"maze.{name}", f"[{x}, {y}] is outside the maze", advice)
        if maze.solid[y, x]:
            raise SettingError(f"maze.{name}", f"[{x}, {y}] is inside a wall", advice)
    return np.array(cells) + 0.5
