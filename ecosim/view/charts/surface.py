"""The parts that charts and the inspector are drawn with: cards, keys, small buttons, and the box and length of a
chart's tool tip.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import blit_at, label, paragraph

_MAX_TOOLTIP_ENTRIES = 12
_VALUE_WIDTH = 38


class Entry(NamedTuple):
    """An entry is an item of a chart's key, or a line of a tool tip. `shape` is an icon's name, "dashes", or ""."""

    text: str
    value: str = ""
    colour: int = theme.TEXT_MUTED
    shape: str = ""


class ChartSurface:
    """This surface is redrawn from `begin` to `finish`. Variables that hold one are called `figure`.

    Font sizes are at scale 1. All other lengths are in pixels from the surface's top left.
    """

    def __init__(self, size: tuple[int, int], px: Callable[[float], int]) -> None:
        self.canvas = ShapeSurface(size)
        self.surface, self.px = self.canvas.surface, px
        self.begin((-1, -1))

    def begin(self, pointer: tuple[int, int]) -> None:
        """Clear the surface and its clickable areas. `pointer` counts from the surface's top left."""
        self.canvas.begin()
        self.surface.set_clip(None)
        self.surface.fill(theme.rgba(theme.BACKGROUND))
        self.pointer = pointer
        self._actions: list[tuple[pygame.Rect, Callable[[tuple[int, int]], object]]] = []
        self._tooltip: tuple[Sequence[Entry], str] = (), ""

    def write(
        self, text: str, size: int, colour: int, max_width: int = 4096, **anchor: tuple[float, float]
    ) -> pygame.Rect:
        return blit_at(self.surface, label(text, self.px(size), colour, max_width), **anchor)

    def text_width(self, text: str, size: int) -> int:
        return label(text, self.px(size), theme.TEXT_MUTED).width

    def card(self, rect: pygame.Rect) -> pygame.Rect:
        """Draw a card's background, and return the rectangle for its contents."""
        fill_rounded(self.surface, rect, theme.CARD, self.px(8))
        return rect.inflate(-self.px(24), -self.px(16))

    def placeholder(self, rect: pygame.Rect, text: str) -> None:
        """Write a few lines in the middle of a rectangle that has nothing else to show."""
        lines = paragraph(text, self.px(14), theme.TEXT_MUTED, rect.width - self.px(40), 6)
        for index, line in enumerate(lines):
            blit_at(self.surface, line, midtop=(rect.centerx, rect.centery + (index - len(lines) / 2) * self.px(20)))

    def is_hovered(self, rect: pygame.Rect) -> bool:
        return bool(rect.clip(self.surface.get_clip()).collidepoint(self.pointer))

    def on_click(self, rect: pygame.Rect, action: Callable[[tuple[int, int]], object]) -> None:
        self._actions.append((rect.clip(self.surface.get_clip()), action))

    def click(self, at: tuple[int, int]) -> None:
        for rect, action in self._actions:
            if rect.collidepoint(at):
                action(at)
                return

    def chip_width(self, text: str) -> int:
        return self.text_width(text, 12) + self.px(16)

    def chip(
        self,
        text: str,
        action: Callable[[], object] | None,
        max_width: int,
        *,
        chosen: bool = False,
        **anchor: tuple[int, int],
    ) -> pygame.Rect:
        """Draw a small button that scrolls with the surface. With no action it is only faint text."""
        rect = pygame.Rect(0, 0, max(min(self.chip_width(text), max_width), 1), self.px(20)).move_to(**anchor)
        if action:
            background = theme.ACCENT if chosen else theme.BUTTON_HOVER if self.is_hovered(rect) else theme.BUTTON
            fill_rounded(self.surface, rect, background, self.px(6))
            self.on_click(rect, lambda _: action())
        text_colour = theme.BACKGROUND if chosen else theme.TEXT if action else theme.TEXT_FAINT
        self.write(text, 12, text_colour, rect.width - self.px(8), center=rect.center)
        return rect

    def swatch(self, entry: Entry, left: int, middle: int) -> int:
        """Draw an entry's symbol, and return the x at which its text begins."""
        px, colour = self.px, entry.colour | theme.BLACK
        if entry.shape == "dashes":
            for start in (0, 6):
                self.surface.fill(theme.rgba(colour), (left + px(start), middle - px(1), px(4), max(px(2), 1)))
        elif entry.shape:
            blit_at(self.surface, icon(entry.shape, px(10), colour), midleft=(left, middle))
        return left + px(14) * bool(entry.shape)

    def key_width(self, entry: Entry) -> int:
        """Return an entry's width. A value gets a fixed width, so that entries do not jump between rows."""
        text_width = self.text_width(entry.text, 11) + self.px(10)
        return self.px(14) * bool(entry.shape) + text_width + self.px(_VALUE_WIDTH) * bool(entry.value)

    def key(self, rect: pygame.Rect, entries: Sequence[Entry], indent: int = 0) -> int:
        """Draw a key in as many rows as it needs and `rect` holds, the first indented. Return the y below it."""
        px, left, top = self.px, rect.left + indent, rect.top
        pitch = px(15)
        for index, entry in enumerate(entries):
            value_width, width = px(_VALUE_WIDTH) * bool(entry.value), min(self.key_width(entry), rect.width)
            if left + width - px(8) > rect.right and top + 2 * pitch <= rect.bottom:
                left, top = rect.left, top + pitch
            is_last_row, others = top + 2 * pitch > rect.bottom, len(entries) - index
            if is_last_row and left + width - px(8) + px(28) * (others > 1) > rect.right and index:
                self.write(f"+{others}", 11, theme.TEXT_MUTED, midright=(rect.right, top + pitch // 2))
                break
            at, middle = self.swatch(entry, left, top + pitch // 2), top + pitch // 2
            at = self.write(entry.text, 11, theme.TEXT_MUTED, rect.right - at - value_width, midleft=(at, middle)).right
            self.write(entry.value, 11, theme.TEXT, value_width + px(4), midleft=(at + px(4), middle))
            left += width
        return top + pitch

    def set_tooltip(self, entries: Sequence[Entry], description: str = "") -> None:
        """Have `finish` draw these entries and a description beside the pointer, over everything else."""
        self._tooltip = entries[:_MAX_TOOLTIP_ENTRIES], description

    def finish(self) -> pygame.Surface:
        """Draw the tool tip, if there is one, and return the picture."""
        px, (entries, description), whole = self.px, self._tooltip, self.surface.get_rect()
        self.surface.set_clip(None)
        max_width, pitch = min(px(300), whole.width - px(28)), px(17)
        lines = paragraph(description, px(12), theme.TEXT_MUTED, max_width, 8) if description else ()
        if not (entries or lines):
            return self.surface
        widths = [px(14) * bool(each.shape) + self.text_width(f"{each.text}    {each.value}", 12) for each in entries]
        width = min(max([*widths, *(line.width for line in lines)]), max_width)
        box = pygame.Rect(0, 0, width + px(20), pitch * (len(entries) + len(lines)) + px(12))
        box.topleft = self.pointer[0] + px(14), self.pointer[1] + px(14)
        if box.right > whole.right:
            box.right = self.pointer[0] - px(14)
        if box.bottom > whole.bottom:
            box.bottom = self.pointer[1] - px(8)
        box.clamp_ip(whole.inflate(-2, -2))
        fill_rounded(self.surface, box.inflate(2, 2), theme.TEXT_FAINT, px(7))
        fill_rounded(self.surface, box, theme.BACKGROUND, px(6))
        left, right, middle = box.left + px(10), box.right - px(10), box.top + px(6) + pitch // 2
        for entry in entries:
            at = self.swatch(entry, left, middle)
            end = self.write(entry.value, 12, theme.TEXT, width * 2 // 3, midright=(right, middle)).left
            self.write(entry.text, 12, theme.TEXT_MUTED if entry.value else theme.TEXT, end - at, midleft=(at, middle))
            middle += pitch
        for line in lines:
            blit_at(self.surface, line, midleft=(left, middle))
            middle += pitch
        return self.surface
