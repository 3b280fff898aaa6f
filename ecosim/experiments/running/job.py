"""One run of a sweep, as a worker does it."""

import math
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.common.errors import describe_error, warnings_to
from ecosim.common.settings import Document, merged
from ecosim.ecs.world import NO_COMPILE
from ecosim.experiments.planning import neutral_genes
from ecosim.experiments.planning.neutral_genes import Twins
from ecosim.experiments.running.mod_bundle import ModBundle, shelf
from ecosim.experiments.running.neutral_gene_check import NeutralGeneCheck
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.results.folder import LISTING_FILE, LOCK_FILE, claim_folder
from ecosim.files.results.provenance import OriginCommand
from ecosim.files.results.tables import SUMMARY
from ecosim.files.world_file import stored_world_file
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.kernels import Array
from ecosim.replay import resume
from ecosim.run.limits import Limit
from ecosim.run.loading import start_simulation
from ecosim.run.metrics_history import MetricsHistory
from ecosim.run.result_writer import RunOrigin, summary_json, write_results
from ecosim.run.simulation import Simulation
from ecosim.version import __version__

# What a summary holds that a row has in another form, or that differs from one machine to the next.
_NOT_IN_ROWS = {
    "world",
    "seed",
    "seconds",
    "state_hash",
    "ending",
    "population",
    "births",
    "deaths",
    "traits",
    "parent",
}


@dataclass(frozen=True)
class ResolvedWorld:
    """One combination of the varied keys, as a resolved world."""

    name: str
    world: Document
    # Counted from where the run starts. With none, it runs to the world's own limit.
    further: dict[str, int]
    # The keys that add the neutral genes, and the names of those genes by prefab.
    controls: Document = field(default_factory=dict)
    added: dict[str, list[str]] = field(default_factory=dict)
    twins: Twins = field(default_factory=dict)

    def start(
        self, seed: int, mods: Sequence[Mod], replay: Path | None, threads: int | None = 1, compiles: bool = True
    ) -> Simulation:
        world = merged(self.world, self.controls)
        if replay:
            simulation = resume(
                replay, seed=seed, overrides=world, mods=mods, threads=threads, compile=compiles, warn=lambda _: None
            )
        else:
            file = stored_world_file(self.name, self.name, world | {"seed": seed})
            simulation = start_simulation(file, read_mods(mods), threads, compiles)
        simulation.neutral_genes = {gene for genes in self.added.values() for gene in genes}
        neutral_genes.deal(simulation, self.twins, shuffled=not replay)
        if self.further:
            simulation.limit = Limit.after(simulation.world, *map(self.further.get, LIMIT_KEYS))
        return simulation


@dataclass(frozen=True)
class Job:
    run: int
    seed: int
    setting: ResolvedWorld
    parcel: ModBundle
    version: str
    # A worker does not share the environment of the sweep.
    compiles: bool = field(default_factory=lambda: not os.environ.get(NO_COMPILE))


@dataclass(frozen=True)
class JobResult:
    run: int
    row: dict[str, Any] = field(default_factory=dict)
    series: dict[str, Array] = field(default_factory=dict)
    error: str | None = None
    # What its mods wrote, or reported in a form that fits no column, by path within the sweep's folder.
    files: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def run_job(job: Job) -> JobResult:
    """Whatever goes wrong in the run is its outcome."""
    if job.version != __version__:
        return JobResult(job.run, error=f"the sweep has ecosim {job.version}, but a worker has {__version__}")
    warnings: list[str] = []
    with redirect_stdout(sys.stderr), warnings_to(warnings.append):
        try:
            simulation = job.setting.start(job.seed, job.parcel.mods, shelf.start_file(job.parcel), 1, job.compiles)
            warnings += simulation.warnings()
            outcome = _run(job, simulation)
            simulation.warn_of_unused_parts()
            return replace(outcome, warnings=tuple(warnings))
        except Exception as error:
            return JobResult(job.run, error=describe_error(error))


