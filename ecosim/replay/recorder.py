"""Recording a simulation as it runs."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ecosim.errors import InputError, RunError
from ecosim.kernels.compiler import compilation
from ecosim.metrics import Sample
from ecosim.replay import memory, records, samples, snapshot
from ecosim.replay.frames import FrameEncoder
from ecosim.replay.header import Header, world_of
from ecosim.replay.log import Content, LogWriter
from ecosim.replay.packing import pack
from ecosim.replay.resuming import SOURCES
from ecosim.saving import writing
from ecosim.simulation import Simulation
from ecosim.version import __version__
from ecosim.watching import LiveRun

# Seeking decodes on from the last restart, and resuming simulates on from the last keyframe. Either is due once the
# frames since the last one are this many times its size, or sooner if going on from there would be slow.
OUTWEIGHED = 4
FEWEST_TICKS = 256
RESTART_TICKS, RESTART_BYTES = 4_096, 2**22
KEYFRAME_TICKS, KEYFRAME_SECONDS = 1_024, 10.0
# How often to ask whether one is due, in ticks.
GLANCE = 32
FLUSH_BYTES = 2**19
FLUSH_SECONDS = 0.8
# Past this many unwritten bytes the simulation waits for the disk.
MOST_WAITING = 2**24

# A kind of record, a tick, and the content.
Entry = tuple[bytes, int, bytes]


class _Milestone(NamedTuple):
    """A restart or a keyframe: its size, and the bytes of frames and the run's time up to it."""

    tick: int
    size: int
    frame_bytes: int
    seconds: float


def _contents(entries: list[Entry]) -> list[Content]:
    """Each entry makes a record, but for frames, which join the frames before them."""
    runs: list[tuple[bytes, int, list[bytes]]] = []
    for kind, tick, content in entries:
        if kind == records.FRAMES and runs and runs[-1][0] in (records.RESTART, records.FRAMES):
            runs[-1][2].append(content)
        else:
            runs.append((kind, tick, [content]))
    return [(kind, first, first + len(parts) - 1, b"".join(parts)) for kind, first, parts in runs]


def _metrics(blocks: list[samples.Block]) -> list[Content]:
    filled = [block for block in blocks if len(block.rows)]
    return [(records.METRICS, int(block.ticks[0]), int(block.ticks[-1]), block.to_bytes()) for block in filled]


@contextmanager
def record(simulation: Simulation, path: str | Path, *, overwrite: bool = False) -> Iterator[None]:
    """Save every tick that the simulation runs within this block."""
    recorder = Recorder(simulation, Path(path), overwrite)
    try:
        yield
    except BaseException:
        recorder.close(finished=False)
        raise
    recorder.close(finished=True)


