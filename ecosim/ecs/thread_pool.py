"""The default number of threads in a run, and the pool in which they share the rows of a large table."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from ecosim.compiler.guards import watchdog

MAX_DEFAULT_THREADS = 8


def default_threads() -> int:
    return min(os.cpu_count() or 1, MAX_DEFAULT_THREADS)


class ThreadPool:
    """A pool of threads that stops the other jobs when one job fails."""

    def __init__(self, size: int) -> None:
        self._pool = ThreadPoolExecutor(size)

    def run(self, jobs: Sequence[Callable[[], object]]) -> None:
        """Run the first job on this thread and the others beside it. The error of the earliest job is raised."""
        threads: set[int] = set()

        def work(job: Callable[[], object]) -> None:
            threads.add(threading.get_ident())
            job()

        others = [self._pool.submit(work, job) for job in jobs[1:]]
        try:
            jobs[0]()
            for other in others:
                other.result()
        except BaseException:
            # They may be in an endless loop.
            while wait(others, timeout=0.05).not_done:
                watchdog.stopped_threads |= threads
            watchdog.stopped_threads -= threads
            raise
