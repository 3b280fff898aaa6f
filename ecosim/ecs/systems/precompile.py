"""Compiling built-in systems on the other cores during a first run, and how many processes do so.

numba compiles on one thread, so the work goes to processes of their own. They only fill the cache. This process never
waits for them: it takes the systems from the front of the list and they from the back, and whoever comes second to
one finds it in the cache. So if they fail, or cannot start, a first run is merely slower.
"""

import atexit
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

import numba

from ecosim.ecs.systems.driver import Driver
from ecosim.ecs.systems.loops import LoopSignature, compiled_loop, dependencies_of

# More than this would mostly compile the same helpers side by side.
MAX_WORKERS = 3

_workers: list[subprocess.Popen[bytes]] = []


class CompileJob(NamedTuple):
    """A system function, by where it is defined, and what it is to be compiled for."""

    module: str
    name: str
    parts: tuple[type | FunctionType, ...]
    signature: LoopSignature


def compile_ahead(jobs: Sequence[CompileJob], cores: int) -> None:
    """Start workers, unless some are at work already. `cores` counts the one that this process uses."""
    _workers[:] = [worker for worker in _workers if worker.poll() is None]
    count = 0 if _workers else min(cores - 1, MAX_WORKERS, len(jobs) // 2)
    folder = str(Path(__file__).parents[3])
    environment = os.environ | {"PYTHONPATH": folder, "NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    for number in range(count):
        # Each does its own share first, and then whatever the others have left.
        backwards = jobs[::-1]
        order = sorted(range(len(jobs)), key=lambda index: index % count != number)
        with suppress(OSError), tempfile.TemporaryFile() as orders:
            pickle.dump((number, [backwards[index] for index in order]), orders)
            orders.seek(0)
            # -P keeps the files of the current folder from being imported.
            command = sys.executable, "-P", "-c", f"import {__name__} as worker; worker.work()"
            quiet = subprocess.DEVNULL
            _workers.append(subprocess.Popen(command, stdin=orders, stdout=quiet, stderr=quiet, env=environment))


def work() -> None:
    number, jobs = pickle.load(sys.stdin.buffer)
    if number == 0:
        Driver.compile()
    for job in jobs:
        function = getattr(importlib.import_module(job.module), job.name).function
        compiled_loop(function, dependencies_of(function, *job.parts), job.signature)


@atexit.register
def _stop_workers() -> None:
    for worker in _workers:
        worker.kill()
        worker.wait()
