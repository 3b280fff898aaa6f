"""The screen of a run or a replay: it places the parts, and routes events to them."""

from collections import deque
from functools import partial
from typing import Literal

import pygame

from ecosim.protocols.controls import Point, Stroke, Tool
from ecosim.view.arena import overlays
from ecosim.view.arena.gestures import Gestures
from ecosim.view.desktop.frame_timer import RateMeter
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.layout import USUAL, Parts
from ecosim.view.panels.inspector import InspectorPanel
from ecosim.view.panels.settings import SettingsPanel
from ecosim.view.panels.sidebar import SideBar
from ecosim.view.panels.tabs import panels_for
from ecosim.view.panels.tool_palette import ToolPalette
from ecosim.view.playback.playback import LivePlayback, Playback, RewindablePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.actions import RunActions
from ecosim.view.run_screen.branch_bars import BranchBars
from ecosim.view.run_screen.buttons import Controls
from ecosim.view.run_screen.captures import Captures, Export, Reopen
from ecosim.view.run_screen.key_bindings import bindings_of
from ecosim.view.run_screen.messages import Messages
from ecosim.view.run_screen.timeline import Timeline
from ecosim.view.widgets.factory import Gui
from ecosim.view.widgets.help import Help
from ecosim.view.widgets.keys import Keyboard

Outcome = Literal["closed", "back", "again"]

_PRESSES = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
_MOUSE = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL, pygame.MOUSEMOTION)


