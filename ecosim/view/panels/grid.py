"""How many columns of charts a tab has, and the size of their cards."""

import math
from collections.abc import Callable, Sequence

import pygame

from ecosim.view.charts.surface import ChartSurface

# A function that draws one chart in a rectangle.
DrawCard = Callable[[pygame.Rect], None]


def draw_cards(
    figure: ChartSurface,
    visible_area: pygame.Rect,
    offset: int,
    cards: Sequence[DrawCard],
    min_height: int = 116,
    clip: pygame.Rect | None = None,
) -> int:
    """Draw the cards in as few columns as let them all be seen, if any number does. Return their total height.

    The cards are sized to fill `visible_area`, scrolled by `offset` pixels. Only those are drawn that fall within it,
    or within `clip` if that is given. `min_height` is a card's, in pixels at scale 1.
    """
    px, clip = figure.px, clip or visible_area
    gap = px(8)
    width, height = visible_area.width + gap, visible_area.height + gap
    rows_that_fit = max(height // px(min_height), 1)
    # A tall, narrow card is harder to read than a wide one, so a wide tab has columns even if it could do without.
    wanted = max(math.ceil(len(cards) / rows_that_fit), min(len(cards) // 2, figure.surface.width // px(480)))
    columns = max(min(wanted, figure.surface.width // px(230)), 1)
    rows = max(math.ceil(len(cards) / columns), 1)
    column_width = width // columns
    row_height = min(
        height // (rows if rows <= rows_that_fit else max(height // px(min_height + 24), 1)),
        max(px(260), column_width // 2),
    )
    for index, draw in enumerate(cards):
        row, column = divmod(index, columns)
        spanned = columns - column if index == len(cards) - 1 else 1
        rect = pygame.Rect(
            column * column_width, row * row_height - offset, spanned * column_width - gap, row_height - gap
        ).move(visible_area.topleft)
        if rect.colliderect(clip):
            figure.surface.set_clip(rect.clip(clip))
            draw(rect)
    return rows * row_height - gap
