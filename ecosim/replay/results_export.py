"""A replay's `--out` and the window's Export button: writes a recorded run's results to a folder.

They are as `--out` would have written them during the run.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ecosim.common.errors import EcosimError, InputError
from ecosim.files import shipped
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.results import tables
from ecosim.files.results.folder import ResultFolder
from ecosim.files.results.provenance import OriginCommand, with_provenance
from ecosim.files.results.tables import CsvTable
from ecosim.files.toml_text import to_toml
from ecosim.files.world_file import stored_world_file
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError, Record
from ecosim.replay.reader import Replay, open_replay
from ecosim.replay.record_index import damage_as_input_error
from ecosim.replay.resimulation import Resimulation, SimulationSpec
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.intervention import external_interventions
from ecosim.run.metrics import Sample
from ecosim.run.metrics_history import samples_in
from ecosim.run.plugin_outputs import plugin_outputs
from ecosim.run.result_writer import (
    CHANGED_REASON,
    resumed_reason,
    summary_json,
    with_tick_limit,
    write_interventions,
)

PROGRESS_STEPS = 200


def export_tables(path: Path, folder: ResultFolder) -> None:
    """Write a replay's tables for the window's Export button.

    This warns of nothing, since the window has shown any damage already. It loads no simulation either, since the
    window's own must be the only one.
    """
    with open_replay(path, warn=lambda message: None) as replay:
        write_tables(replay, folder, lambda message: None, mods=None)


def write_tables(
    replay: Replay, folder: ResultFolder, notify: Callable[[str], None], mods: Sequence[Mod] | None
) -> None:
    """Write the world, the metrics, the interventions and the summary, which are all in the replay.

    If the last tick has no row of metrics, the last state is loaded with `mods` and measured. With None, nothing is
    loaded, and part of that row is left empty.
    """
    replay.check_whole()
    summary = {key: value for key, value in replay.summary().items() if key not in ("first_tick", "mods")}
    if replay.damage:
        summary["ending"] = f"its replay ends there: {replay.damage}"
    with _discarding_on_failure(folder), closing(CsvTable(folder.reserve(tables.METRICS))) as table:
        last_tick = -1.0
        for row in samples_in(replay.results.metric_blocks()):
            if row["tick"] > last_tick:
                table.add(row)
                last_tick = row["tick"]
        if last_tick < replay.tick:
            table.add(replay.results.last_row() or _last_row_from_state(replay, mods, notify))
    first, *later = replay.index.of_kind(record_kinds.HEADER)
    changed = bool(external_interventions(replay.recorded_interventions))
    start, end = (_world_at(replay, header) for header in (first, later[-1] if later and changed else first))
    command = verify_command(replay.path, replay.header.mods)
    if parent := replay.header.parent:
        start = with_provenance(start, folder.path, resumed_reason(parent), command)
    if reason := _why_settings_are_not_enough(replay):
        end = with_provenance(end, folder.path, reason, command)
    folder.write(tables.WORLD, to_toml(with_tick_limit(replay.tick, end)))
    write_interventions(folder, replay.recorded_interventions, start if changed else None)
    folder.write(tables.SUMMARY, summary_json(summary))


@contextmanager
def _discarding_on_failure(folder: ResultFolder) -> Iterator[None]:
    """If the block fails, the files that it began are deleted."""
    before = folder.names()
    try:
        yield
    except BaseException:
        folder.discard(folder.names() - before)
        raise


def verify_command(path: Path, mods: Iterable[str]) -> OriginCommand:
    """The command that simulates a replay again. A replay knows its mods only by name, so their files are a guess."""
    files = [name if name in shipped.mods() else f"{name}.py" for name in mods]
    return OriginCommand("replay", path, ["--verify", *(word for file in files for word in ("--mod", file))])


def _world_at(replay: Replay, header: Record) -> dict[str, object]:
    with damage_as_input_error(replay.path):
        return stored_world_file("", str(replay.path), replay.index.header_for(header).world).document


def _why_settings_are_not_enough(replay: Replay) -> str | None:
    if external_interventions(replay.recorded_interventions):
        return CHANGED_REASON
    if replay.header.parent:
        return resumed_reason(replay.header.parent)
    edits = replay.index.of_kind(record_kinds.EDIT)
    return f"the state of that run was set from outside at tick {edits[0].first:,}" if edits else None


def _last_row_from_state(replay: Replay, mods: Sequence[Mod] | None, notify: Callable[[str], None]) -> Sample:
    """Measure the last tick. A replay has no row for it if the run was broken off, or if version 0.1.0 wrote it."""
    last = replay.tick
    if mods is not None:
        with suppress(EcosimError, DamageError):
            resimulation = SimulationSpec(replay, read_mods(mods), 1).start_near(last, after_interventions=True)
            return resimulation.run_to(last, after_interventions=True).sample()
        replay.seek(last)
    notify(f"{replay.path}: it has no metrics for its last tick, {replay.tick:,}, so part of that row is empty.")
    return replay.results.partial_last_row(replay.population())


def write_simulated_outputs(
    replay: Replay,
    folder: ResultFolder,
    mods: Sequence[Mod],
    notify: Callable[[str], None],
    progress: Callable[[float, float], None],
) -> None:
    """Simulate the run again to write its pedigree or its champion, and its mods' own files.

    The files are kept only if every tick comes out as recorded. Otherwise `notify` is told why they are left out.
    """
    try:
        with _discarding_on_failure(folder):
            _simulate(replay, folder, mods, progress)
    except (InputError, DamageError) as error:
        cause = f"The file is {error}." if isinstance(error, DamageError) else error
        notify(
            f"The pedigree or champion and any mods' own files are left out, as they need the run simulated. {cause}"
        )


def _simulate(
    replay: Replay, folder: ResultFolder, mods: Sequence[Mod], progress: Callable[[float, float], None]
) -> None:
    spec, (first, last) = SimulationSpec(replay, read_mods(mods), None), replay.span
    states = replay.index.of_kind(*record_kinds.SNAPSHOTS)
    if not states or states[0].first != first:
        raise InputError(f"{replay.path}: it does not hold the state in which the run began.")
    if edits := replay.index.of_kind(record_kinds.EDIT, after=states[0]):
        raise InputError(f"{replay.path}: the run's state was changed from Python at tick {edits[0].first:,}.")
    resimulation = Resimulation(spec, spec.from_keyframe(states[0]), states[0])
    resimulation.simulation.history.keep_only_overview()
    load_extra_plugins(resimulation.simulation.app, "out")
    with plugin_outputs(folder, resimulation.simulation):
        for stop in [*range(first, last, (last - first) // PROGRESS_STEPS + 1), last]:
            if (tick := resimulation.first_difference(stop, after_interventions=True)) is not None:
                raise InputError(f"{replay.path}: tick {tick:,} does not come out as recorded. {spec.likely_cause()}")
            progress(stop - first, last - first)
