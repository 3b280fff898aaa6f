"""What the colours mean, and how many entities have each."""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.common.wording import with_unit
from ecosim.compiler.kernel import Array
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import number
from ecosim.view.painting.icons import icon, plate
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import label, put

Entry = tuple[str, int, str, int]  # shape, colour, name, count

_BARS = 32


def draw_legend(
    canvas: ShapeSurface, layout: Layout, crowds: Sequence[PrefabColumns], scheme: ColourScheme, note: str
) -> None:
    px, surface = layout.px, canvas.surface
    canvas.begin()
    surface.fill(theme.rgba(theme.BACKDROP))
    plate(surface, surface.get_rect(), theme.CARD, px(8))
    inside = surface.get_rect().inflate(-px(24), -px(18))
    words = f"Coloured by {with_unit(scheme.colouring.name, scheme.colouring.unit)}"
    title = put(surface, label(words, px(14), theme.INK, inside.width), topleft=inside.topleft)
    remarks = [label(each, px(11), theme.FAINT) for each in (note, note.removeprefix("small bodies "))]
    for remark in [each for each in remarks if each.width <= inside.right - title.right - px(8)][:1]:
        put(surface, remark, topright=(inside.right, inside.top + px(2)))
    body = pygame.Rect(inside.left, inside.top + px(22), inside.width, inside.height - px(22))

    shades = len(scheme.palette)
    counts = np.zeros(shades, np.int64)
    plain: list[Entry] = []
    for crowd in sorted(crowds, key=lambda crowd: not crowd.look.organism):
        look = crowd.look
        if look.prefab in scheme.prefabs:
            counts += np.bincount(scheme.shades(crowd), minlength=shades)[:shades]
        elif len(crowd) or look.organism:
            plain.append((look.shape, theme.parse(look.colour), look.prefab, len(crowd)))

    if scheme.is_scale:
        key = body.move_to(width=min(px(120), body.width // 3) if plain else 0, right=body.right)
        _draw_entries(surface, layout, key, plain)
        _draw_scale(canvas, layout, body.move_to(width=body.width - key.width - px(18) * bool(plain)), scheme, counts)
    else:
        named = [
            ("circle", int(scheme.palette[index]), name, int(counts[index]))
            for index, name in enumerate(scheme.labels)
            if name
        ]
        _draw_entries(surface, layout, body, named + plain)


def _draw_scale(canvas: ShapeSurface, layout: Layout, place: pygame.Rect, scheme: ColourScheme, counts: Array) -> None:
    """The scale, under a histogram of where on it the entities are."""
    px, palette = layout.px, scheme.palette
    strip = place.bottom - px(22)
    edges = np.linspace(place.left, place.right, len(palette) + 1)
    canvas.boxes(palette, edges[:-1], strip, edges[1:], strip + px(6))
    per_bar = len(palette) // _BARS
    totals = counts.reshape(_BARS, per_bar).sum(axis=1)
    tops = np.where(totals, strip - 3 - totals / max(totals.max(), 1) * (strip - place.top - 3), np.nan)
    edges = edges[::per_bar]
    canvas.boxes(palette[per_bar // 2 :: per_bar], edges[:-1], tops, edges[1:] - px(2), strip - 2)
    low, high = scheme.colouring.low, scheme.colouring.high
    for anchor, value in (("bottomleft", low), ("midbottom", (low + high) / 2), ("bottomright", high)):
        put(canvas.surface, label(number(value), px(11), theme.MUTED), **{anchor: getattr(place, anchor)})


def _draw_entries(surface: pygame.Surface, layout: Layout, place: pygame.Rect, entries: list[Entry]) -> None:
    px = layout.px
    rows, gap = 4, px(18)
    columns = max(min((place.width + gap) // px(125), math.ceil(len(entries) / 3)), 1)
    pitch = min((place.width + gap) // columns, px(220))
    shown = entries if len(entries) <= rows * columns else entries[: rows * columns - 1]

    def slot(index: int) -> tuple[int, int]:
        return place.left + index % columns * pitch, place.top + px(12) + index // columns * px(18)

    for index, (shape, colour, name, count) in enumerate(shown):
        x, y = slot(index)
        put(surface, icon(shape, px(10), colour | theme.BLACK), midleft=(x, y))
        tally = label(f"{count:,}", px(12), theme.MUTED)
        text = label(name, px(12), theme.INK, pitch - gap - tally.width - px(22))
        put(surface, tally, midleft=(put(surface, text, midleft=(x + px(16), y)).right + px(6), y))
    if hidden := len(entries) - len(shown):
        put(surface, label(f"and {hidden} more", px(12), theme.MUTED), midleft=slot(len(shown)))
