"""The cards "Compiling the simulation" and "A mod is taking a long time": their text, when they appear, and after how
long a tick counts as stuck.

They keep the window responsive while its thread is blocked by compiling or by a mod's endless loop.

numba announces each of its passes in the thread that called the kernel, and a mod's compiled loops call back now and
then. The indicator handles the desktop's events at those moments, so it also covers a kernel that is first used late in
a run.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import pygame

from ecosim.common.compile_progress import progress, while_compiling
from ecosim.common.errors import StuckError
from ecosim.common.wording import shortened
from ecosim.view.desktop.display import open_window, pixel_density, window_if_open
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded, logo
from ecosim.view.painting.layout import ui_scale
from ecosim.view.painting.text import blit_at, label

# Leaving the window aborts a tick that has taken this long. A shorter tick is allowed to finish.
SECONDS_UNTIL_STUCK = 5.0
_SECONDS_BEFORE_SHOWING = 1.0
_SECONDS_BETWEEN_REDRAWS = 0.05
_SECONDS_PER_SWEEP = 2.0
_CLOSING_KEYS = pygame.K_q, pygame.K_ESCAPE


class BusyIndicator:
    """The indicator draws a progress card over the window, and lets the user close the window meanwhile."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._thread = threading.current_thread()
        self._next_redraw = 0.0
        self._hidden_window: pygame.Window | None = None
        # When the last frame began, or compiling last ended.
        self._since = time.monotonic()

    def begin_frame(self) -> None:
        """Note that a frame begins. A window that was closed while busy reappears, since its screen may ask to save."""
        self._since = time.monotonic()
        if self._hidden_window:
            self._hidden_window.show()
            self._hidden_window = None

    def on_compiling(self) -> None:
        self._since = time.monotonic()
        if progress.is_compiling:
            hint = "This happens once for each kind of world or mod. Q or Esc quits."
            self._show("Compiling the simulation", hint, shortened(str(progress), 60), progress.fraction_done)

    def on_long_loop(self, interrupted: Callable[[], bool]) -> None:
        """A mod's compiled loop calls this. A loop on another thread blocks no frame, so nothing is drawn for it."""
        if (seconds := time.monotonic() - self._since) > _SECONDS_BEFORE_SHOWING:
            self._show("A mod is taking a long time", "Q or Esc quits.", f"{seconds:.0f} s in this tick", None)
        if seconds > SECONDS_UNTIL_STUCK and (self._hidden_window or interrupted()):
            raise StuckError

    def _show(self, title: str, hint: str, detail: str, share: float | None) -> None:
        if threading.current_thread() is not self._thread or time.monotonic() < self._next_redraw:
            return
        window = window_if_open() or self._stack.enter_context(open_window("ecosim"))
        # A tick cannot be left half done, so the window is hidden at once and the program ends after this step.
        if _quit_requested():
            self._hidden_window = window
            window.hide()
        else:
            _draw(window.get_surface(), pixel_density(window), title, hint, detail, share)
            window.flip()
        self._next_redraw = time.monotonic() + _SECONDS_BETWEEN_REDRAWS


def _quit_requested() -> bool:
    """Return whether the user asked to quit. Q and Esc become QUIT events, and all events stay in the queue."""
    events = [
        pygame.Event(pygame.QUIT) if each.type == pygame.KEYDOWN and each.key in _CLOSING_KEYS else each
        for each in pygame.event.get()
    ]
    for each in events:
        pygame.event.post(each)
    return any(each.type == pygame.QUIT for each in events)


_active: list[BusyIndicator] = []  # the one indicator, while there is one


@contextmanager
def alive_while_compiling() -> Iterator[BusyIndicator]:
    """Show the busy indicator whenever numba compiles within this block.

    If there is no window when compiling begins, one is opened, and it stays for the rest of the block.
    """
    with ExitStack() as stack:
        if not _active:
            _active.append(indicator := BusyIndicator(stack))
            stack.callback(_active.clear)
            stack.enter_context(while_compiling(indicator.on_compiling))
        yield _active[0]


def _draw(surface: pygame.Surface, density: float, title: str, hint: str, detail: str, share: float | None) -> None:
    """Draw the progress card without any kernel, since a kernel would have to be compiled first."""

    def px(length: float) -> int:
        return round(length * ui_scale(surface.size, density))

    card = pygame.Rect(0, 0, px(500), px(200)).move_to(center=surface.get_rect().center)
    fill_rounded(surface, card.inflate(2, 2), theme.BUTTON_HOVER, px(13))
    fill_rounded(surface, card, theme.PANEL, px(12))
    blit_at(surface, logo(px(36)), midtop=(card.centerx, card.top + px(22)))
    blit_at(surface, label(title, px(20), theme.TEXT), midtop=(card.centerx, card.top + px(68)))
    blit_at(surface, label(hint, px(14), theme.TEXT_MUTED), midtop=(card.centerx, card.top + px(100)))
    blit_at(surface, label(detail, px(14), theme.TEXT), midtop=(card.centerx, card.top + px(158)))
    track = pygame.Rect(card.left + px(40), card.top + px(138), card.width - px(80), px(6))
    fill_rounded(surface, track, theme.BUTTON, px(3))
    # A light sweeps over what is left, since one step can take many seconds.
    done = round((share or 0) * track.width)
    along, light = abs(time.monotonic() / _SECONDS_PER_SWEEP % 2 - 1), min(px(80), track.width - done)
    sweep = track.move_to(width=light).move(done + along * (track.width - done - light), 0)
    fill_rounded(surface, sweep, theme.ACCENT if share is None else theme.BUTTON_HOVER, px(3))
    if done:
        fill_rounded(surface, track.move_to(width=done), theme.ACCENT, px(3))
