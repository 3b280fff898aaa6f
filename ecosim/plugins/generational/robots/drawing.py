"""How a robot is drawn with its rays, and their colours."""

import numpy as np

from ecosim import Canvas, Vector
from ecosim.kernels import Array, cast_rays, no_allocation, unit_vector
from ecosim.plugins.generational.robots.driving import Course, Rules

CHAMPION, SELECTED, NOSE = "#ff9f43", "#ffffff", "#d5dbe6"
# In radii: how far from a robot's centre the line that shows its heading ends, the width of a ray, and its end's dot.
NOSE_LENGTH, RAY_RADIUS, DOT_RADIUS = 1.5, 0.03, 0.125


def nose_tip(centre: Vector, heading: float, radius: float) -> Vector:
    cos, sin = unit_vector(heading)
    return centre + Vector(cos, sin) * (NOSE_LENGTH * radius)


@no_allocation
def find_ray_ends(rules: Rules, course: Course, x: float, y: float, heading: float, ends: Array) -> None:
    """Fill the two rows of `ends` with the x and the y at which each ray stops."""
    cos, sin = unit_vector(heading)
    ahead_x, ahead_y = cos * rules.ray_length, sin * rules.ray_length
    cast_rays(course.walls, x, y, ahead_x, ahead_y, rules.rays, ends[0])
    for ray in range(len(rules.rays)):
        ahead, right = rules.rays[ray, 0] * ends[0, ray], rules.rays[ray, 1] * ends[0, ray]
        ends[0, ray], ends[1, ray] = x + ahead * ahead_x - right * ahead_y, y + ahead * ahead_y + right * ahead_x


def paint_rays(canvas: Canvas, rules: Rules, course: Course, x: float, y: float, heading: float) -> None:
    find_ray_ends(rules, course, x, y, heading, ends := np.empty((2, len(rules.rays))))
    canvas.rods((x, y), ends.T, RAY_RADIUS * rules.radius, SELECTED)
    canvas.circles(ends.T, DOT_RADIUS * rules.radius, SELECTED)


def paint_robot(canvas: Canvas, rules: Rules, course: Course, x: float, y: float, heading: float) -> None:
    """Draw a robot that is no entity."""
    paint_rays(canvas, rules, course, x, y, heading)
    canvas.circles((x, y), rules.radius, SELECTED)
    canvas.lines((x, y), nose_tip(Vector(x, y), heading, rules.radius), NOSE)
