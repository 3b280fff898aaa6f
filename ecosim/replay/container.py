"""The bytes of a replay file: its format version, compression level, checksums and size limits, and the errors for a
file that is no replay or is too new.

The container is a log: records that are only ever appended, each compressed and checksummed. Whatever happens to the
end of such a file, the records before that point are whole.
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
from ecosim.replay.record_kinds import SNAPSHOTS
from ecosim.version import __version__

MAGIC = b"\x89ecosim\n"
FORMAT_VERSION = 2
# The file begins with the magic bytes and the format's version.
_SIGNATURE = struct.Struct("<8sI")
# Kind, first tick, last tick, bytes stored, bytes unpacked, and the stored bytes' CRC-32. Its own CRC-32 follows.
_RECORD_HEADER = struct.Struct("<4sqqQQI")
_CHECKSUM = struct.Struct("<I")
# A record is padded so that it unpacks to at most this many times its size. So a small file cannot fill the memory.
MAX_EXPANSION = 128
# A file is taken to be corrupt if one record, or what is decoded from it, would take more memory than this.
MAX_UNPACKED_BYTES = 6 * 2**30
# Frames shrink by the frequencies of their bytes more than by repeats. A small table of repeats is a quarter faster.
_FRAME_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(1, hash_log=10, min_match=7)

# A record that has not been written yet: its kind, its first and last tick, and its content.
Content = tuple[bytes, int, int, bytes]


class DamageError(Exception):
    """Part of a replay is not as it was written. The message is a word such as "corrupt", to follow "the file is"."""


class Record(NamedTuple):
    """A record is one entry of a log, about the ticks from `first` to `last`. Its content is read only on demand."""

    kind: bytes
    first: int
    last: int
    stored_size: int
    unpacked_size: int
    checksum: int
    # Where its stored bytes begin in the log.
    offset: int
    log: "LogReader"

    def content(self) -> bytes:
        return self.log.read(self)


def _record_header(kind: bytes, first: int, last: int, stored_size: int, unpacked_size: int, checksum: int) -> bytes:
    header = _RECORD_HEADER.pack(kind, first, last, stored_size, unpacked_size, checksum)
    return header + _CHECKSUM.pack(zlib.crc32(header))


def copy_records(records: Iterable[Record], file: BinaryIO) -> None:
    """Write a new log that holds records of other logs, without unpacking them."""
    file.write(_SIGNATURE.pack(MAGIC, FORMAT_VERSION))
    for record in records:
        file.write(_record_header(*record[:6]))
        file.write(record.log.read_stored(record))


def _problem_with_signature(signature: bytes) -> str | None:
    if not signature:
        return "the file is empty"
    if not MAGIC.startswith(signature[: len(MAGIC)]):
        return "it is not an ecosim replay"
    if len(signature) < _SIGNATURE.size:
        return "the file is cut off before its first tick"
    _, version = _SIGNATURE.unpack(signature)
    if version == 0:
        return "the file is corrupt"
    if version == FORMAT_VERSION:
        return None
    origin, advice = (
        ("a newer ecosim", "Upgrade ecosim to open it")
        if version > FORMAT_VERSION
        else ("before ecosim's first release", "Record the run again")
    )
    return f"it is a replay of format {version}, from {origin}; {__version__} reads format {FORMAT_VERSION}. {advice}."


class LogReader:
    """A log reader lists the records of a log and reads their contents. Several threads may read contents at once."""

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
        if problem := _problem_with_signature(file.read(_SIGNATURE.size)):
            log.close()
            raise InputError(f"{path}: {problem}")
        return log

    def records(self) -> Iterator[Record]:
        """Each record in order, until a `DamageError` if the log is damaged. The contents are skipped, not read."""
        offset = _SIGNATURE.size
        while offset < self.size:
            self._file.seek(offset)
            header, checksum = self._file.read(_RECORD_HEADER.size), self._file.read(_CHECKSUM.size)
            if len(checksum) < _CHECKSUM.size:
                raise DamageError("cut off")
            if checksum != _CHECKSUM.pack(zlib.crc32(header)):
                raise DamageError("corrupt")
            record = Record._make((*_RECORD_HEADER.unpack(header), offset + len(header) + len(checksum), self))
            if record.unpacked_size > min(record.stored_size * MAX_EXPANSION, MAX_UNPACKED_BYTES):
                raise DamageError("corrupt")
            if (offset := record.offset + record.stored_size) > self.size:
                raise DamageError("cut off")
            yield record

    def read_stored(self, record: Record) -> bytes:
        """A record's bytes as they are stored, still compressed, once their checksum has been checked."""
        stored = b""
        with self._lock:
            self._file.seek(record.offset)
            while len(stored) < record.stored_size and (more := self._file.read(record.stored_size - len(stored))):
                stored += more
            self._file.seek(self.size)  # where a writer goes on
        if zlib.crc32(stored) != record.checksum:
            raise DamageError("corrupt")
        return stored

    def read(self, record: Record) -> bytes:
        stored = self.read_stored(record)
        try:
            if zstandard.frame_content_size(stored) != record.unpacked_size:
                raise DamageError("corrupt")
            return zstandard.ZstdDecompressor().decompress(stored, allow_extra_data=True)
        except zstandard.ZstdError:
            raise DamageError("corrupt") from None

    def close(self) -> None:
        self._file.close()


class LogWriter(LogReader):
    """A log writer appends records to a log. They can be read back as soon as they are written."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._compressor = zstandard.ZstdCompressor(compression_params=_FRAME_COMPRESSION)
        # Exact floats hardly shrink, so at this level a keyframe takes a third less time for 8% more bytes.
        self._snapshot_compressor = zstandard.ZstdCompressor(level=-1)

    @staticmethod
    def create(path: Path, overwrite: bool, opening: Iterable[Content]) -> tuple["LogWriter", list[Record]]:
        """Make a file that begins with the `opening` records.

        The file takes its name only once they are whole. Until then, an older file of that name stays as it is.
        """
        check_path_is_free(path, overwrite)
        records, encoded = (log := LogWriter(io.BytesIO()))._encode(opening)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        with whole_file(path, overwrite=overwrite) as file:
            file.write(encoded)
        log._file = path.open("r+b", buffering=0)
        log.size = log._file.seek(len(encoded))
        return log, records

    def append(self, contents: Iterable[Content]) -> list[Record]:
        records, encoded = self._encode(contents)
        self._write(encoded)
        return records

    def _encode(self, contents: Iterable[Content]) -> tuple[list[Record], bytes]:
        """The records that these contents will be, and the bytes to append for them."""
        records, parts = [], [] if self.size else [_SIGNATURE.pack(MAGIC, FORMAT_VERSION)]
        offset = self.size or _SIGNATURE.size
        for kind, first, last, content in contents:
            compressor = self._snapshot_compressor if kind in SNAPSHOTS else self._compressor
            stored = compressor.compress(content).ljust(-(-len(content) // MAX_EXPANSION), b"\0")
            fields = kind, first, last, len(stored), len(content), zlib.crc32(stored)
            parts += (header := _record_header(*fields)), stored
            records.append(Record(*fields, offset + len(header), self))
            offset += len(header) + len(stored)
        return records, b"".join(parts)

    def _write(self, encoded: bytes) -> None:
        rest = memoryview(encoded)
        with self._lock:
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(encoded)
