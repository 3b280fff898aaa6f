"""The journal: the SQLite file that stores each run as it finishes, so that a killed sweep can be continued."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import zstandard

from ecosim.common.errors import InputError, RunError
from ecosim.experiments.file_names import JOURNAL
from ecosim.experiments.running.job import JobResult
from ecosim.kernels import Array


@contextmanager
def open_journal(folder: Path) -> Iterator["Journal"]:
    try:
        with closing(sqlite3.connect(folder / JOURNAL, timeout=0, isolation_level=None)) as database:
            yield Journal(database)
    except (sqlite3.Error, zstandard.ZstdError) as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if name in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise InputError(f"{folder / JOURNAL}: it is damaged; choose another folder, or add --force") from None
        raise RunError(f"cannot write {folder / JOURNAL}: {error}") from None


class Journal:
    """An open journal. It holds the fingerprint of the sweep's plan, and the result of each run that has ended."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # With an exclusive lock the write-ahead log needs no shared memory, so it works on a network disk.
        database.executescript("""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS experiment (fingerprint TEXT);
            CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, error TEXT, row TEXT, names TEXT, series BLOB);
        """)

    def changed_parts(self, fingerprint: dict[str, str]) -> list[str]:
        """The parts of the fingerprint that differ from the stored one. None differ if no run has finished."""
        found = self._database.execute("SELECT fingerprint FROM experiment").fetchone()
        known = json.loads(found[0]) if found and self.finished_runs() else fingerprint
        return [name for name in fingerprint if known.get(name) != fingerprint[name]]

    def begin(self, fingerprint: dict[str, str]) -> None:
        """Store the fingerprint, and forget the runs that failed, so that they are tried again."""
        with self._database as database:
            database.execute("BEGIN")
            database.execute("DELETE FROM runs WHERE error IS NOT NULL")
            database.execute("DELETE FROM experiment")
            database.execute("INSERT INTO experiment VALUES (?)", (json.dumps(fingerprint),))

    def finished_runs(self) -> set[int]:
        """The numbers of the runs that ended without an error."""
        return {run for (run,) in self._database.execute("SELECT run FROM runs WHERE error IS NULL")}

    def add(self, result: JobResult) -> None:
        series = zstandard.compress(np.array(list(result.series.values()), "<f8").tobytes(), 1)
        cells = result.run, result.error, json.dumps(result.row), json.dumps(list(result.series)), series
        self._database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", cells)

    def results(self) -> list[JobResult]:
        """Every result in order of run, without its time series."""
        found = self._database.execute("SELECT run, error, row FROM runs ORDER BY run")
        return [JobResult(run, json.loads(row), error=error) for run, error, row in found]

    def series_names(self) -> list[str]:
        """The columns that any run's time series has, in order of first appearance."""
        found = self._database.execute("SELECT names FROM runs GROUP BY names ORDER BY min(run)")
        return list(dict.fromkeys(name for (names,) in found for name in json.loads(names)))

    def series(self) -> Iterator[tuple[int, dict[str, Array]]]:
        """Each finished run's number and time series, in order of run."""
        found = self._database.execute("SELECT run, names, series FROM runs WHERE error IS NULL ORDER BY run")
        for run, text, series in found:
            names = json.loads(text)
            cells = np.frombuffer(zstandard.decompress(series), "<f8").reshape(len(names), -1)
            yield run, dict(zip(names, cells, strict=True))
