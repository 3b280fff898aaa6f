import subprocess
import sys

import pytest
from pyarrow import parquet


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
