"""The file pedigree.parquet: the names and types of its columns, and the size of its row groups.

Parquet is unreadable until it is closed, so rows first go to an Arrow stream.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import ecosim
from ecosim.kernels import Array
from ecosim.plugins.analysis.pedigree.births import BirthRecords

MAX_BYTES_WAITING = BYTES_IN_A_ROW_GROUP = 8 * 2**20
BYTES_OF_AN_EMPTY_ARRAY = 200

PLACES = ("born.x", "born.y", "died.x", "died.y")
COLUMNS = {
    "id": pa.int64(),
    "prefab": pa.string(),
    "first_parent": pa.int64(),
    "second_parent": pa.int64(),
    "generation": pa.int64(),
    "born": pa.int64(),
    "died": pa.int64(),
    "cause": pa.string(),
    **dict.fromkeys(PLACES, pa.float64()),
}
# A value that is below its column's minimum, or is NaN, is written as null.
MIN_VALUES = {"first_parent": 1, "second_parent": 1, "born": 0, "died": 0} | dict.fromkeys(PLACES, -np.inf)


class PendingRows(NamedTuple):
    """These rows wait to be written: organisms of one prefab with the same tick and cause of death."""

    died: int | None
    cause: str | None
    columns: Mapping[str, Array]


class PedigreeFile:
    """The file buffers rows, appends them to the Arrow stream, and converts that to Parquet when it is closed."""

    def __init__(self, path: Path, genes: Mapping[str, Mapping[str, str]]) -> None:
        """`genes` has each prefab's genes, and whether each is a "number", an "array" or has named "alleles"."""
        self.path, self.genes = path, genes
        self._schema = _schema_with(genes, pa.schema(COLUMNS))
        self._journal = path.with_suffix(".arrows")
        # An Arrow stream is its schema and then its batches, so it can be opened again and added to.
        self._file = self._journal.open("wb")
        self._file.write(self._schema.serialize())
        self._waiting: dict[str, list[PendingRows]] = {}
        self._bytes = 0

    def change_genes(self, genes: Mapping[str, Mapping[str, str]]) -> None:
        """Call this after a flush. If there is a new gene, the rows so far are written again, with null for it."""
        self.genes, old, self._schema = genes, self._schema, _schema_with(genes, self._schema)
        if self._schema == old:
            return
        self._file.close()
        with ecosim.whole_file(self._journal) as new, self._journal.open("rb") as stream:
            new.write(self._schema.serialize())
            for batch in pa.ipc.open_stream(stream):
                added = [pa.nulls(len(batch), field.type) for field in self._schema if field.name not in old.names]
                new.write(pa.record_batch([*batch.columns, *added], schema=self._schema).serialize())
        self._file = self._journal.open("ab")

    @property
    def is_full(self) -> bool:
        return self._bytes >= MAX_BYTES_WAITING

    def add(self, prefab: str, died: int | None, cause: str | None, columns: Mapping[str, Array]) -> None:
        if len(columns["id"]):
            self._waiting.setdefault(prefab, []).append(PendingRows(died, cause, columns))
            self._bytes += sum(column.nbytes + BYTES_OF_AN_EMPTY_ARRAY for column in columns.values())

    def flush(self, births: BirthRecords) -> None:
        tables = [self._table(prefab, batches, births) for prefab, batches in self._waiting.items()]
        table = pa.concat_tables(tables) if tables else None
        # Forgotten first: Ctrl-C takes effect once the write returns, and the rows must not be written again.
        self._waiting, self._bytes = {}, 0
        if table is not None:
            try:
                self._file.writelines(batch.serialize() for batch in table.to_batches())
                self._file.flush()
            except OSError as error:
                raise ecosim.RunError(f"cannot write {self._journal}: {error.strerror or error}") from None

    def _table(self, prefab: str, batches: Sequence[PendingRows], births: BirthRecords) -> Any:
        values = {name: np.concatenate([batch.columns[name] for batch in batches]) for name in batches[0].columns}
        counts, count = [len(batch.columns["id"]) for batch in batches], len(values["id"])
        values = births.columns_for(values["id"]) | values
        values["died"] = np.repeat([-1 if batch.died is None else batch.died for batch in batches], counts)
        columns = {name: _column(self._schema.field(name), cells) for name, cells in values.items()}
        columns["prefab"] = _texts([prefab], [count])
        columns["cause"] = _texts([batch.cause for batch in batches], counts)
        whole = [columns[each.name] if each.name in columns else pa.nulls(count, each.type) for each in self._schema]
        return pa.Table.from_arrays(whole, schema=self._schema)

    def close(self) -> None:
        """Write the Parquet file. The stream is deleted only once that is complete."""
        self._file.close()
        with (
            self._journal.open("rb") as stream,
            ecosim.whole_file(self.path) as file,
            pq.ParquetWriter(
                file, self._schema, use_dictionary=["prefab", "cause"], write_page_checksum=True
            ) as writer,
        ):
            for group in _row_groups(pa.ipc.open_stream(stream)):
                writer.write_table(pa.Table.from_batches(group))
        self._journal.unlink()


def _schema_with(genes: Mapping[str, Mapping[str, str]], schema: Any) -> Any:
    for name in sorted({name for own in genes.values() for name in own}):
        kinds = {own.get(name) for own in genes.values()}
        if (column := f"genome.{name}") not in schema.names:
            schema = schema.append(pa.field(column, pa.large_list(pa.float64()) if "array" in kinds else pa.float64()))
        if "alleles" in kinds and (column := f"genotype.{name}") not in schema.names:
            schema = schema.append(pa.field(column, pa.string()))
    return schema


def _column(field: Any, cells: Array) -> Any:
    if pa.types.is_string(field.type):
        distinct, places = np.unique(cells, return_inverse=True)
        return _texts(distinct.tolist(), [1] * len(distinct)).take(_numbers(places))
    return _lists(cells) if pa.types.is_large_list(field.type) else _numbers(cells, MIN_VALUES.get(field.name))


def _row_groups(batches: Iterable[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        if (size := size + batch.get_total_buffer_size()) >= BYTES_IN_A_ROW_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


def _numbers(values: Array, minimum: float | None = None) -> Any:
    """Build an Arrow array from buffers.

    `pyarrow.array` imports pandas if it can, which takes as long as a short run.
    """
    present = None if minimum is None else pa.py_buffer(np.packbits(values >= minimum, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [present, pa.py_buffer(values)])


def _lists(values: Array) -> Any:
    starts = np.arange(len(values) + 1) * (values.size // len(values))
    return pa.LargeListArray.from_arrays(_numbers(starts), _numbers(values.ravel()))


def _texts(texts: Sequence[str | None], counts: Sequence[int]) -> Any:
    """Build an Arrow array in which each text is repeated as often as its count says."""
    places = {text: place for place, text in enumerate({text: None for text in texts if text is not None})}
    encoded = [text.encode() for text in places]
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    distinct = pa.StringArray.from_buffers(len(encoded), pa.py_buffer(starts), pa.py_buffer(b"".join(encoded)))
    chosen = _numbers(np.repeat([-1 if text is None else places[text] for text in texts], counts), 0)
    return distinct.take(chosen)
