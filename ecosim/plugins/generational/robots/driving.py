"""One robot's step: what it senses, how its brain's outputs move it, and what walls do to it.

Ticks, leaps, further courses and outside controllers all use these functions, so they cannot disagree.
"""

import enum
import math
from typing import NamedTuple

import numpy as np

from ecosim.kernels import (
    Array,
    NetworkShape,
    cast_rays,
    index_walls,
    kernel,
    no_allocation,
    slide,
    span,
    subroutine,
    think,
    touches_wall,
    unit_vector,
    unsigned,
)

Point = tuple[float, float]
IndexedWalls = tuple[Array, Array, Array, float, int, int]
OUTPUTS = "turn", "speed"


class GoalSense(enum.IntEnum):
    NONE = 0
    QUADRANTS = 1
    DIRECTION = 2


# The inputs that follow the rangefinders: each one's name and minimum. Every maximum is 1.
GOAL_INPUTS: dict[int, dict[str, float]] = {
    GoalSense.NONE: {},
    GoalSense.QUADRANTS: {"goal ahead": 0, "goal left": 0, "goal behind": 0, "goal right": 0},
    GoalSense.DIRECTION: {"goal ahead": -1, "goal right": -1, "goal distance": 0},
}


class Rules(NamedTuple):
    """The rules are the settings of `[robots]`, as compiled code takes them."""

    radius: float = 0.0
    reach: float = 0.0
    top_speed: float = 0.0
    top_turn: float = 0.0
    # 0 if the outputs set the turn and the speed directly.
    acceleration: float = 0.0
    slides: bool = False
    # A row for each ray: how far it points ahead, and how far to the right.
    rays: Array = np.empty((0, 2))
    ray_length: float = 0.0
    goal_sense: int = 0
    reads_nearness: bool = False


class Course(NamedTuple):
    """A course is all that a robot meets in a trial. `make_course` makes one."""

    walls: IndexedWalls
    size: Point
    start: Point
    heading: float
    goal: Point


NO_COURSE = Course(
    (np.empty((0, 6)), np.zeros(3, np.int64), np.empty(0, np.int32), 1.0, 1, 1), (0.0, 0.0), (0.0, 0.0), 0.0, (0.0, 0.0)
)


class RobotState(NamedTuple):
    """Where a robot is and how it is moving. `dx` and `dy` are its last step."""

    x: float
    y: float
    heading: float
    turn: float
    speed: float
    dx: float
    dy: float


def make_course(shapes: Array, size: Point, start: Point, heading: float, goal: Point) -> Course:
    """`shapes` has a row for each obstacle, as `ObstacleShape.row` gives. The arena's edges become walls too."""
    return Course(enclose(shapes, _point(size)), _point(size), _point(start), float(heading), _point(goal))


@kernel
def enclose(shapes: Array, size: Point) -> IndexedWalls:
    """These obstacles and the four edges of the arena, as walls."""
    (width, height), rows = size, np.zeros((len(shapes) + 4, 6))
    for row in range(len(shapes)):
        for column in range(6):
            rows[row, column] = shapes[row, column]
    corners = (0.0, 0.0), (width, 0.0), (width, height), (0.0, height), (0.0, 0.0)
    for side in range(4):
        edge = rows[len(shapes) + side]
        (edge[0], edge[1]), (edge[2], edge[3]) = corners[side], corners[side + 1]
    return index_walls(rows, width, height)


def _point(given: Point) -> Point:
    return float(given[0]), float(given[1])


@subroutine
def at_start(course: Course) -> RobotState:
    return RobotState(course.start[0], course.start[1], course.heading, 0.0, 0.0, 0.0, 0.0)


@subroutine
def squared_distance_to_goal(course: Course, robot: RobotState) -> float:
    dx, dy = course.goal[0] - robot.x, course.goal[1] - robot.y
    return dx * dx + dy * dy


