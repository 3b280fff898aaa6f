"""The main loop shows one screen at a time in the window: the gallery, the editor or a run."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import pygame

from ecosim.compiler.cache import KernelCache
from ecosim.compiler.guards import watchdog
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import in_pixels, open_window, pixel_density
from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.painting.layout import clamp_to_min_size

_SWITCH_INTERVAL_SECONDS = 0.0005


class Screen(Protocol):
    """A screen is what fills the window. It handles events and draws frames until it is `done`."""

    @property
    def title(self) -> str: ...

    @property
    def done(self) -> bool: ...

    def resize(self, size: tuple[int, int], density: float) -> None:
        """Take a new `size` in pixels, with `density` pixels to a point. This is also called before the first frame."""

    def handle(self, event: pygame.Event) -> None:
        """Handle an event. The close button sends QUIT, and the screen may ask a question before it is `done`."""

    def frame(self, surface: pygame.Surface) -> None:
        """Advance by one frame, and paint the whole surface."""


@contextmanager
def _short_garbage_collections() -> Iterator[Callable[[], None]]:
    """Keep garbage collections short: searching the objects of imports and of numba takes 100 ms.

    This yields a function to call once a frame. After anything is compiled or loaded, it exempts all existing objects
    from collection.
    """
    requests = None

    def freeze_after_compiling() -> None:
        nonlocal requests
        if requests != KernelCache.requests:
            requests = KernelCache.requests
            gc.freeze()

    try:
        yield freeze_after_compiling
    finally:
        gc.unfreeze()


@contextmanager
def _fast_thread_switching() -> Iterator[None]:
    """Shorten Python's thread switch interval, for which the window may wait after each of pygame's many calls."""
    previous = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(previous)


def _size_and_density(window: pygame.Window) -> tuple[tuple[int, int], float]:
    return clamp_to_min_size(window.get_surface().size), pixel_density(window)


def show(screen: Screen, interrupted: Callable[[], bool] = lambda: False) -> None:
    """Show a screen until it is done, or until `interrupted`, which is called once a frame, returns true.

    Within a block of `open_window`, the window stays open for the next screen.
    """
    with (
        open_window(screen.title) as window,
        alive_while_compiling() as indicator,
        watchdog.checking(partial(indicator.on_long_loop, interrupted)),
        _fast_thread_switching(),
        _short_garbage_collections() as freeze_after_compiling,
    ):
        size, density = _size_and_density(window)
        screen.resize(size, density)
        timer = FrameTimer()
        while not (screen.done or interrupted()):
            # One at a time, so that what follows a screen's last event is left for the next.
            while not screen.done and (event := pygame.event.poll()):
                screen.handle(in_pixels(event, density))
            if screen.done:
                break
            indicator.begin_frame()
            if _size_and_density(window) != (size, density):
                size, density = _size_and_density(window)
                screen.resize(size, density)
            screen.frame(window.get_surface())
            window.flip()
            freeze_after_compiling()
            timer.wait()
