"""Keeps the window alive while its own thread is held up: by numba's compiling, or by a mod's endless loop.

numba announces each of its passes in the thread that called the kernel, and a mod's compiled loops look up now and
then. Those are the moments to answer the desktop, so a kernel that is first used late in a run is covered too.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import pygame

from ecosim.common.errors import StuckError
from ecosim.common.progress import progress, while_compiling
from ecosim.common.wording import shortened
from ecosim.view.desktop.display import open_window, pixel_density, window_if_open
from ecosim.view.painting import theme
from ecosim.view.painting.icons import emblem, plate
from ecosim.view.painting.layout import scale_of
from ecosim.view.painting.text import label, put

# Leaving the window breaks off a tick that has taken this long. Any other is waited for.
SECONDS_UNTIL_STUCK = 5.0
_SECONDS_UNANNOUNCED = 1.0
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_A_SWEEP = 2.0
_CLOSING_KEYS = pygame.K_q, pygame.K_ESCAPE


class BusyIndicator:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._thread = threading.current_thread()
        self._due = 0.0
        self._hidden: pygame.Window | None = None
        # When the last frame began, or compiling last ended.
        self._since = time.monotonic()

    def begin_frame(self) -> None:
        """If the window was closed during a wait, it is shown again: its screen has a question to ask first."""
        self._since = time.monotonic()
        if self._hidden:
            self._hidden.show()
            self._hidden = None

    def compiling(self) -> None:
        self._since = time.monotonic()
        if progress.is_compiling:
            hint = "This happens once for each kind of world or mod. Q or Esc quits."
            self._show("Compiling the simulation", hint, shortened(str(progress), 60), progress.fraction_done)

    def looping(self, interrupted: Callable[[], bool]) -> None:
        """For a mod's compiled loop to call. One on another thread holds up no frame, so it is left alone."""
        if (seconds := time.monotonic() - self._since) > _SECONDS_UNANNOUNCED:
            self._show("A mod is taking a long time", "Q or Esc quits.", f"{seconds:.0f} s in this tick", None)
        if seconds > SECONDS_UNTIL_STUCK and (self._hidden or interrupted()):
            raise StuckError

    def _show(self, title: str, hint: str, detail: str, share: float | None) -> None:
        if threading.current_thread() is not self._thread or time.monotonic() < self._due:
            return
        window = window_if_open() or self._stack.enter_context(open_window("ecosim"))
        # A tick cannot be left half made, so the window goes at once and the program when this step is over.
        if _is_closed():
            self._hidden = window
            window.hide()
        else:
            _draw(window.get_surface(), pixel_density(window), title, hint, detail, share)
            window.flip()
        self._due = time.monotonic() + _SECONDS_BETWEEN_LOOKS


def _is_closed() -> bool:
    """Q and Esc become the close button. All else waits its turn."""
    events = [
        pygame.Event(pygame.QUIT) if each.type == pygame.KEYDOWN and each.key in _CLOSING_KEYS else each
        for each in pygame.event.get()
    ]
    for each in events:
        pygame.event.post(each)
    return any(each.type == pygame.QUIT for each in events)


_waiting: list[BusyIndicator] = []


@contextmanager
def alive_while_compiling() -> Iterator[BusyIndicator]:
    """If there is no window when compiling begins, one is opened, and it stays for the rest of the block."""
    with ExitStack() as stack:
        if not _waiting:
            _waiting.append(waiting := BusyIndicator(stack))
            stack.callback(_waiting.clear)
            stack.enter_context(while_compiling(waiting.compiling))
        yield _waiting[0]


def _draw(surface: pygame.Surface, density: float, title: str, hint: str, detail: str, share: float | None) -> None:
    """With no kernel, since that would have to be compiled first."""

    def px(length: float) -> int:
        return round(length * scale_of(surface.size, density))

    card = pygame.Rect(0, 0, px(500), px(200)).move_to(center=surface.get_rect().center)
    plate(surface, card.inflate(2, 2), theme.BUTTON_LIT, px(13))
    plate(surface, card, theme.PANEL, px(12))
    put(surface, emblem(px(36)), midtop=(card.centerx, card.top + px(22)))
    put(surface, label(title, px(20), theme.INK), midtop=(card.centerx, card.top + px(68)))
    put(surface, label(hint, px(14), theme.MUTED), midtop=(card.centerx, card.top + px(100)))
    put(surface, label(detail, px(14), theme.INK), midtop=(card.centerx, card.top + px(158)))
    track = pygame.Rect(card.left + px(40), card.top + px(138), card.width - px(80), px(6))
    plate(surface, track, theme.BUTTON, px(3))
    # A light sweeps over what is left, since one step can take many seconds.
    done = round((share or 0) * track.width)
    along, light = abs(time.monotonic() / _SECONDS_A_SWEEP % 2 - 1), min(px(80), track.width - done)
    sweep = track.move_to(width=light).move(done + along * (track.width - done - light), 0)
    plate(surface, sweep, theme.ACCENT if share is None else theme.BUTTON_LIT, px(3))
    if done:
        plate(surface, track.move_to(width=done), theme.ACCENT, px(3))
