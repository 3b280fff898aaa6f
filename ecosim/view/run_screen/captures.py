"""The screenshot, GIF and Export keys: the names and folder of the files that they save, and how many ticks the GIF
covers.
"""

import io
import re
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import pygame

from ecosim.common.errors import EcosimError
from ecosim.common.saving import free_name, whole_file
from ecosim.protocols.scene import Recording, SceneSource
from ecosim.view.films.film import export
from ecosim.view.playback.playback import LivePlayback, Playback
from ecosim.view.run_screen.messages import Messages

Reopen = Callable[[], AbstractContextManager[Recording]]
# Writes the tables of the whole run so far to a new folder.
Export = Callable[[Path], None]

_TICKS_IN_A_GIF = 595  # every fifth fills its 120 frames


def unused_path(source: SceneSource, suffix: str) -> Path:
    """Return an unused path in the current folder, named after the world and the tick."""
    world = re.sub(r"[^\w-]+", "_", source.scene_info.world)[:40].strip("_-") or "world"
    return free_name(Path(f"{world}-{source.tick}{suffix}").absolute())


def save_png(surface: pygame.Surface, path: Path) -> None:
    # In memory first, because pygame prints a traceback for each write that fails, as on a full disk.
    pygame.image.save(surface, picture := io.BytesIO(), "png")
    with whole_file(path) as file:
        file.write(picture.getvalue())


class Captures:
    """This class saves captures and reports the result. `reopen` opens the run so far, for another thread to read."""

    def __init__(self, playback: Playback, reopen: Reopen | None, messages: Messages) -> None:
        self._playback, self._reopen, self._messages = playback, reopen, messages
        self._gif_thread: threading.Thread | None = None

    def save_screenshot(self, surface: pygame.Surface) -> None:
        path = unused_path(self._playback.source, ".png")
        self._write(path, lambda: save_png(surface, path))

    def export_tables(self, write: Export) -> None:
        def begin(source: SceneSource) -> None:
            folder = unused_path(source, "")
            self._write(folder, lambda: write(folder))

        if isinstance(self._playback, LivePlayback):
            self._playback.jobs.submit("Exporting", begin)
        else:
            begin(self._playback.source)

    def save_gif(self) -> None:
        """Start a GIF of the ticks up to the one that is shown. The window stays usable meanwhile."""
        if isinstance(self._playback, LivePlayback):
            self._playback.jobs.submit("Making a GIF", self._begin_gif)
        else:
            self._begin_gif(self._playback.source)

    def _begin_gif(self, source: SceneSource) -> None:
        if self._reopen is None or (self._gif_thread and self._gif_thread.is_alive()):
            return
        path, tick, stack = unused_path(source, ".gif"), source.tick, ExitStack()
        try:
            recording = stack.enter_context(self._reopen())
        except EcosimError as error:
            self._messages.warn(str(error))
            return

        def progress(done: int, total: int) -> None:
            self._messages.notify(f"Making a GIF: {done / total:.0%}")

        def film() -> None:
            with stack:
                first, last = recording.span
                last = max(min(tick, last), first)
                export(recording, path, first=max(last - _TICKS_IN_A_GIF, first), last=last, progress=progress)

        progress(0, 1)
        self._gif_thread = threading.Thread(target=self._write, args=(path, film), name="gif")
        self._gif_thread.start()

    def finish(self) -> None:
        if self._gif_thread:
            self._gif_thread.join()

    def _write(self, path: Path, write: Callable[[], None]) -> None:
        try:
            write()
        except EcosimError as error:
            self._messages.warn(str(error))
        else:
            self._messages.notify(f"Saved {path}")
