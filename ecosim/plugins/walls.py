"""Obstacles that nothing passes or sees through."""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import Obstacle, setting


class Walls(ecosim.System):
    """Keeps an entity for each obstacle in the settings, also when a fork changes them."""

    def __init__(self, shapes: list[ecosim.ObstacleShape]) -> None:
        self.wanted = np.array([shape.row for shape in shapes], float).reshape(-1, 6)
        self.standing = np.empty((0, 6))
        self.ids = np.empty(0, np.int64)

    def build(self) -> None:
        self.despawn(self.ids)
        shapes = self.standing = self.wanted.copy()
        fields = {"obstacle.end": shapes[:, 2:4], "obstacle.radius": shapes[:, 4], "obstacle.box": shapes[:, 5]}
        self.ids = self.spawn("wall", len(shapes), at=shapes[:, :2], fields=fields)

    def process(self, dt: float) -> None:
        if self.standing.tobytes() != self.wanted.tobytes():
            self.build()


def plugin(
    app: ecosim.App,
    obstacles: Annotated[
        tuple[ecosim.ObstacleShape, ...],
        setting("Each is {rect = [x, y, w, h]}, {circle = [x, y, r]} or {segment = [x1, y1, x2, y2]}"),
    ] = (),
) -> None:
    app.add_prefab("wall", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_component(Obstacle, to="wall")
    app.add_system(Walls(list(obstacles)), phase="record", reseed=False)
