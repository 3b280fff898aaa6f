"""Process set-up that Python gets wrong by default: UTF-8 output, and a Ctrl-C that is never lost.

It is only for ecosim's own processes. A program that imports ecosim keeps its own handlers and streams.
"""

import _thread
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit code that shells use for Ctrl-C
_SECONDS_TO_RETRY = 0.05
# Not empty once Ctrl-C has been raised. An Event would take a lock, which a signal handler must not.
_pressed: list[bool] = []


class _CtrlC(KeyboardInterrupt):
    """The exception that Ctrl-C raises.

    It is a subclass because, if a plain KeyboardInterrupt leaves an `exec`, Python kills itself as it exits, even
    though the exception was handled.
    """


def use_utf8_streams() -> None:
    """Write UTF-8 to files and pipes. Windows would use a code page, and fail at the first letter that it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def exit_at_ctrl_c() -> None:
    """Make Ctrl-C end the process at once.

    This is for the imports and the exit, when nothing needs saving and an exception would end in a traceback.
    """

    def exit_now(*_: object) -> None:
        try:
            os.write(2, b"ecosim: interrupted\n")
        finally:
            os._exit(INTERRUPTED)

    signal.signal(signal.SIGINT, exit_now)


@contextmanager
def handling_signals(handler: Callable[..., None], *numbers: int) -> Iterator[None]:
    """Within this block, `handler` handles the signals with these numbers."""
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)


@contextmanager
def reliable_ctrl_c() -> Iterator[None]:
    """Make sure that Ctrl-C ends this block with KeyboardInterrupt, whatever code it interrupts.

    Python prints and then drops an exception that is raised in a finalizer or in a callback from C, as from LLVM while
    a kernel compiles. Such a Ctrl-C is raised again a moment later. Other code turns it into an error of its own, such
    as an ImportError, which is turned back here.
    """
    retries: list[threading.Timer] = []
    previous_hook = sys.unraisablehook

    def press_again(dropped: "sys.UnraisableHookArgs") -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            retries.append(threading.Timer(_SECONDS_TO_RETRY, _thread.interrupt_main))
            retries[-1].start()
        elif not _pressed:  # what Ctrl-C left half made may well fail in its finalizer
            previous_hook(dropped)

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
        sys.unraisablehook = previous_hook
    if _pressed:
        raise KeyboardInterrupt


def interrupt(*_: object) -> None:
    """Raise KeyboardInterrupt, so that `reliable_ctrl_c` knows of it."""
    _pressed.append(True)
    raise _CtrlC
