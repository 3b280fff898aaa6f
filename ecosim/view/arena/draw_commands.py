"""Draws the shapes and rulers that plugins ask for, on the field or in an inset."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.prefab_columns import rows_of
from ecosim.view.painting import raster, theme
from ecosim.view.painting.formatting import number
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import label

UNDER, OVER = ("cells", "rects", "lines"), ("rods", "circles", "rings")
_RULE = theme.faded(theme.MUTED, 0.16)
_MOST_RULERS = 4


@dataclass(frozen=True)
class Projection:
    """The pixel at which (0, 0) is drawn, and the pixels to a unit along each axis. `weight` thickens lines."""

    origin: tuple[float, float]
    scale: tuple[float, float]
    weight: float

    def to_pixels(self, points: Array) -> tuple[Array, Array]:
        return points[:, 0] * self.scale[0] + self.origin[0], points[:, 1] * self.scale[1] + self.origin[1]


def region_of(mark: DrawCommand) -> tuple[float, float, float, float] | None:
    """The x, y, width and height that a focus or an inset shows, unless they cannot be shown."""
    for x, y, width, height in rows_of(mark.shapes, 4)[:1].tolist():
        if abs(x) + abs(y) + width + height < 1e12 and width >= 1e-6 and height >= 1e-6:
            return x, y, width, height
    return None


def draw_shapes(canvas: ShapeSurface, lens: Projection, marks: Sequence[DrawCommand], kinds: Container[str]) -> None:
    for mark in (mark for mark in marks if mark.kind in kinds):
        colour = theme.parse(mark.colour) if mark.colours is None else mark.colours
        if mark.kind in ("circles", "rings"):
            shapes, form = rows_of(mark.shapes, 3), raster.DISC if mark.kind == "circles" else raster.RING
            canvas.spots(form, colour, *lens.to_pixels(shapes), _visible(shapes[:, 2] * lens.scale[0]))
        elif mark.kind == "cells":
            _draw_cells(canvas.surface, lens, mark.shapes, theme.parse(mark.colour))
        elif mark.kind == "rects":
            shapes = rows_of(mark.shapes, 4)
            canvas.boxes(colour, *lens.to_pixels(shapes), *lens.to_pixels(shapes[:, :2] + shapes[:, 2:]))
        else:
            shapes = rows_of(mark.shapes, 5 if mark.kind == "rods" else 4)
            radius = _visible(shapes[:, 4] * lens.scale[0]) if mark.kind == "rods" else 0.75 * max(lens.weight, 1)
            canvas.lines(colour, *lens.to_pixels(shapes), *lens.to_pixels(shapes[:, 2:]), radius)


def _draw_cells(surface: pygame.Surface, lens: Projection, strengths: Array, colour: int) -> None:
    """Each pixel looks up its cell, so the cost does not depend on how many cells there are."""
    clip, corner, under = surface.get_clip(), [], []
    for axis, (first, stop) in enumerate(zip(clip.topleft, clip.bottomright, strict=True)):
        cells = (np.arange(first, stop) + 0.5 - lens.origin[axis]) / lens.scale[axis]
        pixels = np.flatnonzero((cells >= 0) & (cells < strengths.shape[axis]))
        if not len(pixels):
            return
        corner.append(first + pixels[0])
        under.append(cells[pixels].astype(np.int64))
    shades = (np.arange(256) * (colour >> 24) // 255 << 24 | colour & 0xFFFFFF).astype(np.uint32)
    rows, repeats = np.unique(under[1], return_counts=True)
    picture = shades[strengths[under[0]][:, rows].T].repeat(repeats, axis=0)
    surface.blit(pygame.image.frombuffer(picture.tobytes(), (len(under[0]), len(under[1])), "BGRA"), corner)


def _visible(radius: Array) -> Array:
    return np.where(radius >= 0, np.maximum(radius, 0.75), np.nan)


def draw_rulers(
    canvas: ShapeSurface,
    lens: Projection,
    marks: Sequence[DrawCommand],
    place: pygame.Rect,
    type_size: int,
    margins: pygame.Rect | None = None,
) -> None:
    """Lines across `place` at round values, labelled along its bottom and its right, or beyond them in `margins`."""
    for mark in [mark for mark in marks if mark.kind == "ruler"][:_MOST_RULERS]:
        name, _, unit = mark.text.partition("\t")
        axis, sign = (0, 1) if name == "x" else (1, -1)
        origin, scale = lens.origin[axis], lens.scale[axis]
        step = round_up(min(8 * type_size, max(place.size[axis], 1) / 4) / scale)
        first, last = ((end[axis] - origin) / scale / step for end in (place.topleft, place.bottomright))
        for rule in range(math.ceil(first), math.floor(last) + 1):
            at, text = origin + rule * step * scale, label(number(sign * rule * step, 6) + unit, type_size, theme.MUTED)
            if axis:
                canvas.boxes(_RULE, place.left, at, place.right, at + 1)
                spot = text.get_rect(bottomright=(place.right - 4, at))
                if margins:
                    spot = text.get_rect(midleft=(place.right + 3, at)).clamp(margins)
                elif at >= place.bottom - 1.5 * text.height:
                    continue
            else:
                canvas.boxes(_RULE, at, place.top, at + 1, place.bottom)
                spot = text.get_rect(bottomleft=(at + 4, place.bottom - 2))
                if margins:
                    spot = text.get_rect(midbottom=(at, margins.bottom))
            if (margins or place).contains(spot):
                canvas.surface.blit(text, spot)
