"""The size, place and greatest number of plugins' insets: panes along the bottom of the arena, and plots at the top
left.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pygame

from ecosim.protocols.scene import DrawCommand
from ecosim.view.arena.draw_commands import OVER, UNDER, Projection, draw_rulers, draw_shapes, region_of
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.layout import Layout
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import blit_at, label

_MAX_PANES, _MAX_PLOTS = 6, 2
_MAX_CAPTIONS = 8
_MIN_PANE_WIDTH = 140  # pixels across, at scale 1


@dataclass(frozen=True)
class Inset:
    """An inset is the draw command that opened it, and the commands that draw in it."""

    opening: DrawCommand
    commands: list[DrawCommand] = field(default_factory=list)


def split(commands: Sequence[DrawCommand]) -> tuple[list[DrawCommand], list[Inset], list[Inset]]:
    """Sort draw commands into those of the arena itself, the panes, and the plots."""
    in_arena: list[DrawCommand] = []
    insets: dict[str, list[Inset]] = {"pane": [], "plot": []}
    target = in_arena
    for command in commands:
        if command.kind in insets:
            insets[command.kind].append(inset := Inset(command))
            target = inset.commands
        elif command.kind == "close":
            target = in_arena
        else:
            target.append(command)
    return in_arena, insets["pane"][:_MAX_PANES], insets["plot"][:_MAX_PLOTS]


def pane_height(layout: Layout) -> int:
    """Return the height in pixels that panes take from the bottom of the arena."""
    return min(layout.px(190), layout.arena.height // 3)


def draw_insets(canvas: ShapeSurface, layout: Layout, panes: Sequence[Inset], plots: Sequence[Inset]) -> None:
    px, whole = layout.px, canvas.surface.get_rect()
    gap, top = px(8), whole.bottom - pane_height(layout)
    if panes:
        canvas.surface.fill(theme.rgba(theme.BACKGROUND), whole.move_to(top=top))
    fitting = max((whole.width - gap) // px(_MIN_PANE_WIDTH), 1)
    if len(panes) > fitting:
        panes = [*panes[: fitting - 1], panes[-1]]
    pitch = (whole.width - gap) // max(len(panes), min(fitting, 4))
    for index, pane in enumerate(panes):
        card = pygame.Rect(gap + index * pitch, top + gap, pitch - gap, pane_height(layout) - 2 * gap)
        _draw_inset(canvas, layout, pane, card)
    width, height = min(px(340), max(whole.width * 2 // 5, px(220))), min(px(150), whole.height // 4)
    width = min(width, (whole.width - gap) // max(len(plots), 1) - gap)
    for index, plot in enumerate(plots):
        _draw_inset(canvas, layout, plot, pygame.Rect(gap + index * (width + gap), gap, width, height))


def _draw_inset(canvas: ShapeSurface, layout: Layout, inset: Inset, card: pygame.Rect) -> None:
    px, surface = layout.px, canvas.surface
    fill_rounded(surface, card.inflate(2, 2), theme.BORDER, px(9))
    fill_rounded(surface, card, theme.CARD, px(8))
    rect = card.inflate(-px(12), -px(12))
    surface.set_clip(rect)
    title = blit_at(surface, label(inset.opening.text, px(12), theme.TEXT, rect.width), topleft=rect.topleft)
    top = title.bottom + px(3)
    left, below = rect.left, top
    for caption in [command for command in inset.commands if command.kind == "caption"][:_MAX_CAPTIONS]:
        name = label(caption.text, px(10), theme.parse(caption.colour), rect.width)
        if left + name.width > rect.right:
            left, top = rect.left, below
        left, below = blit_at(surface, name, topleft=(left, top)).right + px(8), top + name.height + px(2)
    rect = rect.clip(rect.move_to(top=below))
    margins = None
    if inset.opening.kind == "plot" and any(command.kind == "ruler" for command in inset.commands):
        margins, rect = rect, rect.clip(rect.move(-px(30), -px(12)))
    if rect and (region := region_of(inset.opening)):
        x, y, width, height = region
        scale = rect.width / width, (rect.height - 2) / height
        if inset.opening.kind == "pane":
            scale = min(scale), min(scale)
        origin = rect.centerx - (x + width / 2) * scale[0], rect.centery - (y + height / 2) * scale[1]
        projection = Projection(origin, scale, layout.scale)
        surface.set_clip(rect)
        surface.fill(theme.rgba(theme.GROUND))
        draw_shapes(canvas, projection, inset.commands, UNDER)
        draw_shapes(canvas, projection, inset.commands, OVER)
        surface.set_clip(margins or rect)
        draw_rulers(canvas, projection, inset.commands, rect, px(9), margins)
    surface.set_clip(None)
