"""Work on a live run that may be slow, done on another thread so that the window keeps answering."""

import ctypes
import gc
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

from ecosim.common.errors import StuckError
from ecosim.common.progress import progress
from ecosim.compiler.guards import watchdog
from ecosim.compiler.kernel import compile_timer
from ecosim.protocols.controls import ControllableRun
from ecosim.view.desktop import busy_indicator
from ecosim.view.playback.selection import Selection
from ecosim.view.playback.snapshots import ControlsSnapshot, SnapshotMemory

_SECONDS_UNANNOUNCED = 1.0, 0.06  # for routine work, and for what the user asked for
_SECONDS_BETWEEN_COLLECTIONS = 1.0

Result = TypeVar("Result")


def _working_time() -> float:
    """A clock that leaves out compiling."""
    return time.perf_counter() - compile_timer.seconds


class _BackgroundJob(NamedTuple):
    words: str
    work: Callable[[ControllableRun], Any]
    then: Callable[[Any], object]


class BackgroundJobs:
    """They are done in the order given. Meanwhile the window must leave the run alone, and read `shown` instead.

    A frame waits up to `patience` seconds for those it sends, so that a quick one is never seen to be away. With
    None they are done on the spot.
    """

    def __init__(self, bench: ControllableRun, patience: float | None) -> None:
        self._bench, self._patience = bench, patience
        self.shown: ControllableRun | ControlsSnapshot = bench
        self.selection = Selection()
        self._shelves = SnapshotMemory(), SnapshotMemory()
        self._waiting: deque[_BackgroundJob] = deque()
        self._under_way: Future[Any] | None = None
        self._thread = ThreadPoolExecutor(1, "errands")
        self._began = self._waited = self._collected = 0.0
        # The words of what was finished in this frame. More of the same is the same wait.
        self._just_done = ""
        # Of the errand that is under way: its thread, when it began, and whether the user has since asked to leave.
        self._worker, self._started, self._is_in_the_way, self._is_stopped = 0, 0.0, False, False

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def notice(self) -> str | None:
        words = next((errand.words for errand in self._waiting if errand.words), "")
        late = time.perf_counter() > self._began + _SECONDS_UNANNOUNCED[bool(words)]
        if self.busy and late and progress.is_compiling:
            return f"Compiling {progress}\N{HORIZONTAL ELLIPSIS}"
        if self._is_stuck:
            return "This tick is taking a long time. Leave the run to stop it."
        return f"{words or 'Simulating'}\N{HORIZONTAL ELLIPSIS}" if self.busy and late else None

    @property
    def _is_stuck(self) -> bool:
        is_routine = self._under_way is not None and not (self._waiting[0].words or progress.is_compiling)
        return is_routine and _working_time() - self._started > busy_indicator.SECONDS_UNTIL_STUCK

    def make_way(self) -> None:
        """The user wants to leave, so the tick that is under way is broken off if it proves to be stuck."""
        self._is_in_the_way = True

    def send(
        self, words: str, work: Callable[[ControllableRun], Result], then: Callable[[Result], object] = lambda _: None
    ) -> None:
        """`then` is called on the window's thread. One with no `words` is routine, and is not waited for."""
        if self._patience is None:
            then(work(self._bench))
            return
        if not self._waiting and not (words and words == self._just_done):
            self._began = time.perf_counter()
        self._waiting.append(_BackgroundJob(words, work, then))
        self._see_to(self._patience - self._waited if words else 0)

    def collect(self) -> None:
        """Call this once a frame."""
        self._see_to(0)

    def end_frame(self) -> None:
        self._waited, self._just_done = 0.0, ""

    def finish(self) -> None:
        """Nothing that the user asked for is lost by leaving, unless a second Ctrl-C insists."""
        with self._thread:
            try:
                while self._waiting:
                    self.make_way()
                    self._see_to(0.2)
            except KeyboardInterrupt:
                self._stop()
                raise

    def _stop(self) -> None:
        """Python code on the other thread gets the exception at once, and compiled code gets it from `_check`."""
        if self._under_way and not (self._under_way.done() or self._is_stopped):
            self._is_stopped = True
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._worker), ctypes.py_object(StuckError))

    def _check(self) -> None:
        """A system may have shared its entities between further threads."""
        if self._is_stopped:
            raise StuckError

    def _see_to(self, seconds: float) -> None:
        began = time.perf_counter()
        while self._waiting:
            fresh = self._under_way is None
            if self._under_way is None:
                self.shown = ControlsSnapshot(
                    self._bench, self.selection.entity, self.selection.in_other, self._shelves
                )
                self._started, self._is_in_the_way, self._is_stopped = _working_time(), False, False
                self._under_way = self._thread.submit(self._work_through, self._waiting[0])
            if self._is_in_the_way and self._is_stuck:
                self._stop()
            left = began + seconds - time.perf_counter()
            if (fresh and left <= 0) or not wait([self._under_way], max(left, 0)).done:
                break
            done, self._under_way, self.shown = self._under_way, None, self._bench
            self._just_done, _, then = self._waiting.popleft()
            then(done.result())
        self._waited += time.perf_counter() - began

    def _work_through(self, errand: _BackgroundJob) -> Any:
        # A world that is replaced or dropped is garbage of few objects but many bytes, so Python is slow to look.
        if errand.words and time.perf_counter() > self._collected + _SECONDS_BETWEEN_COLLECTIONS:
            self._collected = time.perf_counter()
            gc.collect()
        self._worker = threading.get_ident()
        with watchdog.checking(self._check):
            result, bench = errand.work(self._bench), self._bench
        # The first look reads the replay, fills painters' caches, and may load a world for its dials.
        if errand.words or bench.tick < bench.span[1] or bench.other_branch:
            for source in filter(None, (bench, bench.other_branch)):
                source.frame()
        bench.live_settings()
        return result
