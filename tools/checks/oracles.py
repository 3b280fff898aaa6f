"""Known answers and path checks for tests and benchmarks. They share no code with ecosim.

A maze is its `exits[y][x]`, with the bits up 1, down 2, left 4 and right 8. A course is a field of `size`
(width, height) with obstacles such as {"rect": [x, y, w, h]}, {"segment": [x1, y1, x2, y2]} and
{"circle": [x, y, r]}. An obstacle includes its outline, so nothing passes between two that touch.
"""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = Sequence[float]
Obstacle = Mapping[str, Sequence[float]]
# Points of the plane as x + iy.
Points = NDArray[np.complex128]

MOVES = {(0, -1): 1, (0, 1): 2, (-1, 0): 4, (1, 0): 8}
CIRCLE_CORNERS = 64  # a multiple of 4, so that a circle which touches the arena's edge has a corner there
MARGIN = 1e-9  # of the arena's longer side
EDGES_AT_ONCE = 128


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def fewest_moves(exits: ArrayLike, start: Sequence[int], goals: Iterable[Sequence[int]]) -> int | None:
    """The length of the shortest route to any goal, or None if there is no route."""
    cells, ends = np.asarray(exits).tolist(), {tuple(goal) for goal in goals}
    moves = {tuple(start): 0}
    queue = deque(moves)
    while queue:
        x, y = queue.popleft()
        if (x, y) in ends:
            return moves[x, y]
        for (dx, dy), bit in MOVES.items():
            if cells[y][x] & bit and (x + dx, y + dy) not in moves:
                moves[x + dx, y + dy] = moves[x, y] + 1
                queue.append((x + dx, y + dy))
    return None


def check_maze_path(exits: ArrayLike, path: Sequence[Point]) -> None:
    """Each move leaves by an exit, or stays put in a cell where a move can be blocked."""
    cells = np.asarray(exits).tolist()
    _require(len(path), "the path is empty")
    for x, y in path:
        _require(x in range(len(cells[0])) and y in range(len(cells)), f"({x}, {y}) is not a cell of the maze")
    for number, ((x, y), (to_x, to_y)) in enumerate(pairwise(path), 1):
        ways, move = cells[int(y)][int(x)], (to_x - x, to_y - y)
        possible = ways != sum(MOVES.values()) if move == (0, 0) else ways & MOVES.get(move, 0)
        _require(possible, f"move {number}, from ({x}, {y}) to ({to_x}, {to_y}), is not possible")


def _cross(a: Points, b: Points) -> NDArray[np.float64]:
    return a.real * b.imag - a.imag * b.real


def _nearest_on_line(point: complex, a: Points, b: Points) -> Points:
    squared = np.maximum(np.abs(b - a) ** 2, 1e-300)
    return a + np.clip(((point - a) * np.conj(b - a)).real / squared, 0, 1) * (b - a)


def _outline(obstacle: Obstacle, margin: float = 0.0) -> Points:
    """The four corners of a rectangle or segment, grown by the margin."""
    if "rect" in obstacle:
        x, y, width, height = obstacle["rect"]
        corners, along = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)], 1
    else:
        x1, y1, x2, y2 = obstacle["segment"]
        corners, along = [(x1, y1), (x2, y2), (x2, y2), (x1, y1)], np.exp(1j * math.atan2(y2 - y1, x2 - x1))
    outwards = along * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    return np.array([complex(*corner) for corner in corners]) + margin * outwards


def _touches(obstacle: Obstacle, a: Points, b: Points) -> NDArray[np.bool_]:
    """Whether each line from a to b has a point in common with the obstacle."""
    if "circle" in obstacle:
        x, y, radius = obstacle["circle"]
        return np.abs(_nearest_on_line(complex(x, y), a, b) - complex(x, y)) <= radius
    corners = _outline(obstacle)[:, None]
    apart = np.zeros(len(a), np.bool_)
    # Two convex shapes are apart only if their shadows on one of these axes are.
    for axis in (1, 1j, b - a, corners[1] - corners[0]):
        line, shape = _cross(axis, np.array([a - a, b - a])), _cross(axis, corners - a)
        apart |= (line.max(axis=0) < shape.min(axis=0)) | (line.min(axis=0) > shape.max(axis=0))
    return ~apart


def check_dot_path(size: Point, step: float | None, obstacles: Iterable[Obstacle], path: Sequence[Point]) -> None:
    """Every step is `step` long (or any length, for None), stays in the arena and touches no obstacle."""
    _require(len(path), "the path is empty")
    for x, y in path:
        _require(0 <= x <= size[0] and 0 <= y <= size[1], f"({x}, {y}) is outside the arena")
    points = np.array([complex(x, y) for x, y in path])
    if step is not None:
        for number, length in enumerate(np.abs(np.diff(points)), 1):
            _require(math.isclose(length, step, rel_tol=1e-6), f"step {number} is {length} long, not {step}")
    before = np.append(points[0], points[:-1])
    for obstacle in obstacles:
        touching = _touches(obstacle, before, points)
        number = touching.argmax()
        _require(not touching[number], f"step {number}, to {tuple(path[number])}, touches {obstacle}")


