"""Reading a folder of results for a report, and the errors for one that is missing, unfinished or damaged.

The folder of one run is read as a sweep of one run.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from ecosim.common.errors import InputError, describe_error
from ecosim.common.settings import check
from ecosim.common.wording import counted
from ecosim.ecs.genes.kinds import kind_of
from ecosim.experiments.file_names import MANIFEST, RUNS, SERIES, START_REPLAY, WORLDS
from ecosim.experiments.planning.manifest import LABEL_COLUMNS, SweepManifest
from ecosim.experiments.running.measuring import summary_columns, trait_columns
from ecosim.files.events import Event
from ecosim.files.results.provenance import CAME_FROM
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml, to_toml
from ecosim.kernels import Array
from ecosim.run.intervention import describe_parent, list_changes

RunSeries = Iterator[tuple[int, Mapping[str, Array]]]


@dataclass(frozen=True)
class SweepResults:
    """The results of a sweep.

    The arrays of `metrics` hold the values at the end of the runs, with a row for each combination and a column for
    each seed. NaN stands for a value that a run did not give. The whole analysis uses arrays of this shape.
    """

    manifest: SweepManifest
    metrics: dict[str, Array]
    # The label columns of each run that has finished or failed, such as `run`, `ending`, `extinct` and `error`.
    rows: list[dict[str, Any]]
    series_names: list[str]
    # Given some column names, it yields each run's number and those columns of its time series.
    series: Callable[[Sequence[str]], RunSeries]
    # For each trait, such as "organism.size", the combinations in which its gene has `step = 0`.
    zero_step: Mapping[str, set[int]] = field(default_factory=dict)
    # Likewise, those in which the probability that it mutates is 0.
    zero_mutation_rate: Mapping[str, set[int]] = field(default_factory=dict)
    # The events of each combination's world.
    events: Sequence[Sequence[Event]] = ()

    @property
    def clock(self) -> str:
        """The column that measures time: "tick" or "generation"."""
        return "generation" if {"generation", "evaluations"} <= {*self.series_names} else "tick"

    @cached_property
    def finished(self) -> Array:
        """True for each run that ended without an error."""
        return self.runs_where(lambda row: row["error"] is None)

    def metric(self, name: str) -> Array:
        """A metric's final values. A cause of death that was possible, but never occurred, counts 0."""
        if name in self.metrics:
            return self.metrics[name]
        return np.where(self.finished & self.manifest.is_possible_cause(name), 0.0, np.nan)

    def runs_where(self, test: Callable[[dict[str, Any]], object]) -> Array:
        """True for each run whose row passes the test, by combination and seed."""
        chosen = np.zeros(self.manifest.runs, bool)
        chosen[[row["run"] for row in self.rows if test(row)]] = True
        return chosen.reshape(-1, len(self.manifest.seeds))


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Turn what a missing or damaged file raises in this block into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        cause = describe_error(error, None).splitlines()[0]
        raise InputError(f"{path}: it is missing, or is not as ecosim wrote it ({cause})") from None


@contextmanager
def _open_for_arrow(path: Path) -> Iterator[Any]:
    """Given a path with a colon, pyarrow takes it for a URI. Given a Python file, its threads can abort the exit."""
    with _errors_naming(path), pa.OSFile(os.fsencode(path)) as file:
        yield file


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    with _open_for_arrow(path) as file:
        yield parquet.ParquetFile(file)


def _refuse_outside_links(folder: Path) -> None:
    """A folder from somebody else may hold a link to a private file, under the name of one of its own."""
    paths = [
        folder / name
        for name in (MANIFEST, RUNS, SERIES, WORLDS, START_REPLAY, "metrics.csv", "summary.json", "world.toml")
    ]
    for path in paths:
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{path}: it is a link to a file outside the folder; put a copy of that file in its place")


