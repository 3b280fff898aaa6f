"""Obstacles that nothing passes or sees through."""

from typing import Annotated

import ecosim
from ecosim import Obstacle, setting


def plugin(
    app: ecosim.App,
    obstacles: Annotated[
        tuple[ecosim.ObstacleShape, ...],
        setting("Each is {rect = [x, y, w, h]}, {circle = [x, y, r]} or {segment = [x1, y1, x2, y2]}"),
    ] = (),
) -> None:
    app.add_prefab("wall", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_component(Obstacle, to="wall")
    app.add_system(ecosim.Fixtures.obstacles("wall", [shape.row for shape in obstacles]), phase="sense", reseed=False)
    ecosim.add_obstacle_tools(app, "walls.obstacles", obstacles)
