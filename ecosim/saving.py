"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ecosim.errors import InputError, RunError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into a message."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once the block has succeeded. Links and permissions stay as they are."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot be written, because it is a folder or a device.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: cannot be written, because it is read-only.")
        draft = target.with_name(f".{target.name[:40]}.{os.getpid()}.part")
        file = draft.open("wb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from error
    try:
        with writing(path):
            with file:
                with suppress(OSError):  # a new file has no permissions to keep, and nor have some disks
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
