"""The screen of a run or a replay: routes events to its parts, and decides what Esc, Back, leaving and a click on an
entity or the legend do.
"""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Literal

import pygame

from ecosim.protocols.controls import Point, Stroke, Tool
from ecosim.view.arena import overlays
from ecosim.view.arena.gestures import Gestures
from ecosim.view.desktop.frame_timer import RateMeter
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.layout import DEFAULT_WINDOW_SIZE, LayoutParts
from ecosim.view.panels.inspector import InspectorPanel
from ecosim.view.panels.settings import SettingsPanel
from ecosim.view.panels.sidebar import SideBar
from ecosim.view.panels.tabs import panels_for
from ecosim.view.panels.tool_palette import ToolPalette
from ecosim.view.playback.playback import LivePlayback, Playback, RewindablePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.actions import RunActions
from ecosim.view.run_screen.branch_bars import BranchBars
from ecosim.view.run_screen.captures import Captures, Export, Reopen
from ecosim.view.run_screen.control_bar import ControlBar
from ecosim.view.run_screen.key_bindings import ScreenCommands, key_bindings
from ecosim.view.run_screen.messages import Messages
from ecosim.view.run_screen.saved_organisms import (
    ADD_SAVED,
    OrganismAdder,
    OrganismSaver,
    RecordedOrganism,
    with_saved_tool,
)
from ecosim.view.run_screen.timeline import Timeline
from ecosim.view.widgets.factory import Gui
from ecosim.view.widgets.help import Help
from ecosim.view.widgets.keys import Binding, Keyboard

Outcome = Literal["closed", "back", "again"]

_PRESSES = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
_MOUSE = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL, pygame.MOUSEMOTION)


