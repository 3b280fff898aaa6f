"""Random courses for robots: their settings, how a course follows from its number, and which ones can be solved."""

import math
from typing import Annotated, NamedTuple, Self

import numpy as np
import pydantic

from ecosim import SettingError, Settings, setting
from ecosim.kernels import Array, kernel, subroutine, uniform, unit_vector
from ecosim.plugins.generational.robots.driving import Course, enclose

COURSE_NUMBERS = 2**48
MAX_COURSES = 10_000
# Settings are refused if fewer than one in RAREST of their courses can be solved, since finding those would take ages.
RAREST, _SAMPLED = 50, 1_000
UP = 270.0

Length = Annotated[float, setting("Tiles", min=0, max=100_000)]
Range = tuple[Length, Length]


class RandomCourseSettings(Settings):
    """These settings describe the courses on which brains are scored, as in `[robots.random_courses]`."""

    count: Annotated[
        int,
        setting(
            "Number of courses on which a generation is scored. With 0, it is scored on [course]",
            min=0,
            max=MAX_COURSES,
        ),
    ] = 16
    tests: Annotated[
        int, setting("Number of further fresh courses on which each new champion is tested", min=1, max=MAX_COURSES)
    ] = 128
    hard: Annotated[
        float,
        setting("Share of a generation's courses that are those on which the champion tested worst", min=0, max=1),
    ] = 0.5
    numbers: Annotated[
        tuple[Annotated[int, setting("A course's number", min=0, max=COURSE_NUMBERS)], ...],
        setting("If set, every generation is scored on the courses with these numbers, and not on fresh ones"),
        pydantic.Field(max_length=MAX_COURSES),
    ] = ()
    size: Annotated[Range, setting("Width and height of a course")] = (300.0, 300.0)
    walls: Annotated[int, setting("Number of walls within a course", min=0, max=100)] = 8
    lengths: Annotated[Range, setting("The shortest and the longest wall")] = (40.0, 100.0)
    tilt: Annotated[float, setting("Largest angle of a wall from the horizontal, in radians", min=0, max=1.571)] = 0.6
    walls_y: Annotated[Range, setting("The range of the y of a wall's centre")] = (65.0, 235.0)
    start_y: Annotated[float, setting("The y of the start, where the robot faces up", min=0)] = 280.0
    goal_y: Annotated[float, setting("The y of the goal", min=0)] = 20.0
    ends_x: Annotated[Range, setting("The range of the x of the start, and of the goal")] = (30.0, 270.0)

    @pydantic.model_validator(mode="after")
    def _is_in_order(self) -> Self:
        for name in ("lengths", "walls_y", "ends_x"):
            if getattr(self, name)[0] > getattr(self, name)[1]:
                raise ValueError(f"{name} should be [minimum, maximum]")
        return self


class CourseDesign(NamedTuple):
    """The design is what compiled code needs to draw a course. `tilt` is in degrees, and `radius` is the robot's."""

    size: Range
    walls: int
    lengths: Range
    tilt: float
    walls_y: Range
    start_y: float
    goal_y: float
    ends_x: Range
    radius: float


def design_of(settings: RandomCourseSettings, radius: float) -> CourseDesign:
    """Check that a robot can cross the whole width at the start and at the goal, which `is_blocked` relies on."""
    given = settings.model_dump(include=set(CourseDesign._fields))
    design = CourseDesign(**given, radius=radius)._replace(tilt=math.degrees(settings.tilt))
    (width, height), (top, bottom), (left, right) = design.size, design.walls_y, design.ends_x
    room = design.lengths[1] / 2 * unit_vector(design.tilt)[1] + radius
    needs = {
        "goal_y": (design.goal_y, design.goal_y, radius, top - room),
        "start_y": (design.start_y, design.start_y, bottom + room, height - radius),
        "ends_x": (left, right, radius, width - radius),
    }
    for key, (low, high, least, most) in needs.items():
        if not least < low <= high < most:
            raise SettingError(
                f"robots.random_courses.{key}",
                f"should lie between {least:g} and {most:g}, where a robot of radius {radius:g} touches no wall",
            )
    if sum(not is_blocked(design, _draw_walls(design, 0, attempt)) for attempt in range(_SAMPLED)) < _SAMPLED / RAREST:
        problem = f"fewer than one in {RAREST} of these courses can be solved by a robot of radius {radius:g}"
        raise SettingError("robots.random_courses", problem, "use fewer or shorter walls")
    return design


