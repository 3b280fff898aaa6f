"""Writing a future's records as one replay file."""

import io
from collections.abc import Iterator
from pathlib import Path

from ecosim.common.saving import free_name, whole_file
from ecosim.files.results.folder import ResultFolder
from ecosim.live.branch import Branch
from ecosim.replay import record_kinds
from ecosim.replay.container import Content, LogWriter, Record, copy_records
from ecosim.replay.recorder import OUTWEIGHED


def write_new(path: Path, reel: list[Record], ending: list[Content]) -> None:
    """One replay, whole or not at all."""
    with whole_file(path, overwrite=False) as file:
        copy_records([*_thinned(reel), *LogWriter(io.BytesIO()).append(ending)], file)


def save_in(folder: ResultFolder, future: Branch) -> Path:
    """Save its replay as one of the results in a folder."""
    path = folder.reserve(free_name(folder.path / "run.ecosim").name)
    write_new(path, future.records(), future.ending_records())
    return path


def _thinned(reel: list[Record]) -> Iterator[Record]:
    """A window's keyframes are closer together than a file needs."""
    since = None
    for record in reel:
        if record.kind in (record_kinds.KEYFRAME, record_kinds.EDIT):
            if since is not None and since < OUTWEIGHED * record.stored:
                continue
            since = 0
        elif since is not None:
            since += record.stored
        yield record
