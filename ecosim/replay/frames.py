"""Frames as bytes: for each tick its state hash, its marks, and how each drawn table has changed."""

import struct
from dataclasses import dataclass

import numpy as np

from ecosim.core.table import Table
from ecosim.kernels import Array, deltas
from ecosim.protocols.scene import Frame, Look, Stage
from ecosim.replay.log import MOST_BYTES, DamageError
from ecosim.replay.marks import AS_BEFORE, MarkDecoder, MarkEncoder
from ecosim.run.watching import LiveRun
from ecosim.world_settings import MOST_ENTITIES

_DIGEST = struct.Struct("16s")
POSITIONS_A_TILE = 64
RADII_A_TILE = 1024
SHADES = 255


@dataclass(frozen=True)
class Channel:
    """A frame's column, or one axis of it, which is stored as the whole number nearest `(value - low) * scale`."""

    name: str
    axis: int | None = None
    low: float = 0.0
    scale: float = 1.0


def channels_of(look: Look, with_radius: bool) -> list[Channel]:
    """The position, the id, and then the other columns."""
    # A limb's slant would show the rounding of its ends.
    fineness = RADII_A_TILE if look.shape == "rod" else POSITIONS_A_TILE
    channels = [Channel("position", 0, scale=fineness), Channel("ids")]
    if with_radius or look.shape == "obstacle":
        channels.append(Channel("radius", scale=RADII_A_TILE))
    if look.shape in ("obstacle", "rod"):
        channels += [Channel("end", axis, scale=fineness) for axis in (0, 1)]
    if look.shape == "obstacle":
        channels.append(Channel("box"))
    for each in look.colourings:
        scale = 1.0 if each.labels or each.high == each.low else SHADES / (each.high - each.low)
        channels.append(Channel(each.name, None, each.low, scale))
    return channels


class _TableEncoder:
    def __init__(self, table: Table, columns: dict[str, str], channels: list[Channel]) -> None:
        self.table, self.columns, self.channels = table, columns, channels
        self.known_rows = deltas.CHANNELS + len(channels) - 1
        self.memory = np.zeros((self.known_rows + len(channels) + 1, 0), np.int64)
        self.capacity = 0

    def restart(self) -> None:
        self.memory[: self.known_rows], self.memory[self.known_rows :] = 0, deltas.UNSEEN

    def follow_table(self) -> None:
        table, places, old = self.table, [], self.memory
        self.capacity = table.capacity
        for channel in self.channels:
            column = table.whole[name := self.columns[channel.name]]
            kind = {"f": deltas.FLOAT, "i": deltas.INTEGER, "b": deltas.BOOL}[column.dtype.kind]
            first = table.offset(name) // column.itemsize + (channel.axis or 0)
            places.append((kind, first, column.ndim, channel.low, channel.scale))
        self.places = np.array(places, float)
        self.memory = np.empty((len(old), self.capacity), np.int64)
        self.restart()
        self.memory[:, : old.shape[1]] = old

    @property
    def most_bytes(self) -> int:
        return (self.capacity + 1) * (deltas.POSITION_BYTES + deltas.CHANNEL_BYTES * len(self.channels))


class FrameEncoder:
    def __init__(self, live: LiveRun) -> None:
        self._live = live
        self.channels = {
            look.prefab: channels_of(look, "radius" in columns)
            for look, columns in zip(live.stage.looks, live.drawn.values(), strict=True)
        }
        self._tables = [
            _TableEncoder(table, columns, self.channels[table.prefab.name]) for table, columns in live.drawn.items()
        ]
        self._marks = MarkEncoder()
        self._painted = bool(live.simulation.app.painters)
        self._out = np.empty(0, np.uint8)
        self._written = self._out.data

    def restart(self) -> None:
        """Code the next tick as if there were none before it."""
        self._marks = MarkEncoder()
        for each in self._tables:
            each.restart()

    def encode(self, digest: bytes) -> bytes:
        marks = self._marks.encode(self._live.marks()) if self._painted else AS_BEFORE
        end = 0
        for each in self._tables:
            table = each.table
            if table.capacity != each.capacity:
                each.follow_table()
                self._make_room(end)
            end = deltas.encode_rows(table.buffer, table.count, each.places, each.memory, self._out, end)
        return digest + marks + self._written[:end]

    def _make_room(self, kept: int) -> None:
        out = np.empty(sum(each.most_bytes for each in self._tables), np.uint8)
        out[:kept] = self._out[:kept]
        self._out, self._written = out, out.data


class FrameDecoder:
    """Reads ticks in turn, from one at which the encoder restarted."""

    def __init__(self, stage: Stage, channels: dict[str, list[Channel]]) -> None:
        self._channels = {look.prefab: channels[look.prefab] for look in stage.looks}
        self._known = {
            prefab: np.zeros((deltas.CHANNELS + len(each) - 1, 0), np.int64) for prefab, each in self._channels.items()
        }
        self.counts = dict.fromkeys(self._known, 0)
        self._marks = MarkDecoder()
        self.digest = b""

    def decode(self, coded: Array, at: int) -> int:
        """Read the tick at `at`, and return where the next begins."""
        if at + _DIGEST.size > len(coded):
            raise DamageError("corrupt")
        (self.digest,) = _DIGEST.unpack_from(memory := coded.data, at)
        at = self._marks.decode(memory, at + _DIGEST.size)
        for prefab, known in self._known.items():
            count = self.counts[prefab] = deltas.count_rows(coded, at)
            if count > known.shape[1]:
                known = self._known[prefab] = self._with_room(known, count)
            if count < 0 or (at := deltas.decode_rows(coded, at, known)) < 0:
                raise DamageError("corrupt")
        return at

    def _with_room(self, known: Array, count: int) -> Array:
        cells = sum(len(self._known[prefab]) * rows for prefab, rows in self.counts.items())
        if count > MOST_ENTITIES or cells * known.itemsize > MOST_BYTES:
            raise DamageError("corrupt")
        grown = np.zeros((len(known), count + count // 2), np.int64)
        grown[:, : known.shape[1]] = known
        return grown

    def frame(self, tick: int) -> Frame:
        return Frame(tick, {prefab: self._columns(prefab) for prefab in self._known}, self._marks.marks())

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
    values: Array = whole.astype(float, order="C")
    values[whole == deltas.MISSING] = np.nan
    return values / channel.scale + channel.low
