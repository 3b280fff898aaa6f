"""The drawing tools that change a maze's walls, start and goal: their tool tips, and the largest maze that they can
edit.

Wherever it came from, a maze with changed walls is kept as text, in `maze.rows`.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import ecosim
from ecosim import InputError, Stroke, mazes
from ecosim.kernels import Array

MAX_SIDE = 512

Cell = tuple[int, int]
Changes = dict[str, Any]


@dataclass(frozen=True)
class MazeTools:
    """Each tool turns a stroke into changes of settings.

    `maze` has the start and goals that are in force. `has_solid_cells` says whether its walls are whole cells, and not
    thin lines between cells.
    """

    maze: mazes.Maze
    has_solid_cells: bool
    from_rows: bool

    def offer(self, app: ecosim.App) -> None:
        wall = "a cell" if self.has_solid_cells else "the line between two cells"
        app.add_tool("toggle", f"Click {wall} to add or remove a wall", "click", self.toggle)
        app.add_tool("move", "Drag the start or the goal to another cell", "arrow", self.move)
        app.add_tool("wall", "Drag to add a straight run of walls", "line", self.wall)
        app.add_tool("erase", "Click or drag over walls to remove them", "brush", self.erase)
        app.add_clearing(lambda: self._change_to_walls([np.zeros_like(walls) for walls in self._walls()]))

    def toggle(self, stroke: Stroke) -> Changes:
        walls = self._walls()
        if found := self._nearest_wall(stroke.start, math.inf):
            walls[found[0]][found[1:]] ^= True
        return self._change_to_walls(walls)

    def erase(self, stroke: Stroke) -> Changes:
        walls = self._walls()
        if found := self._nearest_wall(stroke.start, max(stroke.reach, 0.25), among=walls):
            walls[found[0]][found[1:]] = False
        return self._change_to_walls(walls)

    def wall(self, stroke: Stroke) -> Changes:
        walls, (start, end) = self._walls(), np.array([stroke.start, stroke.end])
        is_vertical = bool(abs(end[1] - start[1]) > abs(end[0] - start[0]))
        if is_vertical:
            start, end = start[::-1], end[::-1]
        low, high = sorted([start[0], end[0]])
        if self.has_solid_cells:
            row, first, stop = math.floor(start[1]), math.floor(low), math.floor(high) + 1
        else:
            row, first, stop = round(start[1]) - 1, round(low), round(high)
        grid = walls[-1].T if is_vertical else walls[0]
        if 0 <= row < len(grid):
            grid[row, max(first, 0) : max(stop, 0)] = True
        return self._change_to_walls(walls)

    def move(self, stroke: Stroke) -> Changes:
        maze, cell = self.maze, self._cell(stroke.end)
        ends = [*(("goal", goal) for goal in maze.goals), *([("start", maze.start)] if maze.start else [])]
        name, (x, y) = min(ends, key=lambda end: math.dist(np.add(end[1], 0.5), stroke.start))
        if not ecosim.grabs(stroke, (x + 0.5, y + 0.5), 0.5) or cell in (None, (x, y)):
            return {}
        assert cell
        if cell in (maze.goals if name == "start" else [maze.start]):
            raise InputError("the start and the goal need a cell each")
        if not self.from_rows:
            return {f"maze.{name}": list(cell)}
        return self._change_to_maze(replace(maze, start=cell) if name == "start" else replace(maze, goals=(cell,)))

    def _cell(self, point: tuple[float, float]) -> Cell | None:
        (height, width), (x, y) = self.maze.exits.shape, map(math.floor, point)
        return (x, y) if 0 <= x < width and 0 <= y < height else None

    def _walls(self) -> list[Array]:
        """Copies of the solid cells; or of the thin walls below cells and those to their right.

        Each is indexed [y, x].
        """
        return [self.maze.solid.copy()] if self.has_solid_cells else [~ways for ways in self.maze.openings()]

    def _nearest_wall(
        self, point: tuple[float, float], reach: float, among: list[Array] | None = None
    ) -> tuple[int, int, int] | None:
        """The wall that is nearest to a point, as the index of its array in `_walls`, its row and its column."""
        if (cell := self._cell(point)) is None:
            return None
        (x, y), (height, width) = cell, self.maze.exits.shape
        if self.has_solid_cells:
            return 0, y, x
        across, down = point[0] - x, point[1] - y
        sides = [(down, (0, y - 1, x)), (1 - down, (0, y, x)), (across, (1, y, x - 1)), (1 - across, (1, y, x))]
        for distance, (axis, row, column) in sorted(sides):
            if not (0 <= row < height - 1 + axis and 0 <= column < width - axis):
                if among is None:
                    return None  # the outer wall stays
            elif distance <= reach and (among is None or among[axis][row, column]):
                return axis, row, column
        return None

    def _change_to_walls(self, walls: list[Array]) -> Changes:
        if all(map(np.array_equal, walls, self._walls())):
            return {}
        if self.has_solid_cells:
            return self._change_to_maze(replace(self.maze, solid=walls[0]))
        return self._change_to_maze(replace(self.maze, exits=mazes.exits_from_openings(~walls[0], ~walls[1])))

    def _change_to_maze(self, maze: mazes.Maze) -> Changes:
        if max(maze.exits.shape) > MAX_SIDE:
            raise InputError(f"a maze can be redrawn only up to {MAX_SIDE} cells each way")
        assert maze.start
        for name, (x, y) in [("start", maze.start), *(("goal", goal) for goal in maze.goals)]:
            if maze.solid[y, x]:
                raise InputError(f"the {name} would be inside a wall")
        rows = mazes.letter_rows(maze) if self.has_solid_cells else mazes.micromouse_rows(maze)
        # A cell has room for one letter.
        return {"maze.rows": rows} | ({"maze.start": list(maze.start)} if maze.start in maze.goals else {})
