"""The size, place and look of the minimap, the overview of the arena that appears when the camera is zoomed in."""

import pygame

from ecosim.view.arena.camera import Camera
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.layout import Layout

_BACKGROUND = theme.faded(theme.BACKGROUND, 0.85)


def draw_minimap(surface: pygame.Surface, layout: Layout, camera: Camera) -> None:
    """Draw the whole arena in miniature, with the part in view outlined."""
    px = layout.px
    scale = px(76) / max(camera.region_size)
    size = [max(round(side * scale), px(6)) for side in camera.region_size]
    whole = pygame.Rect((0, 0), size).move_to(bottomright=(surface.width - px(20), camera.uncovered_size[1] - px(20)))
    fill_rounded(surface, whole.inflate(px(8), px(8)), _BACKGROUND, px(5))
    pygame.draw.rect(surface, theme.rgba(theme.ARENA_BORDER), whole, 1)
    left, top = camera.to_world((0, 0))
    extent = [max(side / camera.scale * scale, 4) for side in camera.view_size]
    visible = pygame.Rect((whole.left + left * scale, whole.top + top * scale), extent)
    pygame.draw.rect(surface, theme.rgba(theme.ACCENT), visible.clip(whole), 1)
