"""Showing a live run or a recording."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import pygame

from ecosim.protocols.controls import ControllableRun
from ecosim.protocols.scene import Recording, SceneSource
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import offscreen, open_window
from ecosim.view.desktop.main_loop import show
from ecosim.view.painting.shape_surface import blank
from ecosim.view.playback.playback import LivePlayback, Playback, ReplayPlayback
from ecosim.view.run_screen.captures import Export, Reopen, save_png
from ecosim.view.run_screen.screen import Outcome, RunScreen

# How long a frame waits for an errand, in seconds.
PATIENCE = 0.01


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
    """Show a live run until the user leaves it or `interrupted`, asked once a frame, is true.

    At the source's limit it pauses, and the user may go on; with `close_at_limit` it closes there, or where the
    run ends. A `ControllableRun` can also be changed and rewound, and then leaving asks about saving it, unless it is
    being `recorded` or closes at its limit. `back` names the screen to offer a way back to, and `again` offers a
    new seed; the caller does either. `screenshot` is where to save the window as it looks at the end.
    Whatever is put into `warnings`, before or meanwhile, is taken out and shown.
    """
    playback = _playback_of(source, close_at_limit, PATIENCE)
    reopen = playback.bench.recording if isinstance(playback, LivePlayback) else None
    guarded = not (recorded or close_at_limit)
    return _show(
        lambda: RunScreen(
            playback, reopen=reopen, export=export, back=back, again=again, guarded=guarded, warnings=warnings
        ),
        screenshot,
        interrupted,
    )


def play(
    recording: Recording,
    *,
    reopen: Reopen | None = None,
    export: Export | None = None,
    back: str | None = None,
    interrupted: Callable[[], bool] = lambda: False,
    screenshot: Path | None = None,
) -> None:
    """Show a recording from its present tick. `reopen` gives a second reader of it, from which to make a GIF."""
    _show(
        lambda: RunScreen(ReplayPlayback(recording), reopen=reopen, export=export, back=back), screenshot, interrupted
    )


def save_screenshot(source: SceneSource, path: Path) -> None:
    """Save the window's picture of the present tick as a PNG. It needs no display."""
    with offscreen():
        _save(RunScreen(_playback_of(source, False)), path)


def _playback_of(source: SceneSource, close_at_limit: bool, patience: float | None = None) -> Playback:
    if isinstance(source, ControllableRun):
        return LivePlayback(source, close_at_limit, patience)
    return ReplayPlayback(source) if isinstance(source, Recording) else Playback(source, close_at_limit)


def _save(shell: RunScreen, path: Path) -> None:
    shell.resize(shell.gui.size, shell.gui.density)
    shell.draw(surface := blank(shell.gui.size))
    save_png(surface, path)


def _show(make: Callable[[], RunScreen], screenshot: Path | None, interrupted: Callable[[], bool]) -> Outcome:
    with open_window("ecosim"), alive_while_compiling():
        shell = make()
        try:
            show(shell, interrupted)
        finally:
            shell.finish()
        if screenshot is not None:
            _save(shell, screenshot)
        if shell.back and shell.outcome == "closed":
            pygame.event.post(pygame.Event(pygame.QUIT))  # for the screen that it came from
    return shell.outcome or "closed"
