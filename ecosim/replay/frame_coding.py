"""How a replay stores entities in its frames, and how precisely: the rounding of positions, radii and colouring values.

A frame holds its tick's state hash, its draw commands, and how each drawn table has changed since the last frame. A
restart is a frame that is coded as if there were none before it.
"""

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
from ecosim.replay.container import MAX_UNPACKED_BYTES, DamageError
from ecosim.replay.draw_command_coding import DrawCommandDecoder, DrawCommandEncoder
from ecosim.replay.hash_log import DIGEST_BYTES, HashLog
from ecosim.run.scene_source import SimulationScene

_DIGEST = struct.Struct(f"{DIGEST_BYTES}s")
# How finely values are stored: positions; radii and the ends of rods; and a colouring from its low to its high.
COARSE_STEPS_PER_TILE = 64
FINE_STEPS_PER_TILE = 1024
COLOURING_STEPS = 255
# Compiled code returns to Python once it has coded this much.
FULL_BYTES = 2**18


class EncodedFrames(NamedTuple):
    """These are the frames of the ticks from `first` to `last`, with the state hash of the last."""

    first: int
    last: int
    coded: bytes
    digest: bytes


@dataclass(frozen=True)
class Channel:
    """A channel is one column of a frame, or one axis of a column of vectors.

    Each value is stored as the whole number nearest `(value - low) * scale`. The field names are JSON keys of the
    header.
    """

    name: str
    axis: int | None = None
    low: float = 0.0
    scale: float = 1.0


def channels_of(look: Look, with_radius: bool) -> list[Channel]:
    """The channels for a prefab: the position (one channel for both axes), the id, and then the other columns."""
    # A limb's slant would show the rounding of its ends.
    steps = FINE_STEPS_PER_TILE if look.shape == "rod" else COARSE_STEPS_PER_TILE
    channels = [Channel("position", 0, scale=steps), Channel("ids")]
    if with_radius or look.shape == "obstacle":
        channels.append(Channel("radius", scale=FINE_STEPS_PER_TILE))
    if look.shape in ("obstacle", "rod"):
        channels += [Channel("end", axis, scale=steps) for axis in (0, 1)]
    if look.shape == "obstacle":
        channels.append(Channel("box"))
    for each in look.colourings:
        scale = 1.0 if each.labels or each.high == each.low else COLOURING_STEPS / (each.high - each.low)
        channels.append(Channel(each.name, None, each.low, scale))
    return channels


class _TableEncoder(Struct):
    """This encodes the drawn columns of one table.

    `layout` and `memory` are what `delta_coding.encode_rows` takes: where each channel lies in the table's buffer, and
    what has been coded of each row so far.
    """

    table: Table = shared(Table)
    layout: Array = shared(np.empty((0, 5)))
    memory: Array = shared(np.empty((0, 0), np.int64))

    def __init__(self, table: Table, columns: dict[str, str], channels: list[Channel]) -> None:
        self.table, self.columns, self.channels = table, columns, channels
        self.known_rows = delta_coding.CHANNELS + len(channels) - 1
        self.memory = np.zeros((self.known_rows + len(channels) + 1, 0), np.int64)
        self.resize()

    def restart(self) -> None:
        self.memory[: self.known_rows], self.memory[self.known_rows :] = 0, delta_coding.UNSEEN

    @in_python
    def resize(self) -> None:
        """Follow the table to a buffer of another capacity, in which its columns lie elsewhere."""
        table, layout, old = self.table, [], self.memory
        for channel in self.channels:
            column = table.full_columns[name := self.columns[channel.name]]
            kind = {"f": delta_coding.FLOAT, "i": delta_coding.INTEGER, "b": delta_coding.BOOL}[column.dtype.kind]
            first = table.offset(name) // column.itemsize + (channel.axis or 0)
            layout.append((kind, first, column.ndim, channel.low, channel.scale))
        self.layout = np.array(layout, float)
        self.memory = np.empty((len(old), table.capacity), np.int64)
        self.restart()
        self.memory[:, : old.shape[1]] = old

    def max_bytes(self) -> int:
        return (self.table.count + 1) * (delta_coding.POSITION_BYTES + delta_coding.CHANNEL_BYTES * len(self.layout))

    def encode(self, out: Array, at: int) -> int:
        if self.table.capacity != self.memory.shape[1]:
            self.resize()
        return delta_coding.encode_rows(self.table.buffer, self.table.count, self.layout, self.memory, out, at)


