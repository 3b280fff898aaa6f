"""Saving files whole or not at all: the errors for a name that is taken, forbidden or unwritable, and the numbering of
a free name (run-2.gif).
"""

import glob
import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from ecosim.common.errors import InputError, RunError

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def check_windows_name(path: Path) -> None:
    """Refuse a name that Windows cannot give to a file. It would write to a device, or hide `a:b` inside a file `a`."""
    if sys.platform != "win32":
        return
    windows_path = PureWindowsPath(path)
    for name in windows_path.parts[1:] if windows_path.anchor else windows_path.parts:
        if forbidden := re.search(r'[<>:"|?*\x00-\x1f]', name):
            raise InputError(f"{path}: Windows does not allow {forbidden[0]!r} in a name; choose another")
        if _WINDOWS_DEVICE.fullmatch(name):
            raise InputError(f"{path}: Windows keeps the name '{name}' for a device; choose another")
        if len(name) > 255:
            raise InputError(f"{path}: Windows does not allow a name of more than 255 characters; choose another")
        if name.endswith((".", " ")) and name != "..":
            raise InputError(f"{path}: Windows does not allow a name to end in a dot or a space; choose another")


def check_path_is_free(
    path: Path, overwrite: bool, advice: str = "choose another name, or add --force to overwrite it"
) -> None:
    """Refuse a path that is taken, so that the user hears of it before any work is done for its file."""
    check_windows_name(path)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
        raise InputError(f"{path}: that is a folder, but it should name a file")
    if os.path.isfile(path) and not overwrite:  # noqa: PTH113
        raise InputError(f"{path}: that file exists; {advice}")


def free_name(path: Path, word: str = "", *, separator: str = "-") -> Path:
    """The first name that no file has among run.gif, run-2.gif, run-3.gif and so on.

    With the `word` "fork", the names are run-fork1.gif, run-fork2.gif and so on.
    """
    names = (
        path.with_stem(f"{path.stem}{separator}{word}{number}") if word or number > 1 else path
        for number in itertools.count(1)
    )
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    """Turn a failure to write within this block, such as a full disk, into a `RunError` that names `path`."""
    try:
        yield
    except OSError as error:
        # Windows will not replace a file that another program has open.
        hint = ". Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise RunError(f"cannot write {path}: {error.strerror or error}{hint}") from None


def _temporary_prefix(path: Path) -> str:
    return f".{path.name[:40]}."


def leftover_temporary_files(path: Path) -> list[Path]:
    """The temporary files that `whole_file(path)` left behind in processes that were killed."""
    return [*path.parent.glob(f"{glob.escape(_temporary_prefix(path))}[0-9]*.part")]


@contextmanager
def whole_file(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Open a binary file for writing, so that a crash or a kill cannot leave it half written.

    ```python
    with ecosim.whole_file(folder / "counts.txt") as file:
        file.write(text.encode())
    ```

    The bytes go to a temporary file, which takes the name `path` only if the block succeeds. A symbolic link and the
    permissions of an older file are kept. With `overwrite=False`, a file that exists is an error.
    """
    check_windows_name(path)
    if not overwrite:
        check_path_is_free(path, overwrite, "choose another name")
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot be written, because it is a folder or a device.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: cannot be written, because it is read-only.")
        temporary = target.with_name(f"{_temporary_prefix(target)}{os.getpid()}.part")
        file = temporary.open("wb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from error
    try:
        with reporting_write_errors(path):
            with file:
                with suppress(OSError):  # a new file has no permissions to keep, and nor have some disks
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                target.touch(exist_ok=False)  # renaming alone would replace a file that has appeared meanwhile
            temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()
