"""Opens the window and fits it to the desktop, handles high-DPI screens, and says why when there is no display.

SDL gives a window's size and the pointer's position in points, and the window's surface in pixels. On a Retina or
scaled screen a point is more than a pixel. The rest of the view works in pixels alone.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pygame

from ecosim.common.errors import InputError
from ecosim.view.painting.icons import logo
from ecosim.view.painting.layout import DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE
from ecosim.view.painting.text import printable

_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")
_DESKTOP_BARS_HEIGHT = 80  # points of the desktop's height, for the title bar and the task bar
_open: list[pygame.Window] = []  # the one window, while there is one


def display_problem() -> str | None:
    """Return the reason why no window can open, or None if one can."""
    chosen_driver = os.environ.get("SDL_VIDEODRIVER")
    display_name = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not chosen_driver and not display_name:
        return "neither DISPLAY nor WAYLAND_DISPLAY is set"
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    os.environ.setdefault("SDL_VIDEO_ALLOW_SCREENSAVER", "1")
    # Windows would otherwise draw the window small and stretch it. SDL reads this when the display starts.
    os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")
    # A working connection stays open for the window: an X server may reset when its last client leaves.
    try:
        pygame.display.init()
    except pygame.error as error:
        return f"the display did not open ({error})"
    if not chosen_driver and pygame.display.get_driver() in _INVISIBLE_DRIVERS:
        pygame.display.quit()
        return f"the display {display_name} does not answer" if display_name else "no display was found"
    return None


def window_if_open() -> pygame.Window | None:
    return _open[0] if _open else None


def pixel_density(window: pygame.Window) -> float:
    """Return the pixels to a point: 2 on a Retina screen, 1.5 on Windows at 150%. It can differ between screens."""
    return window.get_surface().width / window.size[0]


def in_pixels(event: pygame.Event, density: float) -> pygame.Event:
    """Return the event with its position converted from points to the pixel in the middle of that point."""
    if not hasattr(event, "pos"):
        return event
    return pygame.Event(event.type, event.dict | {"pos": tuple(math.floor((at + 0.5) * density) for at in event.pos)})


def _size_to_fit_desktop(density: float) -> tuple[int, int]:
    """Return the default size in points, or less on a small desktop, but never fewer pixels than the layout needs."""
    # SDL measures the desktop in pixels on Windows, and in points elsewhere.
    unit = density if pygame.display.get_driver() == "windows" else 1
    width, height = (int(side / unit) for side in pygame.display.get_desktop_sizes()[0])
    min_width, min_height = (math.ceil(side / density) for side in MIN_WINDOW_SIZE)
    return max(min_width, min(DEFAULT_WINDOW_SIZE[0], width)), max(
        min_height, min(DEFAULT_WINDOW_SIZE[1], height - _DESKTOP_BARS_HEIGHT)
    )


@contextmanager
def open_window(title: str) -> Iterator[pygame.Window]:
    """Open a resizable window that fits the desktop, and close it when the block ends. A nested block shares it."""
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
        try:
            window = pygame.Window(printable(title), _size_to_fit_desktop(1.0), resizable=True, allow_high_dpi=True)
        except pygame.error as error:  # Windows always reports a display, even to a session that has none
            raise InputError(f"No window can open ({error}). A run needs none with --headless.") from None
        try:
            # The density is known only once there is a window.
            if (size := _size_to_fit_desktop(pixel_density(window))) != window.size:
                window.size, window.position = size, pygame.WINDOWPOS_CENTERED
            window.minimum_size = min(MIN_WINDOW_SIZE[0], size[0]), min(MIN_WINDOW_SIZE[1], size[1])
            window.set_icon(logo(64))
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
    """Allow widgets to be drawn without a display. pygame_gui needs one, so this opens SDL's dummy display."""
    if _open:
        yield
        return
    previous_driver = os.environ.get("SDL_VIDEODRIVER")
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    try:
        with open_window(""):
            yield
    finally:
        del os.environ["SDL_VIDEODRIVER"]
        if previous_driver is not None:
            os.environ["SDL_VIDEODRIVER"] = previous_driver