@subroutine
def _between(limits: Range, number: int, attempt: int, draw: int) -> float:
    return limits[0] + (limits[1] - limits[0]) * uniform(number, attempt, draw)


@kernel
def _draw_walls(design: CourseDesign, number: int, attempt: int) -> Array:
    shapes = np.zeros((design.walls, 6))
    for wall in range(design.walls):
        x = _between((0.0, design.size[0]), number, attempt, 4 * wall)
        y = _between(design.walls_y, number, attempt, 4 * wall + 1)
        half = _between(design.lengths, number, attempt, 4 * wall + 2) / 2
        cos, sin = unit_vector(_between((-design.tilt, design.tilt), number, attempt, 4 * wall + 3))
        shapes[wall, 0], shapes[wall, 1] = x - half * cos, y - half * sin
        shapes[wall, 2], shapes[wall, 3] = x + half * cos, y + half * sin
    return shapes


@subroutine
def _relative_to(wall: Array, x: float, y: float) -> tuple[float, float]:
    """A point's squared distance from a wall, and a number whose sign says on which side of the wall's line it is."""
    x, y, along_x, along_y = x - wall[0], y - wall[1], wall[2] - wall[0], wall[3] - wall[1]
    share = min(max((x * along_x + y * along_y) / max(along_x * along_x + along_y * along_y, 1e-300), 0.0), 1.0)
    off_x, off_y = x - share * along_x, y - share * along_y
    return off_x * off_x + off_y * off_y, x * along_y - y * along_x


@subroutine
def _are_within(one: Array, other: Array, gap: float) -> bool:
    (a, side_a), (b, side_b) = _relative_to(one, other[0], other[1]), _relative_to(one, other[2], other[3])
    (c, side_c), (d, side_d) = _relative_to(other, one[0], one[1]), _relative_to(other, one[2], one[3])
    return min(a, b, c, d) <= gap * gap or (side_a * side_b < 0 and side_c * side_d < 0)


@kernel
def is_blocked(design: CourseDesign, shapes: Array) -> bool:
    """Whether a chain of walls leads from the left edge to the right one, with no gap that is wider than the robot.

    Nothing else can keep it from the goal, so this is exact, and finds no route that could help a robot.
    """
    gap = 2 * design.radius
    is_chained = np.zeros(len(shapes), np.bool_)
    chain, length, followed = np.empty(len(shapes), np.int64), 0, 0
    for wall in range(len(shapes)):
        if min(shapes[wall, 0], shapes[wall, 2]) <= gap:
            is_chained[wall], chain[length], length = True, wall, length + 1
    while followed < length:
        link, followed = shapes[chain[followed]], followed + 1
        if max(link[0], link[2]) >= design.size[0] - gap:
            return True
        for wall in range(len(shapes)):
            if not is_chained[wall] and _are_within(link, shapes[wall], gap):
                is_chained[wall], chain[length], length = True, wall, length + 1
    return False


@kernel
def random_course(design: CourseDesign, number: int) -> Course:
    """The course with this number. Its walls are drawn again until it can be solved."""
    attempt, shapes = 0, _draw_walls(design, number, 0)
    while is_blocked(design, shapes):
        attempt += 1
        shapes = _draw_walls(design, number, attempt)
    start = _between(design.ends_x, number, -1, 0), design.start_y
    goal = _between(design.ends_x, number, -1, 1), design.goal_y
    return Course(enclose(shapes, design.size), design.size, start, UP, goal)
