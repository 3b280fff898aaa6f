"""The arena's background: its mottled tiles, the grid lines between them, its border, and a layer's colours."""

import math

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Ground
from ecosim.view.arena.camera import Camera
from ecosim.view.painting import theme

_MIN_TILE_SIZE = 8  # pixels; from further away, blocks of tiles are drawn as one
_MOTTLE = (theme.GROUND & 0xFFFFFF) + 0x010101 * np.random.default_rng(0).integers(4, size=(64, 64))


def draw_ground(surface: pygame.Surface, camera: Camera, *, tiled: bool) -> None:
    if camera.following:
        surface.fill(theme.rgba(theme.GROUND))
        return
    surface.fill(theme.rgba(theme.BACKGROUND))
    pygame.draw.rect(surface, theme.rgba(theme.ARENA_BORDER), camera.ground.inflate(4, 4), 2, border_radius=3)
    rect = camera.ground.clip(surface.get_rect())
    if not tiled:
        surface.fill(theme.rgba(theme.GROUND), rect)
        return
    blocks = max(0, math.ceil(math.log(_MIN_TILE_SIZE / camera.scale, 5)))
    side = camera.scale * 5**blocks
    left, top = camera.origin
    columns = ((np.arange(rect.left, rect.right) + 0.5 - left) // side).astype(np.int64)
    rows = ((np.arange(rect.top, rect.bottom) + 0.5 - top) // side).astype(np.int64)
    pixels = _MOTTLE.astype(np.uint32)[:, columns % len(_MOTTLE)][rows % len(_MOTTLE)]
    if not blocks:
        line = np.uint32(0x010101 * round(np.interp(side, (_MIN_TILE_SIZE, 60), (3, 13))))
        pixels[:, np.flatnonzero(np.diff(columns)) + 1] += line
        pixels[np.flatnonzero(np.diff(rows)) + 1] += line
    pygame.surfarray.pixels2d(surface).T[rect.top : rect.bottom, rect.left : rect.right] = pixels


def draw_layer(surface: pygame.Surface, camera: Camera, ground: Ground, values: Array) -> None:
    """Colour the arena by a layer. Each pixel looks up its tile, so the cost does not depend on the number of tiles."""
    pixels, tiles = [], []
    for axis in (0, 1):
        along = (np.arange(surface.size[axis]) + 0.5 - camera.origin[axis]) / camera.scale
        if not len(inside := np.flatnonzero((along >= 0) & (along < camera.arena_size[axis]))):
            return
        pixels.append(slice(inside[0], inside[-1] + 1))
        tiles.append(np.unique(np.minimum(along[inside].astype(np.int64), values.shape[axis] - 1), return_counts=True))
    (columns, widths), (rows, heights) = tiles
    shares = (values[columns][:, rows] - ground.low) / (ground.high - ground.low)
    shades = np.rint(np.fmin(np.fmax(shares, 0), 1) * 255).astype(np.uint8)
    colours = (theme.gradient(ground.colours) & 0xFFFFFF).astype(np.uint32)[shades.T]
    pygame.surfarray.pixels2d(surface).T[pixels[1], pixels[0]] = colours.repeat(widths, 1).repeat(heights, 0)
