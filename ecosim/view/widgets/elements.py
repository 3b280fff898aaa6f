"""pygame_gui's elements, with our type on them.

pygame_gui reads a label as HTML or as a key to translate, so it is never given one: words reach it as pictures.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pygame
from pygame_gui import UIManager
from pygame_gui.core import ObjectID, UIAppearanceTheme, UIContainer, UIElement
from pygame_gui.elements import UIButton, UIHorizontalSlider, UIVerticalScrollBar

from ecosim.view.painting import theme
from ecosim.view.painting.icons import icon, plate
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.widgets.styles import BUTTONS, Style, theme_at

_TIP_LAYER = 200
_PIXELS_A_NOTCH = 60


def clear_sheet(size: Sequence[int]) -> pygame.Surface:
    return pygame.Surface(size, pygame.SRCALPHA)


class _Theme(UIAppearanceTheme):
    """pygame_gui tries every combination of a widget's ids and its containers', and our theme names no container."""

    def build_all_combined_ids(self, *ids: Any) -> list[str]:
        _, elements, *_ = ids
        levels = [level for level, element in enumerate(elements[:-1]) if element != "container"] + [-1]
        return super().build_all_combined_ids(*([each[level] for level in levels] for each in ids))


class Manager(UIManager):
    def __init__(self, size: tuple[int, int], scale: float) -> None:
        self.scale = scale
        self.pointer = (-1, -1)
        pygame.font.init()
        super().__init__(size, theme_at(self.px), enable_live_theme_updates=False)

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def create_new_theme(self, theme_path: Any = None) -> UIAppearanceTheme:
        look = _Theme(self.resource_loader, self.get_locale())
        look.load_theme(theme_path)
        return look

    def _update_mouse_position(self) -> None:
        # SDL goes on giving the last position after the pointer has left the window.
        self.mouse_position = self.pointer

    def create_tool_tip(
        self, text: str, position: tuple[int, int], hover_distance: tuple[int, int], *_: Any, **__: Any
    ) -> Any:
        px, whole = self.px, pygame.Rect((0, 0), self.window_resolution)
        lines = paragraph(text, px(13), theme.INK, px(320), 8)
        pitch = lines[0].height + px(3)
        picture = clear_sheet((max(line.width for line in lines) + px(20), pitch * len(lines) + px(13)))
        plate(picture, picture.get_rect(), theme.BUTTON_LIT, px(6))
        for index, line in enumerate(lines):
            put(picture, line, topleft=(px(10), px(8) + index * pitch))
        (x, y), gap = position, hover_distance[1] + px(6)
        place = picture.get_rect(midtop=(x, y + gap))
        if place.bottom > whole.bottom:
            place.bottom = y - gap
        return ImageWidget(self, place.clamp(whole.inflate(-px(8), 0)), picture, _TIP_LAYER)


class ImageWidget(UIElement):
    """A picture among the widgets. One that `blocks` keeps the mouse from all that is under it."""

    def __init__(
        self, manager: Manager, place: pygame.Rect, picture: pygame.Surface, layer: int, *, blocks: bool = False
    ) -> None:
        super().__init__(place, manager, None, starting_height=layer, layer_thickness=1)
        self._blocks = blocks
        self._set_image(picture.premul_alpha())

    def hover_point(self, hover_x: float, hover_y: float) -> bool:
        return self._blocks

    def process_event(self, event: pygame.Event) -> bool:
        return self._blocks and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEWHEEL)


class Button(UIButton):
    """Words, a symbol from `icons`, or both. Tabs, switches and choices are buttons that can be `chosen`."""

    def __init__(
        self,
        manager: Manager,
        place: pygame.Rect,
        on_press: Callable[[], object],
        face: tuple[str, str],
        style: Style,
        layer: int,
        container: UIContainer | None,
    ) -> None:
        self._px, self._style = manager.px, style
        self.face = face
        """The words and the symbol."""
        # pygame_gui passes an argument to a function that can take one.
        super().__init__(
            place,
            "",
            manager,
            container,
            starting_height=layer,
            object_id=ObjectID(class_id=f"@{style}"),
            command=lambda: on_press(),
        )

    def present(
        self, *, text: str | None = None, symbol: str | None = None, chosen: bool = False, enabled: bool = True
    ) -> None:
        """Show the button's state. It costs nothing if that is as it was."""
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

    def _draw_face(self, ground: int, ink: int) -> pygame.Surface:
        px, (text, symbol) = self._px, self.face
        face = clear_sheet((int(self.rect.width), int(self.rect.height)))
        parts = [icon(symbol, px(16), ink)] if symbol else []
        if text:
            parts.append(label(text, px(14), ink, face.width - px(10) - px(23) * len(parts)))
        left = (face.width - sum(part.width + px(7) for part in parts) + px(7)) // 2
        for part in parts:
            left = put(face, part, midleft=(left, face.height // 2)).right + px(7)
        # On a clear ground it is copied as it is, into a picture whose alpha is premultiplied.
        return face if ground else face.premul_alpha()


class Slider(UIHorizontalSlider):
    """Gives a share from 0 to 1, and whether it has been let go.

    It follows events, where pygame_gui's looks at the mouse once a frame and misses a quick drag or a click.
    """

    def __init__(
        self,
        manager: Manager,
        place: pygame.Rect,
        on_move: Callable[[float, bool], None],
        container: UIContainer | None,
    ) -> None:
        self._px, self._on_move = manager.px, on_move
        self.dragged = False
        super().__init__(place.inflate(0, manager.px(18) - place.height), 0.0, (0.0, 1.0), manager, container)
        if self.sliding_button:
            self.sliding_button.generate_click_events_from = frozenset()
        self._draw_track()

    def present(self, share: float) -> None:
        if (share := min(max(share, 0.0), 1.0)) != self.current_value:
            self.set_current_value(share)
            self._draw_track()

    def _draw_track(self) -> None:
        picture = clear_sheet((int(self.rect.width), int(self.rect.height)))
        track = picture.get_rect().inflate(0, self._px(6) - picture.height)
        plate(picture, track, theme.BUTTON_LIT, self._px(3))
        picture.set_clip(track.move_to(width=self.scroll_position + self.sliding_button_width // 2))
        plate(picture, track, theme.ACCENT, self._px(3))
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
        self.present((event.pos[0] - self.rect.left - self.sliding_button_width / 2) / self.scrollable_width)
        self._on_move(self.current_value, not self.dragged)
        return True


class Scroller(UIVerticalScrollBar):
    """A bar down the right of `area`, which also takes the wheel there. It hides while the contents fit."""

    def __init__(self, manager: Manager, area: pygame.Rect) -> None:
        self._area, self._manager = area, manager
        self._contents = area.height
        super().__init__(area.move_to(width=manager.px(8), right=area.right), 1.0, manager, visible=0)

    @property
    def offset(self) -> int:
        """How many pixels of the contents are above the area."""
        return min(max(round(self.start_percentage * self._contents), 0), self._contents - self._area.height)

    def scroll_to(self, offset: float) -> None:
        share = min(max(offset, 0), self._contents - self._area.height) / self._contents
        self.set_scroll_from_start_percentage(share)
        self.start_percentage = share

    def hold(self, height: int) -> None:
        """Say how tall the contents are."""
        if (height := max(height, self._area.height)) != self._contents:
            offset, self._contents = self.offset, height
            self.set_visible_percentage(self._area.height / height)
            self.scroll_to(offset)
            (self.show if height > self._area.height else self.hide)()

    def process_event(self, event: pygame.Event) -> bool:
        if event.type != pygame.MOUSEWHEEL or not self._area.collidepoint(self._manager.pointer):
            return False
        self.scroll_to(self.offset - getattr(event, "precise_y", event.y) * self._manager.px(_PIXELS_A_NOTCH))
        return True
