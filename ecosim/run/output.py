"""Writing a run's results to a folder as it goes."""

import csv
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from ecosim.core.app import App
from ecosim.core.plugin import Plugin
from ecosim.errors import EcosimError, RunError, describe
from ecosim.files.mods import find_plugin
from ecosim.files.results import PEDIGREE, UNFINISHED_PEDIGREE, CsvTable, inert, write_json, write_text
from ecosim.files.world import to_toml
from ecosim.run.simulation import Simulation
from ecosim.saving import writing
from ecosim.world_settings import LIMITS

START, INTERVENTIONS, LATER = "start.toml", "interventions.csv", "from-tick-"


@contextmanager
def results_in(folder: Path, simulation: Simulation) -> Iterator[None]:
    """world.toml at once, metrics.csv and the pedigree as they grow, and summary.json if the run is not broken off."""
    by_ticks, earlier = not simulation.world.generation_size, len(simulation.interventions)
    if by_ticks and (pedigree := find_plugin("pedigree")):
        simulation.app.include(pedigree)
    write_text(folder / "world.toml", start := to_toml(simulation.resolved()))
    for stale in ("summary.json", PEDIGREE, UNFINISHED_PEDIGREE, START, INTERVENTIONS):
        (folder / stale).unlink(missing_ok=True)
    for later in folder.glob(f"{LATER}[0-9]*/"):
        shutil.rmtree(later)
    with ExitStack() as stack:
        table = stack.enter_context(closing(CsvTable(folder / "metrics.csv")))
        stack.enter_context(writing(folder))
        stack.callback(_write_interventions, folder, simulation, earlier, start)
        stack.enter_context(_outputs(folder, simulation))
        if by_ticks and simulation.first is not None:
            table.add(simulation.sample())
        simulation.on_sample.append(table.add)
        stack.callback(simulation.on_sample.remove, table.add)
        yield
        if by_ticks and table.last.get("tick") != simulation.tick:
            table.add(simulation.sample())
    as_run = {key: value for key, value in simulation.resolved().items() if key not in LIMITS}
    note = f"# As it ended. It began as {START}, and was changed as {INTERVENTIONS} says.\n"
    changed = len(simulation.interventions) > earlier
    write_text(folder / "world.toml", note * changed + to_toml({"ticks": simulation.tick} | as_run))
    write_json(folder / "summary.json", simulation.summary())


@contextmanager
def _outputs(folder: Path, simulation: Simulation) -> Iterator[None]:
    """The plugins' own, through every change of the settings."""
    followers: dict[str, list[Callable[[App], None]]] = {}
    with ExitStack() as lasting, ExitStack() as passing:

        def begin(place: Path) -> None:
            for plugin, output in [each for each in simulation.app.outputs if each[0] not in followers]:
                place.mkdir(exist_ok=True)
                named = _named(simulation.app.plugins[plugin], partial(output, simulation.world, place))
                follow = (own := ExitStack()).enter_context(named)
                (lasting if callable(follow) else passing).enter_context(own)
                if callable(follow):
                    followers.setdefault(plugin, []).append(follow)

        def change() -> None:
            with writing(folder):
                passing.close()
                for plugin, own in followers.items():
                    for follow in own:
                        simulation.app.hand_to(plugin, follow)
                begin(folder / f"{LATER}{simulation.tick}")

        begin(folder)
        simulation.on_change.append(change)
        lasting.callback(simulation.on_change.remove, change)
        yield


@contextmanager
def _named(plugin: Plugin, output: Callable[[], AbstractContextManager[object]]) -> Iterator[object]:
    """An output whose own failure names its plugin."""
    passing: BaseException | None = None
    try:
        with output() as follow:
            try:
                yield follow
            except BaseException as error:
                passing = error
                raise
    except Exception as error:
        if error is passing or isinstance(error, OSError | EcosimError):
            raise
        raise RunError(f"{plugin.label} failed in its output: {describe(error, plugin.file)}") from error


def _write_interventions(folder: Path, simulation: Simulation, earlier: int, start: str) -> None:
    if made := simulation.interventions[earlier:]:
        write_text(folder / START, start)
        with (folder / INTERVENTIONS).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["tick", "what", "settings", "added", "removed"])
            for each in made:
                details = each.settings, each.added, each.removed
                writer.writerow([each.tick, inert(each.what), *map(json.dumps, details)])
