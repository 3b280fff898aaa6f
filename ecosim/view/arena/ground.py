"""The arena's background: its mottled tiles, the grid lines between them, and its border."""

import math

import numpy as np
import pygame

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
