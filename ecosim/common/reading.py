"""Reads any file that a user names, with the errors for a bad path and for a file that is missing or too large.

It can also note which files were consulted, to tell later whether any has changed.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ecosim.common.errors import InputError

BACKSLASH_ADVICE = "In TOML a backslash begins an escape, so write a path with forward slashes, on Windows too"


class ConsultedFiles:
    """The content of each file that was read, and the paths at which a file was looked for in vain."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self.absent: set[str] = set()

    def have_changed(self) -> bool:
        """It compares contents, because a file that is saved twice in quick succession can keep its size and time."""
        try:
            for path, content in self.contents.items():
                with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path takes as long as the reading)
                    if file.read(len(content) + 1) != content:
                        return True
        except OSError:
            return True
        return any(os.access(path, os.F_OK) for path in self.absent)


_consulted: ContextVar[ConsultedFiles | None] = ContextVar("consulted", default=None)


@contextmanager
def files_consulted() -> Iterator[ConsultedFiles]:
    """Note each file that `read_bytes` reads within this block, and each that `is_file` does not find."""
    token = _consulted.set(files := ConsultedFiles())
    try:
        yield files
    finally:
        _consulted.reset(token)


def is_file(path: Path) -> bool:
    """As `Path.is_file`, for a search that would end otherwise if somebody made this file."""
    if (files := _consulted.get()) and not path.exists():
        files.absent.add(str(path))
    return path.is_file()


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Read a file, or raise `InputError`."""
    try:
        if "\0" in str(path):
            raise InputError(f"{str(path)!r}: a path cannot hold the character NUL")
        if any(escaped in str(path) for escaped in "\b\t\n\f\r"):
            raise InputError(f"{str(path)!r}: this path holds a control character. {BACKSLASH_ADVICE}")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: it is a folder, a device or a pipe, but it should be a file")
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(f"{path}: it is {size / 2**20:,.0f} MiB, but the limit is {max_bytes >> 20} MiB")
        content = path.read_bytes()
        if files := _consulted.get():
            files.contents[str(path)] = content
        return content
    except OSError as error:
        cause = "No such file or directory" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{path}: {cause}") from None
