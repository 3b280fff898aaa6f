"""Running a sweep in processes on this machine (`--workers`): their default and maximum number, and how often a run is
tried again when its worker dies.

It is not built on a library, because those that were tried lose too much when a process dies. In `concurrent.futures`
and loky 3.7, one worker's death fails every pending job, which hides the run that caused it. In pebble 5.2, the death
of an idle worker can break the pool for good. With both loky and pebble, a busy worker outlives a sweep that is killed.
Making up for that takes as much code as this pool has, and the care about Ctrl-C and imports would still be needed.
"""

import ctypes
import gc
import multiprocessing
import os
import secrets
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from ecosim.common.console import use_utf8_streams
from ecosim.common.errors import InputError
from ecosim.experiments.running.job import Job, JobResult, run_job
from ecosim.experiments.running.mod_bundle import bundle_cache, remove_cache_folders
from ecosim.experiments.running.worker_interface import POLL_SECONDS, WORKER_DIED, Workers

MAX_WORKERS = 256
MAX_ATTEMPTS = 3
# Windows waits for at most 63 handles in one call.
MAX_PIPES_PER_WAIT = 60
_environment_lock = threading.Lock()


@contextmanager
def local_workers(count: int | None, runs: int, has_mods: bool) -> Iterator[Workers]:
    """A pool of up to `count` processes, or one for each core. Enter this block before the sweep is planned.

    A spawned worker has everything to import, so it is started now, and does that while the sweep is planned. A forked
    worker is better started afterwards, when it inherits the plugins and the compiled code that planning has loaded.
    But a process is not safe to fork once a mod has run in it, so with mods the workers are forked now.
    """
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"--workers: found {count}, but it should be from 1 to {MAX_WORKERS}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    max_workers = count or min(cores, MAX_WORKERS)
    with closing(ProcessPool(max_workers, initial_workers=min(max_workers, cores, runs))) as pool:
        if has_mods or not _can_fork():
            pool.start_workers(may_fork=True)
        yield pool


class ProcessPool:
    """Worker processes that each have a pipe of their own, and one job at a time.

    If a worker dies, only its job is tried again. `start_workers` starts `initial_workers` of them, and the others are
    spawned when a job needs one.
    """

    def __init__(self, max_workers: int, initial_workers: int = 0) -> None:
        self._max_workers, self._initial_workers = max_workers, initial_workers
        self._prefix = f"ecosim-{secrets.token_hex(8)}-"
        # Nothing is ever sent on this pipe. It closes when this process ends, even by a kill, and the workers see that.
        self._lifeline_reader, self._lifeline_writer = multiprocessing.Pipe(duplex=False)
        # A worker is known by this process's end of its pipe.
        self._processes: dict[Connection, BaseProcess] = {}
        self._idle: list[Connection] = []
        self._busy: dict[Connection, Job] = {}

    def start_workers(self, may_fork: bool) -> None:
        while len(self._processes) < self._initial_workers:
            self._idle.append(self._start_worker(fork=may_fork and _can_fork()))

    def run_jobs(self, jobs: Iterable[Job]) -> Iterator[list[JobResult]]:
        waiting, deaths, finished = deque(jobs), Counter[int](), list[JobResult]()
        while True:
            while waiting and len(self._busy) < self._max_workers:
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
                    self._reap(worker)
                    deaths[job.run] += 1
                    if deaths[job.run] < MAX_ATTEMPTS:
                        waiting.appendleft(job)
                    else:
                        finished.append(JobResult(job.run, error=WORKER_DIED))

    def _submit(self, job: Job) -> None:
        while self._idle and not self._processes[self._idle[-1]].is_alive():
            self._reap(self._idle.pop())
        worker = self._idle.pop() if self._idle else self._start_worker(fork=False)
        self._busy[worker] = job
        with suppress(OSError):  # the worker has died, and waiting for its result will show that
            worker.send(job)

    def _start_worker(self, fork: bool) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        context: Any = multiprocessing.get_context("fork" if fork else "spawn")
        inherited_writer = self._lifeline_writer if fork else None
        process = context.Process(
            target=_worker_main, args=(theirs, self._lifeline_reader, inherited_writer, self._prefix)
        )
        with _current_folder_ignored(), _ctrl_c_blocked(fork):
            process.start()
            theirs.close()
            self._processes[ours] = process
        return ours

    def _reap(self, worker: Connection) -> None:
        self._processes.pop(worker).join()
        worker.close()

    def close(self) -> None:
        self._lifeline_writer.close()
        for worker in list(self._processes):
            self._reap(worker)
        self._lifeline_reader.close()
        remove_cache_folders(self._prefix)


def _can_fork() -> bool:
    """Windows cannot fork, and forking is unsafe on macOS and in any process that has other threads."""
    return sys.platform == "linux" and len(sys._current_frames()) == 1


def _wait_for_any(workers: list[Connection]) -> list[Connection]:
    """The workers that have answered or died. It waits for `POLL_SECONDS` at most."""
    groups = [workers[first : first + MAX_PIPES_PER_WAIT] for first in range(0, len(workers), MAX_PIPES_PER_WAIT)]
    seconds = POLL_SECONDS if len(groups) == 1 else 0.005  # waiting for one group leaves the others idle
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
def _ctrl_c_blocked(fork: bool) -> Iterator[None]:
    """A process that starts in this block has Ctrl-C blocked, so that it cannot interrupt the process's imports."""
    if sys.platform == "win32":
        ignore_ctrl_c = ctypes.windll.kernel32.SetConsoleCtrlHandler
        ignore_ctrl_c(None, True)
        try:
            yield
        finally:
            ignore_ctrl_c(None, False)
        return
    if not fork:
        resource_tracker.ensure_running()  # otherwise spawning starts it, and that unblocks the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _worker_main(sweep: Connection, lifeline: Connection, inherited_writer: Connection | None, prefix: str) -> None:
    """Do jobs until the sweep ends, and then exit at once, even in the middle of one. Only the sweep heeds Ctrl-C."""

    def exit_with_sweep() -> None:
        with suppress(EOFError):
            lifeline.recv_bytes()
        bundle_cache.clear()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_utf8_streams()
    os.environ.pop("PYTHONSAFEPATH", None)  # it is not meant for programs that a mod starts
    bundle_cache.prefix = prefix
    if inherited_writer:
        inherited_writer.close()  # a forked worker's own copy would keep the lifeline open
    gc.freeze()  # what the imports made need never be searched for garbage
    (watcher := threading.Thread(target=exit_with_sweep, daemon=True)).start()
    with suppress(EOFError, ConnectionError):
        while True:
            sweep.send(run_job(sweep.recv()))
    watcher.join()
