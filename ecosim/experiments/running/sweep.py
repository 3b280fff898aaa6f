"""Running a whole sweep: handing out its jobs, what is written to its folder, and when a folder is continued, refused
or replaced (`--force`).
"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ecosim.common.errors import InputError, warn
from ecosim.experiments.file_names import JOURNAL, MANIFEST, RUN_FOLDERS, RUNS, SERIES, START_REPLAY, WORLDS
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.plan import VERSIONS, ProgressCallback, SweepPlan
from ecosim.experiments.planning.variation import describe_values
from ecosim.experiments.running.job import JobResult
from ecosim.experiments.running.journal import Journal, open_journal
from ecosim.experiments.running.worker_interface import Workers
from ecosim.files.results.folder import ResultFolder, claim_folder
from ecosim.files.results.provenance import OriginCommand, with_provenance
from ecosim.files.results.tables import REPORT, WORLD
from ecosim.files.toml_text import to_toml
from ecosim.run.result_writer import resumed_reason

_PARQUET, _CSV = (RUNS, SERIES), ("runs.csv", "series.csv")


@dataclass(frozen=True)
class SweepSummary:
    """The results that the folder now holds, without their time series, and how many of them it held before."""

    results: list[JobResult]
    already_done: int


def run_sweep(
    plan: SweepPlan,
    path: Path,
    workers: Workers,
    *,
    progress: ProgressCallback,
    interrupted: Callable[[], bool],
    as_csv: bool = False,
    force: bool = False,
) -> SweepSummary:
    """Do the runs that the folder at `path` lacks, until all are done or `interrupted()`, and write the tables."""
    # This comes first because a forked worker would inherit the folder's lock and the open journal.
    workers.start_workers(may_fork=not plan.has_mods)
    manifest = plan.manifest
    may_hold_files = force or (path / JOURNAL).is_file()
    with claim_folder(path, may_hold_files=may_hold_files, sources=plan.inputs) as folder, ExitStack() as stack:
        continues = _can_continue(folder, plan, force)
        as_csv = as_csv or (continues and folder.owns("runs.csv"))
        table_names = (*_PARQUET, *_CSV) if as_csv else _PARQUET
        description = _description_files(plan, path)
        folder.check_free(JOURNAL, WORLDS, *description, *table_names)
        if not continues:
            _check_run_folders(folder, plan, set())
            folder.clear()
        folder.adopt(JOURNAL, f"{JOURNAL}-wal")
        journal = stack.enter_context(open_journal(path))
        journal.begin(plan.fingerprint())
        finished = journal.finished_runs()
        _check_run_folders(folder, plan, finished)
        # The tables and the report describe the runs so far, so they are removed if there will be more runs.
        if len(finished) < manifest.runs:
            folder.discard([*table_names, REPORT])
        elif not folder.owns(MANIFEST) or (path / MANIFEST).read_bytes() != description[MANIFEST]:
            folder.discard([REPORT])
        for name, content in description.items():
            folder.write(name, content)
        # Loading pyarrow takes a quarter of a second, and the workers need not wait for it.
        writing_worlds = stack.enter_context(ThreadPoolExecutor(1)).submit(_write_worlds, folder.reserve(WORLDS), plan)
        done, warned = len(finished), set[str]()
        for batch in workers.run_jobs(plan.job(run) for run in range(manifest.runs) if run not in finished):
            for result in batch:
                _store(result, folder, journal)
                _show_warnings(result, manifest, warned)
            progress(done := done + len(batch), manifest.runs)
            if interrupted():
                break
        writing_worlds.result()
        from ecosim.experiments.running.sweep_tables import write_run_tables

        results = journal.results()
        for name in table_names:
            folder.reserve(name)
        write_run_tables(path, manifest, journal, results, as_csv)
    return SweepSummary(results, len(finished))


def _check_run_folders(folder: ResultFolder, plan: SweepPlan, finished: set[int]) -> None:
    """Refuse now, and not hours later, if a run that is still to be done would replace a file of the user's."""
    to_do = {str(run) for run in range(plan.manifest.runs) if run not in finished}
    for run in sorted(to_do.intersection(path.name for path in (folder.path / RUN_FOLDERS).glob("*"))):
        folder.check_free(*(f"{RUN_FOLDERS}/{run}/{name}" for name in sorted(plan.run_files)))


def _write_worlds(path: Path, plan: SweepPlan) -> None:
    from ecosim.experiments.running.sweep_tables import write_worlds

    write_worlds(path, plan.manifest, plan.worlds)


def _store(result: JobResult, folder: ResultFolder, journal: Journal) -> None:
    for name, content in result.files.items():
        folder.write(name, content)
    journal.add(result)


def _show_warnings(result: JobResult, manifest: SweepManifest, warned: set[str]) -> None:
    """Show those of a run's warnings that are not yet in `warned`. They may hold only for that run's settings."""
    settings = describe_values(manifest.combinations[result.run // len(manifest.seeds)])
    for warning in result.warnings:
        # A warning is shown once, even if its numbers differ in each of thousands of runs.
        if (wording := re.sub(r"[\d.,]+", "", warning)) not in warned:
            warned.add(wording)
            warn(f"in a run with {settings}: {warning}" if settings else warning)


def _can_continue(folder: ResultFolder, plan: SweepPlan, force: bool) -> bool:
    """Whether the folder holds runs of this same sweep to keep. With `force`, only an unfinished sweep is kept."""
    if not (folder.path / JOURNAL).is_file():
        return False
    # Merely opening a journal can change its bytes, so its checksum is no proof of who wrote it.
    if not folder.lists(JOURNAL):
        return False
    folder.adopt(JOURNAL)
    try:
        with open_journal(folder.path) as journal:
            finished, changed = journal.finished_runs(), journal.changed_parts(plan.fingerprint())
    except InputError:
        if not force:
            raise
        return False
    if VERSIONS in changed and not force:
        raise InputError(
            f"{folder.path}: its runs were made with other {VERSIONS}, which {MANIFEST} lists. Continue it with those, "
            "choose another folder, or add --force to discard its runs"
        )
    if changed and not force:
        raise InputError(
            f"{folder.path}: it holds the results of a different experiment (changed: {', '.join(changed)}); "
            "choose another folder, or add --force to discard them"
        )
    is_complete = len(finished) == plan.manifest.runs and all((folder.path / name).exists() for name in _PARQUET)
    return bool(finished) and not changed and not (force and is_complete)


def _description_files(plan: SweepPlan, folder: Path) -> dict[str, bytes]:
    """The contents of the files that say what the sweep runs, by file name."""
    world = plan.worlds[0].world
    if start := plan.manifest.start:
        mods = [word for name in plan.manifest.mods for word in ("--mod", name)]
        world = with_provenance(
            world, folder, resumed_reason(start), OriginCommand("rerun", folder, ["0", *mods, "--headless"])
        )
    files = {
        MANIFEST: plan.manifest.model_dump_json(indent=1).encode(),
        WORLD: to_toml(world).encode(),
    }
    return files | ({START_REPLAY: plan.bundle.start_replay} if plan.bundle.start_replay else {})
