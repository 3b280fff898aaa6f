"""The formats that `ecosim pedigree` writes: the columns of the ALife Data Standards table, and the Newick tree."""

import csv
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ecosim.common.errors import InputError
from ecosim.files.results.tables import PEDIGREE, UNFINISHED_PEDIGREE, escape_formula
from ecosim.kernels import Array

PARENT_COLUMNS = ("first_parent", "second_parent")
INTEGER_COLUMNS = ("id", *PARENT_COLUMNS, "generation", "born", "died")
BATCH_ROWS = 16_384


@dataclass(frozen=True)
class PedigreeTable:
    """A pedigree table has a row for each organism, in order of id, so that parents come before their children.

    `table` is a pyarrow table. Genes that are arrays are left out.
    """

    table: Any
    # False if its run was killed or is still going. The living and the last to die are then missing.
    finished: bool = True

    def numbers(self, name: str, missing: int = -1) -> Array:
        """A column of integers, with `missing` in place of each null."""
        return self.table[name].fill_null(missing).to_numpy()

    def parent_rows(self, name: str) -> Array:
        """For each organism, the row of the parent in the column `name`.

        It is -1 for a parent that is not in the pedigree, such as one that died before a resumed run began.
        """
        ids, parents = self.numbers("id"), self.numbers(name)
        rows = np.searchsorted(ids, parents).clip(max=len(ids) - 1)
        return np.where((ids[rows] == parents) & (parents < ids), rows, -1)


def read_pedigree(path: Path) -> PedigreeTable:
    """Read a pedigree from its file, or from the folder of a run."""
    if path.is_dir():
        path /= (
            PEDIGREE if (path / PEDIGREE).exists() or not (path / UNFINISHED_PEDIGREE).exists() else UNFINISHED_PEDIGREE
        )
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; a world with births and deaths writes it when run with --out")
    finished = path.suffix != Path(UNFINISHED_PEDIGREE).suffix
    try:
        with pa.OSFile(os.fsencode(path)) as file:  # with a Python file, pyarrow's threads can abort the exit
            table = _read_parquet(file, path) if finished else _read_stream(file, path)
        table.validate(full=True)
        return PedigreeTable(table.sort_by("id"), finished)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: it is not a whole pedigree: {error}") from None


def _read_parquet(file: BinaryIO, path: Path) -> Any:
    parquet = pq.ParquetFile(file, page_checksum_verification=True)
    table = parquet.read(_columns_to_read(parquet.schema_arrow, path))
    if len(table) != parquet.metadata.num_rows:
        raise InputError(f"{path}: it is not a whole pedigree: some of its rows are missing")
    return table


def _read_stream(file: BinaryIO, path: Path) -> Any:
    stream = pa.ipc.open_stream(file)
    tables = [stream.schema.empty_table().select(names := _columns_to_read(stream.schema, path))]
    with suppress(pa.ArrowInvalid, OSError):  # a kill may cut the last rows short
        for batch in stream:
            # A copy, or it would keep the arrays that it came with in memory.
            tables.append(pa.table(batch.select(names).take(np.arange(len(batch)))))
    return pa.concat_tables(tables)


def _columns_to_read(schema: Any, path: Path) -> list[str]:
    types = {field.name: field.type for field in schema}
    needed = dict.fromkeys(INTEGER_COLUMNS, pa.int64()) | dict.fromkeys(("prefab", "cause"), pa.string())
    if wrong := [name for name, kind in needed.items() if types.get(name) != kind]:
        raise InputError(f"{path}: it is not a pedigree: it has no column '{wrong[0]}' of {needed[wrong[0]]}")
    optional = {"genome.": pa.float64(), "genotype.": pa.string(), "born.": pa.float64(), "died.": pa.float64()}
    return [
        *needed,
        *(name for start, kind in optional.items() for name in types if name.startswith(start) and types[name] == kind),
    ]


def write_alife(pedigree: PedigreeTable, file: TextIO, living: bool) -> int:
    """Write a row for each organism, or for the `living` and their ancestors, and return how many."""
    parents = [pedigree.parent_rows(name) for name in PARENT_COLUMNS]
    rows, ids = np.flatnonzero(_rows_to_export(pedigree, parents, living)), pedigree.numbers("id")
    extras = [
        name for name in pedigree.table.column_names if name not in ("id", *PARENT_COLUMNS, "born", "died", "cause")
    ]
    writer = csv.writer(file)
    writer.writerow(["id", "ancestor_list", "origin_time", "destruction_time", "cause", *extras])
    for start in range(0, len(rows), BATCH_ROWS):
        batch = rows[start : start + BATCH_ROWS]
        part = pedigree.table.take(batch).to_pydict()
        couples = zip(*(np.where(each[batch] < 0, 0, ids[each[batch]]).tolist() for each in parents), strict=True)
        ancestors = [f"[{','.join(str(parent) for parent in dict.fromkeys(couple) if parent)}]" for couple in couples]
        causes = map(escape_formula, part["cause"])
        others = (map(escape_formula, part[name]) if "genotype." in name else part[name] for name in extras)
        writer.writerows(zip(part["id"], ancestors, part["born"], part["died"], causes, *others, strict=True))
    return len(rows)


def _rows_to_export(pedigree: PedigreeTable, parents: list[Array], living: bool) -> Array:
    """A mask of the rows: all of them, or with `living`, the living and their ancestors through `parents`."""
    if not living:
        return np.ones(len(pedigree.table), bool)
    # The extra element is the one that the row -1, which means no parent, indexes.
    kept, parent_lists = [*(pedigree.numbers("died") < 0).tolist(), False], [each.tolist() for each in parents]
    for row in reversed(range(len(kept) - 1)):
        if kept[row]:
            for parent_list in parent_lists:
                kept[parent_list[row]] = True
    return np.array(kept[:-1], bool)


def write_newick(pedigree: PedigreeTable, file: TextIO, living: bool) -> int:
    """Write the tree of first parents, and return its number of tips.

    Each organism is a node, whose branch runs from its parent's birth to its own. One root joins the founders.
    """
    parents = pedigree.parent_rows("first_parent")
    rows = np.flatnonzero(_rows_to_export(pedigree, [parents], living))
    born = pedigree.numbers("born", missing=0)
    lengths = born - np.where(parents < 0, 0, born[parents])
    file.writelines(_newick(rows.tolist(), parents.tolist(), pedigree.numbers("id").tolist(), lengths.tolist()))
    return len(np.setdiff1d(rows, parents[rows]))


def _newick(rows: list[int], parents: list[int], ids: list[int], lengths: list[int]) -> Iterator[str]:
    """The pieces of the tree's text. There is no recursion, since a lineage can be far deeper than Python's stack."""
    root = -1  # the last place of each list
    first_child, next_sibling = [root] * (len(ids) + 1), [root] * (len(ids) + 1)
    for row in reversed(rows):
        next_sibling[row], first_child[parents[row]] = first_child[parents[row]], row
    yield "("
    row, descending = first_child[root], True
    while row != root:
        if descending and first_child[row] != root:
            yield "("
            row = first_child[row]
            continue
        # Some readers take a label that is a bare number for a branch's support.
        yield f"id{ids[row]}:{lengths[row]}"
        descending = next_sibling[row] != root
        yield "," if descending else ")"
        row = next_sibling[row] if descending else parents[row]
    yield ";\n"