def _run(job: Job, simulation: Simulation) -> JobResult:
    place, plugins = f"runs/{job.run}", simulation.app.plugins
    if all(plugins[output.plugin].is_built_in for output in simulation.app.outputs):
        row, series = measure(simulation, job.setting, simulation.limit)
        files: dict[str, bytes] = {}
    else:
        mods = [word for mod in job.parcel.mods for word in ("--mod", Path(mod.label).name)]
        # A worker may share no disk with the sweep, so the files go back with the outcome.
        with tempfile.TemporaryDirectory(prefix=shelf.prefix) as scratch:
            again = OriginCommand("rerun", Path(scratch), [str(job.run), *mods, "--headless"])
            with (
                claim_folder(Path(scratch, place), may_hold_files=False) as folder,
                write_results(
                    folder, simulation, RunOrigin(again, "that run was part of a sweep"), extra_plugins=False
                ),
            ):
                row, series = measure(simulation, job.setting, simulation.limit)
            written = [
                path for path in folder.path.rglob("*") if path.is_file() and path.name not in (LOCK_FILE, LISTING_FILE)
            ]
            files = {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in written}
    if files or not _reports_fit_in_a_row(simulation):
        # The row's hash leaves out the neutral genes, and so is the one that the run has alone.
        files[SUMMARY] = summary_json(simulation.summary() | {"state_hash": row["state_hash"]}).encode()
    return JobResult(job.run, row, series, files={f"{place}/{name}": content for name, content in files.items()})


def _reports_fit_in_a_row(simulation: Simulation) -> bool:
    """Whether all that mods add to the summary is numbers."""
    own = [report for name, report in simulation.app.reports if not simulation.app.plugins[name].is_built_in]
    with simulation.observing():
        return all(_is_number(value) for report in own for _, value in _flattened(report(simulation.world), ""))


def measure(
    simulation: Simulation, setting: ResolvedWorld, limit: Limit | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Run to the limit, and give the run's row and its time series. With no limit, they are those of this moment."""
    generational = bool(simulation.world.generation_size)
    simulation.history = MetricsHistory()  # a fork's series begins at the fork
    if not generational and simulation.first_sample is not None:
        simulation.history.add(simulation.sample())
    watch = NeutralGeneCheck(simulation, setting.twins) if setting.twins and simulation.app.has_mods else None
    if limit:
        simulation.run_to(limit)
    series = simulation.metrics()
    last = summary_columns(simulation.summary()) | simulation.sample()
    neutral_genes.name_twins(last, setting.twins)
    neutral_genes.name_twins(series, setting.twins)
    founded = [table for table in simulation.organisms if table.count or table.deaths]
    row = {
        "state_hash": neutral_genes.hash_without(simulation, setting.added),
        "ending": simulation.ending,
        "extinct": bool(founded) and not generational and not any(table.count for table in founded),
        **{name: value for name, value in last.items() if name not in ("tick", "generation")},
    }
    for prefab, genes in neutral_genes.genes_of(simulation).items():
        for gene in genes:
            row |= trait_columns(series, f"{prefab}.{gene}")
    return row | (watch.columns() if watch else {}), series


def summary_columns(summary: Mapping[str, Any]) -> dict[str, Any]:
    """A champion that never arrived has no number of steps to the goal."""
    values = _flattened({key: value for key, value in summary.items() if key not in _NOT_IN_ROWS}, "")
    columns = {name: value for name, value in values if _is_number(value)}
    return columns | ({"best.steps": None} if columns.get("best.reached") is False else {})


def trait_columns(series: Mapping[str, Array], trait: str) -> dict[str, float]:
    """Where a trait began, and how far it and its twin had moved by the last count at which any were alive."""
    columns: dict[str, float] = {}
    for name, column in (("twin_change", "twin"), ("change", "mean")):
        if (values := series.get(f"{trait}.{column}")) is not None:
            alive = values[np.isfinite(values)]
            first, last = (float(alive[0]), float(alive[-1])) if len(alive) else (math.nan, math.nan)
            columns |= {f"{trait}.first": first, f"{trait}.{name}": last - first}
    return columns


def _is_number(value: object) -> bool:
    return value is None or isinstance(value, int | float)


def _flattened(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value.item() if isinstance(value, np.generic) else value
