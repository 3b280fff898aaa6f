"""Reads any text file that a user writes: the limit on its size, and its encoding."""

import io
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.common.reading import read_bytes

MAX_FILE_BYTES = 16 * 2**20


def read_text(path: Path, *, verbatim: bool = False, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a UTF-8 file, or raise `InputError`. `verbatim` keeps the line ends and any byte-order mark."""
    content = read_bytes(path, max_bytes)
    try:
        return content.decode() if verbatim else io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it with that encoding") from None
