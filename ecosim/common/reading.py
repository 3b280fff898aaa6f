"""Reads any file that a user names, with the errors for a bad path and for a file that is missing or too large."""

from pathlib import Path

from ecosim.common.errors import InputError

BACKSLASH_ADVICE = "In TOML a backslash begins an escape, so write a path with forward slashes, on Windows too"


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
        return path.read_bytes()
    except OSError as error:
        cause = "No such file or directory" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{path}: {cause}") from None
