"""What charts and the inspector are drawn on: words, keys, things to click, and a readout under the pointer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pygame

from ecosim.view.painting import theme
from ecosim.view.painting.icons import icon, plate
from ecosim.view.painting.shape_surface import ShapeSurface
from ecosim.view.painting.text import label, paragraph, put

_MOST_TOLD = 12
_ROOM_OF_VALUE = 38


class Entry(NamedTuple):
    """An item of a key, or a line of a readout. `shape` is an icon's name, "dashes", or "" for none."""

    words: str
    value: str = ""
    colour: int = theme.MUTED
    shape: str = ""


class ChartSurface:
    def __init__(self, size: tuple[int, int], px: Callable[[float], int]) -> None:
        self.canvas = ShapeSurface(size)
        self.surface, self.px = self.canvas.surface, px
        self.begin((-1, -1))

    def begin(self, pointer: tuple[int, int]) -> None:
        """Start afresh. The pointer counts from the paper's top left."""
        self.canvas.begin()
        self.surface.set_clip(None)
        self.surface.fill(theme.rgba(theme.BACKDROP))
        self.pointer = pointer
        self._actions: list[tuple[pygame.Rect, Callable[[tuple[int, int]], object]]] = []
        self._told: tuple[Sequence[Entry], str] = (), ""

    def write(self, text: str, size: int, colour: int, room: int = 4096, **anchor: tuple[float, float]) -> pygame.Rect:
        return put(self.surface, label(text, self.px(size), colour, room), **anchor)

    def width(self, text: str, size: int) -> int:
        return label(text, self.px(size), theme.MUTED).width

    def card(self, place: pygame.Rect) -> pygame.Rect:
        """Returns the room inside it."""
        plate(self.surface, place, theme.CARD, self.px(8))
        return place.inflate(-self.px(24), -self.px(16))

    def remark(self, place: pygame.Rect, text: str) -> None:
        """A few calm lines in the middle of a place that has nothing else to show."""
        lines = paragraph(text, self.px(14), theme.MUTED, place.width - self.px(40), 6)
        for index, line in enumerate(lines):
            put(self.surface, line, midtop=(place.centerx, place.centery + (index - len(lines) / 2) * self.px(20)))

    def points_at(self, place: pygame.Rect) -> bool:
        return bool(place.clip(self.surface.get_clip()).collidepoint(self.pointer))

    def on_click(self, place: pygame.Rect, act: Callable[[tuple[int, int]], object]) -> None:
        self._actions.append((place.clip(self.surface.get_clip()), act))

    def click(self, at: tuple[int, int]) -> None:
        for place, act in self._actions:
            if place.collidepoint(at):
                act(at)
                return

    def chip_width(self, text: str) -> int:
        return self.width(text, 12) + self.px(16)

    def chip(
        self, text: str, act: Callable[[], object] | None, room: int, *, chosen: bool = False, **anchor: tuple[int, int]
    ) -> pygame.Rect:
        """A small button that scrolls with the paper. With nothing to do it is only faint words."""
        place = pygame.Rect(0, 0, max(min(self.chip_width(text), room), 1), self.px(20)).move_to(**anchor)
        if act:
            ground = theme.ACCENT if chosen else theme.BUTTON_LIT if self.points_at(place) else theme.BUTTON
            plate(self.surface, place, ground, self.px(6))
            self.on_click(place, lambda _: act())
        ink = theme.BACKDROP if chosen else theme.INK if act else theme.FAINT
        self.write(text, 12, ink, place.width - self.px(8), center=place.center)
        return place

    def swatch(self, entry: Entry, left: int, middle: int) -> int:
        """Returns where the entry's words begin."""
        px, colour = self.px, entry.colour | theme.BLACK
        if entry.shape == "dashes":
            for start in (0, 6):
                self.surface.fill(theme.rgba(colour), (left + px(start), middle - px(1), px(4), max(px(2), 1)))
        elif entry.shape:
            put(self.surface, icon(entry.shape, px(10), colour), midleft=(left, middle))
        return left + px(14) * bool(entry.shape)

    def key_width(self, entry: Entry) -> int:
        """A value gets a fixed room, so that entries do not jump between rows as it changes."""
        words = self.width(entry.words, 11) + self.px(10)
        return self.px(14) * bool(entry.shape) + words + self.px(_ROOM_OF_VALUE) * bool(entry.value)

    def key(self, place: pygame.Rect, entries: Sequence[Entry], indent: int = 0) -> int:
        """As many rows as are needed and fit, the first of them indented. Returns where they end."""
        px, left, top = self.px, place.left + indent, place.top
        pitch = px(15)
        for index, entry in enumerate(entries):
            room, width = px(_ROOM_OF_VALUE) * bool(entry.value), min(self.key_width(entry), place.width)
            if left + width - px(8) > place.right and top + 2 * pitch <= place.bottom:
                left, top = place.left, top + pitch
            is_last_row, others = top + 2 * pitch > place.bottom, len(entries) - index
            if is_last_row and left + width - px(8) + px(28) * (others > 1) > place.right and index:
                self.write(f"+{others}", 11, theme.MUTED, midright=(place.right, top + pitch // 2))
                break
            at, middle = self.swatch(entry, left, top + pitch // 2), top + pitch // 2
            at = self.write(entry.words, 11, theme.MUTED, place.right - at - room, midleft=(at, middle)).right
            self.write(entry.value, 11, theme.INK, room + px(4), midleft=(at + px(4), middle))
            left += width
        return top + pitch

    def tell(self, entries: Sequence[Entry], prose: str = "") -> None:
        """Have these shown beside the pointer, over all else."""
        self._told = entries[:_MOST_TOLD], prose

    def finish(self) -> pygame.Surface:
        px, (entries, prose), whole = self.px, self._told, self.surface.get_rect()
        self.surface.set_clip(None)
        room, pitch = min(px(300), whole.width - px(28)), px(17)
        lines = paragraph(prose, px(12), theme.MUTED, room, 8) if prose else ()
        if not (entries or lines):
            return self.surface
        widths = [px(14) * bool(each.shape) + self.width(f"{each.words}    {each.value}", 12) for each in entries]
        width = min(max([*widths, *(line.width for line in lines)]), room)
        box = pygame.Rect(0, 0, width + px(20), pitch * (len(entries) + len(lines)) + px(12))
        box.topleft = self.pointer[0] + px(14), self.pointer[1] + px(14)
        if box.right > whole.right:
            box.right = self.pointer[0] - px(14)
        if box.bottom > whole.bottom:
            box.bottom = self.pointer[1] - px(8)
        box.clamp_ip(whole.inflate(-2, -2))
        plate(self.surface, box.inflate(2, 2), theme.FAINT, px(7))
        plate(self.surface, box, theme.BACKDROP, px(6))
        left, right, middle = box.left + px(10), box.right - px(10), box.top + px(6) + pitch // 2
        for entry in entries:
            at = self.swatch(entry, left, middle)
            end = self.write(entry.value, 12, theme.INK, width * 2 // 3, midright=(right, middle)).left
            self.write(entry.words, 12, theme.MUTED if entry.value else theme.INK, end - at, midleft=(at, middle))
            middle += pitch
        for line in lines:
            put(self.surface, line, midleft=(left, middle))
            middle += pitch
        return self.surface
