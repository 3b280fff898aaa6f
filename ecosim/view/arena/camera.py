"""Which part of the world is in view."""

import math

import pygame

from ecosim.compiler.kernel import Array

_MARGIN = 12
_CLOSEST = 400.0  # pixels to a unit of the world
_FURTHEST = 0.25  # the least zoom, while following


def _usable(size: tuple[float, float]) -> tuple[float, float]:
    width, height = (min(max(side, 1e-6), 1e12) if math.isfinite(side) else 1.0 for side in size)
    return width, height


class Camera:
    """Pixels count from the top left of the view. Zoom 1 shows the whole `world`, at any size of view.

    That is the field, or the region which a plugin has the camera follow. `centre` counts from its `corner`.
    """

    def __init__(self, world: tuple[float, float]) -> None:
        self.field = self.world = _usable(world)
        self.corner = (0.0, 0.0)
        self.following = False
        self._covered = 0
        self.view = (640, 640)
        self.fit()

    def fit(self) -> None:
        self.zoom = 1.0
        self.centre = (self.world[0] / 2, self.world[1] / 2)

    def enclose(self, field: tuple[float, float]) -> None:
        """Take a field of another size."""
        self.field = _usable(field)

    def follow(self, region: tuple[float, float, float, float] | None, covered: int) -> None:
        """Take a region for the world, or else the field, above the `covered` pixels at the bottom of the view."""
        self.following, self._covered = region is not None, covered
        x, y, width, height = region or (0.0, 0.0, *self.field)
        if (width, height) != self.world:
            self.centre = self.centre[0] / self.world[0] * width, self.centre[1] / self.world[1] * height
        self.corner, self.world = (x, y), (width, height)

    @property
    def state(self) -> tuple[object, ...]:
        return self.clear, self.zoom, self.centre, self.following

    @property
    def clear(self) -> tuple[int, int]:
        """The size of the view that nothing covers."""
        return self.view[0], self.view[1] - self._covered

    @property
    def scale(self) -> float:
        """Pixels to a unit of the world."""
        return self.zoom * min((self.clear[axis] - 2 * _MARGIN) / self.world[axis] for axis in (0, 1))

    @property
    def origin(self) -> tuple[float, float]:
        """The pixel at (0, 0)."""
        left, top = (self.clear[axis] / 2 - (self.corner[axis] + self.centre[axis]) * self.scale for axis in (0, 1))
        return left, top

    @property
    def ground(self) -> pygame.Rect:
        """The pixels of the world, cut off a little outside the view so that they fit a Rect."""
        if self.following:
            return pygame.Rect((0, 0), self.view)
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
        """Zoom, keeping still what is at `pixel` or in the middle. Zooming right out fits the field."""
        if self.following:
            factor = max(factor, _FURTHEST / self.zoom)
        elif self.zoom * factor <= 1:
            self.fit()
            return
        factor = min(factor, max(_CLOSEST / self.scale, 4 / self.zoom))
        self.zoom *= factor
        if pixel:
            self.pan((pixel[0] - self.clear[0] / 2) * (1 - factor), (pixel[1] - self.clear[1] / 2) * (1 - factor))
