"""How buttons, sliders, scroll bars and buttons' tool tips are drawn and behave, and how far the wheel scrolls.

These are pygame_gui's elements, adapted to show text that ecosim has rendered. pygame_gui reads a label as HTML or as a
key to translate, so it is never given one: text reaches it as a picture.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pygame
from pygame_gui import UIManager
from pygame_gui.core import ObjectID, UIAppearanceTheme, UIContainer, UIElement
from pygame_gui.elements import UIButton, UIHorizontalSlider, UIVerticalScrollBar

from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.widgets.styles import BUTTONS, Style, theme_at

_TIP_LAYER = 200
_PIXELS_PER_WHEEL_NOTCH = 60


def transparent_surface(size: Sequence[int]) -> pygame.Surface:
    return pygame.Surface(size, pygame.SRCALPHA)


class _Theme(UIAppearanceTheme):
    """This theme skips containers' ids. Ours names no container, and pygame_gui would try every combination of them."""

    def build_all_combined_ids(self, *ids: Any) -> list[str]:
        _, elements, *_ = ids
        levels = [level for level, element in enumerate(elements[:-1]) if element != "container"] + [-1]
        return super().build_all_combined_ids(*([each[level] for level in levels] for each in ids))


class Manager(UIManager):
    """This is pygame_gui's manager with a scale, a pointer position that follows events, and ecosim's tool tips."""

    def __init__(self, size: tuple[int, int], scale: float) -> None:
        self.scale = scale
        self.pointer = (-1, -1)
        pygame.font.init()
        super().__init__(size, theme_at(self.px), enable_live_theme_updates=False)

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def create_new_theme(self, theme_path: Any = None) -> UIAppearanceTheme:
        ui_theme = _Theme(self.resource_loader, self.get_locale())
        ui_theme.load_theme(theme_path)
        return ui_theme

    def _update_mouse_position(self) -> None:
        # SDL goes on giving the last position after the pointer has left the window.
        self.mouse_position = self.pointer

    def create_tool_tip(
        self, text: str, position: tuple[int, int], hover_distance: tuple[int, int], *_: Any, **__: Any
    ) -> Any:
        px, whole = self.px, pygame.Rect((0, 0), self.window_resolution)
        lines = paragraph(text, px(13), theme.TEXT, px(320), 8)
        pitch = lines[0].height + px(3)
        picture = transparent_surface((max(line.width for line in lines) + px(20), pitch * len(lines) + px(13)))
        fill_rounded(picture, picture.get_rect(), theme.BUTTON_HOVER, px(6))
        for index, line in enumerate(lines):
            blit_at(picture, line, topleft=(px(10), px(8) + index * pitch))
        (x, y), gap = position, hover_distance[1] + px(6)
        rect = picture.get_rect(midtop=(x, y + gap))
        if rect.bottom > whole.bottom:
            rect.bottom = y - gap
        return ImageWidget(self, rect.clamp(whole.inflate(-px(8), 0)), picture, _TIP_LAYER)


class ImageWidget(UIElement):
    """This widget shows a picture. If it `blocks`, the mouse does not reach anything under it."""

    def __init__(
        self, manager: Manager, rect: pygame.Rect, picture: pygame.Surface, layer: int, *, blocks: bool = False
    ) -> None:
        super().__init__(rect, manager, None, starting_height=layer, layer_thickness=1)
        self._blocks = blocks
        self._set_image(picture.premul_alpha())

    def hover_point(self, hover_x: float, hover_y: float) -> bool:
        return self._blocks

    def process_event(self, event: pygame.Event) -> bool:
        return self._blocks and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEWHEEL)


