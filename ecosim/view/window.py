"""The view's entry points: `watch` a live run, `play` a replay, and `save_screenshot` with no display."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import pygame

from ecosim.protocols.controls import ControllableRun
from ecosim.protocols.scene import Recording, SceneSource
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import offscreen, open_window
from ecosim.view.desktop.main_loop import show
from ecosim.view.painting.shape_surface import new_surface
from ecosim.view.playback.playback import LivePlayback, Playback, ReplayPlayback
from ecosim.view.run_screen.captures import Export, Reopen, save_png
from ecosim.view.run_screen.saved_organisms import RecordedOrganism
from ecosim.view.run_screen.screen import Outcome, RunScreen

# How long a frame waits for a background job before it is drawn from a snapshot.
JOB_WAIT_SECONDS = 0.01


def watch(
    source: SceneSource,
    *,
    close_at_limit: bool = False,
    recorded: bool = False,
    export: Export | None = None,
    back: str | None = None,
    again: bool = False,
    warnings: deque[str] | None = None,
    screenshot: Path | None = None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Show a live run until the user leaves it, or until `interrupted`, which is called once a frame, returns true.

    The run pauses at the source's limit, and the user may continue. With `close_at_limit` the window closes there
    instead, or where the run ends. A `ControllableRun` can also be changed and rewound. Leaving a changed run asks
    whether to save it, unless it is being `recorded` or closes at its limit.

    `back` names the screen that a Back button leads to, and `again` adds the New seed button. The caller acts on either
    when it gets the outcome. `screenshot` is where to save the window as it looks at the end. Any text that is appended
    to `warnings`, before or during the run, is removed and shown.
    """
    playback = _playback_for(source, close_at_limit, JOB_WAIT_SECONDS)
    reopen = playback.controller.recording if isinstance(playback, LivePlayback) else None
    ask_to_save = not (recorded or close_at_limit)
    return _show_run(
        lambda: RunScreen(
            playback, reopen=reopen, export=export, back=back, again=again, ask_to_save=ask_to_save, warnings=warnings
        ),
        screenshot,
        interrupted,
    )


def play(
    recording: Recording,
    *,
    reopen: Reopen | None = None,
    export: Export | None = None,
    recorded_organism: RecordedOrganism | None = None,
    back: str | None = None,
    interrupted: Callable[[], bool] = lambda: False,
    screenshot: Path | None = None,
) -> None:
    """Show a replay from its current tick. `reopen` opens a second reader of it, from which a GIF can be made."""
    playback = ReplayPlayback(recording)
    _show_run(
        lambda: RunScreen(playback, reopen=reopen, export=export, recorded_organism=recorded_organism, back=back),
        screenshot,
        interrupted,
    )


def save_screenshot(source: SceneSource, path: Path) -> None:
    """Save the window's picture of the current tick as a PNG. This needs no display."""
    with offscreen():
        _save_screen(RunScreen(_playback_for(source, False)), path)


def _playback_for(source: SceneSource, close_at_limit: bool, max_wait: float | None = None) -> Playback:
    if isinstance(source, ControllableRun):
        return LivePlayback(source, close_at_limit, max_wait)
    return ReplayPlayback(source) if isinstance(source, Recording) else Playback(source, close_at_limit)


def _save_screen(screen: RunScreen, path: Path) -> None:
    screen.resize(screen.gui.size, screen.gui.density)
    screen.draw(surface := new_surface(screen.gui.size))
    save_png(surface, path)


def _show_run(
    make_screen: Callable[[], RunScreen], screenshot: Path | None, interrupted: Callable[[], bool]
) -> Outcome:
    with open_window("ecosim"), alive_while_compiling():
        screen = make_screen()
        try:
            show(screen, interrupted)
        finally:
            screen.finish()
        if screenshot is not None:
            _save_screen(screen, screenshot)
        if screen.back and screen.outcome == "closed":
            pygame.event.post(pygame.Event(pygame.QUIT))  # for the screen that it came from
    return screen.outcome or "closed"
