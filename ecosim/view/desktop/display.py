"""Finding a display, and opening a window on it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pygame

from ecosim.errors import InputError
from ecosim.view.painting.icons import emblem
from ecosim.view.painting.layout import SMALLEST, USUAL
from ecosim.view.painting.text import printable

_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")
_open: list[pygame.Window] = []  # the one window, while there is one


def display_problem() -> str | None:
    """Why no window can open, or None if one can."""
    chosen = os.environ.get("SDL_VIDEODRIVER")
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not chosen and not named:
        return "neither DISPLAY nor WAYLAND_DISPLAY is set"
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    os.environ.setdefault("SDL_VIDEO_ALLOW_SCREENSAVER", "1")
    # A working connection stays open for the window: an X server may reset when its last client leaves.
    try:
        pygame.display.init()
    except pygame.error as error:
        return f"the display did not open ({error})"
    if not chosen and pygame.display.get_driver() in _INVISIBLE_DRIVERS:
        pygame.display.quit()
        return f"the display {named} does not answer" if named else "no display was found"
    return None


def window_if_open() -> pygame.Window | None:
    return _open[0] if _open else None


@contextmanager
def open_window(title: str) -> Iterator[pygame.Window]:
    """A resizable window that fits the desktop, shut however the block ends. A block within it has the same one."""
    if _open:
        _open[0].title = printable(title)
        yield _open[0]
        return
    if problem := display_problem():
        raise InputError(f"No window can open: {problem}.")
    try:
        if pygame.display.get_driver() == "x11":
            # X takes pixels directly. Through software OpenGL a frame costs 6 ms more, and opening 0.3 s.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        across, down = pygame.display.get_desktop_sizes()[0]
        room_for_title_bar = 80
        size = (
            max(SMALLEST[0], min(USUAL[0], across)),
            max(SMALLEST[1], min(USUAL[1], down - room_for_title_bar)),
        )
        window = pygame.Window(printable(title), size, resizable=True)
        try:
            window.minimum_size = SMALLEST
            window.set_icon(emblem(64))
            window.get_surface()  # pygame_gui converts its pictures to this surface's format
            _open.append(window)
            yield window
        finally:
            _open.clear()
            pygame.event.get()  # an event left in SDL's queue would keep its widget, and so the whole screen, for ever
            window.destroy()
    finally:
        pygame.display.quit()


@contextmanager
def offscreen() -> Iterator[None]:
    """Let widgets be drawn where there may be no display. pygame_gui needs one, if only SDL's pretence."""
    if _open:
        yield
        return
    theirs = os.environ.get("SDL_VIDEODRIVER")
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    try:
        with open_window(""):
            yield
    finally:
        del os.environ["SDL_VIDEODRIVER"]
        if theirs is not None:
            os.environ["SDL_VIDEODRIVER"] = theirs
