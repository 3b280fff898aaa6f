"""Recording a simulation as it runs."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import xxhash

from ecosim.common.errors import InputError, RunError
from ecosim.common.saving import reporting_write_errors
from ecosim.compiler.kernel import compile_timer
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.replay import metric_rows, plugin_state, record_kinds, snapshot
from ecosim.replay.container import Content, LogWriter, Record
from ecosim.replay.frames import FrameEncoder
from ecosim.replay.header import Header, world_of
from ecosim.replay.resuming import SOURCES
from ecosim.replay.serialisation import as_json, pack
from ecosim.run.metrics import Sample
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation
from ecosim.run.summary import PLUGIN_LINES_KEY, plugin_lines
from ecosim.version import __version__

# Seeking decodes on from the last restart, and resuming simulates on from the last keyframe. Either is due once the
# frames since the last one are this many times its size, or sooner if going on from there would be slow.
OUTWEIGHED = 4
FEWEST_TICKS = 256
RESTART_TICKS, RESTART_BYTES = 4_096, 2**22
KEYFRAME_TICKS, KEYFRAME_SECONDS = 1_024, 10.0
# How often to ask whether one is due, in ticks: if the run is watched or its frames are large, and otherwise.
GLANCE, RARE_GLANCE = 32, 128
FLUSH_BYTES = 2**19
FLUSH_SECONDS = 0.8
# Past this many unwritten bytes the simulation waits for the disk.
MOST_WAITING = 2**26

# Somebody who watches a run may go back at any moment, and should not have to wait. But no more than one part in
# this many of the run's time goes on keyframes.
WATCHED_RESTART_TICKS, WATCHED_KEYFRAME_SECONDS, KEYFRAME_SHARE = 256, 0.25, 60


class Sink(Protocol):
    """Where records go. The first that it is given are enough to watch and to resume their tick."""

    def append(self, contents: list[Content]) -> object: ...


class FileSink:
    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        self.log: LogWriter | None = None

    def append(self, contents: list[Content]) -> list[Record]:
        if self.log is None:
            with reporting_write_errors(self.path):
                self.log, written = LogWriter.create(self.path, self._overwrite, contents)
            return written
        try:
            with reporting_write_errors(self.path):
                return self.log.append(contents)
        except RunError as error:
            raise RunError(f"{error}. The run was stopped, and what was written still plays.") from None

    def close(self) -> None:
        if self.log:
            self.log.close()


def file_for(simulation: Simulation, path: Path, overwrite: bool) -> FileSink:
    if (source := SOURCES.get(simulation)) and source.exists() and path.exists() and path.samefile(source):
        raise InputError(f"{path}: this run goes on from that replay, which is never changed; choose a new name")
    return FileSink(path, overwrite)


class _Milestone(NamedTuple):
    """A restart or a keyframe: its size, and the bytes of frames and the run's time up to it."""

    tick: int
    size: int
    frame_bytes: int
    seconds: float


