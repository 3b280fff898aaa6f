import subprocess
import sys
from concurrent.futures import Future

import pytest
from pyarrow import parquet

from ecosim.lab import workers


@pytest.fixture
def no_processes(monkeypatch):
    """Do the runs in this process, which spares each sweep the second that a worker takes to start."""

    class Here:
        def __init__(self, *_):
            pass

        def submit(self, function, *job):
            future = Future()
            future.set_result(function(*job))
            return future

        def shutdown(self):
            pass

    monkeypatch.setattr(workers, "ProcessPoolExecutor", Here)


@pytest.fixture
def sweep(cli, write, no_processes):
    def sweep(text, *options, out="out"):
        return cli("sweep", write("trial.toml", text), "--out", out, *options)

    return sweep


@pytest.fixture
def rows(folder):
    return lambda name="out/runs.parquet": parquet.read_table(folder / name).to_pylist()


@pytest.fixture
def start(folder):
    """Start a Python module as a process, which is killed when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