@subroutine
def has_arrived(rules: Rules, course: Course, robot: RobotState) -> bool:
    return squared_distance_to_goal(course, robot) <= rules.reach * rules.reach


@subroutine
def nearness(rules: Rules, share: float) -> float:
    """How near a wall is, given the share of a ray that is clear. It is 1 at a quarter of the ray's length."""
    return 0.25 / max(share, rules.radius / rules.ray_length)


@subroutine
def sense(rules: Rules, course: Course, robot: RobotState, inputs: Array) -> None:
    """Write the rangefinders, and then the `GOAL_INPUTS`, which no wall blocks."""
    (cos, sin), first, length = unit_vector(robot.heading), len(rules.rays), rules.ray_length
    cast_rays(course.walls, robot.x, robot.y, cos * length, sin * length, rules.rays, inputs)
    for ray in span(0, first if rules.reads_nearness else 0):
        inputs[ray] = nearness(rules, inputs[ray])
    dx, dy = course.goal[0] - robot.x, course.goal[1] - robot.y
    ahead, right = dx * cos + dy * sin, dy * cos - dx * sin
    if rules.goal_sense == GoalSense.QUADRANTS.value:
        is_beside = abs(right) > abs(ahead)
        quadrant = (1 if right < 0 else 3) if is_beside else (2 if ahead < 0 else 0)
        for each in range(4):
            inputs[unsigned(first + each)] = each == quadrant
    elif rules.goal_sense == GoalSense.DIRECTION.value:
        distance = math.sqrt(dx * dx + dy * dy)
        inputs[first] = _within(ahead / max(distance, 1e-9), 1.0)
        inputs[first + 1] = _within(right / max(distance, 1e-9), 1.0)
        inputs[first + 2] = distance / (distance + length)


@subroutine
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@subroutine
def move(rules: Rules, course: Course, robot: RobotState, turning: float, speeding: float) -> RobotState:
    """Take one step, given the two outputs from -1 to 1."""
    x, y = robot.x, robot.y
    if rules.acceleration:
        turn = _within(robot.turn + rules.acceleration * turning, rules.top_turn)
        speed = _within(robot.speed + rules.acceleration * speeding, rules.top_speed)
        cos, sin = unit_vector(robot.heading)
    else:
        turn, speed = rules.top_turn * turning, rules.top_speed * (1 + speeding) / 2
        cos, sin = unit_vector(robot.heading + turn)
    end_x, end_y = x + speed * cos, y + speed * sin
    if touches_wall(course.walls, end_x, end_y, rules.radius):
        end_x, end_y = x, y
        if rules.slides:
            width, height = course.size
            end_x, end_y = slide(course.walls, width, height, x, y, speed * cos, speed * sin, rules.radius)
    heading = robot.heading + turn
    return RobotState(end_x, end_y, heading - 360 * np.floor(heading * (1 / 360)), turn, speed, end_x - x, end_y - y)


@no_allocation
def drive(
    rules: Rules,
    course: Course,
    shape: NetworkShape,
    genes: Array,
    neurons: Array,
    robot: RobotState,
    steps: int,
    trail: Array,
) -> tuple[RobotState, int, float]:
    """Let a brain drive a robot for this many steps, or until it arrives.

    Return the robot, the steps that it took, and its least distance from the goal after any of them. Unless `trail` has
    no rows, the row of each step gets the first fields of the robot after it: as many as it has columns.
    """
    turning, taken, nearest = unsigned(shape.inputs + shape.hidden), 0, math.inf
    while taken < steps:
        sense(rules, course, robot, neurons)
        think(shape, genes, neurons)
        robot = move(rules, course, robot, neurons[turning], neurons[turning + unsigned(1)])
        if len(trail):
            for column in range(trail.shape[1]):
                trail[taken, column] = robot[column]
        taken, nearest = taken + 1, min(nearest, squared_distance_to_goal(course, robot))
        if has_arrived(rules, course, robot):
            break
    return robot, taken, math.sqrt(nearest)
