"""What the benchmarks share: running a command for its JSON, and a figure beside its target."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PEERS = Path(__file__).parents[1] / "peers"
RELEASE = "c45ee04"

Result = dict[str, Any]


class Figure(NamedTuple):
    """`form` writes a value with its unit, as "{:.1f} ms" does."""

    what: str
    value: float
    form: str
    minimum: float = -math.inf
    maximum: float = math.inf
    details: str = ""

    @property
    def met(self) -> bool:
        return self.minimum <= self.value <= self.maximum

    def cells(self) -> list[str]:
        bounds = {"at least": self.minimum, "at most": self.maximum}
        target = [f"{side} {self.form.format(bound)}" for side, bound in bounds.items() if math.isfinite(bound)]
        measured = self.form.format(self.value) + ("" if self.met else " (missed)")
        return [self.what, " and ".join(target), measured, self.details]


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(titles)
    print("|---" * len(titles) + "|")


def run(*arguments: object, version: Path | None = None) -> Result:
    """The JSON that a Python command prints, with its whole `wall` time in seconds and its `peak` memory in MB."""
    environment = os.environ | ({"PYTHONPATH": str(version), "PYTHONSAFEPATH": "1"} if version else {})
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return json.loads(printed) | {"wall": time.perf_counter() - began, "peak": usage.ru_maxrss * 1024 / 1e6}


def command(world: object, *arguments: object, seed: int = 1, version: Path | None = None) -> Result:
    """A headless run of ecosim, in a process of its own. `version` is a folder that `released` gave."""
    return run("-m", "ecosim", world, "--headless", "--json", "--seed", seed, *arguments, version=version)


@contextmanager
def released() -> Iterator[Path]:
    """A folder that holds the last release, taken from git."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=PEERS.parents[1], check=True)
        shutil.unpack_archive(archive, folder)
        yield Path(folder)


def peer(name: str, *arguments: object) -> Result:
    return run(PEERS / f"{name}.py", *arguments)


def rate(results: Iterable[Result], unit: str = "organism_ticks") -> float:
    """The median of `unit` a second."""
    return statistics.median(result[unit] / result["seconds"] for result in results)


def times(what: str, ours: float, theirs: float, unit: str, minimum: float = -math.inf) -> Figure:
    """How many times as fast ecosim is, from two rates."""
    details = f"{float(f'{ours:.3g}'):,.0f} against {float(f'{theirs:.3g}'):,.0f} {unit} a second"
    return Figure(what, ours / theirs, "{:.1f}x" if ours < 30 * theirs else "{:.0f}x", minimum, details=details)
