"""Writing a sweep's tables. They are the same whatever ran the runs, and in whatever order."""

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
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.running.job import JobResult, ResolvedWorld
from ecosim.experiments.running.journal import Journal
from ecosim.files.results.tables import escape_formula, is_cause_of_death
from ecosim.kernels import Array
from ecosim.run.metrics_history import absent_value

RUNS, SERIES, WORLDS = "runs.parquet", "series.parquet", "worlds.parquet"
BATCH_CELLS = 2_000_000
_CLOCKS = ("tick", "generation", "evaluations")


def write_worlds(path: Path, manifest: SweepManifest, settings: Sequence[ResolvedWorld]) -> None:
    columns = {
        "combination": pa.array(range(len(settings)), pa.int64()),
        **_varied(manifest),
        "world": [json.dumps(each.world) for each in settings],
        "limit": [json.dumps(each.further) for each in settings],
    }
    with whole_file(path) as draft:
        parquet.write_table(pa.table(columns), draft, compression="zstd")


def write_results(
    folder: Path, manifest: SweepManifest, journal: Journal, rows: Sequence[JobResult], as_csv: bool
) -> None:
    varied = _varied(manifest)
    _write(folder / RUNS, [_runs(manifest, varied, rows)], as_csv)
    _write(folder / SERIES, _series(manifest, varied, journal), as_csv)


def metric(row: dict[str, Any], name: str) -> Any:
    """A run's value, or None. A cause of death that never came is 0."""
    value = row.get(name, 0 if is_cause_of_death(name) and row else None)
    return None if isinstance(value, float) and math.isnan(value) else value


def _varied(manifest: SweepManifest) -> dict[str, pa.Array]:
    """A key whose values are lists, tables or of mixed kinds becomes JSON text."""
    columns = {}
    for key in manifest.keys:
        values = [each[key] for each in manifest.combinations]
        kinds = set(map(type, values))
        simple = kinds <= {int, float} or kinds in ({str}, {bool})
        columns[key] = pa.array(values if simple else [json.dumps(value, ensure_ascii=False) for value in values])
    return columns


def _labels(manifest: SweepManifest, varied: dict[str, pa.Array], runs: Array) -> dict[str, Any]:
    combination, place = np.divmod(runs, len(manifest.seeds))
    labels = {"run": runs, "combination": combination, "seed": np.array(manifest.seeds, np.int64)[place]}
    return labels | {key: values.take(combination) for key, values in varied.items()}


def _runs(manifest: SweepManifest, varied: dict[str, pa.Array], results: Sequence[JobResult]) -> pa.Table:
    columns = _labels(manifest, varied, np.array([each.run for each in results], np.int64))
    kinds = {"state_hash": pa.string(), "ending": pa.string(), "extinct": pa.bool_()}
    columns |= {name: pa.array([each.row.get(name) for each in results], kind) for name, kind in kinds.items()}
    columns["error"] = pa.array([each.error for each in results], pa.string())
    for name in dict.fromkeys(name for each in results for name in each.row if name not in kinds):
        values = [metric(each.row, name) for each in results]
        if {type(value) for value in values if value is not None} in ({int}, {bool}):
            columns[manifest.column(name)] = pa.array(values)
        else:
            columns[manifest.column(name)] = pa.array(np.array(values, float), from_pandas=True)
    return pa.table(columns)


def _series(manifest: SweepManifest, varied: dict[str, pa.Array], journal: Journal) -> Iterator[pa.Table]:
    """A batch at a time, so that memory does not grow with the sweep. There is always one, for its columns."""
    names = journal.series_names()

    def table(batch: list[tuple[int, dict[str, Array]]]) -> pa.Table:
        lengths = [len(series["tick"]) for _, series in batch]
        columns = _labels(manifest, varied, np.repeat(np.array([run for run, _ in batch], np.int64), lengths))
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
        writer = text = None
        for table in tables:
            if writer is None:
                draft = stack.enter_context(whole_file(path))
                writer = stack.enter_context(parquet.ParquetWriter(draft, table.schema, compression="zstd"))
            writer.write_table(table, row_group_size=max(len(table), 1))
            if as_csv:
                safe = _as_text(table)
                if text is None:
                    draft = stack.enter_context(whole_file(path.with_suffix(".csv")))
                    text = stack.enter_context(csv.CSVWriter(draft, safe.schema))
                text.write_table(safe)


def _as_text(table: pa.Table) -> pa.Table:
    columns = [
        pa.array(map(escape_formula, column.to_pylist()), pa.string()) if column.type == pa.string() else column
        for column in table.columns
    ]
    return pa.table(columns, names=[escape_formula(name) for name in table.column_names])
