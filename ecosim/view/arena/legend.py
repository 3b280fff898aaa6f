"""The "Coloured by" legend above the charts: what the arena's colours mean, and how many entities have each."""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.common.wording import with_unit
from ecosim.compiler.kernel import Array
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import blit_at, label

_Entry = tuple[str, int, str, int]  # shape, colour, name, count

_BARS = 32


def draw_legend(
    canvas: ShapeSurface, layout: Layout, batches: Sequence[EntityBatch], scheme: ColourScheme, note: str
) -> None:
    px, surface = layout.px, canvas.surface
    canvas.begin()
    surface.fill(theme.rgba(theme.BACKGROUND))
    fill_rounded(surface, surface.get_rect(), theme.CARD, px(8))
    inside = surface.get_rect().inflate(-px(24), -px(18))
    heading = f"Coloured by {with_unit(scheme.colouring.name, scheme.colouring.unit)}"
    title = blit_at(surface, label(heading, px(14), theme.TEXT, inside.width), topleft=inside.topleft)
    notes = [label(each, px(11), theme.TEXT_FAINT) for each in (note, note.removeprefix("small bodies "))]
    for fitting in [each for each in notes if each.width <= inside.right - title.right - px(8)][:1]:
        blit_at(surface, fitting, topright=(inside.right, inside.top + px(2)))
    body = pygame.Rect(inside.left, inside.top + px(22), inside.width, inside.height - px(22))

    colour_count = len(scheme.palette)
    counts = np.zeros(colour_count, np.int64)
    plain: list[_Entry] = []
    for batch in sorted(batches, key=lambda batch: not batch.look.organism):
        look = batch.look
        if look.prefab in scheme.prefabs:
            counts += np.bincount(scheme.palette_indices(batch), minlength=colour_count)[:colour_count]
        elif len(batch) or look.organism:
            plain.append((look.shape, theme.parse(look.colour), look.prefab, len(batch)))

    if scheme.is_gradient:
        entries_rect = body.move_to(width=min(px(120), body.width // 3) if plain else 0, right=body.right)
        _draw_entries(surface, layout, entries_rect, plain)
        _draw_gradient(
            canvas, layout, body.move_to(width=body.width - entries_rect.width - px(18) * bool(plain)), scheme, counts
        )
    else:
        named = [
            ("circle", int(scheme.palette[index]), name, int(counts[index]))
            for index, name in enumerate(scheme.labels)
            if name
        ]
        _draw_entries(surface, layout, body, named + plain)


def _draw_gradient(
    canvas: ShapeSurface, layout: Layout, rect: pygame.Rect, scheme: ColourScheme, counts: Array
) -> None:
    """Draw the gradient, under a histogram of where on it the entities are."""
    px, palette = layout.px, scheme.palette
    strip = rect.bottom - px(22)
    edges = np.linspace(rect.left, rect.right, len(palette) + 1)
    canvas.boxes(palette, edges[:-1], strip, edges[1:], strip + px(6))
    per_bar = len(palette) // _BARS
    totals = counts.reshape(_BARS, per_bar).sum(axis=1)
    tops = np.where(totals, strip - 3 - totals / max(totals.max(), 1) * (strip - rect.top - 3), np.nan)
    edges = edges[::per_bar]
    canvas.boxes(palette[per_bar // 2 :: per_bar], edges[:-1], tops, edges[1:] - px(2), strip - 2)
    low, high = scheme.colouring.low, scheme.colouring.high
    for anchor, value in (("bottomleft", low), ("midbottom", (low + high) / 2), ("bottomright", high)):
        blit_at(
            canvas.surface, label(format_number(value), px(11), theme.TEXT_MUTED), **{anchor: getattr(rect, anchor)}
        )


def _draw_entries(surface: pygame.Surface, layout: Layout, rect: pygame.Rect, entries: list[_Entry]) -> None:
    px = layout.px
    rows, gap = 4, px(18)
    columns = max(min((rect.width + gap) // px(125), math.ceil(len(entries) / 3)), 1)
    pitch = min((rect.width + gap) // columns, px(220))
    shown = entries if len(entries) <= rows * columns else entries[: rows * columns - 1]

    def slot(index: int) -> tuple[int, int]:
        return rect.left + index % columns * pitch, rect.top + px(12) + index // columns * px(18)

    for index, (shape, colour, name, count) in enumerate(shown):
        x, y = slot(index)
        blit_at(surface, icon(shape, px(10), colour | theme.BLACK), midleft=(x, y))
        count_label = label(f"{count:,}", px(12), theme.TEXT_MUTED)
        text = label(name, px(12), theme.TEXT, pitch - gap - count_label.width - px(22))
        blit_at(surface, count_label, midleft=(blit_at(surface, text, midleft=(x + px(16), y)).right + px(6), y))
    if hidden := len(entries) - len(shown):
        blit_at(surface, label(f"and {hidden} more", px(12), theme.TEXT_MUTED), midleft=slot(len(shown)))
