"""The window's loop. It shows one screen after another: the gallery, the editor, a run."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import pygame

from ecosim.compiler.guards import watchdog
from ecosim.compiler.kernel import compile_timer
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import in_pixels, open_window, pixel_density
from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.painting.layout import at_least_smallest

_SECONDS_A_TURN = 0.0005


class Screen(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def done(self) -> bool: ...

    def resize(self, size: tuple[int, int], density: float) -> None:
        """`size` is in pixels, and `density` is how many make a point. It is called before the first frame too."""

    def handle(self, event: pygame.Event) -> None:
        """The window's close button comes as QUIT. The screen may ask a question before it is `done`."""

    def frame(self, surface: pygame.Surface) -> None:
        """Move on by a frame, and paint the whole surface."""


@contextmanager
def _short_collections() -> Iterator[Callable[[], None]]:
    """Searching what imports and numba have made for garbage takes 100 ms. The function exempts all that there is."""
    loaded = None

    def set_aside() -> None:
        nonlocal loaded
        if loaded != compile_timer.seconds:
            loaded = compile_timer.seconds
            gc.freeze()

    try:
        yield set_aside
    finally:
        gc.unfreeze()


@contextmanager
def _quick_turns() -> Iterator[None]:
    """After each of pygame's many calls that let other threads run, the window waits this long to get Python back."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SECONDS_A_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _measure(window: pygame.Window) -> tuple[tuple[int, int], float]:
    return at_least_smallest(window.get_surface().size), pixel_density(window)


def show(screen: Screen, interrupted: Callable[[], bool] = lambda: False) -> None:
    """Show a screen until it is done, or until `interrupted`, which is asked once a frame.

    Within a block of `open_window` the window stays open for the next screen.
    """
    with (
        open_window(screen.title) as window,
        alive_while_compiling() as waiting,
        watchdog.checking(partial(waiting.looping, interrupted)),
        _quick_turns(),
        _short_collections() as set_aside,
    ):
        size, density = _measure(window)
        screen.resize(size, density)
        pace = FrameTimer()
        while not (screen.done or interrupted()):
            # One at a time, so that what follows a screen's last event is left for the next.
            while not screen.done and (event := pygame.event.poll()):
                screen.handle(in_pixels(event, density))
            if screen.done:
                break
            waiting.begin_frame()
            if _measure(window) != (size, density):
                size, density = _measure(window)
                screen.resize(size, density)
            screen.frame(window.get_surface())
            window.flip()
            set_aside()
            pace.wait()
