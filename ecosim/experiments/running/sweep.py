"""Doing the runs of a plan that its folder does not hold yet."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ecosim.common.errors import InputError, warn
from ecosim.experiments.planning.manifest import MANIFEST
from ecosim.experiments.planning.plan import VERSIONS, Progress, SweepPlan
from ecosim.experiments.running import tables
from ecosim.experiments.running.job import JobResult
from ecosim.experiments.running.journal import JOURNAL, open_journal
from ecosim.experiments.running.mod_bundle import START
from ecosim.experiments.running.process_pool import Workers
from ecosim.files.results.folder import ResultFolder, claim_folder
from ecosim.files.results.provenance import OriginCommand, with_provenance
from ecosim.files.results.tables import REPORT, WORLD
from ecosim.files.toml_text import to_toml
from ecosim.run.result_writer import resumed_reason

_PARQUET, _CSV = (tables.RUNS, tables.SERIES), ("runs.csv", "series.csv")


@dataclass(frozen=True)
class SweepSummary:
    """`kept` of the `outcomes` were in the folder already."""

    results: list[JobResult]
    already_done: int


def run_sweep(
    plan: SweepPlan,
    path: Path,
    workers: Workers,
    *,
    progress: Progress,
    interrupted: Callable[[], bool],
    as_csv: bool = False,
    force: bool = False,
) -> SweepSummary:
    manifest, fingerprint = plan.manifest, plan.fingerprint()
    may_hold_files = force or (path / JOURNAL).is_file()
    with claim_folder(path, may_hold_files=may_hold_files, sources=plan.inputs) as folder, ExitStack() as stack:
        continues = _continues(folder, plan, force)
        as_csv = as_csv or (continues and folder.owns("runs.csv"))
        table_names = (*_PARQUET, *_CSV) if as_csv else _PARQUET
        description = _description(plan, path)
        folder.check_free(JOURNAL, tables.WORLDS, *description, *table_names)
        if not continues:
            folder.clear()
        folder.adopt(JOURNAL, f"{JOURNAL}-wal")
        journal = stack.enter_context(open_journal(path))
        journal.begin(fingerprint)
        finished = journal.finished()
        # The tables and the report describe the runs so far, so they go when there are more.
        if len(finished) < manifest.runs:
            folder.discard([*table_names, REPORT])
        elif not folder.owns(MANIFEST) or (path / MANIFEST).read_bytes() != description[MANIFEST]:
            folder.discard([REPORT])
        for name, content in description.items():
            folder.write(name, content)
        tables.write_worlds(folder.reserve(tables.WORLDS), manifest, plan.settings)
        done, warned = len(finished), set[str]()
        for results in workers(plan.job(run) for run in range(manifest.runs) if run not in finished):
            for outcome in results:
                for name, content in outcome.files.items():
                    folder.write(name, content)
                journal.add(outcome)
                for warning in outcome.warnings:
                    # Its figures may differ in each of thousands of runs.
                    if (wording := re.sub(r"[\d.,]+", "", warning)) not in warned:
                        warned.add(wording)
                        warn(warning)
            progress(done := done + len(results), manifest.runs)
            if interrupted():
                break
        rows = journal.rows()
        for name in table_names:
            folder.reserve(name)
        tables.write_results(path, manifest, journal, rows, as_csv)
    return SweepSummary(rows, len(finished))


def _continues(folder: ResultFolder, plan: SweepPlan, force: bool) -> bool:
    """Whether the folder holds runs of this same sweep to keep. With `force`, only an unfinished sweep keeps them."""
    if not (folder.path / JOURNAL).is_file():
        return False
    # Merely opening a journal can change its bytes, so its checksum is no proof of who wrote it.
    if not folder.lists(JOURNAL):
        return False
    folder.adopt(JOURNAL)
    try:
        with open_journal(folder.path) as journal:
            finished, changed = journal.finished(), journal.differences(plan.fingerprint())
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


def _description(plan: SweepPlan, folder: Path) -> dict[str, bytes]:
    world = plan.settings[0].world
    if start := plan.manifest.start:
        mods = [word for name in plan.manifest.mods for word in ("--mod", name)]
        world = with_provenance(
            world, folder, resumed_reason(start), OriginCommand("rerun", folder, ["0", *mods, "--headless"])
        )
    files = {
        MANIFEST: plan.manifest.model_dump_json(indent=1).encode(),
        WORLD: to_toml(world).encode(),
    }
    return files | ({START: plan.parcel.start} if plan.parcel.start else {})
