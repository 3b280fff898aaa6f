"""Makes a screen's widgets at the window's scale, passes events to them, and limits the length of typed text."""

import time
from collections.abc import Callable
from typing import Protocol, TypeVar

import pygame
from pygame_gui.core import UIContainer, UIElement
from pygame_gui.elements import UITextEntryLine

from ecosim.view.painting.layout import ui_scale
from ecosim.view.painting.text import label, printable
from ecosim.view.widgets.elements import Button, ImageWidget, Manager, ScrollBar, Slider
from ecosim.view.widgets.styles import Style

Widget = TypeVar("Widget", bound=UIElement)

_DIALOG_LAYER = 100
_MAX_ENTRY_LENGTH = 400
_INPUT_EVENTS = (
    *(pygame.KEYDOWN, pygame.KEYUP, pygame.TEXTINPUT),
    *(pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION, pygame.MOUSEWHEEL),
)


class WidgetFactory:
    """A factory makes widgets, and removes them together. Rectangles are in window pixels, and any text is safe."""

    def __init__(self, manager: Manager, layer: int = 1, container: UIContainer | None = None) -> None:
        self.px = manager.px
        self._manager, self._layer, self._container = manager, layer, container
        self._widgets: list[UIElement] = []
        self._children: list[WidgetFactory] = []
        self._named_children: dict[str, tuple[WidgetFactory, object]] = {}

    @property
    def pointer(self) -> tuple[int, int]:
        return self._manager.pointer

    def child(self) -> "WidgetFactory":
        """Return a child factory, whose widgets can be cleared without the others."""
        self._children.append(child := WidgetFactory(self._manager, self._layer, self._container))
        return child

    def rebuild_if_changed(self, name: str, *inputs: object) -> "WidgetFactory | None":
        """Return the child factory of that name, emptied; or None if its widgets were made for the same `inputs`."""
        child, previous_inputs = self._named_children.get(name) or (self.child(), None)
        if inputs == previous_inputs:
            return None
        child.clear()
        self._named_children[name] = child, inputs
        return child

    def scrolling_child(self, area: pygame.Rect, height: int) -> "WidgetFactory":
        """Return a child factory whose widgets scroll within `area`. Their rectangles count from its own top left."""
        frame = self._add(UIContainer(area, self._manager))
        contents = UIContainer(pygame.Rect(0, 0, area.width, max(height, area.height)), self._manager, container=frame)
        self._children.append(child := WidgetFactory(self._manager, self._layer, contents))
        return child

    def scroll_to(self, offset: int) -> None:
        if self._container and self._container.relative_rect.top != -offset:
            self._container.set_relative_position((0, -offset))

    def clear(self) -> None:
        for child in self._children:
            child.clear()
        for widget in self._widgets:
            widget.kill()
        self._widgets, self._children, self._named_children = [], [], {}

    def _add(self, widget: Widget) -> Widget:
        self._widgets.append(widget)
        return widget

    def width_for(self, text: str, symbol: str = "") -> int:
        """Return the width that a button needs for this text and symbol."""
        return label(text, self.px(14), 0).width + self.px(24) + self.px(21) * bool(symbol)

    def button(
        self,
        rect: pygame.Rect,
        on_press: Callable[[], object],
        text: str = "",
        *,
        symbol: str = "",
        tip: str = "",
        style: Style = "plain",
    ) -> Button:
        button = Button(self._manager, rect, on_press, (text, symbol), style, self._layer, self._container)
        button.set_tooltip(tip or None)
        return self._add(button)

    def slider(self, rect: pygame.Rect, on_move: Callable[[float, bool], None]) -> Slider:
        return self._add(Slider(self._manager, rect, on_move, self._container))

    def scroll_bar(self, area: pygame.Rect) -> ScrollBar:
        return self._add(ScrollBar(self._manager, area))

    def image(self, rect: pygame.Rect, picture: pygame.Surface, *, blocks: bool = False) -> ImageWidget:
        """Show a picture under this factory's other widgets."""
        return self._add(ImageWidget(self._manager, rect, picture, self._layer - 1, blocks=blocks))

    def entry(self, rect: pygame.Rect, text: str, *, selected: bool = True) -> UITextEntryLine:
        """Make a line to type in. It takes the keyboard focus, and typing replaces `text` if that is `selected`."""
        entry = UITextEntryLine(rect, self._manager, self._container)
        entry.change_layer(self._layer)
        entry.set_text_length_limit(_MAX_ENTRY_LENGTH)
        entry.set_text(printable(text)[:_MAX_ENTRY_LENGTH])
        self._manager.set_focus_set(entry)
        entry.select_range = [0, len(entry.text) * selected]
        entry.edit_position = len(entry.text)
        return self._add(entry)


class Modal(Protocol):
    """A modal, such as a dialog, is shown over everything else, and gets all keyboard and mouse input."""

    def build(self, widgets: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None: ...

    def press(self, event: pygame.Event) -> bool:
        """Handle a key press and return True, or return False to leave it to the widgets."""


class Gui:
    """A Gui holds one screen's widgets. It needs a display: see `display.open_window` and `display.offscreen`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.modal: Modal | None = None
        self._drawn_at = time.monotonic()
        self.resize(size)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        """Start a new `widgets` factory at that size's scale. Every widget must be made again, except the modal's."""
        self.size, self.density, self.scale = size, density, ui_scale(size, density)
        self._manager = Manager(size, self.scale)
        self.widgets = WidgetFactory(self._manager)
        self._modal_widgets = WidgetFactory(self._manager, _DIALOG_LAYER)
        if self.modal:
            self.open(self.modal)

    def open(self, modal: Modal) -> None:
        self.close()
        self.modal = modal
        modal.build(self._modal_widgets, self.size, self.close)

    def close(self) -> None:
        self._manager.set_focus_set(None)
        self._modal_widgets.clear()
        self.modal = None

    def handle(self, event: pygame.Event) -> bool:
        """Pass an event to the widgets. Return True if they used it, so that nothing else should act on it."""
        if event.type == pygame.WINDOWLEAVE:
            self._manager.pointer = (-1, -1)
        if event.type not in _INPUT_EVENTS:
            return False
        self._manager.pointer = getattr(event, "pos", self._manager.pointer)
        if (modal := self.modal) and event.type == pygame.KEYDOWN and modal.press(event):
            return True
        return self._manager.process_events(event) or modal is not None

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the widgets. Their edges are translucent, so the surface must have been painted afresh."""
        now = time.monotonic()
        self._manager.update(min(now - self._drawn_at, 0.1))
        self._drawn_at = now
        self._manager.draw_ui(surface)
