"""Obstacles, which nothing passes through: their component, and how a world file writes a rect, circle or segment."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic

from ecosim.common.settings import Settings, setting
from ecosim.compiler.vector import Pair, Vector
from ecosim.ecs.component import Component, component, field
from ecosim.kernels import Walls
from ecosim.kernels.walls import index_walls

Coordinate = Annotated[float, setting("Tiles", min=-1e6, max=1e6)]
Length = Annotated[float, setting("Tiles", min=0, max=1e6)]


@component
class Obstacle(Component):
    """A solid shape that nothing passes through: a rectangle, a circle or a line segment."""

    position: Vector = field((0.0, 0.0), "Top left corner, one end of a line, or a circle's centre", unit="tiles")
    end: Vector = field((0.0, 0.0), "The opposite corner, the other end, or the centre again", unit="tiles")
    radius: float = field(0.0, "A circle's radius, or half a line's thickness", min=0, unit="tiles")
    box: bool = field(False, "Whether it is a rectangle")


class ObstacleShape(Settings):
    """One obstacle as a world file gives it, such as `{ circle = [25, 25, 3] }`. Lengths are in tiles.

    It has exactly one of `rect`, `circle` and `segment`. Use it in the annotation of a setting that lists obstacles.
    """

    rect: Annotated[tuple[Coordinate, Coordinate, Length, Length] | None, setting("x, y, width, height")] = None
    anchor: Annotated[
        Literal["corner", "centre", "right"], setting("What a rect's x and y give: its top left, centre or top right")
    ] = "corner"
    circle: Annotated[tuple[Coordinate, Coordinate, Length] | None, setting("x, y, radius")] = None
    segment: Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None, setting("x1, y1, x2, y2")] = None

    @pydantic.model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.rect, self.circle, self.segment)) != 1:
            raise ValueError("an obstacle needs exactly one of rect, circle and segment")
        return self

    @property
    def row(self) -> tuple[float, ...]:
        """The shape as x1, y1, x2, y2, radius and box (1 for a rectangle), which `Fixtures.obstacles` takes."""
        if self.rect:
            x, y, width, height = self.rect
            across, down = {"corner": (0, 0), "centre": (0.5, 0.5), "right": (1, 0)}[self.anchor]
            x, y = x - across * width, y - down * height
            return x, y, x + width, y + height, 0, 1
        if self.circle:
            x, y, radius = self.circle
            return x, y, x, y, radius, 0
        return *(self.segment or ()), 0, 0


_COLUMNS = tuple(f"obstacle.{name}" for name in ("position", "end", "radius", "box"))


class WallIndex:
    """A cache of the obstacles in the form that kernels take. It is rebuilt when one is added, moved or removed."""

    def __init__(self) -> None:
        self._indexed_bytes: list[bytes] = []
        self._walls: Walls = None

    def of(self, tables: Sequence[Any], size: Pair) -> Walls:
        """The obstacles of these tables. It is called after every Python system, so it reads the columns directly."""
        columns = [
            [table.full_columns[name][:count] for name in _COLUMNS] for table in tables if (count := table.count)
        ]
        current_bytes = [column.tobytes() for group in columns for column in group]
        if current_bytes != self._indexed_bytes:
            self._indexed_bytes = current_bytes
            self._walls = index_walls(np.vstack([*map(np.column_stack, columns)]), *size) if current_bytes else None
        return self._walls
