"""Writing the results of the run that a replay recorded, as `--out` would have written them."""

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
    """For a window, which has shown any damage already, and whose own simulation must be the only one."""
    with open_replay(path, warn=lambda message: None) as replay:
        write_tables(replay, folder, lambda message: None, mods=None)


def write_tables(replay: Replay, folder: ResultFolder, say: Callable[[str], None], mods: Sequence[Mod] | None) -> None:
    """The world, the metrics, the interventions and the summary. They are in the replay, so nothing is simulated.

    `mods` are for loading the last state, if the last row has to be measured in that. With None, nothing is loaded.
    """
    replay.check_whole()
    summary = {key: value for key, value in replay.summary().items() if key not in ("first_tick", "mods")}
    if replay.damage:
        summary["ending"] = f"its replay ends there: {replay.damage}"
    with _all_or_none(folder), closing(CsvTable(folder.reserve(tables.METRICS))) as table:
        last_tick = -1.0
        for row in samples_in(replay.logged_rows()):
            if row["tick"] > last_tick:
                table.add(row)
                last_tick = row["tick"]
        if last_tick < replay.tick:
            table.add(replay.recorded_last_row() or _last_row_from_state(replay, mods, say))
    first, *later = replay.of_kind(record_kinds.HEADER)
    changed = bool(external_interventions(replay.recorded_interventions))
    start, end = (_world_at(replay, header) for header in (first, later[-1] if later and changed else first))
    again = verifying(replay.path, replay.header.mods)
    if parent := replay.header.parent:
        start = with_provenance(start, folder.path, resumed_reason(parent), again)
    if reason := _why_settings_are_not_enough(replay):
        end = with_provenance(end, folder.path, reason, again)
    folder.write(tables.WORLD, to_toml(with_tick_limit(replay.tick, end)))
    write_interventions(folder, replay.recorded_interventions, start if changed else None)
    folder.write(tables.SUMMARY, summary_json(summary))


@contextmanager
def _all_or_none(folder: ResultFolder) -> Iterator[None]:
    """If the block fails, the files that it began are deleted."""
    before = folder.names()
    try:
        yield
    except BaseException:
        folder.discard(folder.names() - before)
        raise


def verifying(path: Path, mods: Iterable[str]) -> OriginCommand:
    """The command that simulates a replay again. A replay knows its mods only by name."""
    files = [name if name in shipped.mods() else f"{name}.py" for name in mods]
    return OriginCommand("replay", path, ["--verify", *(word for file in files for word in ("--mod", file))])


def _world_at(replay: Replay, header: Record) -> dict[str, object]:
    try:
        return stored_world_file("", str(replay.path), replay.header_at(header).world).document
    except DamageError as error:
        raise InputError(f"{replay.path}: the file is {error}") from None


def _why_settings_are_not_enough(replay: Replay) -> str | None:
    if external_interventions(replay.recorded_interventions):
        return CHANGED_REASON
    if replay.header.parent:
        return resumed_reason(replay.header.parent)
    edits = replay.of_kind(record_kinds.EDIT)
    return f"the state of that run was set from outside at tick {edits[0].first:,}" if edits else None


def _last_row_from_state(replay: Replay, mods: Sequence[Mod] | None, say: Callable[[str], None]) -> Sample:
    """An older replay has no row for a last tick that falls between two of the usual rows. Nor has a broken one."""
    last = replay.tick
    if mods is not None:
        with suppress(EcosimError, DamageError):
            return (
                SimulationSpec(replay, read_mods(mods), 1)
                .near(last, intervened=True)
                .reach(last, intervened=True)
                .sample()
            )
        replay.seek(last)
    say(f"{replay.path}: it has no metrics for its last tick, {replay.tick:,}, so part of that row is empty.")
    return replay.last_row()


def write_simulated_outputs(
    replay: Replay,
    folder: ResultFolder,
    mods: Sequence[Mod],
    say: Callable[[str], None],
    progress: Callable[[float, float], None],
) -> None:
    """The pedigree or the champion, and what mods write. They are kept only if every tick comes out as recorded."""
    try:
        with _all_or_none(folder):
            _simulate(replay, folder, mods, progress)
    except (InputError, DamageError) as error:
        cause = f"The file is {error}." if isinstance(error, DamageError) else error
        say(f"The pedigree or champion and any mods' own files are left out, as they need the run simulated. {cause}")


def _simulate(
    replay: Replay, folder: ResultFolder, mods: Sequence[Mod], progress: Callable[[float, float], None]
) -> None:
    recipe, (first, last) = SimulationSpec(replay, read_mods(mods), None), replay.span
    states = replay.of_kind(record_kinds.KEYFRAME, record_kinds.EDIT)
    if not states or states[0].first != first:
        raise InputError(f"{replay.path}: it does not hold the state in which the run began.")
    if edits := replay.of_kind(record_kinds.EDIT, after=states[0]):
        raise InputError(f"{replay.path}: the run's state was changed from Python at tick {edits[0].first:,}.")
    rerun = Resimulation(recipe, recipe.at_keyframe(states[0]), states[0])
    rerun.simulation.history.keep_only_overview()
    load_extra_plugins(rerun.simulation.app, "out")
    with plugin_outputs(folder, rerun.simulation):
        for stop in [*range(first, last, (last - first) // PROGRESS_STEPS + 1), last]:
            if (tick := rerun.first_difference(stop, intervened=True)) is not None:
                raise InputError(f"{replay.path}: tick {tick:,} does not come out as recorded. {recipe.likely_cause()}")
            progress(stop - first, last - first)
