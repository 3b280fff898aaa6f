"""Running jobs in worker processes on this machine."""

import ctypes
import gc
import multiprocessing
import os
import secrets
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from ecosim.common.console import use_utf8_streams
from ecosim.common.errors import InputError
from ecosim.experiments.running.job import Job, JobResult, run_job
from ecosim.experiments.running.mod_bundle import clear_shelves, shelf

MOST_WORKERS = 256
TRIES = 3
DIED = "its worker process died every time, as when a mod crashes or memory runs out"
# How often a sweep that is waiting looks up, in seconds.
GLANCE = 0.5
# Windows waits for at most 63 things in one call.
MOST_AWAITED = 60
_environment_lock = threading.Lock()

# Takes jobs, and gives the outcomes since it last gave any: perhaps none, but at least once a glance.
Workers = Callable[[Iterable[Job]], Iterator[list[JobResult]]]


@contextmanager
def local_workers(count: int | None, runs: int) -> Iterator[Workers]:
    """Up to `count` processes, or one for each core. They end with this block or process."""
    if count is not None and not 1 <= count <= MOST_WORKERS:
        raise InputError(f"--workers: found {count}, but it should be from 1 to {MOST_WORKERS}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ProcessPool(count or min(cores, MOST_WORKERS))
    try:
        pool.start_workers(min(cores, runs))
        yield pool.run_jobs
    finally:
        pool.close()


class ProcessPool:
    """A pipe to each process. In an executor one death breaks them all, which would hide which run was the cause."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._prefix = f"ecosim-{secrets.token_hex(8)}-"
        self._their_end, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._processes: dict[Connection, BaseProcess] = {}
        self._idle: list[Connection] = []
        self._busy: dict[Connection, Job] = {}

    def start_workers(self, count: int) -> None:
        """Start some before the sweep is planned. The others start when needed.

        No mod has run yet, so on Linux a copy of this process is safe unless it has threads. It has nothing to import.
        """
        copy = sys.platform == "linux" and len(sys._current_frames()) == 1
        self._idle = [self._new(copy) for _ in range(min(count, self._count))]

    def run_jobs(self, jobs: Iterable[Job]) -> Iterator[list[JobResult]]:
        waiting, deaths, finished = deque(jobs), Counter[int](), list[JobResult]()
        while True:
            while waiting and len(self._busy) < self._count:
                self._submit(waiting.popleft())
            yield finished
            if not self._busy:
                return
            finished = []
            for worker in _wait_for_any(list(self._busy)):
                job = self._busy.pop(worker)
                try:
                    finished.append(worker.recv())
                    self._idle.append(worker)
                except (EOFError, OSError):
                    self._bury(worker)
                    deaths[job.run] += 1
                    if deaths[job.run] < TRIES:
                        waiting.appendleft(job)
                    else:
                        finished.append(JobResult(job.run, error=DIED))

    def _submit(self, job: Job) -> None:
        while self._idle and not self._processes[self._idle[-1]].is_alive():
            self._bury(self._idle.pop())
        worker = self._idle.pop() if self._idle else self._new(copy=False)
        self._busy[worker] = job
        with suppress(OSError):  # it has died, which waiting for it will show
            worker.send(job)

    def _new(self, copy: bool) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        context: Any = multiprocessing.get_context("fork" if copy else "spawn")
        inherited = self._lifeline if copy else None
        process = context.Process(target=_serve, args=(theirs, self._their_end, inherited, self._prefix))
        with _current_folder_ignored(), _ctrl_c_held(copy):
            process.start()
            theirs.close()
            self._processes[ours] = process
        return ours

    def _bury(self, worker: Connection) -> None:
        self._processes.pop(worker).join()
        worker.close()

    def close(self) -> None:
        self._lifeline.close()
        for worker in list(self._processes):
            self._bury(worker)
        self._their_end.close()
        clear_shelves(self._prefix)


def _wait_for_any(workers: list[Connection]) -> list[Connection]:
    """Those that have answered or died. It waits a glance at most."""
    groups = [workers[first : first + MOST_AWAITED] for first in range(0, len(workers), MOST_AWAITED)]
    seconds = GLANCE if len(groups) == 1 else 0.005  # waiting for one group leaves the others idle
    try:
        return [cast(Connection, worker) for group in groups for worker in wait(group, seconds)]
    except InterruptedError:  # on Windows, Ctrl-C ends the wait even though its handler only takes a note
        return []


@contextmanager
def _current_folder_ignored() -> Iterator[None]:
    """A new Python would import from the current folder first, and take a user's signal.py for its own."""
    with _environment_lock:
        before = os.environ.get("PYTHONSAFEPATH")
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            yield
        finally:
            del os.environ["PYTHONSAFEPATH"]
            os.environ.update({} if before is None else {"PYTHONSAFEPATH": before})


@contextmanager
def _ctrl_c_held(copy: bool) -> Iterator[None]:
    """A process that starts in this block holds Ctrl-C back too, through the imports that come before `_serve`."""
    if sys.platform == "win32":
        ignore_ctrl_c = ctypes.windll.kernel32.SetConsoleCtrlHandler
        ignore_ctrl_c(None, True)
        try:
            yield
        finally:
            ignore_ctrl_c(None, False)
        return
    if not copy:
        resource_tracker.ensure_running()  # else spawning starts it, which lets the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(sweep: Connection, lifeline: Connection, inherited: Connection | None, prefix: str) -> None:
    """Leave Ctrl-C to the sweep, and end as soon as it does, even if it is killed."""

    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv_bytes()
        shelf.clear()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_utf8_streams()
    os.environ.pop("PYTHONSAFEPATH", None)  # it is not meant for programs that a mod starts
    shelf.prefix = prefix
    if inherited:
        inherited.close()
    gc.freeze()  # what the imports made need never be searched for garbage
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    with suppress(EOFError, ConnectionError):
        while True:
            sweep.send(run_job(sweep.recv()))
    watcher.join()
