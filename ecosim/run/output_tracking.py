"""Notices which files a mod writes in the `--out` folder, so that `--force` can replace those and no others.

A mod is handed the folder and writes there as it likes. Comparing the folder before and after the run would also catch
whatever the user saved there meanwhile. So Python's audit events tell which files the mod's own code opens.
"""

import functools
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ecosim.files.results.folder import ResultFolder

# Each is called with a path that is about to be written, and whether that replaces the file's content.
_listeners: list[Callable[[Path, bool], None]] = []


@functools.cache
def _listen_to_audit_events() -> None:
    """Install the audit hook. The cache makes this happen only once, since a hook cannot be removed."""

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & os.O_CREAT and not isinstance(arguments[0], int):
            path, replaces = arguments[0], bool(arguments[2] & os.O_TRUNC)
        elif event == "os.rename":
            path, replaces = arguments[1], True
        else:
            return
        for listener in [*_listeners]:
            listener(Path(os.path.realpath(os.fsdecode(path))), replaces)

    sys.addaudithook(on_audit_event)


@contextmanager
def tracking_writes(folder: ResultFolder, source_files: list[str]) -> Iterator[None]:
    """Within this block, add to the folder's listing each file that code from `source_files` is about to write."""
    root = folder.path.resolve()

    def on_write(path: Path, replaces: bool) -> None:
        if not path.is_relative_to(root) or path.name.startswith(".") or (path.exists() and not replaces):
            return
        callers = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe(1))]
        # `make_room_for` renames a file, which raises an audit event too.
        if on_write.__code__ not in callers and any(code.co_filename in source_files for code in callers):
            folder.make_room_for(path.relative_to(root).as_posix())

    _listen_to_audit_events()
    _listeners.append(on_write)
    try:
        yield
    finally:
        _listeners.remove(on_write)


@contextmanager
def adopting_new_files(folder: ResultFolder, subfolder: Path) -> Iterator[None]:
    """Add to the folder's listing each file that appears in `subfolder` within this block.

    It is for the moments at which an output begins or ends, since libraries such as pyarrow raise no audit event.
    """
    before = set(subfolder.iterdir())
    try:
        yield
    finally:
        for new in set(subfolder.iterdir()) - before:
            for path in new.rglob("*") if new.is_dir() else [new]:
                if path.is_file() and not path.name.startswith("."):
                    folder.adopt(path.relative_to(folder.path).as_posix())
