"""The bar across the top of the window: the world's name, the seed, and the readouts of tick, counters,
speed and fps.
"""

from collections.abc import Callable, Iterable, Sequence

import pygame

from ecosim.protocols.scene import SceneInfo
from ecosim.view.painting import theme
from ecosim.view.painting.icons import logo
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import blit_at, label
from ecosim.view.playback.playback import Playback

Readout = tuple[str, str, int]  # name, value, colour

# In pixels at scale 1, so that a changing value seldom moves its neighbours.
_MIN_READOUT_WIDTHS = {"fps": 48, "tick": 96, "speed": 96}


def header_readouts(
    playback: Playback, counters: Iterable[tuple[str, str]], layout: Layout, frames_per_second: float | None
) -> list[Readout]:
    """The numbers at the right of the header. `counters` are those that plugins drew."""
    readouts = [("tick", f"{playback.source.tick:,}", theme.TEXT)]
    readouts += [(name, value, theme.ACCENT) for name, value in counters]
    if layout.controls:
        if playback.running:
            readouts.append(("speed", "skipping" if playback.skipping else playback.speed_name, theme.TEXT))
        else:
            readouts.append(("speed", "ended" if playback.ended else "paused", theme.WARNING))
    if frames_per_second is not None:
        readouts.append(("fps", f"{frames_per_second:.0f}" if frames_per_second else "-", theme.TEXT_MUTED))
    return readouts


def draw_header_bar(
    surface: pygame.Surface, bar: pygame.Rect, px: Callable[[float], int], indent: int = 0
) -> pygame.Rect:
    """Draw the header's background and the logo, and return the logo's rectangle."""
    surface.fill(theme.rgba(theme.PANEL), bar)
    surface.fill(theme.rgba(theme.BORDER), (0, bar.bottom - 1, bar.width, 1))
    return blit_at(surface, logo(px(28)), midleft=(indent + px(16), bar.centery))


def draw_header(
    surface: pygame.Surface, layout: Layout, scene_info: SceneInfo, readouts: Sequence[Readout], indent: int
) -> None:
    """Draw the header of a run. `indent` leaves that many pixels at the left for a button."""
    px, bar = layout.px, layout.header
    logo_rect = draw_header_bar(surface, bar, px, indent)
    left = bar.right
    for name, value, colour in reversed(readouts):
        value_label = label(value, px(20), colour, px(180))
        heading = label(name.upper(), px(10), theme.TEXT_FAINT, px(130))
        left -= max(px(_MIN_READOUT_WIDTHS.get(name, 76)), max(value_label.width, heading.width) + px(16))
        blit_at(surface, heading, topleft=(left, px(11)))
        blit_at(surface, value_label, topleft=(left, px(25)))
    seed = label(f"seed {scene_info.seed}", px(13), theme.TEXT_MUTED, px(190))
    title_width = left - logo_rect.right - seed.width - px(40)
    size = px(22 if label(scene_info.world, px(22), theme.TEXT).width <= title_width else 16)
    title = blit_at(
        surface, label(scene_info.world, size, theme.TEXT, title_width), midleft=(logo_rect.right + px(12), bar.centery)
    )
    blit_at(surface, seed, midleft=(title.right + px(12), bar.centery + px(3)))