def _polygon(obstacle: Obstacle, obstacles: Sequence[Obstacle], margin: float) -> Points:
    """A circle becomes a polygon inside it, which can only shorten the way round.

    That polygon has a corner towards every shape that the circle meets, so no gap opens between them.
    """
    if "circle" not in obstacle:
        return _outline(obstacle, margin)
    x, y, radius = obstacle["circle"]
    centre, angles = complex(x, y), list(np.arange(CIRCLE_CORNERS) * math.tau / CIRCLE_CORNERS)
    for other in obstacles:
        if "circle" in other:
            offsets, thickness = np.array([complex(*other["circle"][:2]) - centre]), other["circle"][2]
        else:
            corners = _outline(other)
            offsets, thickness = _nearest_on_line(centre, corners, np.roll(corners, 1)) - centre, 0
        angles += list(np.angle(offsets[np.abs(offsets) <= radius + thickness + margin]) % math.tau)
    return centre + (radius + margin) * np.exp(1j * np.unique(angles))


def _edges(polygons: Sequence[Points]) -> tuple[Points, Points]:
    nothing = [np.empty(0, np.complex128)]
    return np.concatenate([*nothing, *polygons]), np.concatenate(nothing + [np.roll(each, 1) for each in polygons])


def _meeting_circle(a: Points, b: Points, centre: complex, radius: float) -> Points:
    """The points at which the lines from a to b cross a circle."""
    a, b = a[a != b], b[a != b]
    relative = (centre - a) / (b - a)
    spare = (radius / np.abs(b - a)) ** 2 - relative.imag**2
    shares = relative.real + np.array([[-1], [1]]) * np.sqrt(np.maximum(spare, 0))
    return (a + shares * (b - a))[(spare >= 0) & (shares >= 0) & (shares <= 1)]


def _in_sight(eye: complex, targets: Points, a: Points, b: Points) -> NDArray[np.intp]:
    """The indices of the targets that no edge from a to b hides. Near edges hide the most, so they go first."""
    seen = np.arange(len(targets))
    order = np.argsort(np.abs(_nearest_on_line(eye, a, b) - eye))
    for first in range(0, len(order), EDGES_AT_ONCE):
        edges = order[first : first + EDGES_AT_ONCE, None]
        ray, one, other = targets[seen] - eye, a[edges] - eye, b[edges] - eye
        astride = (_cross(ray, one) > 0) != (_cross(ray, other) > 0)
        beyond = (_cross(other - one, -one) > 0) != (_cross(other - one, ray - one) > 0)
        seen = seen[~(astride & beyond).any(axis=0)]
    return seen


def fewest_steps(
    size: Point, start: Point, goal: Point, reach: float, step: float, obstacles: Iterable[Obstacle]
) -> int | None:
    """A lower bound on the steps in which a point gets within `reach` of the goal, or None if it cannot.

    It is the shortest way through the visibility graph, found by A*. Obstacles grow by a tiny margin, which
    closes the seams where they touch, and the way turns at corners that are two margins out.
    """
    obstacles, margin = list(obstacles), MARGIN * max(size)
    origin, centre = np.array([complex(*start)]), complex(*goal)
    if any(_touches(obstacle, origin, origin)[0] for obstacle in obstacles):
        return None
    walls = _edges([_polygon(obstacle, obstacles, margin) for obstacle in obstacles])
    rims = _edges([_polygon(obstacle, obstacles, 2 * margin) for obstacle in obstacles])
    # Where an obstacle covers part of the goal, the nearest free part may be on that obstacle's rim.
    nodes = np.concatenate([origin, rims[0], _meeting_circle(*rims, centre, reach)])
    nodes = nodes[(nodes.real >= 0) & (nodes.real <= size[0]) & (nodes.imag >= 0) & (nodes.imag <= size[1])]
    still_to_go = np.maximum(np.abs(centre - nodes) - reach, 0)
    gone, waiting = np.where(nodes == origin, 0.0, np.inf), np.ones(len(nodes), np.bool_)
    while np.isfinite(estimates := np.where(waiting, gone + still_to_go, np.inf)).any():
        node = estimates.argmin()
        here, waiting[node] = nodes[node], False
        arrival = here + still_to_go[node] * np.exp(1j * np.angle(centre - here))
        through_here = gone[node] + np.abs(nodes - here)
        better = np.flatnonzero(waiting & (through_here < gone))
        seen = _in_sight(here, np.append(nodes[better], arrival), *walls)
        if len(better) in seen:
            # The margins lengthen the way a little, and that must not add a step.
            return max(math.ceil((estimates[node] - 1000 * margin) / step), 0)
        gone[better[seen]] = through_here[better[seen]]
    return None