class RunScreen:
    """`back` names the screen that it was opened from. If `guarded`, it asks before changes are lost."""

    def __init__(
        self,
        playback: Playback,
        *,
        reopen: Reopen | None = None,
        export: Export | None = None,
        back: str | None = None,
        again: bool = False,
        guarded: bool = False,
        warnings: deque[str] | None = None,
    ) -> None:
        self.playback, self.back, self._guarded = playback, back, guarded
        self.can_start_again, self.can_film = again, reopen is not None
        self.export, self._warnings = export, warnings
        self.title = f"{playback.source.scene_info.world} - ecosim"
        self.outcome: Outcome | None = None
        self.gui, self.messages, self._rate = Gui(USUAL), Messages(), RateMeter()
        self.picture = SceneRenderer(playback, USUAL)
        self.captures = Captures(playback, reopen, self.messages)
        self.gestures = Gestures(self.picture.camera, self._use, self._select, self._lift)
        self.palette = ToolPalette(self.gestures, ("inspect", "Click anything to inspect it. Drag to pan."))
        self.timeline = Timeline(playback) if isinstance(playback, RewindablePlayback) else None
        self.desk, self.settings, self.errands = None, None, None
        panels = panels_for(playback.source)
        if isinstance(playback, LivePlayback):
            self.desk = RunActions(playback, self.picture, self.gui, self.messages)
            self.settings = SettingsPanel(self.gui, self.desk.live_settings, self.desk.set)
            self.errands = playback.errands
            self.errands.selection = self.picture.selection
            panels.append(self.settings)
            self.gestures.holds_back = lambda: playback.in_past
        self.side = SideBar(panels)
        self.picture.draw_panel = lambda sight: self.side.panel.draw(sight)
        self.keyboard = Keyboard(bindings_of(self))
        self._answering = self._wants_screenshot = False

    @property
    def done(self) -> bool:
        return self.outcome is not None or self.playback.finished

    @property
    def has_unsaved_work(self) -> bool:
        return self._guarded and self.desk is not None and self.desk.unsaved

    def leave(self, outcome: Outcome) -> None:
        def go() -> None:
            self.outcome = outcome

        if self.errands:
            self.errands.make_way()
        if self.desk and self.errands and self.desk.saves_under_way:
            # If that fails, its question comes first.
            self.errands.send("Saving", lambda bench: None, lambda _: None if self.gui.modal else self.leave(outcome))
        elif self.desk and self.has_unsaved_work:
            self.desk.ask_before(go)
        else:
            go()

    def escape(self) -> None:
        selection = self.picture.selection
        if self.gestures.cancel():
            return
        if self.gestures.tool:
            self.palette.choose(None)
        elif selection.entity is not None:
            selection.clear()
        else:
            self.leave("back" if self.back else "closed")

    def show_help(self) -> None:
        self.gui.open(Help(self.keyboard.bindings))

    def ask_for_screenshot(self) -> None:
        self._wants_screenshot = True

    def _use(self, tool: Tool, stroke: Stroke) -> None:
        if self.desk:
            self.desk.use(tool, stroke)

    def _lift(self) -> None:
        if self.desk:
            self.desk.lift()

    def follow(self) -> None:
        if self.picture.selection.entity is None:
            self.messages.warn("There is nothing to follow. Click something in the arena first.")
        else:
            self.picture.selection.toggle_following()

    def cycle_tools(self, places: int) -> None:
        if self.palette.tools:
            self.palette.cycle(places)
        else:
            self.messages.warn("This world has no tools.")

    def cycle_colours(self, places: int) -> None:
        if self.picture.has_other_colourings:
            self.picture.cycle_colours(places)
        else:
            self.messages.warn("This world has nothing else to colour by.")

    def _keep(self, other: bool) -> None:
        if self.desk:
            self.desk.keep(other)

    def _select(self, future: int, point: Point, reach: float) -> None:
        if self.picture.select(future, point, reach):
            for inspector in (panel for panel in self.side.panels if isinstance(panel, InspectorPanel)):
                self.side.open(inspector)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        if (size, density) != (self.gui.size, self.gui.density):
            self.gui.resize(size, density)
        self.picture.resize(size, self.gui.scale)
        self._arrange()
        if self.settings and not self.settings.rows and self.side.panel is not self.settings and not self.side.hidden:
            layout = self.picture.layout
            self.settings.rehearse(layout.panel.union(layout.legend))

    def _arrange(self) -> None:
        """Make again the widgets that have moved."""
        picture, side = self.picture, self.side
        tools = list(self.playback.bench.tools()) if isinstance(self.playback, LivePlayback) else []
        picture.wanted = Parts(
            legend=side.panel is side.panels[0],
            side=not side.hidden,
            controls=True,
            timeline=self.timeline is not None,
            palette=bool(tools),
            tabs=True,
        )
        picture.arrange()
        self._place_widgets(tools)
        if side.place_panel(picture.layout):
            picture.refresh_panel()

    def _place_widgets(self, tools: list[Tool]) -> None:
        picture, renewed = self.picture, self.gui.kit.renewed
        layout, px, coloured = picture.layout, self.gui.kit.px, bool(picture.scene_info.looks)
        if kit := renewed("controls", layout.controls, bool(layout.fields), coloured):
            self.controls = Controls(kit, layout, self.keyboard, coloured=coloured)
        if kit := renewed("fields", layout.fields, layout.names):
            self.futures = BranchBars(kit, layout, self._keep)
            self.gestures.place(layout.fields, px)
        if kit := renewed("tabs", layout.tabs):
            self.side.place_tabs(kit, layout)
        if (kit := renewed("palette", layout.palette, tools)) and tools:
            self.palette.place(kit, layout.palette, tools)
        if self.timeline:
            self.timeline.place(layout)
        if self.back and (kit := renewed("back")):
            name = capitalised(self.back)
            place = pygame.Rect(px(10), px(11), kit.width_for(name, "leave"), px(34))
            kit.button(place, partial(self.leave, "back"), name, symbol="leave", tip=f"Back to the {self.back} (Esc)")
            picture.indent = place.right

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self.leave("closed")
            return
        layout = self.picture.layout
        pressed = event.type in _PRESSES
        taken = self.gui.handle(event)
        if pressed or (event.type == pygame.MOUSEMOTION and (taken or any(getattr(event, "buttons", ())))):
            self._answering = True
        if pressed or (event.type in _MOUSE and layout.panel.collidepoint(self.gui.kit.pointer)) or taken:
            self.picture.refresh_panel()
        # A drag must end even if it is let go over a widget.
        if not taken or event.type == pygame.MOUSEBUTTONUP:
            self.gestures.handle(event)
            if self.timeline:
                self.timeline.handle(event)
        if not taken:
            self.keyboard.handle(event)
            if event.type in _MOUSE:
                self.side.handle(event)
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                if layout.legend.collidepoint(event.pos):
                    self.cycle_colours(1)
                elif self.gestures.tool and any(field.collidepoint(event.pos) for field in layout.fields[1:]):
                    self.messages.warn("Tools work only on the new branch, on the left.")
        if pressed and not self.done:
            self._arrange()

    def frame(self, surface: pygame.Surface) -> None:
        self.keyboard.repeat()
        if self.settings and self.desk and self.errands:
            self.errands.collect()
            # A change in the past forks the run, which moves what the user is holding. So it waits until let go.
            if not self.desk.in_past:
                self.settings.rest()
            self.desk.settle()
        if not self.gui.modal:
            self.playback.run_frame(answering=self._answering)
        self._answering = False
        if self.desk:
            self.desk.report_failure()
        if self._warnings and not self.messages.showing:
            self.messages.warn(f"Warning: {self._warnings.popleft()}")
        self._rate.count()
        self.draw(surface, hurried=self.playback.running)
        if self._wants_screenshot:
            self._wants_screenshot = False
            self.captures.screenshot(surface)
        if self.errands:
            self.errands.end_frame()

    def finish(self) -> None:
        """Wait for whatever the user has asked for."""
        try:
            if self.desk and self.errands:
                self.desk.settle()
                self.errands.finish()
        finally:
            self.captures.finish()

    def draw(self, surface: pygame.Surface, *, hurried: bool = False) -> None:
        self._arrange()
        picture, playback, layout = self.picture, self.playback, self.picture.layout
        surface.blit(picture.draw(self._rate.a_second, hurried=hurried))
        self.gestures.draw(surface)
        self.futures.draw(surface, picture.viewports)
        if layout.palette:
            self.palette.draw(surface)
        self.controls.draw(surface, playback, picture.scheme.colouring.name)
        if self.timeline:
            self.timeline.draw(surface, self.gui.kit.pointer)
        notices = [(notice, theme.NOTICE)] if (notice := playback.notice) else []
        notices += [(busy, theme.ACCENT)] if (busy := self.errands and self.errands.notice) else []
        self.gui.draw(surface)
        if not self.gui.modal:
            overlays.draw_notices(surface, layout, notices + ([] if self._wants_screenshot else self.messages.showing))
