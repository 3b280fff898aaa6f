"""Work on a live run that may be slow, done on another thread so that the window keeps answering."""

import gc
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

from ecosim.protocols.workbench import Workbench
from ecosim.view.playing.selection import Selection
from ecosim.view.playing.stills import Shelf, StillBench

_SECONDS_UNANNOUNCED = 1.0, 0.06  # for routine work, and for what the user asked for
_SECONDS_BETWEEN_COLLECTIONS = 1.0

Result = TypeVar("Result")


class _Errand(NamedTuple):
    words: str
    work: Callable[[Workbench], Any]
    then: Callable[[Any], object]


class Errands:
    """They are done in the order given. Meanwhile the window must leave the run alone, and read `shown` instead.

    A frame waits up to `patience` seconds for those it sends, so that a quick one is never seen to be away. With
    None they are done on the spot.
    """

    def __init__(self, bench: Workbench, patience: float | None) -> None:
        self._bench, self._patience = bench, patience
        self.shown: Workbench | StillBench = bench
        self.selection = Selection()
        self._shelves = Shelf(), Shelf()
        self._waiting: deque[_Errand] = deque()
        self._under_way: Future[Any] | None = None
        self._thread = ThreadPoolExecutor(1, "errands")
        self._began = self._waited = self._collected = 0.0
        # The words of what was finished in this frame. More of the same is the same wait.
        self._just_done = ""

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def notice(self) -> str | None:
        words = next((errand.words for errand in self._waiting if errand.words), "")
        late = time.perf_counter() > self._began + _SECONDS_UNANNOUNCED[bool(words)]
        return f"{words or 'Simulating'}\N{HORIZONTAL ELLIPSIS}" if self.busy and late else None

    def send(
        self, words: str, work: Callable[[Workbench], Result], then: Callable[[Result], object] = lambda _: None
    ) -> None:
        """`then` is called on the window's thread. One with no `words` is routine, and is not waited for."""
        if self._patience is None:
            then(work(self._bench))
            return
        if not self._waiting and not (words and words == self._just_done):
            self._began = time.perf_counter()
        self._waiting.append(_Errand(words, work, then))
        self._see_to(self._patience - self._waited if words else 0)

    def collect(self) -> None:
        """Call this once a frame."""
        self._see_to(0)

    def end_frame(self) -> None:
        self._waited, self._just_done = 0.0, ""

    def finish(self) -> None:
        """Nothing that the user asked for is lost by leaving."""
        with self._thread:
            while self._waiting:
                self._see_to(1.0)

    def _see_to(self, seconds: float) -> None:
        began = time.perf_counter()
        while self._waiting:
            fresh = self._under_way is None
            if self._under_way is None:
                self.shown = StillBench(self._bench, self.selection.entity, self.selection.in_other, self._shelves)
                self._under_way = self._thread.submit(self._work_through, self._waiting[0])
            left = began + seconds - time.perf_counter()
            if (fresh and left <= 0) or not wait([self._under_way], max(left, 0)).done:
                break
            done, self._under_way, self.shown = self._under_way, None, self._bench
            self._just_done, _, then = self._waiting.popleft()
            then(done.result())
        self._waited += time.perf_counter() - began

    def _work_through(self, errand: _Errand) -> Any:
        # A world that is replaced or dropped is garbage of few objects but many bytes, so Python is slow to look.
        if errand.words and time.perf_counter() > self._collected + _SECONDS_BETWEEN_COLLECTIONS:
            self._collected = time.perf_counter()
            gc.collect()
        result, bench = errand.work(self._bench), self._bench
        # The first look reads the replay, fills painters' caches, and may load a world for its dials.
        if errand.words or bench.tick < bench.span[1] or bench.other:
            for source in filter(None, (bench, bench.other)):
                source.frame()
        bench.dials()
        return result
