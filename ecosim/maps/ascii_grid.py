"""Reads an ESRI ASCII grid as GIS tools write it, with the errors for a bad header, value or number of values."""

import codecs
import re

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array
from ecosim.maps.raster import Raster, measurements

MAX_GRID_CELLS = 25_000_000
_KEY = rb"\s*(ncols|nrows|[xy]ll(?:corner|center|centre)|cellsize|d[xy]|nodata_value)[ \t]+"
_HEADER_LINE = re.compile(_KEY + rb"(\S+)", re.IGNORECASE)
# About a megabyte of whole words. The words of a whole file would take too much memory.
_PIECE = re.compile(rb".{1,1048576}\S*", re.DOTALL)


def is_grid(content: bytes) -> bool:
    return bool(_HEADER_LINE.match(content.removeprefix(codecs.BOM_UTF8)))


def read_grid(content: bytes) -> Raster:
    """The first row is the northern one, so it is the top. Where the grid lies on Earth is not used."""
    # Tools write a decimal comma in some countries, and GDAL can write "null" for no data.
    text = content.removeprefix(codecs.BOM_UTF8).lower().replace(b",", b".").replace(b"null", b"nan")
    header, start = _read_header(text)
    width, height = _side(header, "ncols"), _side(header, "nrows")
    if width * height > MAX_GRID_CELLS:
        raise InputError(f"it has {width:,} x {height:,} cells, but the limit is {MAX_GRID_CELLS:,}")
    values = np.concatenate([np.empty(0), *(_numbers(text, *each.span()) for each in _PIECE.finditer(text, start))])
    if len(values) != width * height:
        wanted = f"{width:,} columns and {height:,} rows need {width * height:,}"
        raise InputError(f"it has {len(values):,} values after its header, but {wanted}")
    return measurements(values.reshape(height, width), header.get("nodata_value"))


def _read_header(text: bytes) -> tuple[dict[str, float], int]:
    """The header's numbers by name, and where the values begin."""
    header: dict[str, float] = {}
    at = 0
    while line := _HEADER_LINE.match(text, at):
        if (name := line[1].decode()) in header:
            raise InputError(f"line {_line_at(text, line.start(1))}: the header gives {name} twice")
        header[name], at = float(_numbers(text, *line.span(2))[0]), line.end()
    return header, at


def _side(header: dict[str, float], name: str) -> int:
    if name not in header:
        raise InputError(f"its header has no {name}")
    if not (1 <= header[name] <= MAX_GRID_CELLS and header[name].is_integer()):
        raise InputError(f"its {name} should be a whole number from 1 to {MAX_GRID_CELLS:,}")
    return int(header[name])


def _numbers(text: bytes, start: int, end: int) -> Array:
    """The numbers in a stretch of the text."""
    try:
        return np.array([*map(float, text[start:end].replace(b"_", b"?").split())])  # Python would read 1_0 as 10
    except ValueError:
        words = re.compile(rb"\S+").finditer(text, start, end)
        wrong = next(word for word in words if not _is_number(word[0]))
        raise InputError(f"line {_line_at(text, wrong.start())}: it has something that is not a number") from None


def _is_number(word: bytes) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return b"_" not in word


def _line_at(text: bytes, at: int) -> int:
    return 1 + text.count(b"\n", 0, at) + text.count(b"\r", 0, at) - text.count(b"\r\n", 0, at)
