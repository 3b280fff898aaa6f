"""`--out` during a run: writes world.toml, metrics.csv, summary.json and interventions.csv, and sets the last one's
columns.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ecosim.common.saving import free_name, reporting_write_errors
from ecosim.common.settings import Document
from ecosim.files.results import tables
from ecosim.files.results.folder import ResultFolder
from ecosim.files.results.provenance import OriginCommand, with_provenance
from ecosim.files.results.tables import CsvTable, csv_line, escape_formula
from ecosim.files.toml_text import to_toml
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.intervention import Intervention, external_interventions
from ecosim.run.metrics import Sample
from ecosim.run.metrics_history import samples_in
from ecosim.run.plugin_outputs import plugin_outputs
from ecosim.run.simulation import Simulation

CHANGED_REASON = "that run was changed on the way"


@dataclass
class RunOrigin:
    """A run's origin says how to get the run again where its world.toml alone would not give it."""

    # The command that began it, for a run that goes on from a replay or is part of a sweep.
    command: OriginCommand | None = None
    # Why its settings alone would give another run, where the simulation itself cannot tell.
    reason: str | None = None
    # The command for the replay that holds its interventions. It may be set while the run goes on.
    replay: OriginCommand | None = None


@contextmanager
def write_results(
    folder: ResultFolder, simulation: Simulation, origin: RunOrigin, *, extra_plugins: bool = True
) -> Iterator[None]:
    """Write the results of whatever is run within this block.

    world.toml is written at once, metrics.csv and the plugins' outputs as they grow, and summary.json at the end if the
    block succeeds.
    """
    prepare_results(folder, simulation, extra_plugins=extra_plugins)
    folder.clear()
    world_file = _WorldFileWriter(folder, simulation, origin)
    with ExitStack() as stack:
        table = stack.enter_context(closing(CsvTable(folder.reserve(tables.METRICS))))
        stack.enter_context(reporting_write_errors(folder.path))
        stack.callback(world_file.write_changes)
        stack.enter_context(plugin_outputs(folder, simulation))
        for row in samples_in(simulation.history.blocks()):
            table.add(row)
        for observer in (world_file.mark_if_changed, table.add):
            simulation.on_sample.append(observer)
            stack.callback(simulation.on_sample.remove, observer)
        stack.callback(_notify_if_rows_missing, folder, simulation, simulation.tick)
        yield
        if last := simulation.last_row():
            table.add(last)
    world_file.write(finished=True)
    folder.write(tables.SUMMARY, summary_json(simulation.summary()))


def _notify_if_rows_missing(folder: ResultFolder, simulation: Simulation, first_tick: int) -> None:
    """A tick that fails has already changed the state, so the tick before it can no longer be measured."""
    if simulation.failed and 0 <= (last := int(simulation.history.last_tick)) < simulation.tick:
        folder.notify(
            f"{folder.path / tables.METRICS} ends at tick {last:,}, because the failure damaged the state of tick "
            f"{simulation.tick:,}. To get that row, run it again with --ticks {simulation.tick - first_tick}."
        )


class _WorldFileWriter:
    """This writer keeps a folder's world.toml up to date.

    Either that file gives the run again, or its table `came_from` names the command that does.
    """

    def __init__(self, folder: ResultFolder, simulation: Simulation, origin: RunOrigin) -> None:
        self._folder, self._simulation, self._origin = folder, simulation, origin
        self._first_tick, self._earlier_interventions = simulation.tick, len(simulation.interventions)
        self._is_marked_changed = False
        self._first_settings = simulation.resolved()
        self._start = self.write(finished=False)

    @property
    def _is_changed(self) -> bool:
        return bool(external_interventions(self._simulation.interventions[self._earlier_interventions :]))

    def write(self, *, finished: bool) -> Document:
        """Write world.toml, and return its keys.

        For a run that is `finished`, the limit is the tick that it reached.
        """
        simulation, origin = self._simulation, self._origin
        world = simulation.resolved() if self._is_changed else self._first_settings
        if finished:
            world = with_tick_limit(simulation.tick, world)
        if self._is_changed:
            world = with_provenance(world, self._folder.path, CHANGED_REASON, origin.replay)
        elif reason := origin.reason or (simulation.parent and resumed_reason(simulation.parent)):
            limit = ["--ticks", str(simulation.tick - self._first_tick)] if finished else []
            command = origin.command and replace(origin.command, options=[*origin.command.options, *limit])
            world = with_provenance(world, self._folder.path, reason, command)
        self._folder.write(tables.WORLD, to_toml(world))
        return world

    def mark_if_changed(self, _: Sample) -> None:
        """Add `came_from` before the first row that an intervention has affected, in case the run is killed."""
        if self._is_changed and not self._is_marked_changed:
            self._is_marked_changed = True
            self.write(finished=False)

    def write_changes(self) -> None:
        if self._is_changed:
            self.write(finished=False)
        write_interventions(self._folder, self._simulation.interventions, self._start if self._is_changed else None)


def resumed_reason(parent: Mapping[str, Any]) -> str:
    return f"that run went on from tick {parent['tick']:,} of {parent['file']}"


def with_tick_limit(tick: int, world: Document) -> Document:
    """The world's keys, with `tick` as their only limit. Later events, which would be refused, are switched off."""
    limited = {"ticks": tick} | {key: value for key, value in world.items() if key not in LIMIT_KEYS}
    if events := world.get("events"):
        limited["events"] = [each | {"enabled": False} if each.get("tick", 0) > tick else each for each in events]
    return limited


def summary_json(summary: Mapping[str, Any]) -> str:
    return json.dumps(summary, indent=2) + "\n"


def write_interventions(folder: ResultFolder, interventions: Sequence[Intervention], start: Document | None) -> None:
    """Write interventions.csv and, if the settings at the `start` are given, start.toml.

    These files were not foreseen when the folder was checked, so they take another name if the user has theirs.
    """
    if interventions:
        fields = ["settings", "added", "removed", *["saved"] * any(each.saved for each in interventions)]
        rows: list[list[object]] = [["tick", "what", *fields]]
        for each in interventions:
            rows.append([each.tick, escape_formula(each.what), *(json.dumps(getattr(each, name)) for name in fields)])
        folder.write(free_name(folder.path / tables.INTERVENTIONS).name, b"".join(map(csv_line, rows)))
    if interventions and start:
        folder.write(free_name(folder.path / tables.START).name, to_toml(start))


def prepare_results(folder: ResultFolder, simulation: Simulation, *, extra_plugins: bool = True) -> None:
    """Load the plugins that come with `--out`, and refuse if a result would take the name of a file of the user's."""
    if extra_plugins:
        load_extra_plugins(simulation.app, "out")
    announced = (name for output in simulation.app.outputs for name in output.files)
    folder.check_free(tables.WORLD, tables.METRICS, tables.SUMMARY, *announced)
