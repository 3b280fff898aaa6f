"""Robots see walls with rangefinders, and a brain drives them from the start of a course to its goal: their size,
speed, rays, sense of the goal and number of steps. The defaults are the robot of Lehman and Stanley (2011).
"""

from typing import Annotated, Literal

import numpy as np

import ecosim
from ecosim import SettingError, setting
from ecosim.kernels import touches_wall, unit_vector
from ecosim.plugins.generational.robots.display import add_display
from ecosim.plugins.generational.robots.driving import GOAL_INPUTS, OUTPUTS, GoalSense, Rules, make_course
from ecosim.plugins.generational.robots.random_courses import RandomCourseSettings
from ecosim.plugins.generational.robots.task import Robots, Steering, drive_robot, finish_driving
from ecosim.plugins.generational.robots.training import Training

MAX_RAYS = 64

Angle = Annotated[float, setting("Degrees", min=-180, max=180)]


def plugin(
    app: ecosim.App,
    radius: Annotated[float, setting("Radius of a robot", min=1e-3, max=1e4)] = 8.0,
    most_steps: Annotated[int, setting("Maximum number of steps that a robot can take", min=1, max=100_000)] = 400,
    reach: Annotated[
        float, setting("A robot has arrived once its centre is this near to the goal's", above=0, max=1e6)
    ] = 5.0,
    top_speed: Annotated[float, setting("Length of the longest step, which is at most the radius", above=0)] = 3.0,
    top_turn: Annotated[float, setting("Largest turn in one step, in degrees", min=0, max=180)] = 3.0,
    control: Annotated[
        Literal["accelerate", "direct"],
        setting("Whether the brain's two outputs are added to the turn and the speed, or set them directly"),
    ] = "accelerate",
    acceleration: Annotated[
        float, setting("Most that an output can add to the turn or the speed in one step", above=0, max=1e4)
    ] = 0.5,
    slides: Annotated[
        bool, setting("Whether a robot slides along a wall that it meets. If not, that step is not taken")
    ] = False,
    rays: Annotated[
        tuple[Angle, ...], setting("The angle of each rangefinder from the heading, in degrees. Below 0 is to the left")
    ] = (-90.0, -45.0, 0.0, 45.0, 90.0, 180.0),
    ray_length: Annotated[float, setting("How far a rangefinder sees", min=1e-3, max=1e6)] = 100.0,
    ray_reading: Annotated[
        Literal["distance", "nearness"],
        setting("Whether a rangefinder gives a wall's distance, or the inverse, in which near walls count for more"),
    ] = "distance",
    goal_sense: Annotated[
        Literal["quadrants", "direction", "none"],
        setting("What a robot knows of the goal: the quadrant that it is in, its direction and distance, or nothing"),
    ] = "quadrants",
    random_courses: Annotated[
        RandomCourseSettings | None,
        setting(
            "If set, brains are scored on fresh random courses, and [course] only shows how they cope. A course.file "
            "is tried alone, without these"
        ),
    ] = None,
) -> None:
    app.without_dials("most_steps", "control", "ray_reading", "goal_sense", *["acceleration"] * (control == "direct"))
    app.without_dials(*(f"random_courses.{name}" for name in ("start_y", "goal_y")))  # few values leave room
    app.require("brains", "course", "evolve")
    if control == "direct":
        app.warn_if_set("acceleration", because="the control is 'direct'")
    if top_speed > radius:
        problem = f"found {top_speed:g}, but a step longer than the radius of {radius:g} could jump over a wall"
        raise SettingError("robots.top_speed", problem)
    if len(rays) > MAX_RAYS or len(set(rays)) < len(rays):
        raise SettingError("robots.rays", f"should list at most {MAX_RAYS} angles, and none twice")
    goal_inputs = GOAL_INPUTS[sense := GoalSense[goal_sense.upper()].value]
    if not (rays or goal_inputs):
        raise SettingError("robots.rays", "is empty and goal_sense is 'none', so a robot would sense nothing")
    shapes, start, heading, goal = app.offers.of("course")["course"]
    course = make_course(shapes, app.world.size, start, heading, goal)
    if touches_wall(course.walls, *course.start, radius):
        problem = f"a robot of radius {radius:g} at {list(start)} would touch a wall or the arena's edge"
        raise SettingError("course.start", problem, "move the start or the wall, or lower robots.radius")

    directions = np.array([unit_vector(float(angle)) for angle in rays]).reshape(-1, 2)
    acceleration *= control == "accelerate"
    is_nearness = ray_reading == "nearness"
    rules = Rules(radius, reach, top_speed, top_turn, acceleration, slides, directions, ray_length, sense, is_nearness)
    inputs = [*(f"{'near' if is_nearness else 'ray'} {angle:g}" for angle in rays), *goal_inputs]
    spec, training = app.offers.of("brain")["brains"].genome_spec(inputs, OUTPUTS), None
    if random_courses and random_courses.count and not app.settings["course"].get("file"):
        training = Training(random_courses, rules, spec.shape, most_steps)
    task = Robots(spec, rules, most_steps, heading, training)
    if training:
        training.install(app, lambda: task.solved)
    task.install(app, drive_robot, radius, then=[finish_driving])
    app.add_component(Steering, to=task.prefab)
    app.add_warnings(task.warnings)
    add_display(app, task)
