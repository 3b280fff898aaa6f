"""Times ecosim beside other tools, and prints the tables of docs/reference/performance.md.

    python tools/bench [PART]...

It needs the `bench` extra, Linux, Xvfb and an idle machine. With no PART it runs all.
It exits with 1 if a target is missed.
"""

import argparse
import compileall
import multiprocessing
import os
import platform
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from birds import birds, creatures
from changes import changes
from checks import checks
from cline import cline
from dots import deap, dots
from ecosystems import ecosystems, pedigree, predators
from forage import mesa, million, mod_cost, scale, start
from generations import task_mod_cost
from inputs import inputs
from mesa_models import mesa_models
from outside import evaluate, gym
from paths import paths
from replays import recording, seeking
from robots import neat_python
from sweeps import batch_run, sweeps
from timing import PEERS, Figure, print_head, print_row
from window import window

import ecosim

TARGETS = (
    start,
    mesa,
    mesa_models,
    cline,
    scale,
    million,
    mod_cost,
    task_mod_cost,
    checks,
    recording,
    seeking,
    changes,
    window,
    dots,
    deap,
    neat_python,
    birds,
    creatures,
    predators,
    ecosystems,
    pedigree,
    sweeps,
    batch_run,
    evaluate,
    gym,
)
TABLES = paths, inputs


def _figures(part: Callable[[], Iterator[Figure]]) -> list[Figure]:
    return list(part())


def _alone(function: Callable[..., Any], *arguments: object) -> Any:
    """In a new process. What an earlier part left in memory would slow this one, and count in its commands' peaks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> int:
    names = [part.__name__ for part in (*TARGETS, *TABLES)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(names))
    wanted = parser.parse_args().parts or names
    if unknown := set(wanted) - set(names):
        parser.error(f"unknown part {min(unknown)}; choose from {', '.join(names)}")
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    print(f"{os.cpu_count()} cores of {processor[0]}, Python {platform.python_version()}")
    # As pip leaves a package. Python would not if PYTHONDONTWRITEBYTECODE is set.
    for folder in (Path(ecosim.__file__).parent, PEERS):
        compileall.compile_dir(folder, quiet=1)
    met = True
    if targets := [part for part in TARGETS if part.__name__ in wanted]:
        print_head("Part", "Measure", "Target", "Measured", "Details")
    for part in targets:
        for figure in _alone(_figures, part):
            print_row([f"`{part.__name__}`", *figure.cells()])
            met &= figure.met
    for table in TABLES:
        if table.__name__ in wanted:
            _alone(table)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
