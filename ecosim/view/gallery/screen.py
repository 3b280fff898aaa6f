"""The gallery: a card for each world and replay."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pygame

from ecosim.protocols.editing import GalleryItem
from ecosim.view.gallery.cards import CARD_WIDTH, card_height, draw_card
from ecosim.view.painting import theme
from ecosim.view.painting.header import draw_bar
from ecosim.view.painting.icons import plate
from ecosim.view.painting.text import label, put
from ecosim.view.widgets.dialogs import tell
from ecosim.view.widgets.factory import Gui, WidgetFactory
from ecosim.view.widgets.keys import Binding, Keyboard

_HINT = "Click a world to run it, or drop a file here."


class Choice(NamedTuple):
    path: Path
    edit: bool


class GalleryScreen:
    """A `Screen` that is done once there is a `choice`, or with none if the user leaves. It can be shown again.

    `mods` has a line on each that is offered, and `chosen_mods` are those to be added to the choice.
    """

    title = "ecosim"

    def __init__(self, mods: Mapping[str, str] | None = None) -> None:
        self._mods = mods or {}
        self.chosen_mods: list[str] = []
        self.exhibits: Sequence[GalleryItem] = ()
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

    def offer(self, exhibits: Sequence[GalleryItem], problem: str = "") -> None:
        """Get ready to be shown. `problem` is what went wrong with the last choice."""
        paths = [(each.path, each.draft) for each in exhibits]
        was = (self.exhibits[self.focus].path, self.exhibits[self.focus].draft) if self.exhibits else None
        self.exhibits, self.focus = exhibits, paths.index(was) if was in paths else 0
        self.choice: Choice | None = None
        self.done, self._pressed = False, -1
        self._problem = problem

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        gui = self.gui = self.gui or Gui(size)
        gui.resize(size, density)
        px = self._px = gui.kit.px
        self._area = pygame.Rect(0, px(56), size[0], size[1] - px(56))
        self._lay_out()
        self._scroller = gui.kit.scroller(self._area.inflate(-px(8), -px(8)))
        self._scroller.hold(self._height)
        self._scroller.scroll_to(px(self._offset))
        self._sliding = gui.kit.sliding_part(self._area.move_to(width=size[0] - px(16)), self._height)
        self._cards: dict[int, pygame.Surface] = {}
        self.edit_buttons = {}
        for index, (exhibit, place) in enumerate(zip(self.exhibits, self._places, strict=True)):
            if exhibit.editable:
                spot = pygame.Rect(0, 0, px(52), px(26))
                spot.bottomright = place.right - px(8), place.bottom - px(75 if exhibit.picture else 33)
                self.edit_buttons[exhibit.name] = self._sliding.button(spot, partial(self._choose, index, True), "Edit")
        self._place_mods(gui.kit)
        if self._problem:
            tell(gui, "That could not be opened or run", self._problem)
            self._problem = ""

    def _place_mods(self, kit: WidgetFactory) -> None:
        self.mod_buttons, right = {}, self._area.right - kit.px(24)
        for name, about in reversed(list(self._mods.items())):
            spot = pygame.Rect(0, 0, kit.width_for(name), kit.px(32)).move_to(midright=(right, kit.px(28)))
            self.mod_buttons[name] = kit.button(spot, partial(self._toggle_mod, name), name, tip=about)
            right = spot.left - kit.px(6)
        self._mods_left = right

    def _toggle_mod(self, name: str) -> None:
        self.chosen_mods = [each for each in self._mods if (each in self.chosen_mods) != (each == name)]

    def _lay_out(self) -> None:
        px, room = self._px, self._area.width - self._px(48)
        gap = px(16)
        columns = max((room + gap) // (px(CARD_WIDTH) + gap), 1)
        width, top = (room + gap) // columns - gap, px(4)
        self._places: list[pygame.Rect] = []
        self._rows: list[range] = []
        self._headings: list[tuple[str, int]] = []
        for group, members in itertools.groupby(self.exhibits, lambda each: each.group):
            self._headings.append((group, top + px(16)))
            top += px(48)
            while row := list(itertools.islice(members, columns)):
                height = card_height(row[0], width, px)
                self._rows.append(range(len(self._places), len(self._places) + len(row)))
                self._places += [pygame.Rect(px(24) + at * (width + gap), top, width, height) for at in range(len(row))]
                top += height + gap
        self._height = top + px(8)

    def place_of(self, index: int) -> pygame.Rect:
        """Where a card is in the window."""
        return self._places[index].move(0, self._area.top - self._scroller.offset)

    def _card_at(self, pixel: tuple[int, int]) -> int:
        point = pygame.Rect(pixel, (1, 1)).move(0, self._scroller.offset - self._area.top)
        return point.collidelist(self._places) if self._area.collidepoint(pixel) else -1

    def _move(self, across: int, down: int) -> None:
        at = next(number for number, row in enumerate(self._rows) if self.focus in row)
        row = self._rows[min(max(at + down, 0), len(self._rows) - 1)]
        index = row[min(self._rows[at].index(self.focus), len(row) - 1)] + across
        self.focus = min(max(index, 0), len(self._places) - 1)
        place = self._places[self.focus]
        least, most = place.bottom + self._px(24) - self._area.height, place.top - self._px(52)
        self._scroller.scroll_to(min(max(self._scroller.offset, least), most))

    def _choose(self, index: int, edit: bool) -> None:
        exhibit = self.exhibits[index]
        if exhibit.editable or exhibit.draft or not edit:
            self.focus, self.choice = index, Choice(exhibit.path, edit or exhibit.draft)
        elif self.gui:
            tell(
                self.gui,
                f"{exhibit.name} cannot be edited here",
                "The editor opens only worlds that have drawing tools, such as walls.",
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
        px, area, offset = self._px, self._area, self._scroller.offset
        self._offset = offset * 1000 / px(1000)
        surface.fill(theme.rgba(theme.BACKDROP))
        for group, top in self._headings:
            heading = label(group, px(18), theme.INK, area.width - px(48))
            put(surface, heading, topleft=(px(24), area.top + top - offset))
        pointed = -1 if self.gui.modal else self._card_at(self.gui.kit.pointer)
        for index, exhibit in enumerate(self.exhibits):
            if (place := self.place_of(index)).colliderect(area):
                if index not in self._cards:
                    self._cards[index] = draw_card(exhibit, place.size, px)
                rim = theme.ACCENT if index == self.focus else theme.MUTED if index == pointed else theme.EDGE
                thickness = px(1 if rim == theme.EDGE else 2)
                plate(surface, place.inflate(2 * thickness, 2 * thickness), rim, px(10) + thickness)
                surface.blit(self._cards[index], place)
        self._draw_header(surface)
        self._sliding.slide(offset)
        self.gui.draw(surface)
        # Loading can take a while, so one frame first says that it has begun.
        self.done = self.done or self.choice is not None

    def _draw_header(self, surface: pygame.Surface) -> None:
        px, bar = self._px, pygame.Rect(0, 0, self._area.width, self._area.top)
        badge = draw_bar(surface, bar, px)
        name = put(surface, label("ecosim", px(22), theme.INK), midleft=(badge.right + px(12), bar.centery))
        words, colour = (f"Opening {self.choice.path.stem}…", theme.NOTICE) if self.choice else (_HINT, theme.MUTED)
        adding = label("Add a mod to an ecosystem:" * bool(self._mods), px(13), theme.FAINT)
        end = put(surface, adding, midright=(self._mods_left - px(4), bar.centery)).left
        hint = label(words, px(13), colour, end - name.right - px(32))
        put(surface, hint, midleft=(name.right + px(16), bar.centery + px(3)))
        for mod, button in self.mod_buttons.items():
            button.present(chosen=mod in self.chosen_mods)
