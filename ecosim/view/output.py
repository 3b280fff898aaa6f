"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ecosim.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once the block has succeeded."""
    draft = path.parent / f".{path.name[:40]}.{os.getpid()}.part"
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: cannot be written, because it is a folder or a device.")
        file = draft.open("wb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from error
    try:
        with file:
            yield file
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