class FrameEncoder(TickObserver):
    """A frame encoder codes the frame of each tick as it ends, into one buffer, without a return to Python.

    At `pause_tick`, or when a painter needs Python, it pauses the run instead and leaves the tick uncoded. Python must
    then call `paint` and `encode`.
    """

    hashes: HashLog = shared(HashLog)
    commands: DrawCommandEncoder = shared(DrawCommandEncoder)
    tables: tuple[_TableEncoder, ...] = shared([_TableEncoder])
    pause_tick: int = shared(0)
    has_painters: bool = shared(False)
    paints_in_python: bool = shared(False)
    # The last tick that it has coded.
    tick: int = shared(-1)
    # How many frames the buffer holds, and where each begins and ends. Their hashes are filled in as they are taken.
    count: int = shared(0)
    bounds: Array = shared(np.zeros(64, np.int64))
    buffer: Array = shared(np.empty(0, np.uint8))
    is_full: bool = shared(False)

    def __init__(self, scene: SimulationScene) -> None:
        self.channels = {
            look.prefab: channels_of(look, "radius" in columns)
            for look, columns in zip(scene.scene_info.looks, scene.drawn.values(), strict=True)
        }
        self.tables = tuple(
            _TableEncoder(table, columns, self.channels[table.prefab.name]) for table, columns in scene.drawn.items()
        )
        self._scene, self._painters = scene, scene.simulation.app.painters
        self.hashes = HashLog(scene.simulation.world.entities)
        self.commands = DrawCommandEncoder(painter.sketch for painter in self._painters)
        self.has_painters = bool(self._painters)
        is_steady = scene.simulation.world.layers.is_steady
        self.has_changing_ground = not all(is_steady(each.layer) for each in scene.scene_info.grounds)
        self.paints_in_python = self.has_changing_ground or any(each.needs_python for each in self._painters)
        self.follows_python, self._taken_count = True, 0

    @cached_property
    def observers(self) -> list[TickObserver]:
        """What has to see the end of each tick. The painters come first, so that their sketches are ready."""
        compiled = [] if self.paints_in_python else self._painters
        return [*(observer for painter in compiled for observer in painter.observers), self]

    @no_allocation
    def after_tick(self) -> None:
        clock = self.hashes.entities.clock
        if clock.tick >= self.pause_tick or self.needs_painting:
            clock.is_pausing = True
        else:
            self.encode()
            clock.is_pausing |= self.is_full

    @property
    def needs_painting(self) -> bool:
        return self.paints_in_python or (self.has_painters and self.follows_python)

    def paint(self) -> None:
        """Have the painters draw this tick, unless compiled code has done that."""
        if self.needs_painting:
            self._scene.draw_sketches(steady_too=self.follows_python)

    def restart(self) -> None:
        """Code the next tick as if there were none before it."""
        self.commands.restart()
        for each in self.tables:
            each.restart()

    @no_allocation
    def encode(self) -> None:
        at = self.bounds[self.count] + DIGEST_BYTES
        needed = at + self.commands.max_bytes()
        for table in self.tables:
            needed += table.max_bytes()
        if needed > len(self.buffer) or self.count + 2 > len(self.bounds):
            self._grow(needed)
        self.hashes.after_tick()
        at = self.commands.encode(self.buffer, at)
        for table in self.tables:
            at = table.encode(self.buffer, at)
        self.bounds[self.count + 1], self.tick, self.is_full = at, self.hashes.entities.clock.tick, at > FULL_BYTES
        self.count += 1

    @in_python
    def _grow(self, size: int) -> None:
        if size > len(self.buffer):
            self.buffer = enlarged(self.buffer, size)
        if self.count + 2 > len(self.bounds):
            self.bounds = enlarged(self.bounds, self.count + 2)

    def take(self, last_tick: int) -> EncodedFrames | None:
        """The frames up to `last_tick` that have not been taken yet. Another thread may be coding later ones."""
        if self._taken_count == self.count:
            return None
        start, first = self._taken_count, self.hashes.tick_of(self._taken_count)
        if (stop := min(self.count, start + last_tick - first + 1)) <= start:
            return None
        bounds, digests = self.bounds[start : stop + 1].tolist(), self.hashes.digests(start, stop)
        buffer, self._taken_count = self.buffer.data, stop
        for at, digest in zip(bounds, digests, strict=False):
            buffer[at : at + DIGEST_BYTES] = digest
        return EncodedFrames(first, first + stop - start - 1, bytes(buffer[bounds[0] : bounds[-1]]), digests[-1])

    def clear(self) -> None:
        self.count, self._taken_count, self.is_full = 0, 0, False
        self.hashes.clear()


