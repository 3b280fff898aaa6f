"""Which part of the world is in view."""

import math

import pygame

from ecosim.kernels.compiler import Array

_MARGIN = 12
_CLOSEST = 400.0  # pixels to a unit of the world


class Camera:
    """Pixels count from the top left of the view. Zoom 1 shows the whole world, at any size of view."""

    def __init__(self, world: tuple[float, float]) -> None:
        width, height = (min(max(side, 1e-6), 1e12) if math.isfinite(side) else 1.0 for side in world)
        self.world = (width, height)
        self.view = (640, 640)
        self.fit()

    def fit(self) -> None:
        self.zoom = 1.0
        self.centre = (self.world[0] / 2, self.world[1] / 2)

    @property
    def state(self) -> tuple[object, ...]:
        return self.view, self.zoom, self.centre

    @property
    def scale(self) -> float:
        """Pixels to a unit of the world."""
        return self.zoom * min((self.view[axis] - 2 * _MARGIN) / self.world[axis] for axis in (0, 1))

    @property
    def origin(self) -> tuple[float, float]:
        """The pixel at the world's top left corner."""
        scale = self.scale
        return self.view[0] / 2 - self.centre[0] * scale, self.view[1] / 2 - self.centre[1] * scale

    @property
    def ground(self) -> pygame.Rect:
        """The pixels of the world, cut off a little outside the view so that they fit a Rect."""
        left, top, right, bottom = (
            round(min(max(self.origin[axis] + end * self.world[axis] * self.scale, -64), self.view[axis] + 64))
            for end in (0, 1)
            for axis in (0, 1)
        )
        return pygame.Rect(left, top, max(right - left, 1), max(bottom - top, 1))

    def to_pixels(self, points: Array) -> tuple[Array, Array]:
        left, top = self.origin
        return points[:, 0] * self.scale + left, points[:, 1] * self.scale + top

    def to_world(self, pixel: tuple[float, float]) -> tuple[float, float]:
        left, top = self.origin
        return (pixel[0] - left) / self.scale, (pixel[1] - top) / self.scale

    def pan(self, dx: float, dy: float) -> None:
        """Drag the world by so many pixels. The middle of the view stays over it."""
        x, y = self.centre[0] - dx / self.scale, self.centre[1] - dy / self.scale
        self.centre = (min(max(x, 0), self.world[0]), min(max(y, 0), self.world[1]))

    def zoom_by(self, factor: float, pixel: tuple[float, float] | None = None) -> None:
        """Zoom, keeping still what is at `pixel` or in the middle. Zooming right out fits the world."""
        if self.zoom * factor <= 1:
            self.fit()
            return
        factor = min(factor, max(_CLOSEST / self.scale, 4 / self.zoom))
        self.zoom *= factor
        if pixel:
            self.pan((pixel[0] - self.view[0] / 2) * (1 - factor), (pixel[1] - self.view[1] / 2) * (1 - factor))
