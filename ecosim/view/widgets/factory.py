"""The one place where widgets are made, in the window's look and at its scale."""

import time
from collections.abc import Callable
from typing import Protocol, TypeVar

import pygame
from pygame_gui.core import UIContainer, UIElement
from pygame_gui.elements import UITextEntryLine

from ecosim.view.painting.layout import scale_of
from ecosim.view.painting.text import label, printable
from ecosim.view.widgets.elements import Button, ImageWidget, Manager, Scroller, Slider
from ecosim.view.widgets.styles import Style

Widget = TypeVar("Widget", bound=UIElement)

_DIALOG_LAYER = 100
_LONGEST_ENTRY = 400
_USERS_EVENTS = (
    *(pygame.KEYDOWN, pygame.KEYUP, pygame.TEXTINPUT),
    *(pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION, pygame.MOUSEWHEEL),
)


class WidgetFactory:
    """Makes widgets, and removes them together. Places are in the window's pixels, and any text is safe."""

    def __init__(self, manager: Manager, layer: int = 1, container: UIContainer | None = None) -> None:
        self.px = manager.px
        self._manager, self._layer, self._container = manager, layer, container
        self._made: list[UIElement] = []
        self._parts: list[WidgetFactory] = []
        self._named: dict[str, tuple[WidgetFactory, object]] = {}

    @property
    def pointer(self) -> tuple[int, int]:
        return self._manager.pointer

    def part(self) -> "WidgetFactory":
        """A kit whose widgets can be cleared without the others."""
        self._parts.append(part := WidgetFactory(self._manager, self._layer, self._container))
        return part

    def renewed(self, name: str, *shows: object) -> "WidgetFactory | None":
        """The part of that name, emptied; or None if its widgets were made for the same `shows`, and can stay."""
        part, shown = self._named.get(name) or (self.part(), None)
        if shows == shown:
            return None
        part.clear()
        self._named[name] = part, shows
        return part

    def sliding_part(self, area: pygame.Rect, height: int) -> "WidgetFactory":
        """A part that is seen through `area`. Its places count from its own top left, and `slide` moves it."""
        frame = self._keep(UIContainer(area, self._manager))
        contents = UIContainer(pygame.Rect(0, 0, area.width, max(height, area.height)), self._manager, container=frame)
        self._parts.append(part := WidgetFactory(self._manager, self._layer, contents))
        return part

    def slide(self, offset: int) -> None:
        if self._container and self._container.relative_rect.top != -offset:
            self._container.set_relative_position((0, -offset))

    def clear(self) -> None:
        for part in self._parts:
            part.clear()
        for widget in self._made:
            widget.kill()
        self._made, self._parts, self._named = [], [], {}

    def _keep(self, widget: Widget) -> Widget:
        self._made.append(widget)
        return widget

    def width_for(self, text: str, symbol: str = "") -> int:
        """How wide a button must be for its face."""
        return label(text, self.px(14), 0).width + self.px(24) + self.px(21) * bool(symbol)

    def button(
        self,
        place: pygame.Rect,
        on_press: Callable[[], object],
        text: str = "",
        *,
        symbol: str = "",
        tip: str = "",
        style: Style = "plain",
    ) -> Button:
        button = Button(self._manager, place, on_press, (text, symbol), style, self._layer, self._container)
        button.set_tooltip(tip or None)
        return self._keep(button)

    def slider(self, place: pygame.Rect, on_move: Callable[[float, bool], None]) -> Slider:
        return self._keep(Slider(self._manager, place, on_move, self._container))

    def scroller(self, area: pygame.Rect) -> Scroller:
        return self._keep(Scroller(self._manager, area))

    def sheet(self, place: pygame.Rect, picture: pygame.Surface, *, blocks: bool = False) -> ImageWidget:
        """A picture, under this kit's other widgets."""
        return self._keep(ImageWidget(self._manager, place, picture, self._layer - 1, blocks=blocks))

    def entry(self, place: pygame.Rect, text: str, *, selected: bool = True) -> UITextEntryLine:
        """A line to type in. It has the keyboard, and typing replaces `text` if that is `selected`."""
        entry = UITextEntryLine(place, self._manager, self._container)
        entry.change_layer(self._layer)
        entry.set_text_length_limit(_LONGEST_ENTRY)
        entry.set_text(printable(text)[:_LONGEST_ENTRY])
        self._manager.set_focus_set(entry)
        entry.select_range = [0, len(entry.text) * selected]
        entry.edit_position = len(entry.text)
        return self._keep(entry)


class Modal(Protocol):
    """What is shown over everything, and has the keyboard and mouse to itself."""

    def build(self, kit: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None: ...

    def press(self, event: pygame.Event) -> bool:
        """Take a key that is pressed, or leave it to the widgets."""


class Gui:
    """All the widgets of one screen. It needs a display: see `display.open_window` and `display.offscreen`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.modal: Modal | None = None
        self._drawn_at = time.monotonic()
        self.resize(size)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        """Start a new `kit` at that size's scale. Every widget must be made again, except those of the modal."""
        self.size, self.density, self.scale = size, density, scale_of(size, density)
        self._manager = Manager(size, self.scale)
        self.kit = WidgetFactory(self._manager)
        self._modal_kit = WidgetFactory(self._manager, _DIALOG_LAYER)
        if self.modal:
            self.open(self.modal)

    def open(self, modal: Modal) -> None:
        self.close()
        self.modal = modal
        modal.build(self._modal_kit, self.size, self.close)

    def close(self) -> None:
        self._manager.set_focus_set(None)
        self._modal_kit.clear()
        self.modal = None

    def handle(self, event: pygame.Event) -> bool:
        """Offer an event to the widgets. True if it was theirs, so that nothing else should act on it."""
        if event.type == pygame.WINDOWLEAVE:
            self._manager.pointer = (-1, -1)
        if event.type not in _USERS_EVENTS:
            return False
        self._manager.pointer = getattr(event, "pos", self._manager.pointer)
        if (modal := self.modal) and event.type == pygame.KEYDOWN and modal.press(event):
            return True
        return self._manager.process_events(event) or modal is not None

    def draw(self, surface: pygame.Surface) -> None:
        """Draw over a surface that has been painted afresh: the widgets' edges are translucent."""
        now = time.monotonic()
        self._manager.update(min(now - self._drawn_at, 0.1))
        self._drawn_at = now
        self._manager.draw_ui(surface)
