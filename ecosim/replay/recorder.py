"""Recording a simulation as it runs."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ecosim.errors import InputError, RunError
from ecosim.files.results import writing
from ecosim.metrics import History, Sample
from ecosim.replay import memory, records, snapshot
from ecosim.replay.frames import FrameEncoder
from ecosim.replay.header import Header
from ecosim.replay.log import LogWriter
from ecosim.replay.packing import pack
from ecosim.simulation import Simulation
from ecosim.version import __version__
from ecosim.watching import LiveRun

# Resuming simulates on from the last keyframe, and seeking decodes on from the last restart.
KEYFRAME_TICKS = 1_000
RESTART_TICKS = 256
RESTART_BYTES = 2**22
FLUSH_SECONDS = 0.8
# Past this many unwritten bytes the simulation waits for the disk.
MOST_WAITING = 2**24


# A kind of record, a tick, and the content.
Entry = tuple[bytes, int, bytes]


def _runs(entries: list[Entry]) -> list[list[Entry]]:
    """Each entry makes a record, but for frames, which join the frames before them."""
    runs: list[list[Entry]] = []
    for entry in entries:
        if runs and entry[0] == records.FRAMES and runs[-1][0][0] in (records.RESTART, records.FRAMES):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return runs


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
        state = pack(snapshot.take(simulation))
        live = LiveRun(simulation)
        self._encoder = FrameEncoder(live)
        mods = {name: plugin.fingerprint for name, plugin in simulation.app.plugins.items() if plugin.is_mod}
        header = Header(__version__, simulation.resolved(), mods, simulation.parent, live.stage, self._encoder.channels)
        self._waiting: deque[Entry] = deque([(records.HEADER, simulation.tick, header.to_bytes())])
        self._samples: deque[Sample] = deque()
        self._bytes = self._flushed = self._restart_bytes = 0
        self._restart_tick = self._kept = simulation.tick
        self._first = simulation.tick
        self._add_frame(records.RESTART)
        # A run that has begun may have been changed by hand, so loading its world would not give this state.
        self._waiting.append((records.KEYFRAME if simulation.pristine else records.EDIT, simulation.tick, state))
        if len((earlier := simulation.history.columns())["tick"]):
            self._waiting.append((records.METRICS, simulation.tick, pack(earlier)))
        self._log = LogWriter(path, overwrite)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._failure: RunError | None = None
        self._flush()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._thread.start()
        self._hooks: list[tuple[list[Any], Any]] = [
            (simulation.on_run, self._notice_edits),
            (simulation.on_tick, self._after_tick),
            (simulation.on_sample, self._add_sample),
        ]
        for observers, hook in self._hooks:
            observers.append(hook)

    def _add_frame(self, kind: bytes) -> None:
        world = self.simulation.world
        self._digest = world.entities.digest(world.tick)
        coded = self._encoder.encode(self._digest)
        self._bytes += len(coded)
        self._waiting.append((kind, world.tick, coded))

    def _add_sample(self, sample: Sample) -> None:
        self._samples.append(sample)

    def _add_keyframe(self, kind: bytes) -> None:
        try:
            state = pack(snapshot.take(self.simulation))
        except InputError as error:
            raise RunError(f"at tick {self.simulation.tick}, {error}") from None
        self._kept = self.simulation.tick
        self._bytes += len(state)
        self._waiting.append((kind, self._kept, state))

    def _notice_edits(self) -> None:
        if (digest := self.simulation.world.entities.digest(self.simulation.tick)) != self._digest:
            self._digest = digest
            self._add_keyframe(records.EDIT)

    def _after_tick(self) -> None:
        tick = self.simulation.world.tick
        age = tick - self._restart_tick
        if age >= RESTART_TICKS or (age >= 32 and self._bytes - self._restart_bytes > RESTART_BYTES):
            self._restart_tick, self._restart_bytes = tick, self._bytes
            self._encoder.restart()
        self._add_frame(records.RESTART if tick == self._restart_tick else records.FRAMES)
        if tick - self._kept >= KEYFRAME_TICKS:
            self._add_keyframe(records.KEYFRAME)
        elif tick == self._first + 1:
            self._check_memory()
        if self._failure or self._bytes - self._flushed > MOST_WAITING:
            self._flush()

    def _check_memory(self) -> None:
        """Many systems make their attributes in the first tick."""
        try:
            memory.capture(self.simulation.app)
        except InputError as error:
            raise InputError(f"at tick {self.simulation.tick}, {error}") from None

    def _keep_flushing(self) -> None:
        with suppress(RunError):  # the next tick raises it again
            while not self._closing.wait(FLUSH_SECONDS):
                self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            self._flushed = self._bytes
            try:
                with writing(self.path):
                    self._write([self._waiting.popleft() for _ in range(len(self._waiting))])
            except RunError as error:
                self._failure = RunError(f"{error}. The run was stopped, and what was written still plays.")
                raise self._failure from None

    def _write(self, entries: list[Entry]) -> None:
        for run in _runs(entries):
            self._log.append(run[0][0], run[0][1], run[-1][1], b"".join(content for _, _, content in run))
        if samples := [self._samples.popleft() for _ in range(len(self._samples))]:
            table = History(len(samples) + 1)
            for sample in samples:
                table.add(sample)
            self._log.append(records.METRICS, int(samples[0]["tick"]), int(samples[-1]["tick"]), pack(table.columns()))

    def close(self, finished: bool) -> None:
        """`finished` is False if an error is on its way, after which the state may be that of half a tick."""
        simulation, began = self.simulation, time.perf_counter()
        for observers, hook in self._hooks:
            observers.remove(hook)
        self._closing.set()
        self._thread.join()
        with closing(self._log):
            try:
                if finished and not simulation.failed:
                    self._notice_edits()
                    if self._kept != simulation.tick:
                        self._add_keyframe(records.KEYFRAME)
            finally:
                self._flush()
            simulation.seconds += time.perf_counter() - began
            if finished and not simulation.failed:
                self._waiting.append((records.SUMMARY, simulation.tick, json.dumps(simulation.summary()).encode()))
                self._flush()
