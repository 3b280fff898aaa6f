"""Writes the window's run as one replay file, for Save and Export, with fewer keyframes than the window keeps.

A branch's records may lie in several files.
"""

import io
from collections.abc import Iterator
from pathlib import Path

from ecosim.common.saving import free_name, whole_file
from ecosim.files.results.folder import ResultFolder
from ecosim.live.branch import Branch
from ecosim.replay import record_kinds
from ecosim.replay.container import Content, LogWriter, Record, copy_records
from ecosim.replay.keyframe_timing import FRAMES_TO_CHECKPOINT_RATIO


def write_replay(path: Path, records: list[Record], closing: list[Content]) -> None:
    """Write the records and then the `closing` ones to a new file, whole or not at all."""
    with whole_file(path, overwrite=False) as file:
        copy_records([*_with_fewer_keyframes(records), *LogWriter(io.BytesIO()).append(closing)], file)


def save_with_results(folder: ResultFolder, branch: Branch) -> Path:
    """Save a branch's replay in a folder of results, and return its path."""
    path = folder.reserve(free_name(folder.path / "run.ecosim").name)
    write_replay(path, branch.records(), branch.closing_records())
    return path


def _with_fewer_keyframes(records: list[Record]) -> Iterator[Record]:
    """Leave out some keyframes, since the window's are closer together than a file needs."""
    bytes_since_keyframe = None
    for record in records:
        if record.kind in record_kinds.SNAPSHOTS:
            if (
                bytes_since_keyframe is not None
                and bytes_since_keyframe < FRAMES_TO_CHECKPOINT_RATIO * record.stored_size
            ):
                continue
            bytes_since_keyframe = 0
        elif bytes_since_keyframe is not None:
            bytes_since_keyframe += record.stored_size
        yield record