class RunScreen:
    """This `Screen` shows a playback. It is done once it has an `outcome`, or the playback has finished.

    `back` names the screen that it was opened from, and `again` offers a restart with a new seed. With `ask_to_save`,
    it asks before changes are lost. `reopen` makes GIFs possible, `export` tables, and `recorded_organism` the
    saving of a replay's organisms. `actions`, `adder`, `settings_panel` and `jobs` are None unless the run is live.
    """

    def __init__(
        self,
        playback: Playback,
        *,
        reopen: Reopen | None = None,
        export: Export | None = None,
        recorded_organism: RecordedOrganism | None = None,
        back: str | None = None,
        again: bool = False,
        ask_to_save: bool = False,
        warnings: deque[str] | None = None,
    ) -> None:
        self.playback, self.back, self._ask_to_save = playback, back, ask_to_save
        self._warnings = warnings
        self.title = f"{playback.source.scene_info.world} - ecosim"
        self.outcome: Outcome | None = None
        self.gui, self.messages, self._frame_rate = Gui(DEFAULT_WINDOW_SIZE), Messages(), RateMeter()
        self.renderer = SceneRenderer(playback, DEFAULT_WINDOW_SIZE)
        self.captures = Captures(playback, reopen, self.messages)
        self.gestures = Gestures(self.renderer.camera, self._use_tool, self._select, self._end_gesture)
        self.palette = ToolPalette(self.gestures, ("inspect", "Click anything to inspect it. Drag to pan."))
        self.timeline = Timeline(playback) if isinstance(playback, RewindablePlayback) else None
        self.actions, self.settings_panel, self.jobs = None, None, None
        self.saver = OrganismSaver(self.renderer, self.gui, self.messages, recorded_organism)
        self.adder: OrganismAdder | None = None
        self._can_save = isinstance(playback, LivePlayback) or recorded_organism is not None
        panels = panels_for(playback.source)
        if isinstance(playback, LivePlayback):
            self.actions = RunActions(playback, self.renderer, self.gui, self.messages)
            self.adder = OrganismAdder(self.actions, self.saver, self.renderer, self.gui, self.messages)
            self.adder.on_added = self._choose_saved_tool
            self.settings_panel = SettingsPanel(self.gui, self.actions.live_settings, self.actions.set_value)
            self.jobs = playback.jobs
            self.jobs.selection = self.renderer.selection
            panels.append(self.settings_panel)
            self.gestures.defers_strokes = lambda: playback.in_past
        self.sidebar = SideBar(panels)
        self.renderer.draw_panel = lambda state: self.sidebar.panel.draw(state)
        self.keyboard = Keyboard(self._bindings(again=again, can_film=reopen is not None, export=export))
        for inspector in (panel for panel in panels if isinstance(panel, InspectorPanel)):
            inspector.keyboard = self.keyboard
        self._has_input = self._wants_screenshot = False

    def _bindings(self, *, again: bool, can_film: bool, export: Export | None) -> list[Binding]:
        has_champion = self.playback.source.scene_info.has_champion
        commands = ScreenCommands(
            cycle_tools=self.cycle_tools,
            cycle_colours=self.cycle_colours,
            cycle_tabs=self.sidebar.cycle,
            toggle_sidebar=self.sidebar.toggle,
            follow=self.follow,
            show_help=self.show_help,
            escape=self.escape,
            close=partial(self.leave, "closed"),
            save_screenshot=self.ask_for_screenshot,
            save_gif=self.captures.save_gif if can_film else None,
            export_tables=partial(self.captures.export_tables, export) if export else None,
            restart=partial(self.leave, "again") if again else None,
            save_organism=self.saver.save_selection if self._can_save else None,
            save_champion=self.saver.save_champion if self._can_save and has_champion else None,
            add_saved=self.adder.ask if self.adder else None,
        )
        return key_bindings(self.renderer, self.actions, commands)

    @property
    def done(self) -> bool:
        return self.outcome is not None or self.playback.finished

    @property
    def has_unsaved_work(self) -> bool:
        return self._ask_to_save and self.actions is not None and self.actions.unsaved

    def leave(self, outcome: Outcome) -> None:
        def set_outcome() -> None:
            self.outcome = outcome

        if self.jobs:
            self.jobs.request_leave()
        if self.actions and self.jobs and self.actions.saves_in_progress:
            # Wait for the save: if it fails, its dialog must be answered first.
            self.jobs.submit(
                "Saving", lambda controller: None, lambda _: None if self.gui.modal else self.leave(outcome)
            )
        elif self.actions and self.has_unsaved_work:
            self.actions.ask_to_save_before(set_outcome)
        else:
            set_outcome()

    def escape(self) -> None:
        """Undo one level: cancel the gesture, or else clear the tool, or else the selection, or else leave."""
        selection = self.renderer.selection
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

    def _use_tool(self, tool: Tool, stroke: Stroke) -> None:
        if self.adder and tool == ADD_SAVED:
            self.adder.use_tool(stroke.end)
        elif self.actions:
            self.actions.use_tool(tool, stroke)

    def _choose_saved_tool(self) -> None:
        if ADD_SAVED in self.palette.tools:
            self.palette.choose(ADD_SAVED)

    def _take_dropped_file(self, path: Path) -> None:
        if self.adder:
            self.gui.close()
            self.adder.add(path)
        else:
            self.messages.warn("A saved organism can be added only to a live run.")

    def _end_gesture(self) -> None:
        if self.actions:
            self.actions.end_gesture()

    def follow(self) -> None:
        if self.renderer.selection.entity is None:
            self.messages.warn("There is nothing to follow. Click something in the arena first.")
        else:
            self.renderer.selection.toggle_following()

    def cycle_tools(self, step: int) -> None:
        if self.palette.tools:
            self.palette.cycle(step)
        else:
            self.messages.warn("This world has no tools.")

    def cycle_colours(self, step: int) -> None:
        if self.renderer.has_other_colourings:
            self.renderer.cycle_colours(step)
        else:
            self.messages.warn("This world has nothing else to colour by.")

    def _keep_branch(self, other: bool) -> None:
        if self.actions:
            self.actions.keep_branch(other)

    def _select(self, branch: int, point: Point, reach: float) -> None:
        if self.renderer.select(branch, point, reach):
            for inspector in (panel for panel in self.sidebar.panels if isinstance(panel, InspectorPanel)):
                self.sidebar.open(inspector)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        if (size, density) != (self.gui.size, self.gui.density):
            self.gui.resize(size, density)
        self.renderer.resize(size, self.gui.scale)
        self._arrange()
        if (
            self.settings_panel
            and not self.settings_panel.rows
            and self.sidebar.panel is not self.settings_panel
            and not self.sidebar.hidden
        ):
            layout = self.renderer.layout
            self.settings_panel.warm_up(layout.panel.union(layout.legend))

    def _arrange(self) -> None:
        """Update the layout, and make again the widgets that have moved."""
        renderer, sidebar = self.renderer, self.sidebar
        tools = list(self.playback.controller.tools()) if isinstance(self.playback, LivePlayback) else []
        tools = with_saved_tool(tools, renderer.scene_info)
        renderer.wanted_parts = LayoutParts(
            legend=sidebar.panel is sidebar.panels[0],
            sidebar=not sidebar.hidden,
            controls=True,
            timeline=self.timeline is not None,
            palette=bool(tools),
            tabs=True,
        )
        renderer.arrange()
        self._place_widgets(tools)
        if sidebar.place_panel(renderer.layout):
            renderer.refresh_panel()

    def _place_widgets(self, tools: list[Tool]) -> None:
        renderer, rebuild_if_changed = self.renderer, self.gui.widgets.rebuild_if_changed
        layout, px, coloured = renderer.layout, self.gui.widgets.px, bool(renderer.scene_info.looks)
        if widgets := rebuild_if_changed("controls", layout.controls, bool(layout.arenas), coloured):
            self.control_bar = ControlBar(widgets, layout, self.keyboard, coloured=coloured)
        if widgets := rebuild_if_changed("arenas", layout.arenas, layout.branch_bars):
            self.branch_bars = BranchBars(widgets, layout, self._keep_branch)
            self.gestures.place(layout.arenas, px)
        if widgets := rebuild_if_changed("tabs", layout.tabs):
            self.sidebar.place_tabs(widgets, layout)
        if (widgets := rebuild_if_changed("palette", layout.palette, tools)) and tools:
            self.palette.place(widgets, layout.palette, tools)
        if self.timeline:
            self.timeline.place(layout)
        if self.back and (widgets := rebuild_if_changed("back")):
            name = capitalised(self.back)
            rect = pygame.Rect(px(10), px(11), widgets.width_for(name, "leave"), px(34))
            widgets.button(
                rect, partial(self.leave, "back"), name, symbol="leave", tip=f"Back to the {self.back} (Esc)"
            )
            renderer.header_indent = rect.right

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self.leave("closed")
            return
        if event.type == pygame.DROPFILE:
            self._take_dropped_file(Path(event.file))
            return
        layout = self.renderer.layout
        pressed = event.type in _PRESSES
        taken = self.gui.handle(event)
        if pressed or (event.type == pygame.MOUSEMOTION and (taken or any(getattr(event, "buttons", ())))):
            self._has_input = True
        if pressed or (event.type in _MOUSE and layout.panel.collidepoint(self.gui.widgets.pointer)) or taken:
            self.renderer.refresh_panel()
        # A drag must end even if it is let go over a widget.
        if not taken or event.type == pygame.MOUSEBUTTONUP:
            self.gestures.handle(event)
            if self.timeline:
                self.timeline.handle(event)
        if not taken:
            self.keyboard.handle(event)
            if event.type in _MOUSE:
                self.sidebar.handle(event)
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                if layout.legend.collidepoint(event.pos):
                    self.cycle_colours(1)
                elif self.gestures.tool and any(arena.collidepoint(event.pos) for arena in layout.arenas[1:]):
                    self.messages.warn("Tools work only on the new branch, on the left.")
        if pressed and not self.done:
            self._arrange()

    def frame(self, surface: pygame.Surface) -> None:
        self.keyboard.repeat()
        if self.adder and self.gestures.tool != ADD_SAVED:
            self.adder.path = None
        if self.settings_panel and self.actions and self.jobs:
            self.jobs.collect()
            # A change in the past forks the run, which moves what the user is holding. So it waits for release.
            if not self.actions.in_past:
                self.settings_panel.apply_held_slider()
            self.actions.flush()
        if not self.gui.modal:
            self.playback.run_frame(has_input=self._has_input)
        self._has_input = False
        if self.actions:
            self.actions.report_failure()
        if self._warnings and not self.messages.showing:
            self.messages.warn(f"Warning: {self._warnings.popleft()}")
        self._frame_rate.count()
        self.draw(surface, throttled=self.playback.running)
        if self._wants_screenshot:
            self._wants_screenshot = False
            self.captures.save_screenshot(surface)
        if self.jobs:
            self.jobs.end_frame()

    def finish(self) -> None:
        """Wait until everything that the user has asked for is done."""
        try:
            if self.actions and self.jobs:
                self.actions.flush()
                self.jobs.finish()
        finally:
            self.captures.finish()

    def draw(self, surface: pygame.Surface, *, throttled: bool = False) -> None:
        self._arrange()
        renderer, playback, layout = self.renderer, self.playback, self.renderer.layout
        surface.blit(renderer.draw(self._frame_rate.per_second, throttled=throttled))
        self.gestures.draw(surface)
        self.branch_bars.draw(surface, renderer.viewports)
        if layout.palette:
            self.palette.draw(surface)
        self.control_bar.draw(surface, playback, renderer.scheme.colouring.name)
        if self.timeline:
            self.timeline.draw(surface, self.gui.widgets.pointer)
        notices = [(notice, theme.WARNING)] if (notice := playback.notice) else []
        notices += [(busy, theme.ACCENT)] if (busy := self.jobs and self.jobs.notice) else []
        self.gui.draw(surface)
        if not self.gui.modal:
            overlays.draw_notices(surface, layout, notices + ([] if self._wants_screenshot else self.messages.showing))
