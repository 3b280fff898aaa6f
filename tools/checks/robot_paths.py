"""Checks that a robot could have driven a path. It is plain geometry, and shares no code with ecosim.

    check_robot_path(summary["best"]["path"], read_wall_list(text), LEHMAN, arrives=True)

Obstacles are written as in oracles.py.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

Point = Sequence[float]
Obstacle = Mapping[str, Sequence[float]]

ROUNDING = 1e-7
# A shorter step shows no direction, and that of a longer one is right to ANGLE_ROUNDING degrees.
SHORTEST_STEP, ANGLE_ROUNDING = 1e-5, 1e-4


class Limits(NamedTuple):
    """A robot whose `acceleration` is None can change its speed at once, but cannot reverse."""

    radius: float
    most_steps: int
    reach: float
    top_speed: float
    top_turn: float
    acceleration: float | None
    slides: bool


LEHMAN = Limits(radius=8, most_steps=400, reach=5, top_speed=3, top_turn=3, acceleration=0.5, slides=False)
NAVIGATOR = Limits(radius=8, most_steps=800, reach=10, top_speed=3, top_turn=20, acceleration=None, slides=True)


class Ground(NamedTuple):
    start: Point
    heading: float
    goal: Point
    obstacles: Sequence[Obstacle]


def read_wall_list(text: str) -> Ground:
    numbers = [float(word) for line in text.splitlines() for word in line.partition("#")[0].split()]
    walls = [{"segment": numbers[first : first + 4]} for first in range(6, len(numbers), 4)]
    _require(len(walls) == numbers[0], "the list has the wrong number of walls")
    return Ground(numbers[1:3], numbers[3], numbers[4:6], walls)


def ground_of(world: Mapping[str, Any]) -> Ground:
    """The course of a world file that lists its own obstacles, with the arena's edges as walls."""
    (width, height), course = world["size"], world["course"]
    corners = [(0, 0), (width, 0), (width, height), (0, height), (0, 0)]
    edges = [{"segment": [*one, *other]} for one, other in pairwise(corners)]
    return Ground(course["start"], course.get("heading", 0), course["goal"], [*course["obstacles"], *edges])


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def distance_from(obstacle: Obstacle, point: Point) -> float:
    x, y = point
    if "circle" in obstacle:
        *centre, radius = obstacle["circle"]
        return max(math.dist(point, centre) - radius, 0)
    if "rect" in obstacle:
        left, top, width, height = obstacle["rect"]
        return math.dist(point, (min(max(x, left), left + width), min(max(y, top), top + height)))
    x1, y1, x2, y2 = obstacle["segment"]
    along = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2 or 1)
    along = min(max(along, 0), 1)
    return math.dist(point, (x1 + along * (x2 - x1), y1 + along * (y2 - y1)))


def check_robot_path(path: Sequence[Point], ground: Ground, limits: Limits = LEHMAN, *, arrives: bool = True) -> None:
    """Raise AssertionError unless the path keeps to the limits, and ends at the goal just if it `arrives`."""
    _require(len(path) and math.dist(path[0], ground.start) <= ROUNDING, "the path does not begin at the start")
    _require(len(path) - 1 <= limits.most_steps, f"the path has {len(path) - 1} steps")
    clearances = [min((distance_from(each, point) for each in ground.obstacles), default=math.inf) for point in path]
    for number, clearance in enumerate(clearances):
        _require(clearance >= limits.radius - ROUNDING, f"step {number} ends {clearance} from a wall")
    # No step that is this short can cross a wall, since both of its ends are a radius away.
    for number, (before, after) in enumerate(pairwise(path), 1):
        length = math.dist(before, after)
        _require(length <= min(limits.top_speed, limits.radius) + ROUNDING, f"step {number} is {length} long")
    _check_steering(path, clearances, ground.heading, limits)
    gaps = [math.dist(point, ground.goal) for point in path]
    _require(all(gap > limits.reach - ROUNDING for gap in gaps[1:-1]), "the robot drives on after it has arrived")
    _require((gaps[-1] <= limits.reach) == arrives, f"the path ends {gaps[-1]} from the goal")


def _check_steering(path: Sequence[Point], clearances: Sequence[float], heading: float, limits: Limits) -> None:
    """A step that no wall has stopped or bent shows the heading and the speed, except that it may be in reverse."""
    possible, last_shown = [(heading, 0.0)], 0
    for number, (before, after) in enumerate(pairwise(path), 1):
        length = math.dist(before, after)
        if length < SHORTEST_STEP or (limits.slides and clearances[number - 1] <= limits.radius + limits.top_speed):
            continue
        angle, steps = math.degrees(math.atan2(after[1] - before[1], after[0] - before[0])), number - last_shown
        readings = [(angle, length), *([(angle + 180, -length)] if limits.acceleration else [])]
        possible = [
            (new_heading, new_speed)
            for new_heading, new_speed in readings
            if any(
                abs(math.remainder(new_heading - old_heading, 360)) <= steps * limits.top_turn + ANGLE_ROUNDING
                and abs(new_speed - old_speed) <= steps * (limits.acceleration or math.inf) + ROUNDING
                for old_heading, old_speed in possible
            )
        ]
        _require(possible, f"step {number} turns or changes its speed too sharply")
        last_shown = number
