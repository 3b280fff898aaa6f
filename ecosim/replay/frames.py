"""Frames as bytes: for each tick its state hash, its marks, and how each drawn table has changed."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ecosim.app.drawing.sketch import enlarged
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.ecs.table import Table
from ecosim.files.world_settings import MAX_ENTITIES
from ecosim.kernels import Array, delta_coding, no_allocation
from ecosim.protocols.scene import Frame, Look, SceneInfo
from ecosim.replay.container import MOST_BYTES, DamageError
from ecosim.replay.draw_commands import DrawCommandDecoder, DrawCommandEncoder
from ecosim.replay.hash_log import DIGEST_BYTES, HashLog
from ecosim.run.scene_source import SimulationScene

_DIGEST = struct.Struct(f"{DIGEST_BYTES}s")
POSITIONS_A_TILE = 64
RADII_A_TILE = 1024
SHADES = 255
# Compiled code returns to Python once it has coded this much.
FULL_BYTES = 2**18


class Frames(NamedTuple):
    """The frames from one tick to another, and the state hash of the last."""

    first: int
    last: int
    coded: bytes
    digest: bytes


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


class _TableEncoder(Struct):
    """`deltas.encode_rows` describes the places and the memory."""

    table: Table = shared(Table)
    places: Array = shared(np.empty((0, 5)))
    memory: Array = shared(np.empty((0, 0), np.int64))

    def __init__(self, table: Table, columns: dict[str, str], channels: list[Channel]) -> None:
        self.table, self.columns, self.channels = table, columns, channels
        self.known_rows = delta_coding.CHANNELS + len(channels) - 1
        self.memory = np.zeros((self.known_rows + len(channels) + 1, 0), np.int64)
        self.follow_table()

    def restart(self) -> None:
        self.memory[: self.known_rows], self.memory[self.known_rows :] = 0, delta_coding.UNSEEN

    @in_python
    def follow_table(self) -> None:
        table, places, old = self.table, [], self.memory
        for channel in self.channels:
            column = table.full_columns[name := self.columns[channel.name]]
            kind = {"f": delta_coding.FLOAT, "i": delta_coding.INTEGER, "b": delta_coding.BOOL}[column.dtype.kind]
            first = table.offset(name) // column.itemsize + (channel.axis or 0)
            places.append((kind, first, column.ndim, channel.low, channel.scale))
        self.places = np.array(places, float)
        self.memory = np.empty((len(old), table.capacity), np.int64)
        self.restart()
        self.memory[:, : old.shape[1]] = old

    def most_bytes(self) -> int:
        return (self.table.count + 1) * (delta_coding.POSITION_BYTES + delta_coding.CHANNEL_BYTES * len(self.places))

    def encode(self, out: Array, at: int) -> int:
        if self.table.capacity != self.memory.shape[1]:
            self.follow_table()
        return delta_coding.encode_rows(self.table.buffer, self.table.count, self.places, self.memory, out, at)


class FrameEncoder(TickObserver):
    """Codes the frames of many ticks into one buffer, as they end.

    It leaves a tick to Python, which must then call `paint` and `encode`, if that is `due` or a painter needs it.
    """

    hashes: HashLog = shared(HashLog)
    marks: DrawCommandEncoder = shared(DrawCommandEncoder)
    tables: tuple[_TableEncoder, ...] = shared([_TableEncoder])
    due: int = shared(0)
    has_painters: bool = shared(False)
    paints_in_python: bool = shared(False)
    # The last tick that it has coded.
    tick: int = shared(-1)
    # How many frames the buffer holds, and where each begins and ends. Their hashes are filled in as they are taken.
    count: int = shared(0)
    bounds: Array = shared(np.zeros(64, np.int64))
    buffer: Array = shared(np.empty(0, np.uint8))
    is_full: bool = shared(False)

    def __init__(self, live: SimulationScene) -> None:
        self.channels = {
            look.prefab: channels_of(look, "radius" in columns)
            for look, columns in zip(live.scene_info.looks, live.drawn.values(), strict=True)
        }
        self.tables = tuple(
            _TableEncoder(table, columns, self.channels[table.prefab.name]) for table, columns in live.drawn.items()
        )
        self._live, self._painters = live, live.simulation.app.painters
        self.hashes, self.marks = (
            HashLog(live.simulation.world.entities),
            DrawCommandEncoder(p.sketch for p in self._painters),
        )
        self.has_painters = bool(self._painters)
        self.paints_in_python = any(each.needs_python for each in self._painters)
        self.follows_python, self._taken = True, 0

    @cached_property
    def observers(self) -> list[TickObserver]:
        """The painters come first, so that their marks are there to be coded."""
        compiled = [] if self.paints_in_python else self._painters
        return [*(observer for painter in compiled for observer in painter.observers), self]

    @no_allocation
    def after_tick(self) -> None:
        clock = self.hashes.entities.clock
        if clock.tick >= self.due or self.needs_painting:
            clock.is_pausing = True
        else:
            self.encode()
            clock.is_pausing |= self.is_full

    @property
    def needs_painting(self) -> bool:
        return self.paints_in_python or (self.has_painters and self.follows_python)

    def paint(self) -> None:
        if self.needs_painting:
            self._live.draw_sketches(steady_too=self.follows_python)

    def restart(self) -> None:
        """Code the next tick as if there were none before it."""
        self.marks.restart()
        for each in self.tables:
            each.restart()

    @no_allocation
    def encode(self) -> None:
        at = self.bounds[self.count] + DIGEST_BYTES
        most = at + self.marks.most_bytes()
        for table in self.tables:
            most += table.most_bytes()
        if most > len(self.buffer) or self.count + 2 > len(self.bounds):
            self._make_room(most)
        self.hashes.after_tick()
        at = self.marks.encode(self.buffer, at)
        for table in self.tables:
            at = table.encode(self.buffer, at)
        self.bounds[self.count + 1], self.tick, self.is_full = at, self.hashes.entities.clock.tick, at > FULL_BYTES
        self.count += 1

    @in_python
    def _make_room(self, size: int) -> None:
        if size > len(self.buffer):
            self.buffer = enlarged(self.buffer, size)
        if self.count + 2 > len(self.bounds):
            self.bounds = enlarged(self.bounds, self.count + 2)

    def take(self, last_tick: int) -> Frames | None:
        """The frames up to that tick that have not been taken yet. Another thread may be coding later ones."""
        if self._taken == self.count:
            return None
        start, first = self._taken, self.hashes.tick_of(self._taken)
        if (stop := min(self.count, start + last_tick - first + 1)) <= start:
            return None
        bounds, digests = self.bounds[start : stop + 1].tolist(), self.hashes.digests(start, stop)
        buffer, self._taken = self.buffer.data, stop
        for at, digest in zip(bounds, digests, strict=False):
            buffer[at : at + DIGEST_BYTES] = digest
        return Frames(first, first + stop - start - 1, bytes(buffer[bounds[0] : bounds[-1]]), digests[-1])

    def clear(self) -> None:
        self.count, self._taken, self.is_full = 0, 0, False
        self.hashes.clear()


class FrameDecoder:
    """Reads ticks in turn, from one at which the encoder restarted."""

    def __init__(self, scene_info: SceneInfo, channels: dict[str, list[Channel]]) -> None:
        self._channels = {look.prefab: channels[look.prefab] for look in scene_info.looks}
        self._known = {
            prefab: np.zeros((delta_coding.CHANNELS + len(each) - 1, 0), np.int64)
            for prefab, each in self._channels.items()
        }
        self.counts = dict.fromkeys(self._known, 0)
        self._marks = DrawCommandDecoder()
        self.digest = b""

    def decode(self, coded: Array, at: int) -> int:
        """Read the tick at `at`, and return where the next begins."""
        if at + _DIGEST.size > len(coded):
            raise DamageError("corrupt")
        (self.digest,) = _DIGEST.unpack_from(memory := coded.data, at)
        at = self._marks.decode(memory, at + _DIGEST.size)
        for prefab, known in self._known.items():
            count = self.counts[prefab] = delta_coding.count_rows(coded, at)
            if count > known.shape[1]:
                known = self._known[prefab] = self._with_room(known, count)
            if count < 0 or (at := delta_coding.decode_rows(coded, at, known)) < 0:
                raise DamageError("corrupt")
        return at

    def _with_room(self, known: Array, count: int) -> Array:
        cells = sum(len(self._known[prefab]) * rows for prefab, rows in self.counts.items())
        if count > MAX_ENTITIES or cells * known.itemsize > MOST_BYTES:
            raise DamageError("corrupt")
        grown = np.zeros((len(known), count + count // 2), np.int64)
        grown[:, : known.shape[1]] = known
        return grown

    def frame(self, tick: int) -> Frame:
        return Frame(tick, {prefab: self._columns(prefab) for prefab in self._known}, self._marks.draw_commands())

    def _columns(self, prefab: str) -> dict[str, Array]:
        known, (position, _, *others) = self._known[prefab][:, : self.counts[prefab]], self._channels[prefab]
        columns = {"ids": known[delta_coding.CHANNELS].copy()}
        columns["position"] = _values(known[delta_coding.POSITION : delta_coding.CHANNELS].T, position)
        for channel, whole in zip(others, known[delta_coding.CHANNELS + 1 :], strict=True):
            if channel.axis is None:
                columns[channel.name] = _values(whole, channel)
            else:
                columns.setdefault(channel.name, np.zeros((len(whole), 2)))[:, channel.axis] = _values(whole, channel)
        return columns


def _values(whole: Array, channel: Channel) -> Array:
    values: Array = whole.astype(float, order="C")
    values[whole == delta_coding.MISSING] = np.nan
    return values / channel.scale + channel.low