class FrameDecoder:
    """A frame decoder reads frames one after another, beginning with a restart.

    After each `decode`, `digest` is that tick's state hash, and `counts` has the number of entities of each prefab.
    """

    def __init__(self, scene_info: SceneInfo, channels: dict[str, list[Channel]]) -> None:
        self._channels = {look.prefab: channels[look.prefab] for look in scene_info.looks}
        self._known = {
            prefab: np.zeros((delta_coding.CHANNELS + len(each) - 1, 0), np.int64)
            for prefab, each in self._channels.items()
        }
        self.counts = dict.fromkeys(self._known, 0)
        self._commands = DrawCommandDecoder()
        self.digest = b""

    def decode(self, coded: Array, at: int) -> int:
        """Read the tick at `at`, and return where the next begins."""
        if at + _DIGEST.size > len(coded):
            raise DamageError("corrupt")
        (self.digest,) = _DIGEST.unpack_from(memory := coded.data, at)
        at = self._commands.decode(memory, at + _DIGEST.size)
        for prefab, known in self._known.items():
            count = self.counts[prefab] = delta_coding.count_rows(coded, at)
            if count > known.shape[1]:
                known = self._known[prefab] = self._grown(known, count)
            if count < 0 or (at := delta_coding.decode_rows(coded, at, known)) < 0:
                raise DamageError("corrupt")
        return at

    def _grown(self, known: Array, count: int) -> Array:
        """A copy of `known` with room for `count` rows. A damaged count is refused before anything is allocated."""
        cells = sum(len(self._known[prefab]) * rows for prefab, rows in self.counts.items())
        if count > MAX_ENTITIES or cells * known.itemsize > MAX_UNPACKED_BYTES:
            raise DamageError("corrupt")
        grown = np.zeros((len(known), count + count // 2), np.int64)
        grown[:, : known.shape[1]] = known
        return grown

    def frame(self, tick: int) -> Frame:
        return Frame(tick, {prefab: self._columns(prefab) for prefab in self._known}, self._commands.draw_commands())

    def _columns(self, prefab: str) -> dict[str, Array]:
        known, (position, _, *others) = self._known[prefab][:, : self.counts[prefab]], self._channels[prefab]
        columns = {"ids": known[delta_coding.CHANNELS].copy()}
        columns["position"] = _dequantise(known[delta_coding.POSITION : delta_coding.CHANNELS].T, position)
        for channel, stored in zip(others, known[delta_coding.CHANNELS + 1 :], strict=True):
            if channel.axis is None:
                columns[channel.name] = _dequantise(stored, channel)
            else:
                vectors = columns.setdefault(channel.name, np.zeros((len(stored), 2)))
                vectors[:, channel.axis] = _dequantise(stored, channel)
        return columns


def _dequantise(stored: Array, channel: Channel) -> Array:
    values: Array = stored.astype(float, order="C")
    values[stored == delta_coding.MISSING] = np.nan
    return values / channel.scale + channel.low
