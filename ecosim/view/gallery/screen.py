"""The gallery's screen: the grid of cards, its header and hint, the Edit and mod buttons, its keys, and dropping a
file.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pygame

from ecosim.protocols.editing import GalleryItem
from ecosim.view.gallery.cards import MIN_CARD_WIDTH, card_height, draw_card
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.text import blit_at, label
from ecosim.view.panels.header import draw_header_bar
from ecosim.view.widgets.dialogs import show_message
from ecosim.view.widgets.factory import Gui, WidgetFactory
from ecosim.view.widgets.keys import Binding, Keyboard

_HINT = "Click a world to run it, or drop a file here."


class Choice(NamedTuple):
    """A choice is the file to open, and whether to open it in the editor."""

    path: Path
    edit: bool


class GalleryScreen:
    """This `Screen` is done once there is a `choice`, or with None if the user leaves. It can be shown again.

    `mods` has a description of each mod that is offered, by name. `chosen_mods` are those that are switched on.
    """

    title = "ecosim"

    def __init__(self, mods: Mapping[str, str] | None = None) -> None:
        self._mods = mods or {}
        self.chosen_mods: list[str] = []
        self.items: Sequence[GalleryItem] = ()
        self.focus = 0
        self.gui: Gui | None = None
        self._offset = 0.0  # in pixels at scale 1
        moves = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1), "Page Up": (0, -3)}
        moves |= {"Page Down": (0, 3), "Tab": (1, 0), "Shift+Tab": (-1, 0), "Home": (-9999, 0), "End": (9999, 0)}
        self._keyboard = Keyboard(
            [
                *(Binding("", (key,), "", partial(self._move, *step)) for key, step in moves.items()),
                Binding("", ("Enter", "Space"), "", lambda: self._choose(self.focus, edit=False)),
                Binding("", ("E",), "", lambda: self._choose(self.focus, edit=True)),
                Binding("", ("Esc", "Q"), "", self._leave),
            ]
        )

    def set_items(self, items: Sequence[GalleryItem], problem: str = "") -> None:
        """Get ready to show these items. `problem` is what went wrong with the last choice, if anything did."""
        paths = [(each.path, each.draft) for each in items]
        focused = (self.items[self.focus].path, self.items[self.focus].draft) if self.items else None
        self.items, self.focus = items, paths.index(focused) if focused in paths else 0
        self.choice: Choice | None = None
        self.done, self._pressed = False, -1
        self._problem = problem

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        gui = self.gui = self.gui or Gui(size)
        gui.resize(size, density)
        px = self._px = gui.widgets.px
        self._area = pygame.Rect(0, px(56), size[0], size[1] - px(56))
        self._lay_out()
        self._scroll_bar = gui.widgets.scroll_bar(self._area.inflate(-px(8), -px(8)))
        self._scroll_bar.set_content_height(self._height)
        self._scroll_bar.scroll_to(px(self._offset))
        self._scrolling_widgets = gui.widgets.scrolling_child(self._area.move_to(width=size[0] - px(16)), self._height)
        self._cards: dict[int, pygame.Surface] = {}
        self.edit_buttons = {}
        for index, (item, rect) in enumerate(zip(self.items, self._rects, strict=True)):
            if item.editable:
                button_rect = pygame.Rect(0, 0, px(52), px(26))
                button_rect.bottomright = rect.right - px(8), rect.bottom - px(75 if item.picture else 33)
                self.edit_buttons[item.name] = self._scrolling_widgets.button(
                    button_rect, partial(self._choose, index, True), "Edit"
                )
        self._place_mods(gui.widgets)
        if self._problem:
            show_message(gui, "That could not be opened or run", self._problem)
            self._problem = ""

    def _place_mods(self, widgets: WidgetFactory) -> None:
        self.mod_buttons, right = {}, self._area.right - widgets.px(24)
        for name, description in reversed(list(self._mods.items())):
            button_rect = pygame.Rect(0, 0, widgets.width_for(name), widgets.px(32)).move_to(
                midright=(right, widgets.px(28))
            )
            self.mod_buttons[name] = widgets.button(button_rect, partial(self._toggle_mod, name), name, tip=description)
            right = button_rect.left - widgets.px(6)
        self._mods_left = right

    def _toggle_mod(self, name: str) -> None:
        self.chosen_mods = [each for each in self._mods if (each in self.chosen_mods) != (each == name)]

    def _lay_out(self) -> None:
        px, usable_width = self._px, self._area.width - self._px(48)
        gap = px(16)
        columns = max((usable_width + gap) // (px(MIN_CARD_WIDTH) + gap), 1)
        width, top = (usable_width + gap) // columns - gap, px(4)
        self._rects: list[pygame.Rect] = []
        self._rows: list[range] = []
        self._headings: list[tuple[str, int]] = []
        for group, members in itertools.groupby(self.items, lambda each: each.group):
            self._headings.append((group, top + px(16)))
            top += px(48)
            while row := list(itertools.islice(members, columns)):
                height = card_height(row[0], width, px)
                self._rows.append(range(len(self._rects), len(self._rects) + len(row)))
                self._rects += [pygame.Rect(px(24) + at * (width + gap), top, width, height) for at in range(len(row))]
                top += height + gap
        self._height = top + px(8)

    def card_rect(self, index: int) -> pygame.Rect:
        """Return a card's rectangle in the window."""
        return self._rects[index].move(0, self._area.top - self._scroll_bar.offset)

    def _card_at(self, pixel: tuple[int, int]) -> int:
        point = pygame.Rect(pixel, (1, 1)).move(0, self._scroll_bar.offset - self._area.top)
        return point.collidelist(self._rects) if self._area.collidepoint(pixel) else -1

    def _move(self, columns: int, rows: int) -> None:
        at = next(row_index for row_index, row in enumerate(self._rows) if self.focus in row)
        row = self._rows[min(max(at + rows, 0), len(self._rows) - 1)]
        index = row[min(self._rows[at].index(self.focus), len(row) - 1)] + columns
        self.focus = min(max(index, 0), len(self._rects) - 1)
        rect = self._rects[self.focus]
        min_offset, max_offset = rect.bottom + self._px(24) - self._area.height, rect.top - self._px(52)
        self._scroll_bar.scroll_to(min(max(self._scroll_bar.offset, min_offset), max_offset))

    def _choose(self, index: int, edit: bool) -> None:
        item = self.items[index]
        if item.editable or item.draft or not edit:
            self.focus, self.choice = index, Choice(item.path, edit or item.draft)
        elif self.gui:
            show_message(
                self.gui,
                f"{item.name} cannot be edited here",
                "The editor opens only worlds that have something to draw, such as walls.",
            )

    def _leave(self) -> None:
        self.done, self.choice = True, None

    def handle(self, event: pygame.Event) -> None:
        assert self.gui
        left = getattr(event, "button", None) == pygame.BUTTON_LEFT
        if event.type == pygame.QUIT:
            self._leave()
        elif event.type == pygame.DROPFILE:
            self.gui.close()
            self.choice = Choice(Path(event.file), edit=False)
        elif self.choice or self.gui.handle(event):
            self._pressed = -1
        elif event.type == pygame.MOUSEBUTTONDOWN and left:
            self._pressed = self._card_at(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and left:
            if self._pressed == self._card_at(event.pos) >= 0:
                self._choose(self._pressed, edit=False)
        else:
            self._keyboard.handle(event)

    def frame(self, surface: pygame.Surface) -> None:
        assert self.gui
        px, area, offset = self._px, self._area, self._scroll_bar.offset
        self._offset = offset * 1000 / px(1000)
        surface.fill(theme.rgba(theme.BACKGROUND))
        for group, top in self._headings:
            heading = label(group, px(18), theme.TEXT, area.width - px(48))
            blit_at(surface, heading, topleft=(px(24), area.top + top - offset))
        hovered = -1 if self.gui.modal else self._card_at(self.gui.widgets.pointer)
        for index, item in enumerate(self.items):
            if (rect := self.card_rect(index)).colliderect(area):
                if index not in self._cards:
                    self._cards[index] = draw_card(item, rect.size, px)
                border = theme.ACCENT if index == self.focus else theme.TEXT_MUTED if index == hovered else theme.BORDER
                thickness = px(1 if border == theme.BORDER else 2)
                fill_rounded(surface, rect.inflate(2 * thickness, 2 * thickness), border, px(10) + thickness)
                surface.blit(self._cards[index], rect)
        self._draw_header(surface)
        self._scrolling_widgets.scroll_to(offset)
        self.gui.draw(surface)
        # Loading can take a while, so one frame first says that it has begun.
        self.done = self.done or self.choice is not None

    def _draw_header(self, surface: pygame.Surface) -> None:
        px, bar = self._px, pygame.Rect(0, 0, self._area.width, self._area.top)
        logo_rect = draw_header_bar(surface, bar, px)
        name = blit_at(surface, label("ecosim", px(22), theme.TEXT), midleft=(logo_rect.right + px(12), bar.centery))
        text, colour = (
            (f"Opening {self.choice.path.stem}…", theme.WARNING) if self.choice else (_HINT, theme.TEXT_MUTED)
        )
        adding = label("Add a mod to an ecosystem:" * bool(self._mods), px(13), theme.TEXT_FAINT)
        end = blit_at(surface, adding, midright=(self._mods_left - px(4), bar.centery)).left
        hint = label(text, px(13), colour, end - name.right - px(32))
        blit_at(surface, hint, midleft=(name.right + px(16), bar.centery + px(3)))
        for mod, button in self.mod_buttons.items():
            button.set_state(chosen=mod in self.chosen_mods)
