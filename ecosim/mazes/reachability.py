"""The warnings that the goal of a maze or a course cannot be reached from the start.

The checks find no route, so nothing that evolves can learn one from them.
"""

import math

import numpy as np

from ecosim.kernels import Array, Walls, touching_walls
from ecosim.mazes.maze import Maze

_SAMPLES = 300  # along the longer side of a course


def _are_connected(free: Array, start: Array, goal: Array) -> bool:
    from scipy import ndimage

    parts, _ = ndimage.label(free)
    return bool(np.intersect1d(parts[start & free], parts[goal & free]).size)


def maze_warnings(maze: Maze) -> list[str]:
    """A list with one warning if no goal of the maze can be reached from its start, and otherwise an empty list.

    It is meant for `app.add_warnings`.
    """
    height, width = maze.exits.shape
    free, starts, ends = np.zeros((3, 2 * height - 1, 2 * width - 1), np.bool_)
    free[::2, ::2] = True
    free[1::2, ::2], free[::2, 1::2] = maze.openings()
    for marked, cells in ((starts, [maze.start] if maze.start else []), (ends, maze.goals)):
        for x, y in cells:
            marked[2 * y, 2 * x] = True
    return [] if _are_connected(free, starts, ends) else ["the goal cannot be reached from the start"]


def course_warnings(
    walls: Walls, size: tuple[float, float], start: Array, goal: Array, reach: float, radius: float = 0.0
) -> list[str]:
    """A list with one warning if obstacles cut the goal off from the start, and otherwise an empty list.

    `walls` and `size` are `world.walls` and `world.size`. `start` and `goal` are (x, y), and the goal counts as reached
    within the distance `reach`, by a body of this `radius`, all in tiles. The check samples the arena on a grid, so it
    can miss a very narrow gap. The warning says how narrow.
    """
    if walls is None:
        return []
    side = max(size) / _SAMPLES
    xs, ys = (np.linspace(0, length, math.ceil(length / side) + 1) for length in size)
    points = np.empty((len(ys), len(xs), 2))
    points[:, :, 0], points[:, :, 1] = xs, ys[:, None]
    radii = np.full(points.size // 2, max(radius, side / 2))
    free = ~touching_walls(walls, points.reshape(-1, 2), radii).reshape(len(ys), -1)
    # The squares of the distances.
    from_start, from_goal = (np.square(xs - x) + np.square(ys - y)[:, None] for x, y in (start, goal))
    # The nearest free sample, since a wider choice could take in one that is beyond a thin wall.
    nearest = from_start.min(where=free, initial=math.inf)
    if _are_connected(free, from_start <= nearest, from_goal <= max(reach, 2 * side) ** 2):
        return []
    return [f"the goal cannot be reached from the start, unless by a gap narrower than {2 * radii[0] + 1.5 * side:.2g}"]
