"""What the window shows of robots: their headings, the champion's trial, and the selected one's rays and network."""

from functools import partial

import numpy as np

import ecosim
from ecosim import App, Body, Canvas, Card, Query, Sketch, Vector, World
from ecosim.genetics import Walk
from ecosim.kernels import Array
from ecosim.plugins.generational.robots.drawing import (
    CHAMPION,
    DOT_RADIUS,
    NOSE,
    RAY_RADIUS,
    SELECTED,
    find_ray_ends,
    nose_tip,
    paint_rays,
)
from ecosim.plugins.generational.robots.task import Robots, Steering


def add_display(app: App, task: Robots) -> None:
    ray_ends = np.empty((2, len(task.rules.rays)))
    app.add_painter(paint_robots.bind(robots=ecosim.only(task.prefab), task=task, ray_ends=ray_ends))
    app.add_highlight(partial(_paint_selected, task), Body, Steering)
    app.add_inspector(partial(_describe_brain, task), Walk, Steering)


@ecosim.system
def paint_robots(robots: Query[Body, Walk, Steering], sketch: Sketch, task: Robots, ray_ends: Array) -> None:
    """Draw the headings. The champion repeats its own trial, in step with the generation."""
    radius, steps = task.rules.radius, 0
    for body, walk, steering in robots:
        sketch.line(body.position, nose_tip(body.position, steering.heading, radius), NOSE)
        steps = max(steps, walk.steps)
    if len(task.champion_poses):
        pose = task.champion_poses[min(steps, len(task.champion_poses) - 1)]
        centre = Vector(pose[0], pose[1])
        find_ray_ends(task.rules, task.course, centre.x, centre.y, pose[2], ray_ends)
        for ray in range(ray_ends.shape[1]):
            sketch.rod(centre, (ray_ends[0, ray], ray_ends[1, ray]), RAY_RADIUS * radius, CHAMPION)
        for ray in range(ray_ends.shape[1]):
            sketch.circle((ray_ends[0, ray], ray_ends[1, ray]), DOT_RADIUS * radius, CHAMPION)
        sketch.circle(centre, radius, CHAMPION)
        sketch.rod(centre, nose_tip(centre, pose[2], radius), DOT_RADIUS * radius, SELECTED)


def _paint_selected(task: Robots, world: World, entity: int, canvas: Canvas) -> None:
    x, y = world.get(entity, Body).position
    paint_rays(canvas, task.rules, task.course, x, y, world.get(entity, Steering).heading)


def _describe_brain(task: Robots, world: World, entity: int, card: Card) -> None:
    if 0 <= (genome := world.get(entity, Walk).genome) < len(task.brains):
        task.kind.describe(card, task.brains[genome], task.neurons[genome])
