"""Finding and reordering the rows of a table.

A table's columns lie one after another in one buffer of bytes. Each row of `layout` is a column's offset and the size
of one of its cells, both in bytes. A cell is one byte or a multiple of eight.

`directory` is the array of the entity index. Its number of slots is a power of two. Slot `id % slots` holds that id and
its row, or zeros if it is free.
"""

import numpy as np

from ecosim.compiler.kernel import Array, kernel, signed, span, subroutine


@subroutine
def row_of(directory: Array, ids: Array, entity: int) -> int:
    """The entity's row in the table whose id column is `ids`, or -1 if it is dead or in another table.

    `directory` is `world.directory`.
    """
    row = signed(directory[entity & (len(directory) - 1), 1])
    return int(row) if row < len(ids) and ids[row] == entity else -1


@kernel
def rows_of(directory: Array, ids: Array, entities: Array) -> Array:
    """`row_of` for each of `entities`."""
    rows = np.empty(len(entities), np.int64)
    for index in range(len(entities)):
        rows[index] = row_of(directory, ids, entities[index])
    return rows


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
            for row in range(count):
                buffer[offset + row] = moved[row]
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
