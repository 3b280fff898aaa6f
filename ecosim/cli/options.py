"""The options of `ecosim WORLD` that other commands share, such as `--seed`, `--set`, `--ticks` and `--out`: their
names, defaults and `--help` text.

The string below each field is its text in `--help`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from ecosim.ecs.world_state import NO_COMPILE
from ecosim.files.toml_text import parse_assignment

WorldName = Annotated[
    str, Parameter(help="A world file, or the name of a shipped world. `ecosim list` shows the names.")
]
Count = Annotated[int, Parameter(validator=validators.Number(gte=0))]
Mods = Annotated[
    list[str],
    Parameter(
        help="Add a mod: the path of a Python file, or the name of a shipped mod. May be repeated.", show_default=False
    ),
]
NoCompile = Annotated[
    bool,
    Parameter(
        help="Run the systems of mods as plain Python, so that print and breakpoints work. It is slower, "
        "but gives the same result."
    ),
]


@Parameter(name="*")
@dataclass(kw_only=True)
class WorldOptions:
    seed: int | None = None
    "The seed of the random numbers. The same seed gives the same run; without one, each run is different."
    set: Annotated[list[str], Parameter(show_default=False, metavar="KEY=VALUE")] = field(default_factory=list)
    "Change one setting of the world, such as food.count=80. May be repeated."
    mod: Mods = field(default_factory=list)
    threads: int | None = None
    "Use at most this many threads. The result is the same for any number."
    no_compile: NoCompile = False

    @property
    def overrides(self) -> dict[str, Any]:
        overrides: dict[str, Any] = {}
        for key, value in map(parse_assignment, self.set):
            overrides.pop(key, None)  # so that the last to be given is also applied last
            overrides[key] = value
        return overrides

    @property
    def as_arguments(self) -> list[str]:
        """The options that affect the run's result, as they would be typed."""
        given = {"--seed": [] if self.seed is None else [str(self.seed)], "--set": self.set, "--mod": self.mod}
        return [word for option, values in given.items() for value in values for word in (option, value)]


@Parameter(name="*")
@dataclass(kw_only=True)
class RunOptions(WorldOptions):
    headless: bool = False
    "Run with no window, as fast as possible."
    ticks: Count | None = None
    "Run this many ticks (steps of the simulation), instead of the number that the world gives."
    generations: Count | None = None
    "Run this many generations, in a world that has generations, such as dots."
    evaluations: Count | None = None
    "Try at most this many genomes, in a world that has generations. Only whole generations are run."
    record: Path | None = None
    "Save a replay of the run to this file, such as run.ecosim."
    out: Path | None = None
    "Write the results to this folder: the settings, a table of metrics, a summary, and the pedigree or best genome."
    screenshot: Path | None = None
    "Save a picture of the last tick to this PNG file. It works with --headless too."
    json: bool = False
    "Print the summary as JSON instead of text."
    force: bool = False
    "Overwrite the files of --record and --screenshot, and ecosim's earlier results in the --out folder."


@contextmanager
def plain_python(no_compile: bool) -> Iterator[None]:
    """Apply --no-compile to every world that is loaded within this block, on any thread."""
    if not no_compile or os.environ.get(NO_COMPILE):
        yield
        return
    os.environ[NO_COMPILE] = "1"
    try:
        yield
    finally:
        del os.environ[NO_COMPILE]
