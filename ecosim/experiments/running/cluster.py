"""Running a sweep on a Dask cluster (`--scheduler`): how long it waits to connect, and the messages
about the cluster.
"""

import asyncio
import itertools
import logging
import multiprocessing
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ecosim.common.errors import InputError, RunError, describe_error
from ecosim.common.shell_quoting import how_to_install
from ecosim.experiments.running.job import Job, JobResult
from ecosim.experiments.running.process_pool import ProcessPool
from ecosim.experiments.running.worker_interface import POLL_SECONDS, WORKER_DIED, Workers

CONNECT_SECONDS = 5
# How often the cluster's threads are counted, since workers may join and leave.
RECOUNT_SECONDS = 2
_thread = threading.local()


@contextmanager
def dask_workers(address: str, warn: Callable[[str], None]) -> Iterator[Workers]:
    """Connect to the scheduler at `address` for the length of this block."""
    if not address.strip():
        raise InputError("--scheduler: it is empty, but it should be an address such as tcp://head:8786")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(f"--scheduler needs Dask: {how_to_install('cluster')}") from None
    try:
        asyncio.run(asyncio.wait_for(_check_is_scheduler(address), CONNECT_SECONDS))
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        cause = f"within {CONNECT_SECONDS} s" if isinstance(error, TimeoutError) else f"({describe_error(error, None)})"
        raise InputError(f"--scheduler: no Dask scheduler answers at {address} {cause}") from None
    # Dask would print a traceback when the scheduler goes away, which the sweep reports in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        yield _DaskWorkers(client, address, warn)


async def _check_is_scheduler(address: str) -> None:
    """A client's own timeout does not cover a port that accepts the connection and then says nothing."""
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as scheduler:
        if (await scheduler.identity())["type"] != "Scheduler":
            raise InputError("that is a worker's address")


def run_job_in_subprocess(job: Job) -> JobResult:
    """Do the job in a process that this thread of a Dask worker keeps for the purpose.

    A run needs Python's global random generator to itself, and the worker's own threads draw from it at any time.
    """
    if (pool := getattr(_thread, "pool", None)) is None:
        # Python lets a daemon, as most Dask workers are, start no process. This one ends with its parent anyway.
        multiprocessing.current_process().daemon = False
        pool = _thread.pool = ProcessPool(1)
    [result] = itertools.chain.from_iterable(pool.run_jobs([job]))
    return result


@dataclass(frozen=True)
class _DaskWorkers:
    client: Any
    address: str
    warn: Callable[[str], None]

    def start_workers(self, may_fork: bool) -> None:
        """A cluster's workers are started by whoever runs the cluster."""

    def run_jobs(self, jobs: Iterable[Job]) -> Iterator[list[JobResult]]:
        """Only twice as many jobs as the cluster has threads are sent ahead, since each carries its files."""
        from distributed import KilledWorker

        waiting, busy, done = iter(jobs), dict[Any, int](), queue.SimpleQueue[Any]()
        threads, counted = None, -float("inf")
        try:
            while True:
                if time.monotonic() > counted + RECOUNT_SECONDS:
                    before, threads, counted = threads, sum(self.client.nthreads().values()), time.monotonic()
                    if not threads and before != 0:
                        self.warn(
                            f"The scheduler at {self.address} has no workers. Waiting for some; Ctrl-C stops the sweep."
                        )
                for job in itertools.islice(waiting, max(2 * (threads or 1) - len(busy), 0)):
                    future = self.client.submit(run_job_in_subprocess, job, pure=False)
                    busy[future] = job.run
                    future.add_done_callback(done.put)
                if not busy:
                    return
                finished = []
                with suppress(queue.Empty):
                    run = busy.pop(future := done.get(timeout=POLL_SECONDS))
                    try:
                        finished.append(future.result())
                    except KilledWorker:
                        finished.append(JobResult(run, error=WORKER_DIED))
                yield finished
        except Exception as error:
            raise RunError(
                f"the cluster at {self.address} failed ({describe_error(error, None).strip().splitlines()[0]}). "
                "Its scheduler and workers all need ecosim installed. The finished runs are kept, and the same command "
                "continues the sweep."
            ) from None