def read_manifest(folder: Path) -> SweepManifest:
    _refuse_outside_links(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: that is not the folder of a sweep, since it has no {MANIFEST}")
    with _errors_naming(folder / MANIFEST):
        return SweepManifest.model_validate_json(read_text(folder / MANIFEST))


def check_results_folder(folder: Path) -> None:
    """Raise an `InputError` unless this is the folder of a sweep or a run."""
    if not ((folder / MANIFEST).is_file() or (folder / "metrics.csv").is_file()):
        problem = "it holds no results" if folder.is_dir() else "there is no such folder or file"
        raise InputError(f"{folder}: {problem}; give a replay, or the --out folder of a sweep or a run")
    _refuse_outside_links(folder)


def read_results(folder: Path) -> SweepResults:
    check_results_folder(folder)
    return _read_sweep(folder) if (folder / MANIFEST).is_file() else _read_run(folder)


def _read_sweep(folder: Path) -> SweepResults:
    manifest = read_manifest(folder)
    if not (folder / RUNS).is_file() or not (folder / SERIES).is_file():
        raise InputError(f"{folder}: its sweep is still running or was killed; the same sweep command continues it")
    with open_parquet(folder / RUNS) as file:
        table, metrics = file.read(), {}
        for column, name in (_metric_names(manifest, table.column_names) | {"extinct": "extinct"}).items():
            values = np.full(manifest.runs, np.nan)
            values[table["run"].to_numpy()] = _floats(table[column])
            metrics[name] = values.reshape(-1, len(manifest.seeds))
        rows = table.select(LABEL_COLUMNS).to_pylist()
    with open_parquet(folder / SERIES) as file:
        names = _metric_names(manifest, file.schema_arrow.names)
    series = partial(_read_series, folder / SERIES, manifest)
    zero_step, zero_rate = _combinations_without_mutation(folder, manifest)
    with open_parquet(folder / WORLDS) as file:
        events = [_events_of(world) for world in _worlds_in(file)]
    return SweepResults(manifest, metrics, rows, list(names.values()), series, zero_step, zero_rate, events)


def _worlds_in(file: Any) -> Iterator[dict[str, Any]]:
    """The world of each combination."""
    batches = file.iter_batches(16, columns=["world"])
    return (json.loads(text) for batch in batches for text in batch["world"].to_pylist())


def _events_of(world: Mapping[str, Any]) -> list[Event]:
    return check(list[Event], world["events"], "events") if "events" in world else []


def _combinations_without_mutation(folder: Path, manifest: SweepManifest) -> list[dict[str, set[int]]]:
    """The fields `zero_step` and `zero_mutation_rate` of `SweepResults`."""
    zero_step: dict[str, set[int]] = {}
    zero_rate: dict[str, set[int]] = {}
    if any(manifest.genes.values()):
        with open_parquet(folder / WORLDS) as file:
            for combination, world in enumerate(_worlds_in(file)):
                # Each life cycle has this setting.
                chances = [table.get("mutation_chance") for table in world.values() if isinstance(table, dict)]
                # The manifest also has the genes that plugins add.
                for prefab, names in manifest.genes.items() if 0 in chances and not any(chances) else ():
                    for name in names:
                        zero_rate.setdefault(f"{prefab}.{name}", set()).add(combination)
                for prefab, table in world["prefabs"].items():
                    for name, gene in ((table or {}).get("genome") or {}).items():
                        if gene and gene.get("step") == 0:
                            zero_step.setdefault(f"{prefab}.{name}", set()).add(combination)
                        if gene and not kind_of(gene).model_construct(**gene).rate:
                            zero_rate.setdefault(f"{prefab}.{name}", set()).add(combination)
    return [zero_step, zero_rate]


def _metric_names(manifest: SweepManifest, columns: Sequence[str]) -> dict[str, str]:
    """The metric in each column that holds one. This is the inverse of `SweepManifest.column`."""
    names = {column: column for column in columns if column not in LABEL_COLUMNS and column not in manifest.keys}
    return names | {
        manifest.column(name): name for name in (*manifest.keys, *LABEL_COLUMNS) if manifest.column(name) in names
    }


def _floats(column: pa.ChunkedArray) -> Array:
    values = np.array(column.cast(pa.float64(), safe=False).fill_null(np.nan))
    return np.where(np.isfinite(values), values, np.nan)


def _read_series(path: Path, manifest: SweepManifest, names: Sequence[str]) -> RunSeries:
    """This relies on each run's rows being together, and within one row group."""
    with open_parquet(path) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, ["run", *map(manifest.column, names)])
            columns = {name: _floats(table[manifest.column(name)]) for name in names}
            runs, starts, counts = np.unique(table["run"].to_numpy(), return_index=True, return_counts=True)
            for run, start, count in zip(runs, starts, counts, strict=True):
                yield int(run), {name: column[start : start + count] for name, column in columns.items()}


def _history(summary: Mapping[str, Any], came_from: Mapping[str, Any] | None) -> list[str]:
    """Sentences on where a single run came from, and on its interventions."""
    sentences = [describe_parent(summary["parent"])] if summary.get("parent") else []
    if interventions := [each for each in summary.get("interventions", ()) if not each.get("event")]:
        sentences.append(f"It was changed while it ran: {list_changes(interventions)}.")
    if came_from and not sentences:
        sentences.append(f"Its settings alone would give a different run, because {came_from['reason']}.")
    return sentences


def _read_run(folder: Path) -> SweepResults:
    """A run that was broken off has no summary, but its metrics up to then can be used."""
    with _open_for_arrow(folder / "metrics.csv") as file:
        table = csv.read_csv(file)
        series = {name: _floats(table[name]) for name in table.column_names}
        row: dict[str, Any] = {
            name: column[-1] for name, column in series.items() if name not in ("tick", "generation")
        }
        row["ticks"] = int(series["tick"][-1])
    summary = {"ending": "it was broken off"}
    with _errors_naming(folder / "summary.json"):
        if (folder / "summary.json").exists():
            summary = json.loads(read_text(folder / "summary.json"))
        row |= summary_columns(summary)
    prefabs = [name.removesuffix(".population") for name in series if name.endswith(".population")]
    genes = {
        prefab: [name.split(".")[1] for name in series if name.startswith(f"{prefab}.") and name.endswith(".sd")]
        for prefab in prefabs
        if f"{prefab}.births" in series
    }
    for prefab, names in genes.items():
        for gene in names:
            row |= trait_columns(series, f"{prefab}.{gene}")
    with _errors_naming(folder / "world.toml"):
        text = read_text(folder / "world.toml")
        world = parse_toml(text, str(folder / "world.toml"))
        came_from, events = world.pop(CAME_FROM, None), _events_of(world)
        name, seed = summary.get("world", folder.absolute().name), world["seed"]
        manifest = SweepManifest(
            title=f"{name}, seed {seed}",
            description=world.get("description", ""),
            world=name,
            limit=counted(row["generations"], "generation") if "generations" in row else counted(row["ticks"], "tick"),
            seeds=[seed],
            combinations=[{}],
            genes=genes,
            history=_history(summary, came_from),
            source=to_toml(world) if came_from else text,
        )
    extinct = bool(genes) and not any(row[f"{prefab}.population"] for prefab in genes)
    labels = {"run": 0, "seed": seed, "error": None, "extinct": extinct}
    labels |= {key: summary.get(key) for key in ("state_hash", "ending")}
    metrics = {name: np.array([[value]], float) for name, value in row.items()}
    return SweepResults(manifest, metrics, [labels], list(series), lambda _: iter([(0, series)]), events=[events])
