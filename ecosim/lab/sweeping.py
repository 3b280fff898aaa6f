"""Doing the runs of a plan that its folder does not hold yet."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecosim.errors import InputError
from ecosim.files.results import check_folder
from ecosim.files.world import to_toml
from ecosim.lab import tables
from ecosim.lab.claims import Finding, judge
from ecosim.lab.design import DESIGN, Design
from ecosim.lab.journal import JOURNAL, open_journal
from ecosim.lab.parcel import START
from ecosim.lab.planning import Plan, Progress
from ecosim.lab.running import Outcome
from ecosim.lab.workers import Workers
from ecosim.saving import whole_file

# They describe the runs so far, so they go when there are more.
_DERIVED = (tables.RUNS, tables.SERIES, "runs.csv", "series.csv", "report.html")


@dataclass(frozen=True)
class Tally:
    """`kept` of the `outcomes` were in the folder already."""

    outcomes: list[Outcome]
    kept: int
    findings: list[Finding]


def sweep(
    plan: Plan,
    folder: Path,
    workers: Workers,
    *,
    progress: Progress,
    interrupted: Callable[[], bool],
    as_csv: bool = False,
    force: bool = False,
) -> Tally:
    design, fingerprint = plan.design, plan.fingerprint()
    check_folder(folder, force or (folder / JOURNAL).is_file())
    with open_journal(folder) as journal:
        if not force and (changed := journal.differences(fingerprint)):
            raise InputError(
                f"{folder}: it holds the results of a different experiment (changed: {', '.join(changed)}); "
                "choose another folder, or add --force to discard them"
            )
        journal.begin(fingerprint, afresh=force)
        finished = journal.finished()
        as_csv = as_csv or (not force and (folder / "runs.csv").exists())
        for name in _DERIVED if len(finished) < design.runs else ():
            (folder / name).unlink(missing_ok=True)
        _describe(folder, plan)
        done = len(finished)
        for outcomes in workers(plan.job(run) for run in range(design.runs) if run not in finished):
            for outcome in outcomes:
                journal.add(outcome)
            progress(done := done + len(outcomes), design.runs)
            if interrupted():
                break
        rows = journal.rows()
        tables.write_results(folder, design, journal, rows, as_csv)
    return Tally(rows, len(finished), _findings(design, rows))


def _describe(folder: Path, plan: Plan) -> None:
    files = {
        DESIGN: plan.design.model_dump_json(indent=1).encode(),
        "world.toml": to_toml(plan.settings[0].world).encode(),
    }
    if START in plan.parcel.files:
        files[START] = plan.parcel.files[START]
    for name, content in files.items():
        with whole_file(folder / name) as draft:
            draft.write(content)
    tables.write_worlds(folder, plan.design, plan.settings)


def _findings(design: Design, rows: list[Outcome]) -> list[Finding]:
    findings = []
    for claim in design.claims:
        values = np.full(design.runs, np.nan)
        values[[each.run for each in rows]] = np.array([tables.metric(each.row, claim.metric) for each in rows], float)
        findings.append(judge(claim, design.combinations, values.reshape(-1, len(design.seeds)).tolist()))
    return findings
