"""The window's loop, for live runs and for recordings."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import pygame

from ecosim.saving import whole_file
from ecosim.scene import Recording, Source
from ecosim.view.display import open_window
from ecosim.view.interaction import Interaction
from ecosim.view.layout import USUAL
from ecosim.view.pace import Pace
from ecosim.view.picture import Picture
from ecosim.view.playback import Playback, Replay


def watch(
    source: Source,
    *,
    close_at_limit: bool = False,
    screenshot: Path | None = None,
    interrupted: Callable[[], bool] = lambda: False,
) -> None:
    """Show a live run until the user closes the window or `interrupted`, asked once a frame, is true.

    At the source's limit it pauses, and the user may go on; with `close_at_limit` it closes there, or where the
    run ends. `screenshot` is where to save it as it looks at the end.
    """
    _show(Playback(source, close_at_limit), screenshot, interrupted)


def play(
    recording: Recording, *, interrupted: Callable[[], bool] = lambda: False, screenshot: Path | None = None
) -> None:
    """Show a recording from its present tick, with a timeline."""
    _show(Replay(recording), screenshot, interrupted)


def save_screenshot(source: Source, path: Path) -> None:
    """Save the window's picture of the present tick as a PNG. It needs no display."""
    playback = Replay(cast(Recording, source)) if hasattr(source, "seek") else Playback(source)
    _save(Picture(playback, USUAL).draw(), path)


def _save(surface: pygame.Surface, path: Path) -> None:
    with whole_file(path) as file:
        pygame.image.save(surface, file, "png")


def _show(playback: Playback, screenshot: Path | None, interrupted: Callable[[], bool]) -> None:
    with open_window(f"{playback.source.stage.world} - ecosim") as window:
        size = window.size
        picture = Picture(playback, size)
        interaction = Interaction(picture)
        pace = Pace()
        while not (playback.finished or interrupted()):
            interaction.answer()
            if interaction.closed:
                break
            if window.size != size:
                size = window.size
                picture.resize(size)
            playback.run_frame()
            window.get_surface().blit(picture.draw(pace.frames_a_second, hurried=playback.running))
            window.flip()
            pace.wait()
        if screenshot is not None:
            _save(picture.draw(pace.frames_a_second), screenshot)
