"""The drawing tools wall, box, disc, move and erase, for the obstacles that a setting lists: what each does, and its
tool tip.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.app.snapping import as_typed, tidy, tidy_point, tidy_shift
from ecosim.ecs.obstacles import ObstacleShape
from ecosim.protocols.controls import Stroke

Changes = dict[str, Any]


def add_obstacle_tools(app: App, key: str, obstacles: Sequence[ObstacleShape]) -> None:
    """Add the tools wall, box, disc, move and erase, which edit a setting that lists obstacles.

    `key` is the dotted name of that setting, such as "walls.obstacles", and `obstacles` is its current value.
    """

    def current_entries() -> list[Changes]:
        return [_entry(shape) for shape in obstacles]

    def ends(stroke: Stroke) -> list[float]:
        return [
            each for point in (stroke.start, stroke.end) for each in tidy_point(point, stroke.reach, app.world.size)
        ]

    def wall(stroke: Stroke) -> Changes:
        line = ends(stroke)
        return {key: [*current_entries(), {"segment": line}]} if line[:2] != line[2:] else {}

    def box(stroke: Stroke) -> Changes:
        x1, y1, x2, y2 = ends(stroke)
        rect = [min(x1, x2), min(y1, y2), as_typed(abs(x2 - x1)), as_typed(abs(y2 - y1))]
        return {key: [*current_entries(), {"rect": rect}]} if any(rect[2:]) else {}

    def disc(stroke: Stroke) -> Changes:
        radius = tidy(math.dist(stroke.start, stroke.end), stroke.reach)
        return {key: [*current_entries(), {"circle": [*ends(stroke)[:2], radius]}]} if radius else {}

    def move(stroke: Stroke) -> Changes:
        index, shift = _pointed_at(obstacles, stroke), tidy_shift(stroke)
        if index is None or not any(shift):
            return {}
        entries = current_entries()
        for kind, count in {"rect": 2, "circle": 2, "segment": 4}.items():
            for place in range(count if kind in entries[index] else 0):
                entries[index][kind][place] = as_typed(entries[index][kind][place] + shift[place % 2])
        return {key: entries}

    def erase(stroke: Stroke) -> Changes:
        index = _pointed_at(obstacles, stroke)
        return (
            {} if index is None else {key: [entry for place, entry in enumerate(current_entries()) if place != index]}
        )

    app.add_tool("move", "Drag a wall, a box or a disc to another place", "arrow", move)
    app.add_tool("wall", "Drag from one end of a thin wall to the other", "line", wall)
    app.add_tool("box", "Drag from one corner of a box to the other", "rect", box)
    app.add_tool("disc", "Drag from the centre of a disc to its rim", "circle", disc)
    app.add_tool("erase", "Click or sweep over obstacles to take them away", "brush", erase)
    if obstacles:
        app.add_clearing(lambda: {key: []})


def _entry(shape: ObstacleShape) -> Changes:
    """An obstacle as a world file lists it."""
    given = shape.model_dump(exclude_unset=True, exclude_none=True)
    return {name: value if isinstance(value, str) else [*map(as_typed, value)] for name, value in given.items()}


def _pointed_at(obstacles: Sequence[ObstacleShape], stroke: Stroke) -> int | None:
    """The index of the obstacle nearest to where the stroke begins, if it is within reach. The last wins a tie."""
    if not obstacles:
        return None
    rows, point = np.array([shape.row for shape in obstacles], float), np.array(stroke.start)
    first, along = rows[:, :2], rows[:, 2:4] - rows[:, :2]
    fraction = ((point - first) * along).sum(axis=1) / np.maximum(np.square(along).sum(axis=1), 1e-300)
    on_line = first + fraction.clip(0, 1)[:, None] * along
    nearest = np.where(rows[:, 5:] != 0, point.clip(first, rows[:, 2:4]), on_line)
    distance = (np.sqrt(np.square(nearest - point).sum(axis=1)) - rows[:, 4]).clip(0)
    index = len(rows) - 1 - int(distance[::-1].argmin())
    return index if distance[index] <= stroke.reach else None
