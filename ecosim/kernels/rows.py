"""Finding, adding, removing and reordering the rows of a table.

A table's columns lie one after another in one buffer of bytes. Each row of `layout` is a column's offset and
the size of one of its cells, both in bytes. A cell is one byte or a multiple of eight.

The directory has a power of two of slots. Slot `id % slots` holds that id and its row, or zeros if it is free.
"""

import numpy as np

from ecosim.kernels.compiler import Array, in_place, kernel, signed, span, subroutine, unsigned


@subroutine
def is_alive(directory: Array, entity: int) -> bool:
    """Whether the entity with this id exists."""
    return bool((entity != 0) & (directory[entity & (len(directory) - 1), 0] == entity))


@subroutine
def row_of(directory: Array, ids: Array, entity: int) -> int:
    """The entity's row in the table whose id column is `ids`, or -1 if it is dead or in another table."""
    row = signed(directory[entity & (len(directory) - 1), 1])
    return int(row) if row < len(ids) and ids[row] == entity else -1


@kernel
def rows_of(directory: Array, ids: Array, entities: Array) -> Array:
    """`row_of` for each of `entities`."""
    rows = np.empty(len(entities), np.int64)
    for index in range(len(entities)):
        rows[index] = row_of(directory, ids, entities[index])
    return rows


@in_place
def claim_ids(directory: Array, last: int, ids: Array) -> int:
    """Fill `ids` with the next ones after `last` whose slots are free. Skipping the others spares lookups a search."""
    mask = len(directory) - 1
    for index in range(len(ids)):
        last += 1
        while directory[last & mask, 0] != 0:
            last += 1
        directory[last & mask, 0] = ids[index] = last
    return last


@subroutine
def _copy_cell(target: Array, to: int, source: Array, start: int, width: int) -> None:
    for part in range(width):
        target[to + part] = source[start + part]


@subroutine
def _enter_ids(words: Array, count: int, ids: Array, directory: Array) -> None:
    for index in range(len(ids)):
        words[count + index] = ids[index]
        directory[ids[index] & (len(directory) - 1), 1] = count + index


@in_place
def append_rows(buffer: Array, layout: Array, count: int, template: Array, ids: Array, directory: Array) -> None:
    """Write a copy of `template` for each id after the first `count` rows. Ids are the first column."""
    words, template_words = buffer.view(np.int64), template.view(np.int64)
    start = 1
    for column in range(1, len(layout)):
        offset, size = layout[column, 0], layout[column, 1]
        for row in range(count, count + len(ids)):
            if size == 1:
                buffer[offset + row] = template[8 * start]
            else:
                _copy_cell(words, (offset + row * size) >> 3, template_words, start, size >> 3)
        start += (size + 7) >> 3
    _enter_ids(words, count, ids, directory)


@subroutine
def _copy_cells(cells: Array, width: int, rows: Array, first: int, removing: bool) -> None:
    """Copy the cell of each of `rows` to its partner, counted from `first`; or if `removing`, back, the last first."""
    for index in span(0, len(rows)):
        index = unsigned(len(rows) - 1) - index if removing else index
        row, partner = unsigned(rows[index] * width), unsigned((first + signed(index)) * width)
        to, start = (row, partner) if removing else (partner, row)
        for part in span(0, width):
            cells[to + part] = cells[start + part]


@subroutine
def _copy_fields(buffer: Array, layout: Array, rows: Array, first: int, removing: bool) -> None:
    """Column by column, since with a cell's width known to the compiler its copy is one or two instructions."""
    words = buffer.view(np.int64)
    for column in range(1, len(layout)):
        offset, size = layout[column, 0], layout[column, 1]
        if size == 1:
            _copy_cells(buffer[offset:], 1, rows, first, removing)
        elif size == 8:
            _copy_cells(words[offset >> 3 :], 1, rows, first, removing)
        elif size == 16:
            _copy_cells(words[offset >> 3 :], 2, rows, first, removing)
        else:
            _copy_cells(words[offset >> 3 :], size >> 3, rows, first, removing)


@in_place
def append_copies(buffer: Array, layout: Array, count: int, rows: Array, ids: Array, directory: Array) -> None:
    """Like `append_rows`, but each id gets a copy of one of `rows`."""
    _copy_fields(buffer, layout, rows, count, False)
    _enter_ids(buffer.view(np.int64), count, ids, directory)


@in_place
def remove_rows(buffer: Array, layout: Array, count: int, ids: Array, directory: Array) -> int:
    """Fill the row of each id that is here with the last row, and return how many rows remain."""
    words, before = buffer.view(np.int64), count
    mask = len(directory) - 1
    for entity in ids:
        row = row_of(directory, words[:count], entity)
        if row < 0:
            continue
        count -= 1
        words[row] = words[count]
        directory[words[row] & mask, 1] = row
        directory[entity & mask, 0] = directory[entity & mask, 1] = 0
        words[count] = row  # the place of the id that has left says where its fields must follow
    if count < before:
        _copy_fields(buffer, layout, words[count:before], count, True)
    for row in range(count, before):
        words[row] = 0  # so that whoever remembers a row can tell by its id whether it is still theirs
    return count


@kernel
def reorder_rows(buffer: Array, layout: Array, order: Array, directory: Array) -> None:
    """Make row `order[i]` the i-th row."""
    words = buffer.view(np.int64)
    count = len(order)
    widest = 1
    for column in range(len(layout)):
        widest = max(widest, layout[column, 1] >> 3)
    moved = np.empty(count * widest, np.int64)
    for column in range(len(layout)):
        offset, width = layout[column, 0], layout[column, 1] >> 3
        if width == 0:
            for row in range(count):
                moved[row] = buffer[offset + order[row]]
            _copy_cell(buffer, offset, moved, 0, count)
            continue
        cells = words[offset >> 3 :]
        if width == 1:
            for row in span(0, count):
                moved[row] = cells[order[row]]
        else:
            for row in range(count):
                source, target = cells[order[row] * width :], moved[row * width :]
                for part in span(0, width):
                    target[part] = source[part]
        for word in span(0, count * width):
            cells[word] = moved[word]
    for row in range(count):
        directory[words[row] & (len(directory) - 1), 1] = row
