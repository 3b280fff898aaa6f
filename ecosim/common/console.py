"""Ctrl-C and the standard streams of ecosim's own processes. A program that imports ecosim keeps its own."""

import _thread
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_SECONDS_TO_RETRY = 0.05
# Not empty once Ctrl-C has been raised. An Event would take a lock, which a signal handler must not.
_pressed: list[bool] = []


class _CtrlC(KeyboardInterrupt):
    """If a plain KeyboardInterrupt leaves an `exec`, Python kills itself as it exits, even though it was handled."""


def use_utf8_streams() -> None:
    """Write UTF-8 to files and pipes. Windows would use a code page, and fail at the first letter that it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def exit_at_ctrl_c() -> None:
    """For the imports and the exit, when nothing needs saving and an exception would end in a traceback."""

    def leave(*_: object) -> None:
        try:
            os.write(2, b"ecosim: interrupted\n")
        finally:
            os._exit(INTERRUPTED)

    signal.signal(signal.SIGINT, leave)


@contextmanager
def handling_signals(handler: Callable[..., None], *numbers: int) -> Iterator[None]:
    theirs = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in theirs.items():
            signal.signal(number, before)


@contextmanager
def reliable_ctrl_c() -> Iterator[None]:
    """Ctrl-C ends this block with KeyboardInterrupt, wherever it strikes.

    Python prints and then drops an exception in a finalizer or in a callback from C, as from LLVM while a kernel
    compiles. Such a Ctrl-C is pressed again. Other code turns it into an error of its own, such as an ImportError.
    """
    retries: list[threading.Timer] = []
    their_hook = sys.unraisablehook

    def press_again(dropped: "sys.UnraisableHookArgs") -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            retries.append(threading.Timer(_SECONDS_TO_RETRY, _thread.interrupt_main))
            retries[-1].start()
        elif not _pressed:  # what Ctrl-C left half made may well fail in its finalizer
            their_hook(dropped)

    _pressed.clear()
    sys.unraisablehook = press_again
    try:
        with handling_signals(interrupt, signal.SIGINT):
            yield
    except Exception:
        if not _pressed:
            raise
    finally:
        for retry in retries:
            retry.cancel()
        sys.unraisablehook = their_hook
    if _pressed:
        raise KeyboardInterrupt


def interrupt(*_: object) -> None:
    """Raise KeyboardInterrupt, so that `reliable_ctrl_c` knows of it."""
    _pressed.append(True)
    raise _CtrlC
