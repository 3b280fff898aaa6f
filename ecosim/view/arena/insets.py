"""Small pictures over the field that plugins fill: panes side by side along the bottom, and plots at the top left."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.draw_commands import OVER, UNDER, Projection, draw_rulers, draw_shapes, region_of
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import label, put

_MOST_PANES, _MOST_PLOTS = 6, 2
_MOST_KEYS = 8
_LEAST_PANE = 140  # pixels across, at scale 1


@dataclass(frozen=True)
class Inset:
    opening: DrawCommand
    marks: list[DrawCommand] = field(default_factory=list)


def split(marks: Sequence[DrawCommand]) -> tuple[list[DrawCommand], list[Inset], list[Inset]]:
    """The marks of the field itself, the panes, and the plots."""
    own: list[DrawCommand] = []
    insets: dict[str, list[Inset]] = {"pane": [], "plot": []}
    filling = own
    for mark in marks:
        if mark.kind in insets:
            insets[mark.kind].append(inset := Inset(mark))
            filling = inset.marks
        elif mark.kind == "close":
            filling = own
        else:
            filling.append(mark)
    return own, insets["pane"][:_MOST_PANES], insets["plot"][:_MOST_PLOTS]


def pane_room(layout: Layout) -> int:
    """The height that panes take from the bottom of the field."""
    return min(layout.px(190), layout.field.height // 3)


def draw_insets(canvas: ShapeSurface, layout: Layout, panes: Sequence[Inset], plots: Sequence[Inset]) -> None:
    px, whole = layout.px, canvas.surface.get_rect()
    gap, top = px(8), whole.bottom - pane_room(layout)
    if panes:
        canvas.surface.fill(theme.rgba(theme.BACKDROP), whole.move_to(top=top))
    fitting = max((whole.width - gap) // px(_LEAST_PANE), 1)
    if len(panes) > fitting:
        panes = [*panes[: fitting - 1], panes[-1]]
    pitch = (whole.width - gap) // max(len(panes), min(fitting, 4))
    for index, pane in enumerate(panes):
        card = pygame.Rect(gap + index * pitch, top + gap, pitch - gap, pane_room(layout) - 2 * gap)
        _draw_inset(canvas, layout, pane, card)
    width, height = min(px(340), max(whole.width * 2 // 5, px(220))), min(px(150), whole.height // 4)
    width = min(width, (whole.width - gap) // max(len(plots), 1) - gap)
    for index, plot in enumerate(plots):
        _draw_inset(canvas, layout, plot, pygame.Rect(gap + index * (width + gap), gap, width, height))


def _draw_inset(canvas: ShapeSurface, layout: Layout, inset: Inset, card: pygame.Rect) -> None:
    px, surface = layout.px, canvas.surface
    plate(surface, card.inflate(2, 2), theme.EDGE, px(9))
    plate(surface, card, theme.CARD, px(8))
    place = card.inflate(-px(12), -px(12))
    surface.set_clip(place)
    top = put(surface, label(inset.opening.text, px(12), theme.INK, place.width), topleft=place.topleft).bottom + px(3)
    left, below = place.left, top
    for key in [mark for mark in inset.marks if mark.kind == "caption"][:_MOST_KEYS]:
        name = label(key.text, px(10), theme.parse(key.colour), place.width)
        if left + name.width > place.right:
            left, top = place.left, below
        left, below = put(surface, name, topleft=(left, top)).right + px(8), top + name.height + px(2)
    place = place.clip(place.move_to(top=below))
    margins = None
    if inset.opening.kind == "plot" and any(mark.kind == "ruler" for mark in inset.marks):
        margins, place = place, place.clip(place.move(-px(30), -px(12)))
    if place and (region := region_of(inset.opening)):
        x, y, width, height = region
        scale = place.width / width, (place.height - 2) / height
        if inset.opening.kind == "pane":
            scale = min(scale), min(scale)
        origin = place.centerx - (x + width / 2) * scale[0], place.centery - (y + height / 2) * scale[1]
        lens = Projection(origin, scale, layout.scale)
        surface.set_clip(place)
        surface.fill(theme.rgba(theme.GROUND))
        draw_shapes(canvas, lens, inset.marks, UNDER)
        draw_shapes(canvas, lens, inset.marks, OVER)
        surface.set_clip(margins or place)
        draw_rulers(canvas, lens, inset.marks, place, px(9), margins)
    surface.set_clip(None)
