"""A replay's container: records that are only ever appended, each compressed and checksummed.

Whatever happens to the end of such a file, the records before that point are whole.
"""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import zstandard

from ecosim.errors import InputError
from ecosim.version import __version__

MAGIC = b"\x89ecosim\n"
VERSION = 1
_OPENING = struct.Struct("<8sI")
# Kind, first tick, last tick, bytes stored, bytes unpacked, and the stored bytes' CRC-32. Its own CRC-32 follows.
_HEADER = struct.Struct("<4sqqQQI")
_CHECK = struct.Struct("<I")
# A record is padded so as to unpack to no more than this many times its size. So a small file cannot fill memory.
MOST_EXPANSION = 128
MOST_BYTES = 6 * 2**30

# A kind of record, its first and last tick, and what it holds.
Content = tuple[bytes, int, int, bytes]


class DamageError(Exception):
    """Part of a replay is not as it was written."""


class Record(NamedTuple):
    kind: bytes
    first: int
    last: int
    stored: int
    unpacked: int
    checksum: int
    offset: int


def check_new(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: that is a folder, but a replay is a file")
    if path.is_file() and not overwrite:
        raise InputError(f"{path}: that file exists; choose another name, or add --force to overwrite it")


def framed(kind: bytes, first: int, last: int, content: bytes, compressor: zstandard.ZstdCompressor) -> bytes:
    """A record as it stands in the file."""
    stored = compressor.compress(content).ljust(-(-len(content) // MOST_EXPANSION), b"\0")
    header = _HEADER.pack(kind, first, last, len(stored), len(content), zlib.crc32(stored))
    return b"".join([header, _CHECK.pack(zlib.crc32(header)), stored])


class LogWriter:
    """The file is made only when its first records are ready, so that a kill leaves none that is empty."""

    def __init__(self, path: Path, overwrite: bool, first: Iterable[Content]) -> None:
        check_new(path, overwrite)
        self._compressor = zstandard.ZstdCompressor(level=1)
        opening = _OPENING.pack(MAGIC, VERSION) + self._framed(first)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb" if overwrite or path.exists() else "xb", buffering=0)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        try:
            self._write(opening)
        except OSError:
            self.close()
            if path.is_file():
                path.unlink()
            raise

    def _framed(self, contents: Iterable[Content]) -> bytes:
        return b"".join(framed(*content, self._compressor) for content in contents)

    def append(self, contents: Iterable[Content]) -> None:
        self._write(self._framed(contents))

    def _write(self, whole: bytes) -> None:
        rest = memoryview(whole)
        while rest:
            rest = rest[self._file.write(rest) :]

    def close(self) -> None:
        self._file.close()


class LogReader:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: {'that is not a file' if path.exists() else 'there is no such file'}")
        try:
            self._file = path.open("rb", buffering=0)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        self._size = os.fstat(self._file.fileno()).st_size
        if problem := self._foreign(self._file.read(_OPENING.size)):
            self.close()
            raise InputError(f"{path}: {problem}")
        self._decompressor = zstandard.ZstdDecompressor()

    @staticmethod
    def _foreign(opening: bytes) -> str | None:
        if not opening:
            return "the file is empty"
        if not MAGIC.startswith(opening[: len(MAGIC)]):
            return "it is not an ecosim replay"
        if len(opening) < _OPENING.size:
            return "the file is cut off before its first tick"
        if (version := _OPENING.unpack(opening)[1]) > VERSION:
            return f"it is a replay of format {version}, from a newer ecosim; {__version__} reads up to {VERSION}"
        return None if version else "the file is corrupt"

    def records(self) -> Iterator[Record]:
        """Each record's header. The contents are skipped, not read."""
        offset = _OPENING.size
        while offset < self._size:
            self._file.seek(offset)
            header, check = self._file.read(_HEADER.size), self._file.read(_CHECK.size)
            if len(check) < _CHECK.size:
                raise DamageError("cut off")
            if check != _CHECK.pack(zlib.crc32(header)):
                raise DamageError("corrupt")
            record = Record._make((*_HEADER.unpack(header), offset + _HEADER.size + _CHECK.size))
            if record.unpacked > min(record.stored * MOST_EXPANSION, MOST_BYTES):
                raise DamageError("corrupt")
            if (offset := record.offset + record.stored) > self._size:
                raise DamageError("cut off")
            yield record

    def stored(self, record: Record) -> bytes:
        self._file.seek(record.offset)
        stored = b""
        while len(stored) < record.stored and (more := self._file.read(record.stored - len(stored))):
            stored += more
        if zlib.crc32(stored) != record.checksum:
            raise DamageError("corrupt")
        return stored

    def read(self, record: Record) -> bytes:
        stored = self.stored(record)
        try:
            if zstandard.frame_content_size(stored) != record.unpacked:
                raise DamageError("corrupt")
            return self._decompressor.decompress(stored, allow_extra_data=True)
        except zstandard.ZstdError:
            raise DamageError("corrupt") from None

    def close(self) -> None:
        self._file.close()
