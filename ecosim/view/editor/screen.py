"""The editor's screen: its layout, buttons, keyboard shortcuts, hints and status bar.

It shows a world at tick 0, with its plugins' tools and its settings.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pygame

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import Stroke, Tool, Value
from ecosim.protocols.editing import EditableWorld
from ecosim.protocols.scene import SceneSource
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import colour_schemes
from ecosim.view.arena.entity_batch import entity_batches
from ecosim.view.arena.gestures import Gestures
from ecosim.view.arena.minimap import draw_minimap
from ecosim.view.editor import dialogs
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number
from ecosim.view.painting.layout import Layout, LayoutParts
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.panels.header import draw_header_bar
from ecosim.view.panels.settings import SettingsPanel
from ecosim.view.panels.tool_palette import ToolPalette
from ecosim.view.widgets.dialogs import show_message
from ecosim.view.widgets.factory import Gui
from ecosim.view.widgets.help import Help
from ecosim.view.widgets.keys import Binding, Keyboard

# The text of each button, and the key that does the same.
_BUTTONS = {"Undo": "Ctrl+Z", "Redo": "Ctrl+Y", "Clear": "Delete", "Save": "Ctrl+S", "Save as…": "Ctrl+Shift+S"}
_BUTTONS |= {"Keys": "H", "Close": "Esc", "Run": "R"}
_HINTS = ("Choose a tool on the left, and use it in the arena.", "The wheel zooms, and the right button pans.")


class EditorScreen:
    """This `Screen` is done when it is closed, or when it `wants_run`. After a run, call `resume` and show it again."""

    def __init__(self, world: EditableWorld) -> None:
        self.world = world
        self.camera = Camera(world.source.scene_info.size)
        self.gestures = Gestures(self.camera, self._use_tool, on_release=self._end_gesture)
        self.palette = ToolPalette(self.gestures)
        self._keyboard = Keyboard(self._bindings())
        self.gui: Gui
        self.settings_panel: SettingsPanel
        self._has_gui = self._sidebar_hidden = False
        # The tool of the gesture in progress, and the world as it was shown before that.
        self._gesture: tuple[Tool, SceneSource] | None = None
        self.resume()

    def resume(self, problem: str = "") -> None:
        """Get ready to be shown again. `problem` is the error of the run that has just ended, if it had one."""
        self.done = self.wants_run = False
        self.notice = ""
        self._notice_is_warning = False
        self._problem = problem

    @property
    def title(self) -> str:
        return f"{self.world.path.name} - ecosim editor"

    def _bindings(self) -> list[Binding]:
        world, zoom = self.world, self.camera.zoom_by
        return [
            Binding("Edit", ("Left button",), "Use the chosen tool"),
            Binding("Edit", ("T",), "Next tool", partial(self.palette.cycle, 1)),
            Binding("Edit", ("Shift+T",), "Previous tool", partial(self.palette.cycle, -1)),
            Binding("Edit", ("Ctrl+Z",), "Undo", partial(self._edit, world.undo, "There is nothing to undo.")),
            Binding(
                "Edit",
                ("Ctrl+Y", "Ctrl+Shift+Z"),
                "Redo",
                partial(self._edit, world.redo, "There is nothing to redo."),
            ),
            Binding(
                "Edit",
                ("Delete",),
                "Remove all walls and paint",
                partial(self._edit, world.clear, "There are no walls to remove, and no paint."),
            ),
            Binding("World", ("R", "F5"), "Run the world, with any unsaved changes", self._run),
            Binding("World", ("Ctrl+S",), "Save", partial(self._save, dialogs.save)),
            Binding("World", ("Ctrl+Shift+S",), "Save under another name", partial(self._save, dialogs.save_as)),
            Binding("World", ("Esc", "Q"), "Close the editor", self._escape),
            Binding("View", ("Right button",), "Drag to pan"),
            Binding("View", ("Wheel",), "Zoom (closer in, tools snap to a finer grid)"),
            Binding("View", ("Page Up",), "Zoom in", partial(zoom, 1.25)),
            Binding("View", ("Page Down",), "Zoom out", partial(zoom, 0.8)),
            Binding("View", ("F",), "Show the whole arena", self.camera.fit),
            Binding("View", ("Tab",), "Hide or show the settings", self._toggle_sidebar),
            Binding(
                "View", ("H", "?", "F1"), "Show the list of keys", lambda: self.gui.open(Help(self._keyboard.bindings))
            ),
        ]

    def _try_change(self, change: Callable[[], None]) -> None:
        try:
            change()
        except EcosimError as error:
            self.notice, self._notice_is_warning = f"Not changed: {error}", True

    def _use_tool(self, tool: Tool, stroke: Stroke) -> None:
        if not self._gesture:
            self._gesture, self.notice, self._notice_is_warning = (tool, self.world.source), "", False
        self._try_change(partial(self.world.use, tool.name, stroke))

    def _end_gesture(self) -> None:
        gesture, self._gesture = self._gesture, None
        self.world.end_gesture()
        if gesture and gesture[1] is self.world.source and not self._notice_is_warning:
            self.notice, self._notice_is_warning = gesture[0].no_effect_message, True

    def _edit(self, change: Callable[[], None], no_effect_message: str) -> None:
        """Make a change, or show `no_effect_message` if it changed nothing."""
        before = self.world.source
        self._start_change(change)
        if before is self.world.source and not self._notice_is_warning:
            self.notice, self._notice_is_warning = no_effect_message, True

    def _set_value(self, key: str, value: Value) -> None:
        self._start_change(partial(self.world.set, key, value))

    def _toggle_sidebar(self) -> None:
        self._sidebar_hidden = not self._sidebar_hidden
        self.resize(self.gui.size, self.gui.density)

    def _start_change(self, change: Callable[[], None]) -> None:
        self.gestures.cancel()
        self.notice, self._notice_is_warning = "", False
        self._try_change(change)

    def _save(self, ask: Callable[[Gui, EditableWorld, dialogs.Callback], None]) -> None:
        def saved() -> None:
            self.notice, self._notice_is_warning = f"Saved as {self.world.path.absolute()}", False

        self.gestures.cancel()
        ask(self.gui, self.world, saved)

    def _run(self) -> None:
        self.gestures.cancel()
        self.done = self.wants_run = True

    def _escape(self) -> None:
        if not self.gestures.cancel():
            self._close()

    def _close(self) -> None:
        self.gestures.cancel()
        dialogs.before_closing(self.gui, self.world, partial(setattr, self, "done", True))

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        self.gestures.cancel()
        if not self._has_gui:
            self.gui = Gui(size)
            self.settings_panel = SettingsPanel(self.gui, self.world.live_settings, self._set_value)
            dialogs.offer_draft(self.gui, self.world)
        self.gui.resize(size, density)
        if self._problem:
            show_message(self.gui, "The run failed", self._problem)
        widgets, px = self.gui.widgets, self.gui.widgets.px
        self._has_gui, self._problem = True, ""
        layout = self._layout = Layout(size, self.gui.scale, 1.0, LayoutParts(palette=True))
        above = layout.middle.move_to(height=layout.middle.height - px(48))
        self._sidebar = above.move_to(width=0 if self._sidebar_hidden else px(300), right=above.right)
        self.arena = above.move_to(width=above.width - self._sidebar.width)
        if self._sidebar:
            self.settings_panel.place(widgets.child(), self._sidebar.inflate(-px(12), -px(20)))
        self._status = layout.middle.move_to(top=self.arena.bottom, height=px(48))
        self.camera.view_size = self.arena.size
        self._arena_view = ArenaView(self.camera, self._layout, textured=True)
        self._arena_key: object = None
        self.gestures.place([self.arena], px)
        self._palette_widgets = widgets.child()
        self._place_tools()
        self.buttons, right = {}, size[0] - px(12)
        for text, key in reversed(_BUTTONS.items()):
            binding, symbol = self._keyboard.get(key), "play" * (text == "Run")
            button_rect = pygame.Rect(0, 0, widgets.width_for(text, symbol), px(36)).move_to(midright=(right, px(28)))
            action = binding and binding.action_for(key)
            assert binding and action
            self.buttons[text] = widgets.button(
                button_rect, action, text, symbol=symbol, tip=binding.tip, style="primary" if symbol else "plain"
            )
            right = button_rect.left - px(20 if text in ("Save", "Keys", "Run") else 6)
        self._title_width = right - px(56)

    def _place_tools(self) -> None:
        self._palette_widgets.clear()
        self.palette.place(self._palette_widgets, self._layout.palette, self.world.tools())

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self._close()
        elif not self.gui.handle(event):
            self.gestures.handle(event)
            self._keyboard.handle(event)
        elif event.type == pygame.MOUSEBUTTONUP:
            self.gestures.cancel()

    def frame(self, surface: pygame.Surface) -> None:
        world = self.world
        if world.tools() != self.palette.tools:
            self._place_tools()
        self.buttons["Undo"].set_state(enabled=world.can_undo)
        self.buttons["Redo"].set_state(enabled=world.can_redo)
        self.buttons["Clear"].set_state(enabled=world.can_clear)
        self._draw_arena(surface)
        self.gestures.draw(surface)
        if self._sidebar:
            surface.fill(theme.rgba(theme.BACKGROUND), self._sidebar)
            blit_at(surface, self.settings_panel.draw(), center=self._sidebar.center)
        self.palette.draw(surface)
        self._draw_header(surface)
        self._draw_status(surface)
        self.gui.draw(surface)

    def _draw_arena(self, surface: pygame.Surface) -> None:
        source, camera = self.world.source, self.camera
        if camera.arena_size != source.scene_info.size:
            camera.arena_size = camera.region_size = source.scene_info.size
            camera.fit()
            self._arena_view = ArenaView(camera, self._layout, textured=True)
        if self._arena_key != (source, camera.state, camera.legend.state):
            try:
                frame = source.frame()
            except EcosimError as error:  # from a mod's painter
                self.notice, self._notice_is_warning = str(error), True
                self._arena_picture = pygame.Surface(self.arena.size)
            else:
                with np.errstate(all="ignore"):
                    batches = entity_batches(source.scene_info, frame)
                    self._arena_picture = self._arena_view.draw(
                        batches,
                        frame.draw_commands,
                        colour_schemes(source.scene_info)[0],
                        grounds=source.scene_info.grounds,
                        layers=frame.layers,
                    )
            if camera.zoom > 1 and not camera.following:
                draw_minimap(self._arena_picture, self._layout, camera)
            self._arena_key = source, camera.state, camera.legend.state
        surface.blit(self._arena_picture, self.arena)

    def _draw_header(self, surface: pygame.Surface) -> None:
        px, bar, world = self._layout.px, self._layout.header, self.world
        logo_rect = draw_header_bar(surface, bar, px)
        state = "not saved" if world.unsaved else "a shipped world" if world.shipped else "saved"
        note = label(state, px(13), theme.WARNING if world.unsaved else theme.TEXT_MUTED)
        name = label(world.path.stem, px(22), theme.TEXT, self._title_width - note.width - px(12))
        title = blit_at(surface, name, midleft=(logo_rect.right + px(12), bar.centery))
        blit_at(surface, note, midleft=(title.right + px(12), bar.centery + px(3)))

    def _draw_status(self, surface: pygame.Surface) -> None:
        """Draw the status bar: the latest notice or a hint, any warnings, and the pointer's coordinates."""
        px, bar, pointer = self._layout.px, self._status, self.gui.widgets.pointer
        surface.fill(theme.rgba(theme.PANEL), bar)
        surface.fill(theme.rgba(theme.BORDER), bar.move_to(height=1))
        warnings = [f"Warning: {warning.rstrip('.')}." for warning in self.world.warnings()]
        hint = "" if warnings else _HINTS[self.gestures.tool is not None]
        latest = (self.notice or hint, theme.WARNING if self._notice_is_warning else theme.TEXT_MUTED)
        parts = [part for part in (latest, (" ".join(warnings), theme.WARNING)) if part[0]]
        text_width = bar.width - px(150)
        lines = [
            line for text, colour in parts for line in paragraph(text, px(14), colour, text_width, 2 // len(parts))
        ]
        for index, line in enumerate(lines):
            blit_at(surface, line, midleft=(bar.left + px(16), bar.centery + px(9) * (2 * index + 1 - len(lines))))
        if self.arena.collidepoint(pointer):
            x, y = self.camera.to_world((pointer[0] - self.arena.left, pointer[1] - self.arena.top))
            coordinates = label(
                f"{format_number(round(x, 2))}, {format_number(round(y, 2))}", px(13), theme.TEXT_FAINT, px(116)
            )
            blit_at(surface, coordinates, midright=(bar.right - px(16), bar.centery))
