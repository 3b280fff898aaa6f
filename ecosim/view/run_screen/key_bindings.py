"""The keyboard shortcuts of a run or a replay, with their descriptions and repeat delays, and how fast keys pan and
zoom.

The control bar and the help overlay are made from this table too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ecosim.view.playback.playback import Playback, RewindablePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.actions import RunActions
from ecosim.view.widgets.keys import Action, Binding

# For each frame in which a key is held.
_PAN_PIXELS = 12
_ZOOM = 1.04

# A function that moves to the next choice when given 1, and to the previous when given -1.
Cycle = Callable[[int], None]


@dataclass(frozen=True)
class ScreenCommands:
    """These are what keys can ask the run screen to do. A command that is None is not available, and gets no key."""

    cycle_tools: Cycle
    cycle_colours: Cycle
    cycle_tabs: Cycle
    toggle_sidebar: Action
    follow: Action
    show_help: Action
    escape: Action
    close: Action
    save_screenshot: Action
    save_gif: Action | None
    export_tables: Action | None
    restart: Action | None
    save_organism: Action | None
    save_champion: Action | None
    add_saved: Action | None


def key_bindings(renderer: SceneRenderer, actions: RunActions | None, commands: ScreenCommands) -> list[Binding]:
    """Return the bindings in the order of the help overlay. `actions` is None unless the run is live."""
    return [
        *_time_keys(renderer.playback),
        *_change_keys(actions, commands),
        *_view_keys(renderer, commands),
        *_window_keys(commands),
    ]


def _next_and_previous(cycle: Cycle) -> tuple[Action, ...]:
    return partial(cycle, 1), partial(cycle, -1)


def _time_keys(playback: Playback) -> Iterator[Binding]:
    bind = partial(Binding, "Time")
    yield bind(("Space",), "Pause or resume", playback.toggle)
    yield bind((".",), "Step one tick forwards", playback.step, repeat_after=0.4)
    if isinstance(playback, RewindablePlayback):
        yield bind((",",), "Step one tick backwards", partial(playback.step, -1), repeat_after=0.4)
        yield bind(("Home",), "Go to the first tick", lambda: playback.seek(playback.recording.span[0]))
        yield bind(("End",), "Go to the latest tick", lambda: playback.seek(playback.recording.span[1]))
    yield bind(("+", "="), "Faster", partial(playback.change_speed, 1))
    yield bind(("-",), "Slower", partial(playback.change_speed, -1))
    yield bind(("1",), "Normal speed", playback.reset_speed)
    yield bind(("S",), "Skip ahead without drawing", playback.skip, repeat_after=0.2)


def _change_keys(actions: RunActions | None, commands: ScreenCommands) -> Iterator[Binding]:
    bind = partial(Binding, "Changing the world")
    if actions:
        yield bind(("T", "Shift+T"), "Next or previous tool", _next_and_previous(commands.cycle_tools))
        yield bind(("B",), "Fork the run into two branches", actions.fork)
        yield bind(("Ctrl+S",), "Save the run as a replay", actions.save)
    if commands.add_saved:
        yield bind(("Ctrl+O",), "Add a saved organism", commands.add_saved)
    if commands.restart:
        yield bind(("Ctrl+N",), "Restart with a new random seed", commands.restart)


def _view_keys(renderer: SceneRenderer, commands: ScreenCommands) -> Iterator[Binding]:
    camera, bind = renderer.camera, partial(Binding, "View")

    def pan(dx: int, dy: int) -> None:
        step = renderer.layout.px(_PAN_PIXELS)
        camera.pan(dx * step, dy * step)

    pans = tuple(partial(pan, *direction) for direction in ((1, 0), (-1, 0), (0, 1), (0, -1)))
    zooms = partial(camera.zoom_by, _ZOOM), partial(camera.zoom_by, 1 / _ZOOM)
    yield bind(("Click",), "Select and inspect an entity")
    yield bind(("L",), "Follow the selection, or stop following", commands.follow)
    yield bind(("Drag",), "Pan (right button while a tool is chosen)")
    yield bind(("Wheel",), "Zoom at the pointer, or scroll")
    yield bind(("Left", "Right", "Up", "Down"), "Pan", pans, repeat_after=0)
    yield bind(("Page Up", "Page Down"), "Zoom", zooms, repeat_after=0)
    yield bind(("F",), "Show the whole arena", camera.fit)
    yield bind(("C", "Shift+C"), "Colour by the next or previous trait", _next_and_previous(commands.cycle_colours))
    yield bind(("]", "["), "Next or previous tab", _next_and_previous(commands.cycle_tabs))
    yield bind(("Tab",), "Hide or show the side bar", commands.toggle_sidebar)


def _window_keys(commands: ScreenCommands) -> Iterator[Binding]:
    bind = partial(Binding, "Window")
    yield bind(("P", "F12"), "Save a screenshot", commands.save_screenshot)
    if commands.save_gif:
        yield bind(("G",), "Save a GIF of the last 600 ticks", commands.save_gif)
    if commands.save_organism:
        yield bind(("O",), "Save the selected organism", commands.save_organism)
    if commands.save_champion:
        yield bind(("Shift+O",), "Save the champion", commands.save_champion)
    if commands.export_tables:
        yield bind(("Ctrl+E",), "Export the run's tables as CSV", commands.export_tables)
    yield bind(("H", "?", "F1"), "Show the list of keys", commands.show_help)
    yield bind(("Esc",), "Clear the tool, then the selection, then leave", commands.escape)
    yield bind(("Q",), "Close the window", commands.close)
