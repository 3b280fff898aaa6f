"""Tools that redraw a maze. Whatever it came from, a maze with changed walls is kept as text, in `maze.rows`."""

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
    """`maze` has the start and goals that are in force. `blocks` says whether walls are whole cells or thin."""

    maze: mazes.Maze
    blocks: bool
    from_rows: bool

    def offer(self, app: ecosim.App) -> None:
        wall = "a cell" if self.blocks else "the line between two cells"
        app.add_tool("toggle", f"Click {wall} to put up a wall or take it down", "click", self.toggle)
        app.add_tool("move", "Drag the start or the goal to another cell", "arrow", self.move)
        app.add_tool("wall", "Drag to put up a straight run of walls", "line", self.wall)
        app.add_tool("erase", "Click or sweep over walls to take them away", "brush", self.erase)
        app.add_clearing(lambda: self._with([np.zeros_like(walls) for walls in self._walls()]))

    def toggle(self, stroke: Stroke) -> Changes:
        walls = self._walls()
        if found := self._nearest(stroke.start, math.inf):
            walls[found[0]][found[1:]] ^= True
        return self._with(walls)

    def erase(self, stroke: Stroke) -> Changes:
        walls = self._walls()
        if found := self._nearest(stroke.start, max(stroke.reach, 0.25), among=walls):
            walls[found[0]][found[1:]] = False
        return self._with(walls)

    def wall(self, stroke: Stroke) -> Changes:
        walls, (start, end) = self._walls(), np.array([stroke.start, stroke.end])
        upright = bool(abs(end[1] - start[1]) > abs(end[0] - start[0]))
        if upright:
            start, end = start[::-1], end[::-1]
        low, high = sorted([start[0], end[0]])
        if self.blocks:
            row, first, stop = math.floor(start[1]), math.floor(low), math.floor(high) + 1
        else:
            row, first, stop = round(start[1]) - 1, round(low), round(high)
        grid = walls[-1].T if upright else walls[0]
        if 0 <= row < len(grid):
            grid[row, max(first, 0) : max(stop, 0)] = True
        return self._with(walls)

    def move(self, stroke: Stroke) -> Changes:
        maze, cell = self.maze, self._cell(stroke.end)
        marks = [*(("goal", goal) for goal in maze.goals), *([("start", maze.start)] if maze.start else [])]
        name, (x, y) = min(marks, key=lambda mark: math.dist(np.add(mark[1], 0.5), stroke.start))
        if not ecosim.grabs(stroke, (x + 0.5, y + 0.5), 0.5) or cell in (None, (x, y)):
            return {}
        assert cell
        if cell in (maze.goals if name == "start" else [maze.start]):
            raise InputError("the start and the goal need a cell each")
        if not self.from_rows:
            return {f"maze.{name}": list(cell)}
        return self._written(replace(maze, start=cell) if name == "start" else replace(maze, goals=(cell,)))

    def _cell(self, point: tuple[float, float]) -> Cell | None:
        (height, width), (x, y) = self.maze.exits.shape, map(math.floor, point)
        return (x, y) if 0 <= x < width and 0 <= y < height else None

    def _walls(self) -> list[Array]:
        """The solid cells; or the thin walls below cells, and those to their right. Each is [y, x], and a copy."""
        return [self.maze.solid.copy()] if self.blocks else [~ways for ways in self.maze.openings()]

    def _nearest(
        self, point: tuple[float, float], reach: float, among: list[Array] | None = None
    ) -> tuple[int, int, int] | None:
        """Where in `_walls` the wall is that a point means."""
        if (cell := self._cell(point)) is None:
            return None
        (x, y), (height, width) = cell, self.maze.exits.shape
        if self.blocks:
            return 0, y, x
        across, down = point[0] - x, point[1] - y
        sides = [(down, (0, y - 1, x)), (1 - down, (0, y, x)), (across, (1, y, x - 1)), (1 - across, (1, y, x))]
        for distance, (kind, row, column) in sorted(sides):
            if not (0 <= row < height - 1 + kind and 0 <= column < width - kind):
                if among is None:
                    return None  # the outer wall stays
            elif distance <= reach and (among is None or among[kind][row, column]):
                return kind, row, column
        return None

    def _with(self, walls: list[Array]) -> Changes:
        if all(map(np.array_equal, walls, self._walls())):
            return {}
        if self.blocks:
            return self._written(replace(self.maze, solid=walls[0]))
        return self._written(replace(self.maze, exits=mazes.exits_from_openings(~walls[0], ~walls[1])))

    def _written(self, maze: mazes.Maze) -> Changes:
        if max(maze.exits.shape) > MAX_SIDE:
            raise InputError(f"a maze can be redrawn only up to {MAX_SIDE} cells each way")
        assert maze.start
        for name, (x, y) in [("start", maze.start), *(("goal", goal) for goal in maze.goals)]:
            if maze.solid[y, x]:
                raise InputError(f"the {name} would be inside a wall")
        rows = mazes.letter_rows(maze) if self.blocks else mazes.micromouse_rows(maze)
        # A cell has room for one letter.
        return {"maze.rows": rows} | ({"maze.start": list(maze.start)} if maze.start in maze.goals else {})
