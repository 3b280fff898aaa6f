"""The options that several commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from ecosim.common.errors import InputError
from ecosim.common.saving import check_path_is_free
from ecosim.ecs.world_state import NO_COMPILE
from ecosim.files.toml_text import parse_assignment

Count = Annotated[int, Parameter(validator=validators.Number(gte=0))]
Mods = Annotated[
    list[str],
    Parameter(help="Load a mod: a Python file, or a shipped one by name. May be repeated.", show_default=False),
]
NoCompile = Annotated[
    bool, Parameter(help="Run mods' systems as plain Python, where print and breakpoints work. The result is the same.")
]


@Parameter(name="*")
@dataclass(kw_only=True)
class WorldOptions:
    seed: int | None = None
    "Decides all chance. Without it, each run is new."
    set: Annotated[list[str], Parameter(show_default=False, metavar="KEY=VALUE")] = field(default_factory=list)
    "Change a key of the world, such as food.count=80. May be repeated."
    mod: Mods = field(default_factory=list)
    threads: int | None = None
    "The most threads to use. The result is the same for any number."
    no_compile: NoCompile = False

    @property
    def overrides(self) -> dict[str, Any]:
        overrides: dict[str, Any] = {}
        for key, value in map(parse_assignment, self.set):
            overrides.pop(key, None)  # so that the last to be given is also applied last
            overrides[key] = value
        return overrides

    @property
    def words(self) -> list[str]:
        """Those that decide the run, as they are typed."""
        given = {"--seed": [] if self.seed is None else [str(self.seed)], "--set": self.set, "--mod": self.mod}
        return [word for option, values in given.items() for value in values for word in (option, value)]


@Parameter(name="*")
@dataclass(kw_only=True)
class RunOptions(WorldOptions):
    headless: bool = False
    "Run with no window."
    ticks: Count | None = None
    "Run this many ticks, instead of to the world's own limit."
    generations: Count | None = None
    "Run this many generations."
    evaluations: Count | None = None
    "Run as many whole generations as try no more than this many genomes."
    record: Path | None = None
    "Save a replay to this file."
    out: Path | None = None
    "Write the resolved world, the metrics and the summary to this folder."
    screenshot: Path | None = None
    "Save the window's last picture as a PNG. It needs no display."
    json: bool = False
    "Print the summary as one JSON object."
    force: bool = False
    "Replace the files that --record and --screenshot name, and the results in the --out folder."


@contextmanager
def plain_python(wanted: bool) -> Iterator[None]:
    """Apply --no-compile to every world that is loaded within this block, on any thread."""
    if not wanted or os.environ.get(NO_COMPILE):
        yield
        return
    os.environ[NO_COMPILE] = "1"
    try:
        yield
    finally:
        del os.environ[NO_COMPILE]


def check_picture(path: Path | None, overwrite: bool, *suffixes: str) -> None:
    """Refuse now what would otherwise fail, or overwrite a file, after a long run."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: its name should end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    check_path_is_free(path, overwrite)


def check_distinct(picture: Path | None, replay: Path | None) -> None:
    """Not even --force saves a picture over the replay that it shows."""
    if picture and replay and picture.resolve() == replay.resolve():
        raise InputError(f"{picture}: that is the replay itself")


def check_not_input(path: Path) -> None:
    """Not even --force saves another kind of file over a world or a mod."""
    if path.suffix.lower() in (".toml", ".py"):
        raise InputError(f"{path}: that is a name for a world or a mod; choose another")
