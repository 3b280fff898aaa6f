"""The `Layer` parameter of a system function: reading and writing one tile's value, and the errors for a bad tile or
value.
"""

import math
from typing import Any, NoReturn

import numpy as np

from ecosim.common.errors import InputError
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.compiler.vector import Pair
from ecosim.ecs.validation import NAN_ADVICE
from ecosim.kernels import Array, unsigned
from ecosim.kernels.walls import cell_of


class Layer(Struct):
    """A layer, such as grass or a scent, as a system function sees it: a value for each tile of the arena.

    A parameter `grass: Layer` is given the layer named "grass". `grass[body.position]` reads or writes the cell at a
    position, or the nearest cell if that is outside the arena. `grass[x, y]` with two ints must be inside it.
    """

    _cells: Array

    def __init__(self, name: str, cells: Array) -> None:
        self._name, self._cells = name, cells

    @property
    def cells(self) -> Array:
        """The whole array. Assigning to it, as in `grass.cells *= 0.9`, writes to every cell."""
        return self._cells

    @cells.setter
    def cells(self, values: Any) -> None:
        """The whole array, indexed [x, y]. Assigning to it, as in `grass.cells *= 0.9`, writes to every cell."""
        _fill(self._cells, values)

    def cell_at(self, position: Pair) -> tuple[int, int]:
        """The index into `cells` that `layer[position]` stands for."""
        (width, height), (x, y) = self._cells.shape, position
        is_outside = isinstance(x, int) and isinstance(y, int) and not (0 <= x < width and 0 <= y < height)
        if is_outside or math.isnan(float(x + y)):
            self._refuse_position(x, y)
        # Telling the compiler that neither is negative spares each use of them a test.
        return max(cell_of(float(x), 1.0, width), 0), max(cell_of(float(y), 1.0, height), 0)

    def __getitem__(self, position: Pair) -> Any:
        return self._cells[self.cell_at(position)].item()

    def interpolated(self, position: Pair) -> float:
        """The value at a position, blended from the four tiles whose centres are around it.

        In the outer half of a tile at the arena's edge, the trend carries on. So a gradient is exact everywhere.
        """
        cells = self._cells
        if math.isnan(float(position[0] + position[1])):
            self._refuse_position(position[0], position[1])
        left, right, across = _between_centres(float(position[0]), cells.shape[0])
        top, bottom, down = _between_centres(float(position[1]), cells.shape[1])
        upper = _blend(float(cells[left, top]), float(cells[right, top]), across)
        lower = _blend(float(cells[left, bottom]), float(cells[right, bottom]), across)
        return _blend(upper, lower, down)

    def __setitem__(self, position: Pair, value: float) -> None:
        self._cells[cell := self.cell_at(position)] = value if value == value else 0
        if self._cells[cell] != value:
            self._refuse_value(value)

    @in_python
    def _refuse_position(self, x: float, y: float) -> NoReturn:
        raise IndexError(
            f"the layer '{self._name}' has no cell [{x}, {y}]; it is {' x '.join(map(str, self._cells.shape))}"
        )

    @in_python
    def _refuse_value(self, value: float) -> NoReturn:
        problem = NAN_ADVICE if math.isnan(value) else f", but it holds only {self._cells.dtype.name.strip('64')}s"
        raise InputError(f"the layer '{self._name}' was given {value}{problem}")


def _between_centres(coordinate: float, tiles: int) -> tuple[int, int, float]:
    """Two neighbouring tiles along one axis, and how far the coordinate is from the first one's centre."""
    from_first_centre = min(max(coordinate, 0.0), float(tiles)) - 0.5
    first = cell_of(from_first_centre, 1.0, max(tiles - 1, 1))
    return unsigned(first), unsigned(min(first + 1, tiles - 1)), from_first_centre - first


def _blend(first: float, second: float, share: float) -> float:
    return first + (second - first) * share


def _fill(cells: Array, values: Any) -> None:
    if np.shape(values) != () and np.shape(values) != cells.shape:
        raise ValueError("a layer's cells take one value, or an array of their own shape")
    np.multiply(values, True, cells)  # a copy; numba takes many seconds to compile `cells[:] = values`


class FloatLayer(Layer):
    _cells: Array = shared(np.empty((0, 0)))

    def check(self) -> None:
        """Refuse NaN in any cell. A write to one cell is checked at once, but a write through `cells` is not."""
        has_nan = False
        for x in range(self._cells.shape[0]):
            for value in self._cells[x]:
                has_nan |= value != value
        if has_nan:
            self._refuse_nan()

    @in_python
    def _refuse_nan(self) -> NoReturn:
        raise InputError(
            f"the layer '{self._name}' became nan at {np.argwhere(np.isnan(self._cells))[0].tolist()}{NAN_ADVICE}"
        )


class IntLayer(Layer):
    _cells: Array = shared(np.empty((0, 0), np.int64))


class BoolLayer(Layer):
    _cells: Array = shared(np.empty((0, 0), bool))


def layer_of(name: str, cells: Array) -> Layer:
    return {"f": FloatLayer, "i": IntLayer, "b": BoolLayer}[cells.dtype.kind](name, cells)
