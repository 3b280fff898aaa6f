"""The bar across the top: which run this is, and how it stands."""

from collections.abc import Callable, Sequence

import pygame

from ecosim.protocols.scene import SceneInfo
from ecosim.view.painting import theme
from ecosim.view.painting.icons import emblem
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import label, put

Readout = tuple[str, str, int]  # name, value, colour

# The least, so that a figure seldom moves its neighbours as it changes.
_WIDTHS = {"fps": 48, "tick": 96, "speed": 96}


def draw_bar(surface: pygame.Surface, bar: pygame.Rect, px: Callable[[float], int], indent: int = 0) -> pygame.Rect:
    """Empty but for the emblem, whose place it returns."""
    surface.fill(theme.rgba(theme.PANEL), bar)
    surface.fill(theme.rgba(theme.EDGE), (0, bar.bottom - 1, bar.width, 1))
    return put(surface, emblem(px(28)), midleft=(indent + px(16), bar.centery))


def draw_header(
    surface: pygame.Surface, layout: Layout, scene_info: SceneInfo, readouts: Sequence[Readout], indent: int
) -> None:
    """`indent` leaves room at the left for a button."""
    px, bar = layout.px, layout.header
    badge = draw_bar(surface, bar, px, indent)
    left = bar.right
    for name, value, colour in reversed(readouts):
        figure = label(value, px(20), colour, px(180))
        heading = label(name.upper(), px(10), theme.FAINT, px(130))
        left -= max(px(_WIDTHS.get(name, 76)), max(figure.width, heading.width) + px(16))
        put(surface, heading, topleft=(left, px(11)))
        put(surface, figure, topleft=(left, px(25)))
    seed = label(f"seed {scene_info.seed}", px(13), theme.MUTED, px(190))
    room = left - badge.right - seed.width - px(40)
    size = px(22 if label(scene_info.world, px(22), theme.INK).width <= room else 16)
    title = put(surface, label(scene_info.world, size, theme.INK, room), midleft=(badge.right + px(12), bar.centery))
    put(surface, seed, midleft=(title.right + px(12), bar.centery + px(3)))
