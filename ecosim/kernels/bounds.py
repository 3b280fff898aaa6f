"""The fast scan of a table for a value that is outside its field's bounds.

NaN is outside any bounds, unless it is the default.
"""

import numpy as np

from ecosim.compiler.kernel import Array, no_allocation, span, subroutine


@subroutine
def _are_within(values: Array, low: float, high: float, default: float, other: float) -> bool:
    """Whether all values are allowed. It does not stop at the first bad one, so that the loop can be vectorised."""
    outside = 0
    for index in span(0, len(values)):
        value = values[index]
        is_default = (value == default) | (value == other) | ((value != value) & (default != default))
        outside += not (((value >= low) & (value <= high)) | is_default)
    return outside == 0


@no_allocation
def first_out_of_bounds(buffer: Array, layout: Array, count: int, bounds: Array, wanted: Array) -> int:
    """The first of the `wanted` columns of a table that has a bad value, or -1. See `rows` for its buffer and layout.

    `bounds` has a row for each column: 1 if it holds whole numbers, the lowest and highest value, and its default
    along each of two axes. A default is allowed even outside the bounds. A column of booleans is never bad.
    """
    for column in range(len(wanted)):
        if wanted[column]:
            low, high, default, other = bounds[column, 1], bounds[column, 2], bounds[column, 3], bounds[column, 4]
            start = layout[column, 0] >> 3
            stop = start + count * (layout[column, 1] >> 3)
            if bounds[column, 0]:
                fine = _are_within(buffer.view(np.int64)[start:stop], low, high, default, other)
            else:
                fine = _are_within(buffer.view(np.float64)[start:stop], low, high, default, other)
            if not fine:
                return column
    return -1
