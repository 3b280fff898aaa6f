"""The window's loop. It shows one screen after another: the gallery, the editor, a run."""

from collections.abc import Callable
from typing import Protocol

import pygame

from ecosim.view.display import open_window
from ecosim.view.layout import at_least_smallest
from ecosim.view.pace import Pace
from ecosim.view.waiting import alive_while_compiling, come_back


class Screen(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def done(self) -> bool: ...

    def resize(self, size: tuple[int, int]) -> None:
        """Called before the first frame too."""

    def handle(self, event: pygame.Event) -> None:
        """The window's close button comes as QUIT. The screen may ask a question before it is `done`."""

    def frame(self, surface: pygame.Surface) -> None:
        """Move on by a frame, and paint the whole surface."""


def show(screen: Screen, interrupted: Callable[[], bool] = lambda: False) -> None:
    """Show a screen until it is done, or until `interrupted`, which is asked once a frame.

    Within a block of `open_window` the window stays open for the next screen.
    """
    with open_window(screen.title) as window, alive_while_compiling():
        screen.resize(size := at_least_smallest(window.size))
        pace = Pace()
        while not (screen.done or interrupted()):
            # One at a time, so that what follows a screen's last event is left for the next.
            while not screen.done and (event := pygame.event.poll()):
                screen.handle(event)
            if screen.done:
                break
            come_back()
            if at_least_smallest(window.size) != size:
                screen.resize(size := at_least_smallest(window.size))
            screen.frame(window.get_surface())
            window.flip()
            pace.wait()
