"""Draws plugins' shapes (circles, lines, rectangles, cells) and rulers with their grid lines, in the
arena or an inset.
"""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.entity_batch import rows_of
from ecosim.view.painting import raster, theme
from ecosim.view.painting.formatting import format_number
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import label

# The kinds of command that are drawn under the organisms, and over them.
UNDER, OVER = ("cells", "rects", "lines"), ("rods", "circles", "rings")
_GRID_LINE_COLOUR = theme.faded(theme.TEXT_MUTED, 0.16)
_MAX_RULERS = 4


@dataclass(frozen=True)
class Projection:
    """A projection maps world units to pixels.

    `origin` is the pixel of (0, 0), `scale` is the pixels to a unit along each axis, and `line_weight` thickens lines.
    """

    origin: tuple[float, float]
    scale: tuple[float, float]
    line_weight: float

    def to_pixels(self, points: Array) -> tuple[Array, Array]:
        return points[:, 0] * self.scale[0] + self.origin[0], points[:, 1] * self.scale[1] + self.origin[1]


def region_of(command: DrawCommand) -> tuple[float, float, float, float] | None:
    """Return the x, y, width and height that a focus or an inset shows, or None if they are unusable."""
    for x, y, width, height in rows_of(command.shapes, 4)[:1].tolist():
        if abs(x) + abs(y) + width + height < 1e12 and width >= 1e-6 and height >= 1e-6:
            return x, y, width, height
    return None


def draw_shapes(
    canvas: ShapeSurface, projection: Projection, commands: Sequence[DrawCommand], kinds: Container[str]
) -> None:
    for command in (command for command in commands if command.kind in kinds):
        colour = theme.parse(command.colour) if command.colours is None else command.colours
        if command.kind in ("circles", "rings"):
            shapes, form = rows_of(command.shapes, 3), raster.DISC if command.kind == "circles" else raster.RING
            canvas.spots(
                form, colour, *projection.to_pixels(shapes), _visible_radius(shapes[:, 2] * projection.scale[0])
            )
        elif command.kind == "cells":
            _draw_cells(canvas.surface, projection, command.shapes, theme.parse(command.colour))
        elif command.kind == "rects":
            shapes = rows_of(command.shapes, 4)
            canvas.boxes(colour, *projection.to_pixels(shapes), *projection.to_pixels(shapes[:, :2] + shapes[:, 2:]))
        else:
            shapes = rows_of(command.shapes, 5 if command.kind == "rods" else 4)
            radius = (
                _visible_radius(shapes[:, 4] * projection.scale[0])
                if command.kind == "rods"
                else 0.75 * max(projection.line_weight, 1)
            )
            canvas.lines(colour, *projection.to_pixels(shapes), *projection.to_pixels(shapes[:, 2:]), radius)


def _draw_cells(surface: pygame.Surface, projection: Projection, strengths: Array, colour: int) -> None:
    """Draw a grid of cells. Each pixel looks up its cell, so the cost does not depend on the number of cells."""
    clip, corner, cell_indices = surface.get_clip(), [], []
    for axis, (first, stop) in enumerate(zip(clip.topleft, clip.bottomright, strict=True)):
        cells = (np.arange(first, stop) + 0.5 - projection.origin[axis]) / projection.scale[axis]
        pixels = np.flatnonzero((cells >= 0) & (cells < strengths.shape[axis]))
        if not len(pixels):
            return
        corner.append(first + pixels[0])
        cell_indices.append(cells[pixels].astype(np.int64))
    shades = (np.arange(256) * (colour >> 24) // 255 << 24 | colour & 0xFFFFFF).astype(np.uint32)
    rows, repeats = np.unique(cell_indices[1], return_counts=True)
    picture = shades[strengths[cell_indices[0]][:, rows].T].repeat(repeats, axis=0)
    surface.blit(
        pygame.image.frombuffer(picture.tobytes(), (len(cell_indices[0]), len(cell_indices[1])), "BGRA"), corner
    )


def _visible_radius(radius: Array) -> Array:
    return np.where(radius >= 0, np.maximum(radius, 0.75), np.nan)


def draw_rulers(
    canvas: ShapeSurface,
    projection: Projection,
    commands: Sequence[DrawCommand],
    rect: pygame.Rect,
    font_size: int,
    margins: pygame.Rect | None = None,
) -> None:
    """Draw grid lines across `rect` at round values, labelled along its bottom and right, or outside in `margins`."""
    for command in [command for command in commands if command.kind == "ruler"][:_MAX_RULERS]:
        name, _, unit = command.text.partition("\t")
        axis, sign = (0, 1) if name == "x" else (1, -1)
        origin, scale = projection.origin[axis], projection.scale[axis]
        step = round_up(min(8 * font_size, max(rect.size[axis], 1) / 4) / scale)
        first, last = ((end[axis] - origin) / scale / step for end in (rect.topleft, rect.bottomright))
        for multiple in range(math.ceil(first), math.floor(last) + 1):
            at = origin + multiple * step * scale
            text = label(format_number(sign * multiple * step, 6) + unit, font_size, theme.TEXT_MUTED)
            if axis:
                canvas.boxes(_GRID_LINE_COLOUR, rect.left, at, rect.right, at + 1)
                label_rect = text.get_rect(bottomright=(rect.right - 4, at))
                if margins:
                    label_rect = text.get_rect(midleft=(rect.right + 3, at)).clamp(margins)
                elif at >= rect.bottom - 1.5 * text.height:
                    continue
            else:
                canvas.boxes(_GRID_LINE_COLOUR, at, rect.top, at + 1, rect.bottom)
                label_rect = text.get_rect(bottomleft=(at + 4, rect.bottom - 2))
                if margins:
                    label_rect = text.get_rect(midbottom=(at, margins.bottom))
            if (margins or rect).contains(label_rect):
                canvas.surface.blit(text, label_rect)
