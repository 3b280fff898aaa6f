"""Obstacles: entities that nothing passes through."""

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
    """A rectangle, or all that is within a radius of a line: a circle or a segment."""

    position: Vector = field((0.0, 0.0), "A rectangle's top left corner, or one end of the line", unit="tiles")
    end: Vector = field((0.0, 0.0), "The opposite corner, or the other end", unit="tiles")
    radius: float = field(0.0, "Half the line's thickness", min=0, unit="tiles")
    box: bool = field(False, "Whether it is a rectangle")


class ObstacleShape(Settings):
    """An obstacle as a world file gives it."""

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
        """As `kernels.walls` takes it."""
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
    """The obstacles as kernels take them, indexed again whenever one is added, moved or removed."""

    def __init__(self) -> None:
        self._seen: list[bytes] = []
        self._walls: Walls = None

    def of(self, tables: Sequence[Any], size: Pair) -> Walls:
        """Of these tables' obstacles. It is asked after every Python system, so it reads the columns directly."""
        columns = [
            [table.full_columns[name][:count] for name in _COLUMNS] for table in tables if (count := table.count)
        ]
        seen = [column.tobytes() for group in columns for column in group]
        if seen != self._seen:
            self._seen = seen
            self._walls = index_walls(np.vstack([*map(np.column_stack, columns)]), *size) if seen else None
        return self._walls
