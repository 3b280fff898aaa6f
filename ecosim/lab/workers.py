"""Running jobs in worker processes on this machine."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from ecosim.errors import InputError
from ecosim.lab.parcel import shelf
from ecosim.lab.running import Job, Outcome, perform

MOST_WORKERS = 256
TRIES = 3
DIED = "its worker process died every time, as when a mod crashes or memory runs out"
# How often a sweep that is waiting looks up, in seconds.
GLANCE = 0.5

# Takes jobs, and gives the outcomes since it last gave any: perhaps none, but at least once a glance.
Workers = Callable[[Iterable[Job]], Iterator[list[Outcome]]]


@contextmanager
def local_workers(count: int | None, runs: int) -> Iterator[Workers]:
    """Up to `count` processes, or one for each core. They end with this block or process."""
    if count is not None and not 1 <= count <= MOST_WORKERS:
        raise InputError(f"--workers: found {count}, but it should be from 1 to {MOST_WORKERS}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = Pool(count or min(cores, MOST_WORKERS))
    try:
        pool.warm_up(min(cores, runs))
        yield pool.outcomes
    finally:
        pool.close()


class Pool:
    """An executor for each process: a death breaks its whole executor, and would hide which run was the cause."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._context = multiprocessing.get_context("spawn")
        self._their_end, self._lifeline = self._context.Pipe(duplex=False)
        self._idle: list[ProcessPoolExecutor] = []
        self._busy: dict[Future[Outcome], tuple[ProcessPoolExecutor, Job]] = {}

    def warm_up(self, count: int) -> None:
        """Start some now, so that they load while the sweep is being planned. The others start when needed."""
        self._idle = [self._new() for _ in range(min(count, self._count))]
        for worker in self._idle:
            worker.submit(gc.freeze)  # what the imports made need never be searched for garbage

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[list[Outcome]]:
        waiting, deaths, finished = deque(jobs), Counter[int](), list[Outcome]()
        while True:
            while waiting and len(self._busy) < self._count:
                self._submit(waiting.popleft())
            yield finished
            if not self._busy:
                return
            finished = []
            for future in wait(self._busy, GLANCE, FIRST_COMPLETED).done:
                worker, job = self._busy.pop(future)
                try:
                    finished.append(future.result())
                    self._idle.append(worker)
                except BrokenProcessPool:
                    worker.shutdown()
                    deaths[job.run] += 1
                    if deaths[job.run] < TRIES:
                        waiting.appendleft(job)
                    else:
                        finished.append(Outcome(job.run, error=DIED))

    def _submit(self, job: Job) -> None:
        while True:
            worker = self._idle.pop() if self._idle else self._new()
            with suppress(BrokenProcessPool):  # it died while idle
                self._busy[worker.submit(perform, job)] = worker, job
                return

    def _new(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, self._context, _serve, (self._their_end,))

    def close(self) -> None:
        self._lifeline.close()
        for worker in [*self._idle, *(worker for worker, _ in self._busy.values())]:
            worker.shutdown()
        self._their_end.close()


def _serve(lifeline: Connection) -> None:
    """Leave Ctrl-C to the sweep, and end as soon as it does, even if it is killed."""

    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv_bytes()
        shelf.clear()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
