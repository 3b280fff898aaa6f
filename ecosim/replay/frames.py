"""Frames as bytes: for each tick its state hash, its marks, and how each drawn table has changed."""

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecosim.core.table import Table
from ecosim.kernels import Array, deltas
from ecosim.replay.log import MOST_BYTES, DamageError
from ecosim.replay.packing import pack, trusting, unpack
from ecosim.scene import COLOUR, Frame, Look, Mark, Stage
from ecosim.watching import LiveRun

# The state hash, and the length of the marks that follow: -1 if they are as in the last tick.
_TICK = struct.Struct("<16sq")
POSITIONS_A_TILE = 64
RADII_A_TILE = 1024
SHADES = 255
MARK_WIDTHS = {"circles": 3, "rings": 3, "lines": 4, "rects": 4, "tint": 0, "caption": 0, "counter": 0}


@dataclass(frozen=True)
class Channel:
    """A frame's column, or one axis of it, which is stored as the whole number nearest `(value - low) * scale`."""

    name: str
    axis: int | None = None
    low: float = 0.0
    scale: float = 1.0


def channels_of(look: Look, names: list[str]) -> list[Channel]:
    """The position, the id, and then the other columns."""
    channels = [Channel("position", 0, scale=POSITIONS_A_TILE), Channel("ids")]
    channels += [Channel("radius", scale=RADII_A_TILE)] * ("radius" in names)
    channels += [Channel("end", axis, scale=POSITIONS_A_TILE) for axis in (0, 1)] * ("end" in names)
    channels += [Channel("box")] * ("box" in names)
    for each in look.colourings:
        scale = 1.0 if each.labels or each.high == each.low else SHADES / (each.high - each.low)
        channels.append(Channel(each.name, None, each.low, scale))
    return channels


def _with_room(known: Array, count: int) -> Array:
    grown = np.zeros((len(known), count + count // 2), np.int64)
    grown[:, : known.shape[1]] = known
    return grown


class _TableEncoder:
    def __init__(self, table: Table, columns: dict[str, str], channels: list[Channel]) -> None:
        self.table, self.columns, self.channels = table, columns, channels
        self.scales = np.array([(channel.low, channel.scale) for channel in channels], float)
        self.known = np.zeros((deltas.CHANNELS + len(channels) - 1, 0), np.int64)
        self.capacity = 0

    def _follow_table(self) -> None:
        table, places = self.table, []
        self.capacity = table.capacity
        for channel in self.channels:
            column = self.columns[channel.name]
            kind = {"f": deltas.FLOAT, "i": deltas.INTEGER, "b": deltas.BOOL}[table.whole[column].dtype.kind]
            first = table.offset(column) // table.whole[column].itemsize
            places.append((kind, first + (channel.axis or 0), table.whole[column].ndim))
        self.places = np.array(places)
        self.known = _with_room(self.known, self.capacity)
        self.scratch = np.empty((2, self.capacity), np.int64)
        row_bytes = deltas.POSITION_BYTES + deltas.CHANNEL_BYTES * len(places)
        self.out = np.empty((self.capacity + 1) * row_bytes, np.uint8)
        self.memory = self.out.data

    def encode(self) -> bytes:
        table = self.table
        if table.capacity != self.capacity:
            self._follow_table()
        end = deltas.encode_rows(
            table.buffer, table.count, self.places, self.scales, self.known, self.scratch, self.out, 0
        )
        return self.memory[:end].tobytes()


class FrameEncoder:
    def __init__(self, live: LiveRun) -> None:
        self._live = live
        self.channels = {
            look.prefab: channels_of(look, list(columns))
            for look, columns in zip(live.stage.looks, live.drawn.values(), strict=True)
        }
        self._tables = [
            _TableEncoder(table, columns, self.channels[table.prefab.name]) for table, columns in live.drawn.items()
        ]
        self._marks = b""

    def restart(self) -> None:
        """Code the next tick as if there were none before it."""
        self._marks = b""
        for table in self._tables:
            table.known.fill(0)

    def encode(self, digest: bytes) -> bytes:
        marks = self._live.marks()
        packed = pack([(mark.kind, mark.colour, mark.shapes, mark.text) for mark in marks]) if marks else b""
        parts = [_TICK.pack(digest, -1)] if packed == self._marks else [_TICK.pack(digest, len(packed)), packed]
        self._marks = packed
        for table in self._tables:
            parts.append(table.encode())
        return b"".join(parts)


class FrameDecoder:
    """Reads ticks in turn, from one at which the encoder restarted."""

    def __init__(self, stage: Stage, channels: dict[str, list[Channel]]) -> None:
        self._channels = {look.prefab: channels[look.prefab] for look in stage.looks}
        self._known = {
            prefab: np.zeros((deltas.CHANNELS + len(each) - 1, 0), np.int64) for prefab, each in self._channels.items()
        }
        self.counts = dict.fromkeys(self._known, 0)
        self._marks = b""
        self.digest = b""

    def decode(self, coded: Array, at: int) -> int:
        """Read the tick at `at`, and return where the next begins."""
        if at + _TICK.size > len(coded):
            raise DamageError("corrupt")
        self.digest, length = _TICK.unpack_from(coded.data, at)
        at += _TICK.size
        if not -1 <= length <= len(coded) - at:
            raise DamageError("corrupt")
        if length >= 0:
            self._marks, at = coded[at : at + length].tobytes(), at + length
        for prefab, known in self._known.items():
            count = self.counts[prefab] = deltas.count_rows(coded, at)
            if count * len(known) * 8 > MOST_BYTES:
                raise DamageError("corrupt")
            if count > known.shape[1]:
                known = self._known[prefab] = _with_room(known, count)
            if count < 0 or (at := deltas.decode_rows(coded, at, known)) < 0:
                raise DamageError("corrupt")
        return at

    def frame(self, tick: int) -> Frame:
        entities = {prefab: self._columns(prefab) for prefab in self._known}
        with trusting():
            marks = tuple(_mark(*entry) for entry in unpack(self._marks)) if self._marks else ()
        return Frame(tick, entities, marks)

    def _columns(self, prefab: str) -> dict[str, Array]:
        known, (position, _, *others) = self._known[prefab][:, : self.counts[prefab]], self._channels[prefab]
        columns = {"ids": known[deltas.CHANNELS].copy()}
        columns["position"] = _values(known[deltas.PLACE : deltas.CHANNELS].T, position)
        for channel, whole in zip(others, known[deltas.CHANNELS + 1 :], strict=True):
            if channel.axis is None:
                columns[channel.name] = _values(whole, channel)
            else:
                columns.setdefault(channel.name, np.zeros((len(whole), 2)))[:, channel.axis] = _values(whole, channel)
        return columns


def _values(whole: Array, channel: Channel) -> Array:
    values: Array = np.ascontiguousarray(whole, float)
    values[whole == deltas.MISSING] = np.nan
    return values / channel.scale + channel.low


def _mark(kind: Any, colour: str, shapes: Array, text: str) -> Mark:
    if shapes.dtype != np.float32 or shapes.shape[1:] != (MARK_WIDTHS[kind],) or not re.fullmatch(COLOUR, colour):
        raise DamageError("corrupt")
    return Mark(kind, colour, shapes.copy(), str(text))
