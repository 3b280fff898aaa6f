"""One card of the gallery."""

from collections.abc import Callable
from contextlib import suppress

import pygame

from ecosim.protocols.editing import GalleryItem
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.widgets.elements import clear_sheet

CARD_WIDTH = 230  # the least, in pixels at scale 1
ASPECT = 1.6

Scale = Callable[[float], int]


def card_height(exhibit: GalleryItem, width: int, px: Scale) -> int:
    return round(width / ASPECT) + px(108) if exhibit.picture else px(66)


def draw_card(exhibit: GalleryItem, size: tuple[int, int], px: Scale) -> pygame.Surface:
    card, room = clear_sheet(size), size[0] - px(24)
    card.fill(theme.rgba(theme.CARD))
    top = round(size[0] / ASPECT) if exhibit.picture else 0
    if exhibit.picture:
        with suppress(OSError, pygame.error):  # the card still works without it
            card.blit(pygame.transform.smoothscale(pygame.image.load(exhibit.picture), (size[0], top)))
    name = label(exhibit.name, px(16), theme.INK, room - px(54) * exhibit.editable)
    put(card, name, midleft=(px(12), top + px(20)))
    for index, line in enumerate(
        paragraph(exhibit.description, px(12), theme.MUTED, room, 4 if exhibit.picture else 1)
    ):
        put(card, line, topleft=(px(12), top + px(39) + index * px(16)))
    corners = clear_sheet(size)
    plate(corners, corners.get_rect(), theme.WHITE, px(10))
    card.blit(corners, special_flags=pygame.BLEND_RGBA_MULT)
    return card
