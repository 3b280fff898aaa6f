"""A job, which is one run of a sweep: what a worker is sent, what it does, and the result or error that
it sends back.
"""

import os
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ecosim.common.errors import describe_error, warnings_to
from ecosim.ecs.world_state import NO_COMPILE
from ecosim.experiments.file_names import RUN_FOLDERS
from ecosim.experiments.planning.resolved_world import ResolvedWorld
from ecosim.experiments.running.measuring import measure, reports_fit_in_a_row
from ecosim.experiments.running.mod_bundle import ModBundle, bundle_cache
from ecosim.files.results.folder import LISTING_FILE, LOCK_FILE, claim_folder
from ecosim.files.results.provenance import OriginCommand
from ecosim.files.results.tables import SUMMARY
from ecosim.kernels import Array
from ecosim.run.result_writer import RunOrigin, summary_json, write_results
from ecosim.run.simulation import Simulation
from ecosim.version import __version__


@dataclass(frozen=True)
class Job:
    """All that a worker needs for one run. `run` is the run's number in the sweep."""

    run: int
    seed: int
    resolved: ResolvedWorld
    bundle: ModBundle
    # The sweep's version of ecosim. A worker on a cluster may have another.
    version: str
    # Whether the experiment keeps the files of built-in plugins.
    keeps_files: bool = False
    # Whether mods' systems are compiled. It is read here, as a worker may not share the sweep's environment variables.
    compiles: bool = field(default_factory=lambda: not os.environ.get(NO_COMPILE))


@dataclass(frozen=True)
class JobResult:
    """What a worker sends back: the run's row of runs.parquet and its time series, or else the error that ended it."""

    run: int
    row: dict[str, Any] = field(default_factory=dict)
    series: dict[str, Array] = field(default_factory=dict)
    error: str | None = None
    # The files of its own folder, and its summary if that fits no columns, by path within the sweep's folder.
    files: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def run_job(job: Job) -> JobResult:
    """Do the run. If it raises an exception, the result holds the error's text."""
    if job.version != __version__:
        return JobResult(job.run, error=f"the sweep has ecosim {job.version}, but a worker has {__version__}")
    warnings: list[str] = []
    with redirect_stdout(sys.stderr), warnings_to(warnings.append):
        try:
            simulation = job.resolved.start(
                job.seed, job.bundle.mods, bundle_cache.replay_path(job.bundle), 1, job.compiles
            )
            warnings += simulation.warnings()
            result = _run_and_collect(job, simulation)
            simulation.warn_of_unused_parts()
            return replace(result, warnings=tuple(warnings))
        except Exception as error:
            return JobResult(job.run, error=describe_error(error))


def has_run_folder(simulation: Simulation, keeps_files: bool) -> bool:
    """A run gets a folder of its own only if the experiment asks for that, or a mod has an output to write there."""
    app = simulation.app
    return keeps_files or not all(app.plugins[output.plugin].is_built_in for output in app.outputs)


def _run_and_collect(job: Job, simulation: Simulation) -> JobResult:
    run_folder = f"{RUN_FOLDERS}/{job.run}"
    if not has_run_folder(simulation, job.keeps_files):
        row, series = measure(simulation, job.resolved, simulation.limit)
        files: dict[str, bytes] = {}
    else:
        mods = [word for mod in job.bundle.mods for word in ("--mod", Path(mod.label).name)]
        # A worker may share no disk with the sweep, so the files go back with the result.
        with tempfile.TemporaryDirectory(prefix=bundle_cache.prefix) as scratch:
            rerun_command = OriginCommand("rerun", Path(scratch), [str(job.run), *mods, "--headless"])
            with (
                claim_folder(Path(scratch, run_folder), may_hold_files=False) as folder,
                write_results(
                    folder, simulation, RunOrigin(rerun_command, "that run was part of a sweep"), extra_plugins=False
                ),
            ):
                row, series = measure(simulation, job.resolved, simulation.limit)
            written = [
                path for path in folder.path.rglob("*") if path.is_file() and path.name not in (LOCK_FILE, LISTING_FILE)
            ]
            files = {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in written}
    if files or not reports_fit_in_a_row(simulation):
        # The row's hash leaves out the neutral genes, and so is the one that the run has alone.
        files[SUMMARY] = summary_json(simulation.summary() | {"state_hash": row["state_hash"]}).encode()
    return JobResult(job.run, row, series, files={f"{run_folder}/{name}": content for name, content in files.items()})
