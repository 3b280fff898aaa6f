"""The look and place of the text boxes over the arena: plugins' captions, and how many show, and notices
to the user.
"""

from collections.abc import Sequence

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import blit_at, paragraph

_MAX_CAPTIONS = 6


def _draw_text_box(
    surface: pygame.Surface, layout: Layout, lines: Sequence[pygame.Surface], **anchor: tuple[int, int]
) -> pygame.Rect:
    px = layout.px
    pitch = lines[0].height + px(4)
    size = (max(line.width for line in lines) + px(28), pitch * len(lines) + px(12))
    rect = pygame.Rect((0, 0), size).move_to(**anchor)
    fill_rounded(surface, rect.inflate(2, 2), theme.BORDER, px(9))
    fill_rounded(surface, rect, theme.PANEL, px(8))
    for index, line in enumerate(lines):
        blit_at(surface, line, midtop=(rect.centerx, rect.top + px(8) + index * pitch))
    return rect


def draw_captions(surface: pygame.Surface, layout: Layout, commands: Sequence[DrawCommand]) -> None:
    px, top = layout.px, layout.px(20)
    for command in [command for command in commands if command.kind == "caption" and command.text][:_MAX_CAPTIONS]:
        lines = paragraph(command.text, px(15), theme.parse(command.colour), surface.width - px(48), 3)
        top = _draw_text_box(surface, layout, lines, midtop=(surface.width // 2, top)).bottom + px(6)


def draw_notices(surface: pygame.Surface, layout: Layout, notices: Sequence[tuple[str, int]]) -> None:
    """Draw notices, each a text and its colour, upwards from the bottom of the arena."""
    px = layout.px
    over = layout.arena.unionall(layout.arenas) if layout.arenas else layout.middle
    bottom = layout.middle.bottom - px(20)
    for text, colour in notices:
        lines = paragraph(capitalised(text), px(15), colour, min(over.width - px(60), px(720)), 5)
        bottom = _draw_text_box(surface, layout, lines, midbottom=(over.centerx, bottom)).top - px(8)
