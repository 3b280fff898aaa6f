"""Does a live run's slow work on another thread: when the "Simulating" notice appears, and aborting a stuck tick.

The window stays responsive meanwhile.
"""

import ctypes
import gc
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

from ecosim.common.compile_progress import progress
from ecosim.common.errors import StuckError
from ecosim.compiler.guards import watchdog
from ecosim.compiler.kernel import compile_timer
from ecosim.protocols.controls import ControllableRun
from ecosim.view.desktop import busy_indicator
from ecosim.view.playback.selection import Selection
from ecosim.view.playback.snapshots import ControlsSnapshot, SnapshotMemory

_SECONDS_BEFORE_NOTICE = 1.0, 0.06  # for routine ticks, and for a job that the user asked for
_SECONDS_BETWEEN_COLLECTIONS = 1.0

Result = TypeVar("Result")


def _working_time() -> float:
    """Return the seconds on a clock that stops while numba compiles."""
    return time.perf_counter() - compile_timer.seconds


class _BackgroundJob(NamedTuple):
    """A job is some `work` for the other thread, and what to do with its result on the window's thread."""

    description: str
    work: Callable[[ControllableRun], Any]
    on_done: Callable[[Any], object]


class BackgroundJobs:
    """This queue runs jobs in order. Meanwhile the window must not touch the run, and reads `shown` instead.

    `shown` is the run itself while no job is running, and otherwise a snapshot. A frame waits up to `max_wait` seconds
    for the jobs that it submits, so that a quick job causes no visible delay. With None, jobs run at once on the
    calling thread.
    """

    def __init__(self, controller: ControllableRun, max_wait: float | None) -> None:
        self._controller, self._max_wait = controller, max_wait
        self.shown: ControllableRun | ControlsSnapshot = controller
        self.selection = Selection()
        self._memories = SnapshotMemory(), SnapshotMemory()
        self._queue: deque[_BackgroundJob] = deque()
        self._running: Future[Any] | None = None
        self._executor = ThreadPoolExecutor(1, "background job")
        self._wait_began = self._waited = self._last_collection = 0.0
        # The description of the job that finished in this frame. Another like it counts as the same wait.
        self._just_done = ""
        # The running job's thread and start time, whether the user has asked to leave, and whether it was aborted.
        self._worker, self._job_began, self._wants_to_leave, self._is_aborted = 0, 0.0, False, False

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    @property
    def notice(self) -> str | None:
        """The text that tells the user what the window is waiting for, once the wait is long enough to notice."""
        description = next((job.description for job in self._queue if job.description), "")
        late = time.perf_counter() > self._wait_began + _SECONDS_BEFORE_NOTICE[bool(description)]
        if self.busy and late and progress.is_compiling:
            return f"Compiling {progress}\N{HORIZONTAL ELLIPSIS}"
        if self._is_stuck:
            return "This tick is taking a long time. Leave the run to stop it."
        return f"{description or 'Simulating'}\N{HORIZONTAL ELLIPSIS}" if self.busy and late else None

    @property
    def _is_stuck(self) -> bool:
        is_routine = self._running is not None and not (self._queue[0].description or progress.is_compiling)
        return is_routine and _working_time() - self._job_began > busy_indicator.SECONDS_UNTIL_STUCK

    def request_leave(self) -> None:
        """Note that the user wants to leave, so that the running tick is aborted if it proves to be stuck."""
        self._wants_to_leave = True

    def submit(
        self,
        description: str,
        work: Callable[[ControllableRun], Result],
        on_done: Callable[[Result], object] = lambda _: None,
    ) -> None:
        """Queue a job. `on_done` gets its result on the window's thread.

        `description` is shown to the user if the job is slow. A job with none is a routine tick, and the frame does not
        wait for it.
        """
        if self._max_wait is None:
            on_done(work(self._controller))
            return
        if not self._queue and not (description and description == self._just_done):
            self._wait_began = time.perf_counter()
        self._queue.append(_BackgroundJob(description, work, on_done))
        self._process(self._max_wait - self._waited if description else 0)

    def collect(self) -> None:
        """Handle the jobs that have finished, and start the next. Call this once a frame."""
        self._process(0)

    def end_frame(self) -> None:
        self._waited, self._just_done = 0.0, ""

    def finish(self) -> None:
        """Wait for all jobs, so that leaving loses nothing that the user asked for. A second Ctrl-C aborts them."""
        with self._executor:
            try:
                while self._queue:
                    self.request_leave()
                    self._process(0.2)
            except KeyboardInterrupt:
                self._abort()
                raise

    def _abort(self) -> None:
        """Raise StuckError in the worker. Python code gets it at once, and compiled code from `_raise_if_aborted`."""
        if self._running and not (self._running.done() or self._is_aborted):
            self._is_aborted = True
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._worker), ctypes.py_object(StuckError))

    def _raise_if_aborted(self) -> None:
        """Compiled loops call this, also on any further threads that a system has shared its entities between."""
        if self._is_aborted:
            raise StuckError

    def _process(self, seconds: float) -> None:
        """Start jobs and handle their results, waiting up to `seconds` in all."""
        began = time.perf_counter()
        while self._queue:
            just_started = self._running is None
            if self._running is None:
                self.shown = ControlsSnapshot(
                    self._controller, self.selection.entity, self.selection.in_other_branch, self._memories
                )
                self._job_began, self._wants_to_leave, self._is_aborted = _working_time(), False, False
                self._running = self._executor.submit(self._run_job, self._queue[0])
            if self._wants_to_leave and self._is_stuck:
                self._abort()
            remaining = began + seconds - time.perf_counter()
            if (just_started and remaining <= 0) or not wait([self._running], max(remaining, 0)).done:
                break
            done, self._running, self.shown = self._running, None, self._controller
            self._just_done, _, on_done = self._queue.popleft()
            on_done(done.result())
        self._waited += time.perf_counter() - began

    def _run_job(self, job: _BackgroundJob) -> Any:
        # A world that is replaced or dropped is many bytes in few objects, so Python would collect it late.
        if job.description and time.perf_counter() > self._last_collection + _SECONDS_BETWEEN_COLLECTIONS:
            self._last_collection = time.perf_counter()
            gc.collect()
        self._worker = threading.get_ident()
        with watchdog.checking(self._raise_if_aborted):
            result, controller = job.work(self._controller), self._controller
        # Do the slow first reads here: they read the replay, fill painters' caches, and may load a world.
        if job.description or controller.tick < controller.span[1] or controller.other_branch:
            for source in filter(None, (controller, controller.other_branch)):
                source.frame()
        controller.live_settings()
        return result
