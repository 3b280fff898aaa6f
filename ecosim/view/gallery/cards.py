"""The size and look of one card in the gallery: its picture, name and description."""

from collections.abc import Callable
from contextlib import suppress

import pygame

from ecosim.protocols.editing import GalleryItem
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.widgets.elements import transparent_surface

MIN_CARD_WIDTH = 230  # in pixels at scale 1
ASPECT = 1.6

Scale = Callable[[float], int]


def card_height(item: GalleryItem, width: int, px: Scale) -> int:
    return round(width / ASPECT) + px(108) if item.picture else px(66)


def draw_card(item: GalleryItem, size: tuple[int, int], px: Scale) -> pygame.Surface:
    card, text_width = transparent_surface(size), size[0] - px(24)
    card.fill(theme.rgba(theme.CARD))
    top = round(size[0] / ASPECT) if item.picture else 0
    if item.picture:
        with suppress(OSError, pygame.error):  # the card still works without it
            card.blit(pygame.transform.smoothscale(pygame.image.load(item.picture), (size[0], top)))
    name = label(item.name, px(16), theme.TEXT, text_width - px(54) * item.editable)
    blit_at(card, name, midleft=(px(12), top + px(20)))
    lines = paragraph(item.description, px(12), theme.TEXT_MUTED, text_width, 4 if item.picture else 1)
    for index, line in enumerate(lines):
        blit_at(card, line, topleft=(px(12), top + px(39) + index * px(16)))
    corners = transparent_surface(size)
    fill_rounded(corners, corners.get_rect(), theme.WHITE, px(10))
    card.blit(corners, special_flags=pygame.BLEND_RGBA_MULT)
    return card
