"""The editor: a world at tick 0, its plugins' tools, its settings, and a bar of commands."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pygame

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import Stroke, Tool, Value
from ecosim.protocols.editing import EditableWorld
from ecosim.protocols.scene import SceneSource
from ecosim.view.arena import overlays
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import schemes_of
from ecosim.view.arena.gestures import Gestures
from ecosim.view.arena.prefab_columns import crowds_of
from ecosim.view.editor import dialogs
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import number
from ecosim.view.painting.header import draw_bar
from ecosim.view.painting.layout import Layout, Parts
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.panels.settings import SettingsPanel
from ecosim.view.panels.tool_palette import ToolPalette
from ecosim.view.widgets.dialogs import tell
from ecosim.view.widgets.factory import Gui
from ecosim.view.widgets.help import Help
from ecosim.view.widgets.keys import Binding, Keyboard

# The words on each button, and the key that does the same.
_BUTTONS = {"Undo": "Ctrl+Z", "Redo": "Ctrl+Y", "Clear": "Delete", "Save": "Ctrl+S", "Save as…": "Ctrl+Shift+S"}
_BUTTONS |= {"Keys": "H", "Close": "Esc", "Run": "R"}
_HINTS = ("Choose a tool on the left, and use it in the arena.", "The wheel zooms, and the right button pans.")


class EditorScreen:
    """A `Screen` that is done when it is closed, or when it `wants_run`. After a run, `resume` and show it again."""

    def __init__(self, editing: EditableWorld) -> None:
        self.editing = editing
        self.camera = Camera(editing.source.scene_info.size)
        self.gestures = Gestures(self.camera, self._use, on_lift=self._lift)
        self.palette = ToolPalette(self.gestures)
        self._keyboard = Keyboard(self._bindings())
        self.gui: Gui
        self.settings: SettingsPanel
        self._begun = self._side_hidden = False
        # The tool of the gesture under way, and the world as it was shown before that.
        self._gesture: tuple[Tool, SceneSource] | None = None
        self.resume()

    def resume(self, problem: str = "") -> None:
        """`problem` is what went wrong with the run."""
        self.done = self.wants_run = False
        self.notice = ""
        self._refused = False
        self._problem = problem

    @property
    def title(self) -> str:
        return f"{self.editing.path.name} - ecosim editor"

    def _bindings(self) -> list[Binding]:
        editing, zoom = self.editing, lambda factor: self.camera.zoom_by(factor)
        return [
            Binding("Edit", ("Left button",), "Use the chosen tool"),
            Binding("Edit", ("T",), "Next tool", partial(self.palette.cycle, 1)),
            Binding("Edit", ("Shift+T",), "Previous tool", partial(self.palette.cycle, -1)),
            Binding("Edit", ("Ctrl+Z",), "Undo", partial(self._edit, editing.undo, "There is nothing to undo.")),
            Binding(
                "Edit",
                ("Ctrl+Y", "Ctrl+Shift+Z"),
                "Redo",
                partial(self._edit, editing.redo, "There is nothing to redo."),
            ),
            Binding(
                "Edit",
                ("Delete",),
                "Remove all walls",
                partial(self._edit, editing.clear, "There are no walls to remove."),
            ),
            Binding("World", ("R", "F5"), "Run the world, with any unsaved changes", self._run),
            Binding("World", ("Ctrl+S",), "Save", partial(self._save, dialogs.save)),
            Binding("World", ("Ctrl+Shift+S",), "Save under another name", partial(self._save, dialogs.save_as)),
            Binding("World", ("Esc", "Q"), "Close the editor", self._escape),
            Binding("View", ("Right button",), "Drag to pan"),
            Binding("View", ("Wheel",), "Zoom (closer in, tools snap to a finer grid)"),
            Binding("View", ("Page Up",), "Zoom in", partial(zoom, 1.25)),
            Binding("View", ("Page Down",), "Zoom out", partial(zoom, 0.8)),
            Binding("View", ("F",), "Show the whole arena", lambda: self.camera.fit()),
            Binding("View", ("Tab",), "Hide or show the settings", self._toggle_side),
            Binding(
                "View", ("H", "?", "F1"), "Show the list of keys", lambda: self.gui.open(Help(self._keyboard.bindings))
            ),
        ]

    def _attempt(self, change: Callable[[], None]) -> None:
        try:
            change()
        except EcosimError as error:
            self.notice, self._refused = f"Not changed: {error}", True

    def _use(self, tool: Tool, stroke: Stroke) -> None:
        if not self._gesture:
            self._gesture, self.notice, self._refused = (tool, self.editing.source), "", False
        self._attempt(partial(self.editing.use, tool.name, stroke))

    def _lift(self) -> None:
        gesture, self._gesture = self._gesture, None
        self.editing.end_gesture()
        if gesture and gesture[1] is self.editing.source and not self._refused:
            self.notice, self._refused = gesture[0].no_effect_message, True

    def _edit(self, change: Callable[[], None], no_effect_message: str) -> None:
        """Make a change, or say that there was nothing for it to do."""
        before = self.editing.source
        self._command(change)
        if before is self.editing.source and not self._refused:
            self.notice, self._refused = no_effect_message, True

    def _set(self, key: str, value: Value) -> None:
        self._command(partial(self.editing.set, key, value))

    def _toggle_side(self) -> None:
        self._side_hidden = not self._side_hidden
        self.resize(self.gui.size, self.gui.density)

    def _command(self, change: Callable[[], None]) -> None:
        self.gestures.cancel()
        self.notice, self._refused = "", False
        self._attempt(change)

    def _save(self, ask: Callable[[Gui, EditableWorld, dialogs.Then], None]) -> None:
        def saved() -> None:
            self.notice, self._refused = f"Saved as {self.editing.path.absolute()}", False

        self.gestures.cancel()
        ask(self.gui, self.editing, saved)

    def _run(self) -> None:
        self.gestures.cancel()
        self.done = self.wants_run = True

    def _escape(self) -> None:
        if not self.gestures.cancel():
            self._close()

    def _close(self) -> None:
        self.gestures.cancel()
        dialogs.before_closing(self.gui, self.editing, partial(setattr, self, "done", True))

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        self.gestures.cancel()
        if not self._begun:
            self.gui = Gui(size)
            self.settings = SettingsPanel(self.gui, self.editing.live_settings, self._set)
            dialogs.offer_left_over(self.gui, self.editing)
        self.gui.resize(size, density)
        if self._problem:
            tell(self.gui, "The run failed", self._problem)
        kit, px = self.gui.kit, self.gui.kit.px
        self._begun, self._problem = True, ""
        layout = self._layout = Layout(size, self.gui.scale, 1.0, Parts(palette=True))
        above = layout.middle.move_to(height=layout.middle.height - px(48))
        self._side = above.move_to(width=0 if self._side_hidden else px(300), right=above.right)
        self.field = above.move_to(width=above.width - self._side.width)
        if self._side:
            self.settings.place(kit.part(), self._side.inflate(-px(12), -px(20)))
        self._status = layout.middle.move_to(top=self.field.bottom, height=px(48))
        self.camera.view = self.field.size
        self._field = ArenaView(self.camera, self._layout, textured=True)
        self._field_shows: object = None
        self.gestures.place([self.field], px)
        self._palette_kit = kit.part()
        self._place_tools()
        self.buttons, right = {}, size[0] - px(12)
        for words, key in reversed(_BUTTONS.items()):
            binding, symbol = self._keyboard.get(key), "play" * (words == "Run")
            spot = pygame.Rect(0, 0, kit.width_for(words, symbol), px(36)).move_to(midright=(right, px(28)))
            act = binding and binding.act_of(key)
            assert binding and act
            self.buttons[words] = kit.button(
                spot, act, words, symbol=symbol, tip=binding.tip, style="primary" if symbol else "plain"
            )
            right = spot.left - px(20 if words in ("Save", "Keys", "Run") else 6)
        self._title_room = right - px(56)

    def _place_tools(self) -> None:
        self._palette_kit.clear()
        self.palette.place(self._palette_kit, self._layout.palette, self.editing.tools())

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self._close()
        elif not self.gui.handle(event):
            self.gestures.handle(event)
            self._keyboard.handle(event)
        elif event.type == pygame.MOUSEBUTTONUP:
            self.gestures.cancel()

    def frame(self, surface: pygame.Surface) -> None:
        editing = self.editing
        if editing.tools() != self.palette.tools:
            self._place_tools()
        self.buttons["Undo"].present(enabled=editing.can_undo)
        self.buttons["Redo"].present(enabled=editing.can_redo)
        self.buttons["Clear"].present(enabled=editing.can_clear)
        self._draw_field(surface)
        self.gestures.draw(surface)
        if self._side:
            surface.fill(theme.rgba(theme.BACKDROP), self._side)
            put(surface, self.settings.draw(), center=self._side.center)
        self.palette.draw(surface)
        self._draw_header(surface)
        self._draw_status(surface)
        self.gui.draw(surface)

    def _draw_field(self, surface: pygame.Surface) -> None:
        source, camera = self.editing.source, self.camera
        if camera.field != source.scene_info.size:
            camera.field = camera.world = source.scene_info.size
            camera.fit()
            self._field = ArenaView(camera, self._layout, textured=True)
        if self._field_shows != (source, camera.state):
            try:
                frame = source.frame()
            except EcosimError as error:  # from a mod's painter
                self.notice, self._refused = str(error), True
                self._picture = pygame.Surface(self.field.size)
            else:
                with np.errstate(all="ignore"):
                    crowds = crowds_of(source.scene_info, frame)
                    self._picture = self._field.draw(crowds, frame.draw_commands, schemes_of(source.scene_info)[0])
            if camera.zoom > 1 and not camera.following:
                overlays.draw_map(self._picture, self._layout, camera)
            self._field_shows = source, camera.state
        surface.blit(self._picture, self.field)

    def _draw_header(self, surface: pygame.Surface) -> None:
        px, bar, editing = self._layout.px, self._layout.header, self.editing
        badge = draw_bar(surface, bar, px)
        state = "not saved" if editing.unsaved else "a shipped world" if editing.shipped else "saved"
        note = label(state, px(13), theme.NOTICE if editing.unsaved else theme.MUTED)
        name = label(editing.path.stem, px(22), theme.INK, self._title_room - note.width - px(12))
        title = put(surface, name, midleft=(badge.right + px(12), bar.centery))
        put(surface, note, midleft=(title.right + px(12), bar.centery + px(3)))

    def _draw_status(self, surface: pygame.Surface) -> None:
        """What has just happened, or else the warnings; and where the pointer is."""
        px, bar, pointer = self._layout.px, self._status, self.gui.kit.pointer
        surface.fill(theme.rgba(theme.PANEL), bar)
        surface.fill(theme.rgba(theme.EDGE), bar.move_to(height=1))
        warnings = [f"Warning: {warning.rstrip('.')}." for warning in self.editing.warnings()]
        hint = "" if warnings else _HINTS[self.gestures.tool is not None]
        news = (self.notice or hint, theme.NOTICE if self._refused else theme.MUTED)
        parts = [part for part in (news, (" ".join(warnings), theme.NOTICE)) if part[0]]
        room = bar.width - px(150)
        lines = [line for words, colour in parts for line in paragraph(words, px(14), colour, room, 2 // len(parts))]
        for index, line in enumerate(lines):
            put(surface, line, midleft=(bar.left + px(16), bar.centery + px(9) * (2 * index + 1 - len(lines))))
        if self.field.collidepoint(pointer):
            x, y = self.camera.to_world((pointer[0] - self.field.left, pointer[1] - self.field.top))
            place = label(f"{number(round(x, 2))}, {number(round(y, 2))}", px(13), theme.FAINT, px(116))
            put(surface, place, midright=(bar.right - px(16), bar.centery))