def _next_multiple(tick: int, of: int) -> int:
    return (tick // of + 1) * of


def _joined(entries: list[Content]) -> list[Content]:
    """Each entry makes a record, but for frames, which join the frames before them."""
    runs: list[list[Content]] = []
    for entry in entries:
        if entry[0] == record_kinds.FRAMES and runs and runs[-1][0][0] in (record_kinds.RESTART, record_kinds.FRAMES):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return [(run[0][0], run[0][1], run[-1][2], b"".join([entry[3] for entry in run])) for run in runs]


def _metrics(blocks: Iterable[metric_rows.MetricRows]) -> list[Content]:
    filled = (block for block in blocks if len(block.rows))
    return [(record_kinds.METRICS, int(block.ticks[0]), int(block.ticks[-1]), block.to_bytes()) for block in filled]


@contextmanager
def record(simulation: Simulation, path: str | Path, *, overwrite: bool = False) -> Iterator[None]:
    """Save every tick that the simulation runs within this block."""
    with closing(file_for(simulation, Path(path), overwrite)) as sink:
        recorder = Recorder(simulation, sink)
        try:
            yield
        except BaseException:
            recorder.close(finished=False)
            raise
        recorder.close(finished=True)


def closing_records(simulation: Simulation) -> list[Content]:
    tick, last = simulation.tick, simulation.last_row()
    fields = simulation.summary()
    fields[PLUGIN_LINES_KEY] = plugin_lines(simulation, fields)
    summary = record_kinds.SUMMARY, tick, tick, json.dumps(fields).encode()
    return (
        [(record_kinds.LAST_ROW, tick, tick, metric_rows.blocks_of([last])[0].to_bytes()), summary]
        if last
        else [summary]
    )


class Recorder:
    """Has each tick coded, and leaves compressing and writing to a thread, which keeps time even if the run is paused.

    A run that is `watched` has restarts and keyframes close together, and its second frame is a restart too, so that
    its records can follow on from those of an earlier recorder. One that nobody `asked` to record does without
    keyframes if its state cannot be saved.
    """

    def __init__(self, simulation: Simulation, sink: Sink, *, watched: bool = False, asked: bool = True) -> None:
        self.simulation, self._sink, self._watched, self._asked = simulation, sink, watched, asked
        # The last tick that has a frame.
        self.tick = self._ended = self._first = simulation.tick
        self._waiting: deque[Content] = deque()
        self._samples: deque[Sample] = deque()
        self._frame_bytes = self._flushed = 0
        self._interventions = len(simulation.interventions)
        self._restart_due = watched
        self._run_began, self._keyframe_seconds = time.perf_counter(), 0.0
        self._lock, self._wake, self._closing = threading.Lock(), threading.Event(), False
        self._failure: RunError | None = None
        # Both threads take frames from the encoder.
        self._collecting = threading.RLock()
        with self._timed():
            self._add_header()
            # A run that has begun may have been changed by hand, so loading its world would not give this state.
            self._add_keyframe(record_kinds.KEYFRAME if simulation.is_as_loaded else record_kinds.EDIT)
            self._encoder.paint()
            self._restart()
            head, *opening = self._waiting
            earlier = (metric_rows.MetricRows([*names], rows) for names, rows in simulation.history.blocks())
            self._opening = [head, *_metrics(earlier), *opening]
            self._waiting.clear()
            if asked:
                self.flush()  # a file that cannot be made is bad input
        self._note_memory()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._thread.start()
        self._hooks: list[tuple[list[Any], Any]] = [
            (simulation.on_run, self.catch_up),
            (simulation.on_pause, self._collect),
            (simulation.on_pause, self._note_memory),
            (simulation.on_batch, self._after_stretch),
            (simulation.tick_observers, self._observers),
            (simulation.on_sample, self._samples.append),
        ]
        for observers, hook in self._hooks:
            observers.append(hook)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Count work that is done outside `Simulation.run` in the run's time."""
        began, compiled = time.perf_counter(), compile_timer.seconds
        yield
        self.simulation.seconds += time.perf_counter() - began - (compile_timer.seconds - compiled)

    def _busy(self) -> float:
        """The run's time so far, in which a paused window does not count."""
        return self.simulation.seconds + time.perf_counter() - self._run_began

    def _add(self, kind: bytes, content: bytes) -> None:
        self._waiting.append((kind, self.simulation.world.tick, self.simulation.world.tick, content))

    def _add_header(self) -> None:
        simulation, live = self.simulation, SimulationScene(self.simulation)
        self._revision, self._encoder = simulation.app.revision, FrameEncoder(live)
        mods = {name: plugin.fingerprint for name, plugin in simulation.app.plugins.items() if plugin.is_mod}
        header = Header(
            __version__, world_of(simulation), mods, simulation.parent, live.scene_info, self._encoder.channels
        )
        self._add(record_kinds.HEADER, as_json(header))

    def _observers(self) -> list[TickObserver]:
        return self._encoder.observers

    def _take_frames(self, kind: bytes = record_kinds.FRAMES) -> None:
        """A tick counts once the next has begun, or Python has seen it end and has logged its metrics."""
        simulation = self.simulation
        with self._collecting:
            if frames := self._encoder.take(max(self._ended, simulation.tick - (not simulation.failed))):
                if frames.first > self.tick + 1:
                    self._waiting.append((record_kinds.SKIPPED, self.tick + 1, frames.first - 1, b""))
                self._waiting.append((kind, frames.first, frames.last, frames.coded))
                self.tick, self._digest = frames.last, frames.digest
                self._frame_bytes += len(frames.coded)

    def _collect(self, kind: bytes = record_kinds.FRAMES) -> None:
        """Empty the encoder, between two ticks."""
        with self._collecting:
            self._take_frames(kind)
            self._encoder.clear()
        if self._encoder.tick > self.tick:  # the next frame cannot follow on from one that was dropped
            self._restart_due, self._encoder.due = True, 0

    def _restart(self) -> None:
        before = self._frame_bytes
        self._encoder.restart()
        with self._collecting:
            self._encoder.encode()
            self._collect(record_kinds.RESTART)
        self._restarted = _Milestone(self.simulation.tick, self._frame_bytes - before, self._frame_bytes, self._busy())

    def _add_keyframe(self, kind: bytes) -> None:
        self._collect()
        began, state = time.thread_time(), b""
        with suppress(*() if self._asked else (InputError,)):
            self._add(kind, state := pack(snapshot.take(self.simulation)))
        self._kept = _Milestone(self.simulation.tick, len(state), self._frame_bytes, self._busy())
        self._flushed -= len(state)
        self._keyframe_seconds = time.thread_time() - began

    @contextmanager
    def _under_way(self) -> Iterator[None]:
        """State that cannot be saved is bad input at the start, and a failure of the run after its first tick."""
        try:
            yield
        except InputError as error:
            kind = InputError if self.simulation.tick <= self._first + 1 else RunError
            raise kind(f"at tick {self.simulation.tick}, {error}") from None

    def catch_up(self, by_hand: bool = True) -> None:
        """Note what has been done to the run since its last tick."""
        simulation, self._run_began = self.simulation, time.perf_counter()
        self._collect()
        for intervention in simulation.interventions[self._interventions :]:
            self._add(record_kinds.INTERVENTION, as_json(intervention))
            self._digest = bytes.fromhex(intervention.state_hash)
        self._interventions = len(simulation.interventions)
        if simulation.app.revision is not self._revision:
            self._add_header()
            self._restart_due = True
        # Nobody can change a watched run by hand.
        if not by_hand or self._watched:
            return
        before = self._digest, self._memory
        self._digest = simulation.world.entities.digest(simulation.tick)
        self._note_memory()
        if (self._digest, self._memory) != before:
            with self._under_way():
                self._add_keyframe(record_kinds.EDIT)

    def _note_memory(self) -> None:
        """A digest of what mods hold, which the state hash leaves out, to notice if Python code changes it."""
        self._memory = b""
        if not self._watched and any(plugin.is_mod for plugin in self.simulation.app.plugins.values()):
            with suppress(InputError):  # the next keyframe reports a state that cannot be saved
                self._memory = xxhash.xxh3_128_digest(pack(plugin_state.capture(self.simulation.app)))

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Of the ticks within this block only the last has a frame, so that a generation can be leapt."""
        simulation = self.simulation
        simulation.tick_observers.remove(self._observers)
        simulation.on_batch.remove(self._after_stretch)
        try:
            yield
        finally:
            simulation.tick_observers.append(self._observers)
            simulation.on_batch.append(self._after_stretch)
        if simulation.tick > self.tick:
            self._run_began, self._encoder.follows_python = time.perf_counter(), True
            self._after_stretch()
            self._collect()

    def _after_stretch(self) -> None:
        encoder, tick = self._encoder, self.simulation.world.clock.tick
        self._ended = tick
        if encoder.tick < tick:
            encoder.paint()
            if tick < encoder.due:
                encoder.encode()
            else:
                self._glance(tick)
        if encoder.is_full:
            self._collect()
            encoder.due = min(encoder.due, _next_multiple(tick, GLANCE))
        waiting = self._frame_bytes - self._flushed
        if self._failure or waiting > MOST_WAITING:
            self.flush()
        elif waiting > FLUSH_BYTES:
            self._wake.set()

    def _glance(self, tick: int) -> None:
        # Large tables are sorted at multiples of GLANCE, when a frame is as large as a restart anyway.
        self._encoder.due = _next_multiple(tick, GLANCE if self._watched else RARE_GLANCE)
        self._collect()
        last, since = self._restarted, self._frame_bytes - self._restarted.frame_bytes
        outweighed = tick - last.tick >= FEWEST_TICKS and since >= OUTWEIGHED * last.size
        distant = tick - last.tick >= (WATCHED_RESTART_TICKS if self._watched else RESTART_TICKS)
        if self._restart_due or outweighed or distant or since >= max(RESTART_BYTES, OUTWEIGHED * last.size):
            self._restart()
            self._restart_due = False
        else:
            self._encoder.encode()
        last, since = self._kept, self._frame_bytes - self._kept.frame_bytes
        outweighed = tick - last.tick >= KEYFRAME_TICKS and since >= OUTWEIGHED * last.size
        seconds = self._busy() - last.seconds
        soon = self._watched and seconds >= max(WATCHED_KEYFRAME_SECONDS, KEYFRAME_SHARE * self._keyframe_seconds)
        if soon or outweighed or (tick - last.tick >= FEWEST_TICKS and seconds >= KEYFRAME_SECONDS):
            with self._under_way():
                self._add_keyframe(record_kinds.KEYFRAME)
        elif self._asked and tick == self._first + 1:
            with self._under_way():
                plugin_state.capture(self.simulation.app)  # many systems make their attributes in the first tick

    def _keep_flushing(self) -> None:
        with suppress(RunError):  # the next tick raises it again
            while not self._closing:
                self._wake.wait(FLUSH_SECONDS)
                self._wake.clear()
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            self._take_frames()
            self._flushed = self._frame_bytes
            entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
            blocks = metric_rows.blocks_of([self._samples.popleft() for _ in range(len(self._samples))])
            try:
                if opening := self._opening:
                    self._opening = []
                    self._sink.append(opening)
                # Metrics go first, so that wherever the file is cut, no whole frame lacks its own.
                self._sink.append(_metrics(blocks) + _joined(entries))
            except RunError as error:
                self._failure = error
                raise

    def close(self, finished: bool) -> None:
        """`finished` is False if an error is on its way, after which the state may be that of half a tick."""
        simulation, finished = self.simulation, finished and not self.simulation.failed
        for observers, hook in self._hooks:
            observers.remove(hook)
        self._hooks = []
        try:
            with self._timed():
                try:
                    self.catch_up(by_hand=finished)
                    if finished:
                        self._keep_last_state()
                finally:
                    self.flush()
            if finished:
                self._waiting += closing_records(simulation)
                self.flush()
        finally:
            self._closing = True
            self._wake.set()
            self._thread.join()

    def _keep_last_state(self) -> None:
        if self._kept.tick != self.simulation.tick:
            with self._under_way():
                self._add_keyframe(record_kinds.KEYFRAME)
