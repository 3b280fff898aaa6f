"""Reads any text file that a user writes: the limit on its size, its encoding, and the errors if it cannot be read."""

from pathlib import Path

from ecosim.common.errors import InputError

MAX_FILE_BYTES = 16 * 2**20
BACKSLASH_ADVICE = "In TOML a backslash begins an escape, so write a path with forward slashes, on Windows too"


def read_text(path: Path, *, verbatim: bool = False) -> str:
    """Read a UTF-8 file, or raise `InputError`. `verbatim` keeps the line ends and any byte-order mark."""
    try:
        if "\0" in str(path):
            raise InputError(f"{str(path)!r}: a path cannot hold the character NUL")
        if any(escaped in str(path) for escaped in "\b\t\n\f\r"):
            raise InputError(f"{str(path)!r}: this path holds a control character. {BACKSLASH_ADVICE}")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: it is a folder, a device or a pipe, but it should be a file")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"{path}: it is {size / 2**20:,.0f} MiB, but the limit is {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes().decode() if verbatim else path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it with that encoding") from None
    except OSError as error:
        cause = "No such file or directory" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{path}: {cause}") from None