class Recorder:
    """Codes each tick, and leaves compressing and writing to a thread, which keeps time even if the run is paused."""

    def __init__(self, simulation: Simulation, path: Path, overwrite: bool) -> None:
        self.simulation, self.path = simulation, path
        if (source := SOURCES.get(simulation)) and source.exists() and path.exists() and path.samefile(source):
            raise InputError(f"{path}: this run goes on from that replay, which is never changed; choose a new name")
        live, tick = LiveRun(simulation), simulation.tick
        self._encoder = FrameEncoder(live)
        mods = {name: plugin.fingerprint for name, plugin in simulation.app.plugins.items() if plugin.is_mod}
        header = Header(__version__, world_of(simulation), mods, simulation.parent, live.stage, self._encoder.channels)
        opening = [(records.HEADER, tick, tick, header.to_bytes())]
        self._waiting: deque[Entry] = deque()
        self._samples: deque[Sample] = deque()
        self._frame_bytes = self._flushed = 0
        self._first, self._next_glance = tick, tick + 1
        self._run_began = time.perf_counter()
        self._lock, self._wake, self._closing = threading.Lock(), threading.Event(), False
        self._failure: RunError | None = None
        with self._timed(), writing(path):
            # A run that has begun may have been changed by hand, so loading its world would not give this state.
            self._add_keyframe(records.KEYFRAME if simulation.pristine else records.EDIT)
            self._restart()
            opening += _metrics([samples.block_of(simulation.history.columns())])
            self._log = LogWriter(path, overwrite, opening + _contents([*self._waiting]))
            self._waiting.clear()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._thread.start()
        self._hooks: list[tuple[list[Any], Any]] = [
            (simulation.on_run, self._before_run),
            (simulation.on_tick, self._after_tick),
            (simulation.on_sample, self._samples.append),
        ]
        for observers, hook in self._hooks:
            observers.append(hook)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Count work that is done outside `Simulation.run` in the run's time."""
        began, compiled = time.perf_counter(), compilation.seconds
        yield
        self.simulation.seconds += time.perf_counter() - began - (compilation.seconds - compiled)

    def _busy(self) -> float:
        """The run's time so far, in which a paused window does not count."""
        return self.simulation.seconds + time.perf_counter() - self._run_began

    def _add_frame(self, kind: bytes) -> None:
        world = self.simulation.world
        self._digest = world.entities.digest(world.tick)
        coded = self._encoder.encode(self._digest)
        self._frame_bytes += len(coded)
        self._waiting.append((kind, world.tick, coded))

    def _restart(self) -> None:
        before = self._frame_bytes
        self._encoder.restart()
        self._add_frame(records.RESTART)
        self._restarted = _Milestone(self.simulation.tick, self._frame_bytes - before, self._frame_bytes, self._busy())

    def _add_keyframe(self, kind: bytes) -> None:
        state = pack(snapshot.take(self.simulation))
        self._kept = _Milestone(self.simulation.tick, len(state), self._frame_bytes, self._busy())
        self._waiting.append((kind, self._kept.tick, state))
        self._flushed -= len(state)

    @contextmanager
    def _under_way(self) -> Iterator[None]:
        """State that cannot be saved is bad input at the start, and a failure of the run after its first tick."""
        try:
            yield
        except InputError as error:
            kind = InputError if self.simulation.tick <= self._first + 1 else RunError
            raise kind(f"at tick {self.simulation.tick}, {error}") from None

    def _before_run(self) -> None:
        self._run_began = time.perf_counter()
        if (digest := self.simulation.world.entities.digest(self.simulation.tick)) != self._digest:
            self._digest = digest
            with self._under_way():
                self._add_keyframe(records.EDIT)

    def _after_tick(self) -> None:
        if self.simulation.world.tick < self._next_glance:
            self._add_frame(records.FRAMES)
        else:
            self._glance(self.simulation.tick)
        waiting = self._frame_bytes - self._flushed
        if self._failure or waiting > MOST_WAITING:
            self._flush()
        elif waiting > FLUSH_BYTES:
            self._wake.set()

    def _glance(self, tick: int) -> None:
        # Large tables are sorted at multiples of GLANCE, when a frame is as large as a restart anyway.
        self._next_glance = (tick // GLANCE + 1) * GLANCE
        last, since = self._restarted, self._frame_bytes - self._restarted.frame_bytes
        outweighed = tick - last.tick >= FEWEST_TICKS and since >= OUTWEIGHED * last.size
        if outweighed or tick - last.tick >= RESTART_TICKS or since >= max(RESTART_BYTES, OUTWEIGHED * last.size):
            self._restart()
        else:
            self._add_frame(records.FRAMES)
        last, since = self._kept, self._frame_bytes - self._kept.frame_bytes
        outweighed = tick - last.tick >= KEYFRAME_TICKS and since >= OUTWEIGHED * last.size
        if outweighed or (tick - last.tick >= FEWEST_TICKS and self._busy() - last.seconds >= KEYFRAME_SECONDS):
            with self._under_way():
                self._add_keyframe(records.KEYFRAME)
        elif tick == self._first + 1:
            with self._under_way():
                memory.capture(self.simulation.app)  # many systems make their attributes in the first tick

    def _keep_flushing(self) -> None:
        with suppress(RunError):  # the next tick raises it again
            while not self._closing:
                self._wake.wait(FLUSH_SECONDS)
                self._wake.clear()
                self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            self._flushed = self._frame_bytes
            entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
            blocks = samples.blocks_of([self._samples.popleft() for _ in range(len(self._samples))])
            try:
                with writing(self.path):
                    # Metrics go first, so that wherever the file is cut, no whole frame lacks its own.
                    self._log.append(_metrics(blocks) + _contents(entries))
            except RunError as error:
                self._failure = RunError(f"{error}. The run was stopped, and what was written still plays.")
                raise self._failure from None

    def close(self, finished: bool) -> None:
        """`finished` is False if an error is on its way, after which the state may be that of half a tick."""
        simulation, finished = self.simulation, finished and not self.simulation.failed
        for observers, hook in self._hooks:
            observers.remove(hook)
        try:
            with self._timed():
                try:
                    if finished:
                        self._keep_last_state()
                finally:
                    self._flush()
            if finished:
                self._waiting.append((records.SUMMARY, simulation.tick, json.dumps(simulation.summary()).encode()))
                self._flush()
        finally:
            self._closing = True
            self._wake.set()
            self._thread.join()
            self._log.close()

    def _keep_last_state(self) -> None:
        self._before_run()
        if self._kept.tick != self.simulation.tick:
            with self._under_way():
                self._add_keyframe(records.KEYFRAME)
