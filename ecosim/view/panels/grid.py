"""The grid that the cards of a tab are laid out in."""

import math
from collections.abc import Callable, Sequence

import pygame

from ecosim.view.charts.surface import ChartSurface

# What draws one chart in a place.
Card = Callable[[pygame.Rect], None]


def draw_cards(
    paper: ChartSurface,
    window: pygame.Rect,
    offset: int,
    cards: Sequence[Card],
    least: int = 116,
    seen: pygame.Rect | None = None,
) -> int:
    """In as few columns as let them all be seen, if any do. Returns their height.

    They are sized to fill `window`, and only those are drawn that fall within it, or within `seen` if that is given.
    """
    px, seen = paper.px, seen or window
    gap = px(8)
    width, height = window.width + gap, window.height + gap
    fitting = max(height // px(least), 1)
    # A tall, narrow card is harder to read than a wide one, so a wide tab has columns even if it could do without.
    wanted = max(math.ceil(len(cards) / fitting), min(len(cards) // 2, paper.surface.width // px(480)))
    columns = max(min(wanted, paper.surface.width // px(230)), 1)
    rows = max(math.ceil(len(cards) / columns), 1)
    across = width // columns
    down = min(height // (rows if rows <= fitting else max(height // px(least + 24), 1)), max(px(260), across // 2))
    for index, draw in enumerate(cards):
        row, column = divmod(index, columns)
        spanned = columns - column if index == len(cards) - 1 else 1
        place = pygame.Rect(column * across, row * down - offset, spanned * across - gap, down - gap).move(
            window.topleft
        )
        if place.colliderect(seen):
            paper.surface.set_clip(place.clip(seen))
            draw(place)
    return rows * down - gap
