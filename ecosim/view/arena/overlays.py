"""What floats over the field: captions, a notice, and where and how closely the camera looks."""

from collections.abc import Sequence

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.camera import Camera
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.icons import plate
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.text import paragraph, put

_MOST_CAPTIONS = 6
_GLASS = theme.faded(theme.BACKDROP, 0.85)


def _placard(
    surface: pygame.Surface, layout: Layout, lines: Sequence[pygame.Surface], **anchor: tuple[int, int]
) -> pygame.Rect:
    px = layout.px
    pitch = lines[0].height + px(4)
    size = (max(line.width for line in lines) + px(28), pitch * len(lines) + px(12))
    place = pygame.Rect((0, 0), size).move_to(**anchor)
    plate(surface, place.inflate(2, 2), theme.EDGE, px(9))
    plate(surface, place, theme.PANEL, px(8))
    for index, line in enumerate(lines):
        put(surface, line, midtop=(place.centerx, place.top + px(8) + index * pitch))
    return place


def draw_captions(surface: pygame.Surface, layout: Layout, marks: Sequence[DrawCommand]) -> None:
    px, top = layout.px, layout.px(20)
    for mark in [mark for mark in marks if mark.kind == "caption" and mark.text][:_MOST_CAPTIONS]:
        lines = paragraph(mark.text, px(15), theme.parse(mark.colour), surface.width - px(48), 3)
        top = _placard(surface, layout, lines, midtop=(surface.width // 2, top)).bottom + px(6)


def draw_notices(surface: pygame.Surface, layout: Layout, notices: Sequence[tuple[str, int]]) -> None:
    """Words and their colours, upwards from the bottom of the field."""
    px = layout.px
    over = layout.field.unionall(layout.fields) if layout.fields else layout.middle
    bottom = layout.middle.bottom - px(20)
    for words, colour in notices:
        lines = paragraph(capitalised(words), px(15), colour, min(over.width - px(60), px(720)), 5)
        bottom = _placard(surface, layout, lines, midbottom=(over.centerx, bottom)).top - px(8)


def draw_map(surface: pygame.Surface, layout: Layout, camera: Camera) -> None:
    """The whole world in small, with the part in view outlined."""
    px = layout.px
    scale = px(76) / max(camera.world)
    size = [max(round(side * scale), px(6)) for side in camera.world]
    whole = pygame.Rect((0, 0), size).move_to(bottomright=(surface.width - px(20), surface.height - px(20)))
    plate(surface, whole.inflate(px(8), px(8)), _GLASS, px(5))
    pygame.draw.rect(surface, theme.rgba(theme.FENCE), whole, 1)
    left, top = camera.to_world((0, 0))
    extent = [max(side / camera.scale * scale, 4) for side in camera.view]
    seen = pygame.Rect((whole.left + left * scale, whole.top + top * scale), extent)
    pygame.draw.rect(surface, theme.rgba(theme.ACCENT), seen.clip(whole), 1)
