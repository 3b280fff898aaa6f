"""How the terminal shows messages, progress bars and the "Compiling" line, and how Ctrl-C or SIGTERM stops a run.

Results go to stdout, and everything else to stderr.
"""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from numba.core.compiler_lock import global_compiler_lock

from ecosim.common.compile_progress import progress, while_compiling
from ecosim.common.console import handling_signals, interrupt


def notify(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, *, is_wanted: bool = True) -> Iterator[Callable[[float, float], None]]:
    """Yield a function that takes the work done and its total. It draws a bar only if stderr is a terminal."""
    if not (is_wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as bar:
        task = bar.add_task(escape(title))
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


@contextmanager
def showing_compilation() -> Iterator[None]:
    """On a terminal, one line tells what is being compiled. It is wiped before anything else can be printed."""
    terminal, process, shown = sys.stderr, os.getpid(), ""

    def show() -> None:
        nonlocal shown
        line, width = f"Compiling {progress}" if progress.is_compiling else "", shutil.get_terminal_size().columns - 1
        if line != shown and os.getpid() == process:  # a sweep's workers may be copies of this process
            print(f"\r{(shown := line)[:width]:{width}}\r", end="", file=terminal, flush=True)

    with while_compiling(show) if terminal.isatty() else nullcontext():
        yield


def is_compiling() -> bool:
    """Whether this thread is in the middle of compiling or loading a kernel."""
    return bool(global_compiler_lock.is_locked())


@contextmanager
def catching_interrupts(at_once: Callable[[], bool] = lambda: False) -> Iterator[Callable[[], bool]]:
    """Within this block Ctrl-C and SIGTERM only ask the run to stop. Yield a function that says whether one has.

    A second Ctrl-C interrupts immediately, and so does the first while `at_once()` is true.
    """
    is_requested = False

    def on_signal(*_: object) -> None:
        nonlocal is_requested
        if is_requested or at_once():
            interrupt()
        is_requested = True

    with handling_signals(on_signal, signal.SIGINT, signal.SIGTERM):
        yield lambda: is_requested
