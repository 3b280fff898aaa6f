"""`MapFile`, the type of a setting that names a picture or a grid: how much of the file is kept, and how precisely."""

import base64
import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pydantic

from ecosim.common.errors import InputError
from ecosim.common.reading import read_bytes
from ecosim.common.settings import LARGEST_NUMBER, Document, Settings, plain, setting
from ecosim.compiler.vector import Pair
from ecosim.kernels import Array
from ecosim.maps.ascii_grid import is_grid, read_grid
from ecosim.maps.raster import Raster, block_sums, stretched

MAX_MAP_BYTES = 64 * 2**20
# A map keeps at most this many cells each way, so that a saved world can hold it.
MAX_SIDE = 1_000
_PICTURE_STEPS = 65_535
# Cells are stored as 32-bit integers, of which the lowest stands for no data.
_NO_DATA = -(2**31)

_Side = Annotated[int, setting("Cells", min=1, max=MAX_SIDE)]


class MapFile(Settings):
    """The type of a setting that names a picture or an ESRI ASCII grid. The user gives a path.

    ```python
    def plugin(app, depth: ecosim.MapFile):
        app.add_map("depth", depth.values)
    ```

    Replays and saved worlds hold the map itself, with no more cells than the arena has tiles.
    """

    name: str
    """The name of the file, without its folder."""
    low: float
    """The lowest value of a grid. For a picture it is 0, which is black."""
    high: float
    """The highest value of a grid. For a picture it is 1, which is white."""
    size: tuple[_Side, _Side]
    # The values times `divisor`, as whole numbers. See `_packed`.
    cells: Annotated[str, pydantic.Field(repr=False)]
    divisor: Annotated[float, pydantic.Field(ge=1 / LARGEST_NUMBER)]

    @pydantic.model_validator(mode="after")
    def _check_cells(self) -> Self:
        _unpacked(self.cells, self.size)
        return self

    def values(self, width: int, height: int) -> Array:
        """The map fitted to this many tiles, indexed [x, y]. Where a grid has no data it is NaN."""
        cells = _unpacked(self.cells, self.size)
        values = np.where(cells == _NO_DATA, np.nan, cells / self.divisor)
        return stretched(values, (width, height))


def _packed(cells: Array) -> str:
    """The lowest byte of every cell, then the next of every cell and so on, which compresses best. It is in Base64."""
    planes = np.frombuffer(cells.astype("<i4").tobytes(), np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes())).decode()


@lru_cache(8)
def _unpacked(text: str, size: tuple[int, int]) -> Array:
    try:
        planes = zlib.decompressobj().decompress(base64.b64decode(text), 4 * size[0] * size[1] + 1)
        return np.frombuffer(np.frombuffer(planes, np.uint8).reshape(4, -1).T.tobytes(), "<i4").reshape(size)
    except (ValueError, zlib.error):
        raise ValueError("the stored map is damaged; give the path of its file instead") from None


def read_map_file(path: Path, arena: Pair) -> Document:
    """The keys of the `MapFile` that stands for the picture or grid at this path."""
    content = read_bytes(path, MAX_MAP_BYTES)
    try:
        return plain(read_map(path.name, content, tuple(arena)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_within(file: Path, folder: Path) -> bool:
    """Whether a world in this folder may name this map.

    Any picture is a valid map, and travels with the results. So a stranger's world must not reach the user's photos.
    """
    return Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder))


@lru_cache(8)  # the editor loads the world again after every stroke
def read_map(name: str, content: bytes, arena: Pair) -> MapFile:
    """The map in a file with this content. Where it is finer than the arena, each tile gets the mean of its cells."""
    cells, white = raster = _read_raster(content)
    width, height = (int(min(side, max(tiles, 1), MAX_SIDE)) for side, tiles in zip(cells.shape, arena, strict=True))
    if white:
        sums, counts = block_sums(cells, (width, height))
        low, high, divisor, stored = 0.0, 1.0, float(_PICTURE_STEPS), np.rint(sums * (_PICTURE_STEPS // white) / counts)
    else:
        means = _means_of_known(raster, (width, height))
        low, high = float(np.nanmin(cells)), float(np.nanmax(cells))
        divisor = _divisor_for(means[~np.isnan(means)])
        stored = np.nan_to_num(np.rint(means * divisor), nan=_NO_DATA)
    return MapFile(name=name, low=low, high=high, size=(width, height), cells=_packed(stored), divisor=divisor)


def _read_raster(content: bytes) -> Raster:
    if is_grid(content):
        return read_grid(content)
    from ecosim.maps.images import read_image  # so that a world with no picture need not import Pillow

    return read_image(content)


def _means_of_known(raster: Raster, shape: tuple[int, int]) -> Array:
    """The mean of the data in each tile, or NaN if it has none."""
    if not (is_known := ~np.isnan(raster.cells)).any():
        raise InputError("every one of its cells has no data")
    sums, counts = block_sums(np.nan_to_num(raster.cells), shape)[0], block_sums(is_known, shape)[0]
    return np.divide(sums, counts, out=np.full(shape, np.nan), where=counts > 0)


def _divisor_for(values: Array) -> float:
    """The smallest power of ten that keeps the values exactly, or else the largest that fits: about nine digits."""
    largest = abs(values).max()
    fitting = [divisor for power in range(-6, 16) if largest * (divisor := float(f"1e{power}")) < -_NO_DATA - 1]
    exact = (each for each in fitting if each >= 1 and np.array_equal(np.rint(values * each) / each, values))
    return next(exact, fitting[-1])
