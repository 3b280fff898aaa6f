"""Draw commands as bytes, as a `Sketch` and a replay hold them. See docs/reference/replay-format.md."""

import re
from typing import Any

import numpy as np

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.protocols.scene import DrawCommand

_NUMBERS_PER_SHAPE = {"circles": 3, "rings": 3, "lines": 4, "rects": 4, "tint": 0, "caption": 0, "counter": 0}
_NUMBERS_PER_SHAPE |= {"rods": 5, "ruler": 0, "close": 0}
# These have a text and then one row of four numbers.
_REGIONS = ("focus", "pane", "plot")
_REGION_BYTES = 16
# This stands for a command's colour when each row ends with its own.
_OWN_COLOURS = b"*"


def to_bytes(command: DrawCommand) -> bytes:
    if command.colours is not None:
        rows = np.column_stack([command.shapes.view(np.uint32), command.colours])
        return b" ".join([command.kind.encode(), _OWN_COLOURS, rows.tobytes()])
    text = f"{len(command.shapes)} " if command.kind == "cells" else command.text
    end = "\0" if command.kind == "histogram" else ""  # neither its text nor its values have a fixed length
    return f"{command.kind} {command.colour} {text}{end}".encode(errors="replace") + command.shapes.tobytes()


def from_bytes(content: bytes) -> DrawCommand:
    name, colour, rest = content.split(b" ", 2)
    kind: Any = name.decode()
    if colour == _OWN_COLOURS and _NUMBERS_PER_SHAPE[kind]:
        rows = np.frombuffer(rest, np.uint32).reshape(-1, _NUMBERS_PER_SHAPE[kind] + 1)
        return DrawCommand(kind, "#ffffff", rows[:, :-1].copy().view(np.float32), colours=rows[:, -1].copy())
    if not re.fullmatch(COLOUR_PATTERN, colour.decode()):
        raise ValueError("the draw command has no colour")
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
    if not _NUMBERS_PER_SHAPE[kind]:
        return DrawCommand(kind, colour.decode(), np.empty((0, 0), np.float32), rest.decode())
    return DrawCommand(
        kind, colour.decode(), np.frombuffer(rest, np.float32).reshape(-1, _NUMBERS_PER_SHAPE[kind]).copy()
    )
