"""A replay's container: records that are only ever appended, each compressed and checksummed.

Whatever happens to the end of such a file, the records before that point are whole.
"""

import io
import os
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard

from ecosim.common.errors import InputError
from ecosim.common.saving import check_path_is_free, whole_file
from ecosim.replay.record_kinds import EDIT, KEYFRAME
from ecosim.version import __version__

MAGIC = b"\x89ecosim\n"
VERSION = 2
_OPENING = struct.Struct("<8sI")
# Kind, first tick, last tick, bytes stored, bytes unpacked, and the stored bytes' CRC-32. Its own CRC-32 follows.
_HEADER = struct.Struct("<4sqqQQI")
_CHECK = struct.Struct("<I")
# A record is padded so as to unpack to no more than this many times its size. So a small file cannot fill memory.
MOST_EXPANSION = 128
MOST_BYTES = 6 * 2**30
# Frames shrink by their bytes' frequencies more than by repeats, so a small table of those is a quarter faster.
_FOR_FRAMES = zstandard.ZstdCompressionParameters.from_level(1, hash_log=10, min_match=7)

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
    log: "LogReader"

    def content(self) -> bytes:
        return self.log.read(self)


def _header(kind: bytes, first: int, last: int, stored: int, unpacked: int, checksum: int) -> bytes:
    header = _HEADER.pack(kind, first, last, stored, unpacked, checksum)
    return header + _CHECK.pack(zlib.crc32(header))


def copy_records(records: Iterable[Record], file: BinaryIO) -> None:
    """Write a log of other logs' records, which are not unpacked on the way."""
    file.write(_OPENING.pack(MAGIC, VERSION))
    for record in records:
        file.write(_header(*record[:6]))
        file.write(record.log.stored(record))


class LogReader:
    """Several threads may read its records at once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self.size = 0

    @staticmethod
    def open(path: Path) -> "LogReader":
        if not path.is_file():
            raise InputError(f"{path}: {'that is not a file' if path.exists() else 'there is no such file'}")
        try:
            log = LogReader(file := path.open("rb", buffering=0))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        log.size = os.fstat(file.fileno()).st_size
        if problem := log._foreign(file.read(_OPENING.size)):
            log.close()
            raise InputError(f"{path}: {problem}")
        return log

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
        while offset < self.size:
            self._file.seek(offset)
            header, check = self._file.read(_HEADER.size), self._file.read(_CHECK.size)
            if len(check) < _CHECK.size:
                raise DamageError("cut off")
            if check != _CHECK.pack(zlib.crc32(header)):
                raise DamageError("corrupt")
            record = Record._make((*_HEADER.unpack(header), offset + _HEADER.size + _CHECK.size, self))
            if record.unpacked > min(record.stored * MOST_EXPANSION, MOST_BYTES):
                raise DamageError("corrupt")
            if (offset := record.offset + record.stored) > self.size:
                raise DamageError("cut off")
            yield record

    def stored(self, record: Record) -> bytes:
        stored = b""
        with self._lock:
            self._file.seek(record.offset)
            while len(stored) < record.stored and (more := self._file.read(record.stored - len(stored))):
                stored += more
            self._file.seek(self.size)  # where a writer goes on
        if zlib.crc32(stored) != record.checksum:
            raise DamageError("corrupt")
        return stored

    def read(self, record: Record) -> bytes:
        stored = self.stored(record)
        try:
            if zstandard.frame_content_size(stored) != record.unpacked:
                raise DamageError("corrupt")
            return zstandard.ZstdDecompressor().decompress(stored, allow_extra_data=True)
        except zstandard.ZstdError:
            raise DamageError("corrupt") from None

    def close(self) -> None:
        self._file.close()


class LogWriter(LogReader):
    """What it has written can be read at once."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._compressor = zstandard.ZstdCompressor(compression_params=_FOR_FRAMES)
        # Exact floats hardly shrink, so a keyframe takes a third less time for 8% more bytes.
        self._hasty = zstandard.ZstdCompressor(level=-1)

    @staticmethod
    def create(path: Path, overwrite: bool, first: Iterable[Content]) -> tuple["LogWriter", list[Record]]:
        """The file takes its name only once its first records are whole. Until then, an older one stays as it is."""
        check_path_is_free(path, overwrite)
        records, whole = (log := LogWriter(io.BytesIO()))._framed(first)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        with whole_file(path, overwrite=overwrite) as file:
            file.write(whole)
        log._file = path.open("r+b", buffering=0)
        log.size = log._file.seek(len(whole))
        return log, records

    def append(self, contents: Iterable[Content]) -> list[Record]:
        records, whole = self._framed(contents)
        self._write(whole)
        return records

    def _framed(self, contents: Iterable[Content]) -> tuple[list[Record], bytes]:
        records, parts = [], [] if self.size else [_OPENING.pack(MAGIC, VERSION)]
        offset = self.size or _OPENING.size
        for kind, first, last, content in contents:
            compressor = self._hasty if kind in (KEYFRAME, EDIT) else self._compressor
            stored = compressor.compress(content).ljust(-(-len(content) // MOST_EXPANSION), b"\0")
            fields = kind, first, last, len(stored), len(content), zlib.crc32(stored)
            parts += (header := _header(*fields)), stored
            records.append(Record(*fields, offset + len(header), self))
            offset += len(header) + len(stored)
        return records, b"".join(parts)

    def _write(self, whole: bytes) -> None:
        rest = memoryview(whole)
        with self._lock:
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(whole)
