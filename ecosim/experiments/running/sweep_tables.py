"""Writing a sweep's Parquet and CSV tables (runs, series and worlds): the order and types of their columns.

They are the same whichever workers did the runs, and in whatever order.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from ecosim.common.saving import whole_file
from ecosim.experiments.file_names import RUNS, SERIES
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.resolved_world import ResolvedWorld
from ecosim.experiments.running.job import JobResult
from ecosim.experiments.running.journal import Journal
from ecosim.files.results.tables import escape_formula, is_cause_of_death
from ecosim.kernels import Array
from ecosim.run.metrics_history import absent_value

# About how many numbers of the time series are in memory at once.
BATCH_CELLS = 2_000_000
_CLOCKS = ("tick", "generation", "evaluations")


def write_worlds(path: Path, manifest: SweepManifest, worlds: Sequence[ResolvedWorld]) -> None:
    """Write worlds.parquet, which has a row for each combination."""
    columns = {
        "combination": pa.array(range(len(worlds)), pa.int64()),
        **_varied_columns(manifest),
        "world": [json.dumps(each.world) for each in worlds],
        "limit": [json.dumps(each.limits) for each in worlds],
    }
    with whole_file(path) as draft:
        parquet.write_table(pa.table(columns), draft, compression="zstd")


def write_run_tables(
    folder: Path, manifest: SweepManifest, journal: Journal, results: Sequence[JobResult], as_csv: bool
) -> None:
    """Write runs.parquet and series.parquet, and with `as_csv` a CSV file beside each."""
    varied = _varied_columns(manifest)
    _write(folder / RUNS, [_runs_table(manifest, varied, results)], as_csv)
    _write(folder / SERIES, _series_batches(manifest, varied, journal), as_csv)


def _cell(row: dict[str, Any], name: str) -> Any:
    """A run's value of a metric, or None. A cause of death that never occurred counts 0."""
    value = row.get(name, 0 if is_cause_of_death(name) and row else None)
    return None if isinstance(value, float) and math.isnan(value) else value


def _varied_columns(manifest: SweepManifest) -> dict[str, pa.Array]:
    """Each varied key's value in each combination. Lists, tables and values of mixed types become JSON text."""
    columns = {}
    for key in manifest.keys:
        values = [each[key] for each in manifest.combinations]
        types = set(map(type, values))
        simple = types <= {int, float} or types in ({str}, {bool})
        columns[key] = pa.array(values if simple else [json.dumps(value, ensure_ascii=False) for value in values])
    return columns


def _label_columns(manifest: SweepManifest, varied: dict[str, pa.Array], runs: Array) -> dict[str, Any]:
    """The columns that say which run a row belongs to. `runs` has the run's number for each row."""
    combination, seed_index = np.divmod(runs, len(manifest.seeds))
    labels = {"run": runs, "combination": combination, "seed": np.array(manifest.seeds, np.int64)[seed_index]}
    return labels | {key: values.take(combination) for key, values in varied.items()}


def _runs_table(manifest: SweepManifest, varied: dict[str, pa.Array], results: Sequence[JobResult]) -> pa.Table:
    columns = _label_columns(manifest, varied, np.array([each.run for each in results], np.int64))
    types = {"state_hash": pa.string(), "ending": pa.string(), "extinct": pa.bool_()}
    columns |= {name: pa.array([each.row.get(name) for each in results], kind) for name, kind in types.items()}
    columns["error"] = pa.array([each.error for each in results], pa.string())
    for name in dict.fromkeys(name for each in results for name in each.row if name not in types):
        values = [_cell(each.row, name) for each in results]
        if {type(value) for value in values if value is not None} in ({int}, {bool}):
            columns[manifest.column(name)] = pa.array(values)
        else:
            columns[manifest.column(name)] = pa.array(np.array(values, float), from_pandas=True)
    return pa.table(columns)


def _series_batches(manifest: SweepManifest, varied: dict[str, pa.Array], journal: Journal) -> Iterator[pa.Table]:
    """The time series in batches of whole runs, so that memory does not grow with the sweep.

    There is always at least one batch, since the file takes its columns from it.
    """
    names = journal.series_names()

    def table(batch: list[tuple[int, dict[str, Array]]]) -> pa.Table:
        lengths = [len(series["tick"]) for _, series in batch]
        columns = _label_columns(manifest, varied, np.repeat(np.array([run for run, _ in batch], np.int64), lengths))
        for name in names:
            absent = absent_value(name)
            parts = [each.get(name, np.full(count, absent)) for (_, each), count in zip(batch, lengths, strict=True)]
            cells = pa.array(np.concatenate([[], *parts]), from_pandas=True)
            columns[manifest.column(name)] = cells.cast(pa.int64()) if name in _CLOCKS else cells
        return pa.table(columns)

    batch: list[tuple[int, dict[str, Array]]] = []
    cells = 0
    for run, series in journal.series():
        if cells >= BATCH_CELLS:
            yield table(batch)
            batch, cells = [], 0
        batch.append((run, series))
        cells += len(series["tick"]) * len(names)
    yield table(batch)


def _write(path: Path, tables: Iterable[pa.Table], as_csv: bool) -> None:
    with ExitStack() as stack:
        writer = csv_writer = None
        for table in tables:
            if writer is None:
                draft = stack.enter_context(whole_file(path))
                writer = stack.enter_context(parquet.ParquetWriter(draft, table.schema, compression="zstd"))
            writer.write_table(table, row_group_size=max(len(table), 1))
            if as_csv:
                safe = _safe_for_spreadsheets(table)
                if csv_writer is None:
                    draft = stack.enter_context(whole_file(path.with_suffix(".csv")))
                    csv_writer = stack.enter_context(csv.CSVWriter(draft, safe.schema))
                csv_writer.write_table(safe)


def _safe_for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = [
        pa.array(map(escape_formula, column.to_pylist()), pa.string()) if column.type == pa.string() else column
        for column in table.columns
    ]
    return pa.table(columns, names=[escape_formula(name) for name in table.column_names])
