"""A course is where dots walk or robots drive: a start, a goal and obstacles, given in the world file or read from a
maze file. It sets the goal's drawn size, and the scale of a maze's cells.
"""

import math
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
import pydantic

import ecosim
from ecosim import SettingError, mazes, setting
from ecosim.genetics import lay_course
from ecosim.kernels import Array, index_walls, touching_walls

MAX_ARENA_SIDE = 100_000
GOAL_RADIUS = 5  # as it is drawn; dots.reach or robots.reach decides what counts as arriving

Point = tuple[float, float]


class CourseLayout(NamedTuple):
    """The layout is what the settings and the file come to. A task finds it as `app.offers.of("course")["course"]`."""

    shapes: Array
    start: Point
    heading: float
    goal: Point


def plugin(
    app: ecosim.App,
    obstacles: Annotated[
        tuple[ecosim.ObstacleShape, ...],
        setting("The obstacles, written as in [walls]. With a file, these are added to the file's own"),
    ] = (),
    start: Annotated[
        Point | None, setting("The x and y at which the dots or robots start. If unset, the file's own start")
    ] = None,
    goal: Annotated[Point | None, setting("The x and y of the goal. If unset, the file's own goal")] = None,
    heading: Annotated[
        float | None,
        setting(
            "The direction in which robots start, in degrees: 0 is right, and 90 is down. If unset, a wall list's "
            "own, or else 0",
            min=-360,
            max=360,
        ),
    ] = None,
    file: Annotated[
        ecosim.TextFile | None,
        setting("A maze or a list of walls to use as the course. It also sets the arena's size"),
        ecosim.Replaces("obstacles", "start", "goal", "heading"),
        ecosim.OR_FALSE,
        pydantic.AfterValidator(mazes.without_comments),
    ] = None,
    cell: Annotated[float, setting("Side of each cell, if the file is a maze of cells", min=1)] = 30.0,
) -> None:
    app.without_dials("cell", "heading")
    has_robots = app.has_plugin("robots")
    if not has_robots:
        app.warn_if_set("heading", because="only robots have a heading")
    shapes = np.array([shape.row for shape in obstacles], float).reshape(-1, 6)
    if file:
        found = mazes.parse(file.text, file.name)
        # Wall lists were drawn for a robot with a body, and a point would slip through the cracks at their joints.
        walls, app.world.size, file_start, file_goal = _from_file(found, cell, wall_radius=float(not has_robots))
        if isinstance(found, mazes.WallList):
            app.warn_if_set("cell", because="a wall list has no cells")
            heading = found.heading % 360 if heading is None else heading
        elif not goal and found.goals and np.ptp(found.goals, axis=0).max() > 1:
            warning = f"course.file marks several goals, but a course has one: the cell {list(found.goals[0])}."
            app.add_warnings(lambda world: [f"{warning} Set course.goal for another."])
        shapes, start, goal = np.vstack([shapes, walls]), start or file_start, goal or file_goal
    else:
        app.warn_if_set("cell", because="there is no course.file")
    if max(app.world.size) > MAX_ARENA_SIDE:
        raise SettingError(
            "course.cell", f"makes the arena {max(app.world.size):,.0f} long, but the limit is {MAX_ARENA_SIDE:,}"
        )
    start = _checked_position("start", start, shapes, app.world.size)
    goal = _checked_position("goal", goal, shapes[:0], app.world.size)
    lay_course(app, shapes, [start], [goal], radii=(4, GOAL_RADIUS))
    app.offer("course", "course", CourseLayout(shapes, start, heading or 0.0, goal))
    app.add_tool(
        "move",
        "Drag the start, the goal or an obstacle",
        "arrow",
        partial(_drag_start_or_goal, app.world.size, start, goal),
    )
    ecosim.add_obstacle_tools(app, "course.obstacles", obstacles)
    if file:
        kept: dict[str, object] = {"size": list(app.world.size), "course.start": list(start), "course.goal": list(goal)}
        kept |= {"course.heading": heading} if has_robots and heading else {}
        app.add_clearing(lambda: {"course.file": False, "course.obstacles": [], **kept})


def _drag_start_or_goal(size: Point, start: Point, goal: Point, stroke: ecosim.Stroke) -> dict[str, list[float]]:
    name, position = min(("goal", goal), ("start", start), key=lambda each: math.dist(each[1], stroke.start))
    if not ecosim.grabs(stroke, position, GOAL_RADIUS) or not any(ecosim.tidy_shift(stroke)):
        return {}
    return {f"course.{name}": ecosim.tidy_point(stroke.end, stroke.reach, size)}


def _from_file(
    found: mazes.Maze | mazes.WallList, cell: float, wall_radius: float
) -> tuple[Array, Point, Point | None, Point | None]:
    """Return the obstacles, the arena's size, the start and the goal that a maze or a wall list gives."""
    if isinstance(found, mazes.WallList):
        points = np.vstack([found.segments.reshape(-1, 2), found.start, found.goal])
        width, height = (points.max(axis=0) + points.min(axis=0).clip(1)).clip(1).tolist()
        walls = np.column_stack([found.segments, np.tile([wall_radius, 0.0], (len(found.segments), 1))])
        return walls, (width, height), found.start, found.goal

    def centre(position: tuple[int, int]) -> Point:
        return (position[0] + 0.5) * cell, (position[1] + 0.5) * cell

    height, width = found.exits.shape
    start, goal = found.start and centre(found.start), centre(found.goals[0]) if found.goals else None
    return found.wall_shapes() * [cell, cell, cell, cell, cell, 1], (width * cell, height * cell), start, goal


def _checked_position(name: str, position: Point | None, shapes: Array, size: Point) -> Point:
    advice = f'set one with --set "course.{name}=[x, y]", within the arena of {size[0]:g} x {size[1]:g}'
    if position is None:
        raise SettingError(f"course.{name}", f"the course has no {name}", advice)
    if not (0 <= position[0] <= size[0] and 0 <= position[1] <= size[1]):
        raise SettingError(f"course.{name}", f"{list(position)} is outside the arena", advice)
    if len(shapes) and touching_walls(index_walls(shapes, *size), np.array([position], float), np.zeros(1))[0]:
        raise SettingError(f"course.{name}", f"{list(position)} is inside an obstacle", advice)
    return position
