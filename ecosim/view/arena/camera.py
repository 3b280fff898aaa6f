"""The camera: how far it can zoom in and out and pan, and the margin round the arena. It converts world units to
pixels.
"""

import math

import pygame

from ecosim.compiler.kernel import Array
from ecosim.view.arena.ground_legend import GroundLegend

_MARGIN = 12
_MAX_SCALE = 400.0  # pixels to a unit of the world
_MIN_ZOOM = 0.25  # while following a plugin's region


def _valid_size(size: tuple[float, float]) -> tuple[float, float]:
    width, height = (min(max(side, 1e-6), 1e12) if math.isfinite(side) else 1.0 for side in size)
    return width, height


class Camera:
    """A camera looks at a region: the whole arena, or a rectangle that a plugin has it follow.

    Zoom 1 shows the whole region, at any `view_size` (in pixels). `centre` is the point in the middle of the view, in
    world units from `region_corner`. Pixels count from the top left of the view. `legend` says which layer it shows
    as the ground.
    """

    def __init__(self, arena_size: tuple[float, float]) -> None:
        self.arena_size = self.region_size = _valid_size(arena_size)
        self.region_corner = (0.0, 0.0)
        self.following = False
        self._covered = 0
        self.legend = GroundLegend()
        self.view_size = (640, 640)
        self.fit()

    def fit(self) -> None:
        self.zoom = 1.0
        self.centre = (self.region_size[0] / 2, self.region_size[1] / 2)

    def set_arena_size(self, arena_size: tuple[float, float]) -> None:
        self.arena_size = _valid_size(arena_size)

    def follow(self, region: tuple[float, float, float, float] | None, covered: int) -> None:
        """Look at a region (x, y, width, height), or with None at the arena. `covered` pixels below it are hidden."""
        self.following, self._covered = region is not None, covered
        x, y, width, height = region or (0.0, 0.0, *self.arena_size)
        if (width, height) != self.region_size:
            self.centre = self.centre[0] / self.region_size[0] * width, self.centre[1] / self.region_size[1] * height
        self.region_corner, self.region_size = (x, y), (width, height)

    @property
    def state(self) -> tuple[object, ...]:
        """A value that changes whenever the camera has moved."""
        return self.uncovered_size, self.zoom, self.centre, self.following

    @property
    def uncovered_size(self) -> tuple[int, int]:
        """The size in pixels of the part of the view that no inset covers."""
        return self.view_size[0], self.view_size[1] - self._covered

    @property
    def scale(self) -> float:
        """Pixels to a unit of the world."""
        return self.zoom * min((self.uncovered_size[axis] - 2 * _MARGIN) / self.region_size[axis] for axis in (0, 1))

    @property
    def origin(self) -> tuple[float, float]:
        """The pixel at which the world's (0, 0) is drawn."""
        left, top = (
            self.uncovered_size[axis] / 2 - (self.region_corner[axis] + self.centre[axis]) * self.scale
            for axis in (0, 1)
        )
        return left, top

    @property
    def ground(self) -> pygame.Rect:
        """The region's rectangle in pixels, cut off a little outside the view so that it fits a Rect."""
        if self.following:
            return pygame.Rect((0, 0), self.view_size)
        left, top, right, bottom = (
            round(
                min(max(self.origin[axis] + end * self.region_size[axis] * self.scale, -64), self.view_size[axis] + 64)
            )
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
        """Drag the world by so many pixels. The middle of the view stays within the region."""
        x, y = self.centre[0] - dx / self.scale, self.centre[1] - dy / self.scale
        self.centre = (min(max(x, 0), self.region_size[0]), min(max(y, 0), self.region_size[1]))

    def zoom_by(self, factor: float, pixel: tuple[float, float] | None = None) -> None:
        """Zoom around `pixel`, or around the middle. Zooming right out fits the arena into the view."""
        if self.following:
            factor = max(factor, _MIN_ZOOM / self.zoom)
        elif self.zoom * factor <= 1:
            self.fit()
            return
        factor = min(factor, max(_MAX_SCALE / self.scale, 4 / self.zoom))
        self.zoom *= factor
        if pixel:
            self.pan(
                (pixel[0] - self.uncovered_size[0] / 2) * (1 - factor),
                (pixel[1] - self.uncovered_size[1] / 2) * (1 - factor),
            )
