"""A mark as bytes, as a `Sketch` and a replay hold it. See docs/reference/replay-format.md."""

import re
from typing import Any

import numpy as np

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.protocols.scene import DrawCommand

_WIDTHS = {"circles": 3, "rings": 3, "lines": 4, "rects": 4, "tint": 0, "caption": 0, "counter": 0}
_WIDTHS |= {"rods": 5, "ruler": 0, "close": 0}
# These have a text and then one row of four numbers.
_REGIONS = ("focus", "pane", "plot")
_REGION_BYTES = 16
# This stands for a mark's colour when each row ends with its own.
_OWN_COLOURS = b"*"


def to_bytes(mark: DrawCommand) -> bytes:
    if mark.colours is not None:
        rows = np.column_stack([mark.shapes.view(np.uint32), mark.colours])
        return b" ".join([mark.kind.encode(), _OWN_COLOURS, rows.tobytes()])
    text = f"{len(mark.shapes)} " if mark.kind == "cells" else mark.text
    end = "\0" if mark.kind == "histogram" else ""  # neither its text nor its values have a fixed length
    return f"{mark.kind} {mark.colour} {text}{end}".encode(errors="replace") + mark.shapes.tobytes()


def from_bytes(content: bytes) -> DrawCommand:
    name, colour, rest = content.split(b" ", 2)
    kind: Any = name.decode()
    if colour == _OWN_COLOURS and _WIDTHS[kind]:
        rows = np.frombuffer(rest, np.uint32).reshape(-1, _WIDTHS[kind] + 1)
        return DrawCommand(kind, "#ffffff", rows[:, :-1].copy().view(np.float32), colours=rows[:, -1].copy())
    if not re.fullmatch(COLOUR_PATTERN, colour.decode()):
        raise ValueError("the mark has no colour")
    if kind == "cells":
        width, cells = rest.split(b" ", 1)
        return DrawCommand(kind, colour.decode(), np.frombuffer(cells, np.uint8).reshape(int(width), -1).copy())
    if kind in _REGIONS:
        region = np.frombuffer(rest[-_REGION_BYTES:], np.float32).reshape(1, 4).copy()
        return DrawCommand(kind, colour.decode(), region, rest[:-_REGION_BYTES].decode())
    if kind == "histogram":
        text, values = rest.split(b"\0", 1)
        return DrawCommand(
            kind, colour.decode(), np.frombuffer(values, np.float32).reshape(-1, 1).copy(), text.decode()
        )
    if not _WIDTHS[kind]:
        return DrawCommand(kind, colour.decode(), np.empty((0, 0), np.float32), rest.decode())
    return DrawCommand(kind, colour.decode(), np.frombuffer(rest, np.float32).reshape(-1, _WIDTHS[kind]).copy())