class Button(UIButton):
    """A button shows text, a symbol from `icons`, or both. Tabs, switches and choices are `chosen` buttons."""

    def __init__(
        self,
        manager: Manager,
        rect: pygame.Rect,
        on_press: Callable[[], object],
        face: tuple[str, str],
        style: Style,
        layer: int,
        container: UIContainer | None,
    ) -> None:
        self._px, self._style = manager.px, style
        self.face = face
        """The text and the symbol."""
        # pygame_gui passes an argument to a function that can take one.
        super().__init__(
            rect,
            "",
            manager,
            container,
            starting_height=layer,
            object_id=ObjectID(class_id=f"@{style}"),
            command=lambda: on_press(),
        )

    def set_state(
        self, *, text: str | None = None, symbol: str | None = None, chosen: bool = False, enabled: bool = True
    ) -> None:
        """Set how the button looks. This costs nothing if it has not changed."""
        face = (self.face[0] if text is None else text, self.face[1] if symbol is None else symbol)
        changed = face != self.face
        if changed:
            self.face = face
            self.rebuild()
        if not enabled:
            self.disable()
            return
        self.enable()
        if chosen and (changed or not self.is_selected):
            self.select()
        elif self.is_selected and not chosen:
            self.unselect()

    def _set_inactive(self) -> None:
        if self.drawable_shape:
            self.drawable_shape.set_active_state(self._get_appropriate_state_name())

    def rebuild(self) -> None:
        states = BUTTONS[self._style]
        faces = [[self._draw_face(*colours)] for colours in (*states, (states[0][0], theme.DISABLED))]
        self.normal_images, self.hovered_images, self.selected_images, self.disabled_images = faces
        super().rebuild()

    def _draw_face(self, background: int, text_colour: int) -> pygame.Surface:
        px, (text, symbol) = self._px, self.face
        face = transparent_surface((int(self.rect.width), int(self.rect.height)))
        parts = [icon(symbol, px(16), text_colour)] if symbol else []
        if text:
            parts.append(label(text, px(14), text_colour, face.width - px(10) - px(23) * len(parts)))
        left = (face.width - sum(part.width + px(7) for part in parts) + px(7)) // 2
        for part in parts:
            left = blit_at(face, part, midleft=(left, face.height // 2)).right + px(7)
        # On a transparent background it is copied as it is, into a picture whose alpha is premultiplied.
        return face if background else face.premul_alpha()


class Slider(UIHorizontalSlider):
    """A slider calls `on_move` with its position, from 0 to 1, and whether it has been released.

    It follows events, whereas pygame_gui's slider looks at the mouse once a frame and misses a quick drag or a click.
    """

    def __init__(
        self,
        manager: Manager,
        rect: pygame.Rect,
        on_move: Callable[[float, bool], None],
        container: UIContainer | None,
    ) -> None:
        self._px, self._on_move = manager.px, on_move
        self.dragged = False
        super().__init__(rect.inflate(0, manager.px(18) - rect.height), 0.0, (0.0, 1.0), manager, container)
        if self.sliding_button:
            self.sliding_button.generate_click_events_from = frozenset()
        self._draw_track()

    def set_state(self, share: float) -> None:
        if (share := min(max(share, 0.0), 1.0)) != self.current_value:
            self.set_current_value(share)
            self._draw_track()

    def _draw_track(self) -> None:
        picture = transparent_surface((int(self.rect.width), int(self.rect.height)))
        track = picture.get_rect().inflate(0, self._px(6) - picture.height)
        fill_rounded(picture, track, theme.BUTTON_HOVER, self._px(3))
        picture.set_clip(track.move_to(width=self.scroll_position + self.sliding_button_width // 2))
        fill_rounded(picture, track, theme.ACCENT, self._px(3))
        picture.set_clip(None)
        self._set_image(picture.premul_alpha())

    def on_fresh_drawable_shape_ready(self) -> None:
        self._draw_track()

    def process_event(self, event: pygame.Event) -> bool:
        left = getattr(event, "button", None) == pygame.BUTTON_LEFT
        if event.type == pygame.MOUSEBUTTONDOWN and left and self.hover_point(*event.pos):
            self.dragged = True
        elif self.dragged and event.type == pygame.MOUSEBUTTONUP and left:
            self.dragged = False
        elif not (self.dragged and event.type == pygame.MOUSEMOTION):
            return False
        self.set_state((event.pos[0] - self.rect.left - self.sliding_button_width / 2) / self.scrollable_width)
        self._on_move(self.current_value, not self.dragged)
        return True


class ScrollBar(UIVerticalScrollBar):
    """A scroll bar runs down the right of `area`, and takes the mouse wheel there. It hides while the contents fit."""

    def __init__(self, manager: Manager, area: pygame.Rect) -> None:
        self._area, self._manager = area, manager
        self._content_height = area.height
        super().__init__(area.move_to(width=manager.px(8), right=area.right), 1.0, manager, visible=0)

    @property
    def offset(self) -> int:
        """How many pixels of the contents are above the area."""
        return min(
            max(round(self.start_percentage * self._content_height), 0), self._content_height - self._area.height
        )

    def scroll_to(self, offset: float) -> None:
        share = min(max(offset, 0), self._content_height - self._area.height) / self._content_height
        self.set_scroll_from_start_percentage(share)
        self.start_percentage = share

    def set_content_height(self, height: int) -> None:
        if (height := max(height, self._area.height)) != self._content_height:
            offset, self._content_height = self.offset, height
            self.set_visible_percentage(self._area.height / height)
            self.scroll_to(offset)
            (self.show if height > self._area.height else self.hide)()

    def process_event(self, event: pygame.Event) -> bool:
        if event.type != pygame.MOUSEWHEEL or not self._area.collidepoint(self._manager.pointer):
            return False
        self.scroll_to(self.offset - getattr(event, "precise_y", event.y) * self._manager.px(_PIXELS_PER_WHEEL_NOTCH))
        return True
