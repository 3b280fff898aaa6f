"""A map as it was read from its file, and how a map is shrunk or stretched to the tiles of an arena."""

from typing import NamedTuple

import numpy as np

from ecosim.common.settings import LARGEST_NUMBER
from ecosim.kernels import Array


class Raster(NamedTuple):
    """A raster is a table of numbers, indexed [x, y] from the top left.

    In a picture they are whole, from 0 for black to `white`. Otherwise `white` is None, and NaN stands for no data.
    """

    cells: Array
    white: int | None = None


def measurements(cells: Array, no_data: float | None) -> Raster:
    """A raster of measured values, given row by row. Tools also mark missing data with NaN or the largest float."""
    values = cells.astype(float)
    with np.errstate(all="ignore"):
        values[(cells == no_data) | ~(abs(values) <= LARGEST_NUMBER)] = np.nan
    return Raster(values.T)


def block_sums(cells: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """The sum and the number of the cells whose centres lie in each tile. `shape` is no larger than that of `cells`."""
    starts = [(2 * np.arange(new) * old + new - 1) // (2 * new) for old, new in zip(cells.shape, shape, strict=True)]
    widths, heights = (np.diff(each, append=old) for each, old in zip(starts, cells.shape, strict=True))
    # One row of tiles at a time, so that a large picture is never held as floats.
    rows = [
        cells[:, top : top + height].sum(axis=1, dtype=float) for top, height in zip(starts[1], heights, strict=True)
    ]
    return np.add.reduceat(np.column_stack(rows), starts[0]), np.outer(widths, heights)


def stretched(cells: Array, shape: tuple[int, int]) -> Array:
    """Give each tile the value of the cell in which its centre lies."""
    xs, ys = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(cells.shape, shape, strict=True))
    return cells[xs][:, ys]
