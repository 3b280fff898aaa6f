"""Creates the file that a recording goes to, and refuses to record over the replay that the run was resumed from.

A sink is where a recorder's records go. The usual one is a replay file.
"""

from pathlib import Path
from typing import Protocol

from ecosim.common.errors import InputError, RunError
from ecosim.common.saving import reporting_write_errors
from ecosim.replay.container import Content, LogWriter, Record
from ecosim.replay.resuming import RESUMED_FROM
from ecosim.run.simulation import Simulation


class Sink(Protocol):
    """A sink takes records in batches. The first batch is enough to watch its tick, and to resume from it."""

    def append(self, contents: list[Content]) -> object: ...


class FileSink:
    """A file sink writes a replay file, which it makes when the first records come."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        self.log: LogWriter | None = None

    def append(self, contents: list[Content]) -> list[Record]:
        if self.log is None:
            with reporting_write_errors(self.path):
                self.log, written = LogWriter.create(self.path, self._overwrite, contents)
            return written
        try:
            with reporting_write_errors(self.path):
                return self.log.append(contents)
        except RunError as error:
            raise RunError(f"{error}. The run was stopped, and what was written still plays.") from None

    def close(self) -> None:
        if self.log:
            self.log.close()


def file_sink_for(simulation: Simulation, path: Path, overwrite: bool) -> FileSink:
    """A sink for recording this simulation. The replay that it was resumed from is refused, even with `overwrite`."""
    if (source := RESUMED_FROM.get(simulation)) and source.exists() and path.exists() and path.samefile(source):
        raise InputError(f"{path}: this run goes on from that replay, which is never changed; choose a new name")
    return FileSink(path, overwrite)
