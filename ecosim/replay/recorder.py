"""`ecosim.record`: follows a running simulation, and turns it into a replay's headers, frames, keyframes
and summary.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from ecosim.common.errors import InputError, RunError
from ecosim.compiler.kernel import compile_timer
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.replay import plugin_state, record_kinds, snapshot
from ecosim.replay.background_writer import BackgroundWriter
from ecosim.replay.container import Content
from ecosim.replay.frame_coding import FrameEncoder
from ecosim.replay.header import Header, world_document
from ecosim.replay.keyframe_timing import Checkpoint, is_keyframe_due, is_restart_due, next_check
from ecosim.replay.layer_coding import LayerEncoder
from ecosim.replay.metric_rows import MetricRows, blocks_of
from ecosim.replay.serialisation import pack, to_json
from ecosim.replay.sinks import Sink, file_sink_for
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation
from ecosim.run.text_summary import PLUGIN_LINES_KEY, plugin_lines
from ecosim.version import __version__


@contextmanager
def record(simulation: Simulation, path: str | Path, *, overwrite: bool = False) -> Iterator[None]:
    """Record every tick that the simulation runs within a `with` block, as a replay file.

    Changes that are made between two calls of `run` are recorded too: to settings, with `ecosim.change`, and to
    entities or to a mod's state. The file is written as the run goes, so it still plays after a crash.

    An existing file is replaced only with `overwrite`, and the replay that the simulation was resumed from never is.
    Those cases raise an `InputError`, and so does a mod whose state cannot be saved.
    """
    with closing(file_sink_for(simulation, Path(path), overwrite)) as sink:
        recorder = Recorder(simulation, sink)
        try:
            yield
        except BaseException:
            recorder.close(finished=False)
            raise
        recorder.close(finished=True)


def closing_records(simulation: Simulation) -> list[Content]:
    """The records that end the replay of a finished run: its last row of metrics if that is needed, and its summary."""
    tick, last_row = simulation.tick, simulation.last_row()
    fields = simulation.summary()
    fields[PLUGIN_LINES_KEY] = plugin_lines(simulation, fields)
    summary = record_kinds.SUMMARY, tick, tick, json.dumps(fields).encode()
    return (
        [(record_kinds.LAST_ROW, tick, tick, blocks_of([last_row])[0].to_bytes()), summary] if last_row else [summary]
    )


class Recorder:
    """A recorder hooks into a simulation, and gives a sink the records of all that happens to it until `close`.

    Compiled code encodes most frames by itself, in a `FrameEncoder`. The recorder takes them from there, and adds the
    headers, checkpoints and interventions.

    A run that is `watched`, in the window, has its checkpoints close together. Its second frame is a restart too, so
    that its records can follow on from those of an earlier recorder. A recording that the user has not `requested`
    does without keyframes if the run's state cannot be saved.
    """

    def __init__(self, simulation: Simulation, sink: Sink, *, watched: bool = False, requested: bool = True) -> None:
        self.simulation, self._is_watched, self._is_requested = simulation, watched, requested
        self._writer = BackgroundWriter(sink, before_flush=self._take_frames)
        # The last tick that has a frame.
        self.tick = self._first_tick = simulation.tick
        # The last tick that Python has seen end.
        self._last_seen_tick = simulation.tick
        self._frame_bytes = 0
        self._intervention_count = len(simulation.interventions)
        self._must_restart = watched
        self._run_began, self._keyframe_seconds = time.perf_counter(), 0.0
        # Both threads take frames from the encoder.
        self._encoder_lock = threading.RLock()
        self._layer_encoder, self._header_texts = LayerEncoder(), set[str]()
        with self._counted_as_run_time():
            self._add_header()
            # A run that has begun may have been changed by hand, so loading its world would not give this state.
            self._add_keyframe(record_kinds.KEYFRAME if simulation.is_as_loaded else record_kinds.EDIT)
            self._paint()
            self._add_restart()
            if watched:  # the opening may be left out, so the next frame has the layers again
                self._layer_encoder, self._has_new_layers = LayerEncoder(), True
            self._writer.end_opening(MetricRows([*names], rows) for names, rows in simulation.history.blocks())
            if requested:
                self.flush()  # a file that cannot be made is bad input
        self._note_plugin_state()
        self._writer.start()
        self._hooks: list[tuple[list[Any], Any]] = [
            (simulation.on_run, self.catch_up),
            (simulation.on_pause, self._drain_encoder),
            (simulation.on_pause, self._note_plugin_state),
            (simulation.on_batch, self._after_batch),
            (simulation.tick_observers, self._tick_observers),
            (simulation.on_sample, self._writer.add_sample),
        ]
        for listeners, hook in self._hooks:
            listeners.append(hook)

    @contextmanager
    def _counted_as_run_time(self) -> Iterator[None]:
        """Add work that is done outside `Simulation.run` to the run's time."""
        began, compile_seconds = time.perf_counter(), compile_timer.seconds
        yield
        self.simulation.seconds += time.perf_counter() - began - (compile_timer.seconds - compile_seconds)

    def _run_seconds(self) -> float:
        """The run's time so far. The time for which a window was paused does not count."""
        return self.simulation.seconds + time.perf_counter() - self._run_began

    def _add(self, kind: bytes, content: bytes) -> None:
        self._writer.add((kind, self.simulation.tick, self.simulation.tick, content))

    def _add_header(self) -> None:
        simulation, scene = self.simulation, SimulationScene(self.simulation)
        self._revision, self._encoder = simulation.app.revision, FrameEncoder(scene)
        mods = {name: plugin.fingerprint for name, plugin in simulation.app.plugins.items() if plugin.is_mod}
        world, channels = world_document(simulation), self._encoder.channels
        header = Header(__version__, world, mods, simulation.parent, scene.scene_info, channels)
        self._add(record_kinds.HEADER, header.to_bytes(self._header_texts))
        self._scene, self._has_new_layers = scene, True

    def _paint(self) -> None:
        """Bring what plugins draw up to date, and record the ground if it has changed."""
        self._encoder.paint()
        if self._has_new_layers or self._encoder.has_changing_ground:
            if record := self._layer_encoder.encode(self._scene.layers(), self._scene.scene_info.grounds):
                self._add(*record)
            self._has_new_layers = False

    def _tick_observers(self) -> list[TickObserver]:
        return self._encoder.observers

    def _take_frames(self, kind: bytes = record_kinds.FRAMES) -> None:
        """Queue the encoded frames of the ticks that are complete. Either thread may call this, even during a tick.

        A tick is complete once the next has begun, or once Python has seen it end and has logged its metrics.
        """
        simulation = self.simulation
        with self._encoder_lock:
            if frames := self._encoder.take(max(self._last_seen_tick, simulation.tick - (not simulation.failed))):
                if frames.first > self.tick + 1:
                    self._writer.add((record_kinds.SKIPPED, self.tick + 1, frames.first - 1, b""))
                self._writer.add((kind, frames.first, frames.last, frames.coded))
                self.tick, self._state_digest = frames.last, frames.digest
                self._frame_bytes += len(frames.coded)

    def _drain_encoder(self, kind: bytes = record_kinds.FRAMES) -> None:
        """Take the complete frames and empty the encoder. Call this only between two ticks."""
        with self._encoder_lock:
            self._take_frames(kind)
            self._encoder.clear()
        if self._encoder.tick > self.tick:  # the next frame cannot follow on from one that was dropped
            self._must_restart, self._encoder.pause_tick = True, 0

    def _add_restart(self) -> None:
        bytes_before = self._frame_bytes
        self._encoder.restart()
        with self._encoder_lock:
            self._encoder.encode()
            self._drain_encoder(record_kinds.RESTART)
        self._last_restart = self._checkpoint(self._frame_bytes - bytes_before)

    def _add_keyframe(self, kind: bytes) -> None:
        self._drain_encoder()
        began, state = time.thread_time(), b""
        with suppress(*() if self._is_requested else (InputError,)):
            self._add(kind, state := pack(snapshot.take(self.simulation)))
        self._last_keyframe = self._checkpoint(len(state))
        self._keyframe_seconds = time.thread_time() - began

    def _checkpoint(self, size: int) -> Checkpoint:
        return Checkpoint(self.simulation.tick, size, self._frame_bytes, self._run_seconds())

    @contextmanager
    def _reporting_unsavable_state(self) -> Iterator[None]:
        """State that cannot be saved is bad input at the start, and a failure of the run after its first tick."""
        try:
            yield
        except InputError as error:
            kind = InputError if self.simulation.tick <= self._first_tick + 1 else RunError
            raise kind(f"at tick {self.simulation.tick}, {error}") from None

    def catch_up(self, look_for_edits: bool = True) -> None:
        """Record what has been done to the run since its last tick: interventions, and edits by Python code."""
        simulation, self._run_began = self.simulation, time.perf_counter()
        self._drain_encoder()
        for intervention in simulation.interventions[self._intervention_count :]:
            self._add(record_kinds.INTERVENTION, to_json(intervention))
            self._state_digest = bytes.fromhex(intervention.state_hash)
        self._intervention_count = len(simulation.interventions)
        if simulation.app.revision is not self._revision:
            self._add_header()
            self._must_restart = True
        # No script can edit a run that is in the window.
        if not look_for_edits or self._is_watched:
            return
        before = self._state_digest, self._plugin_state_digest
        self._state_digest = simulation.world.entities.digest(simulation.tick)
        self._note_plugin_state()
        if (self._state_digest, self._plugin_state_digest) != before:
            if simulation.world.layers.sources:  # a script may have written to one that is otherwise steady
                self._encoder.hashes.forget_layers()
                self._has_new_layers, self._encoder.pause_tick = True, 0
            with self._reporting_unsavable_state():
                self._add_keyframe(record_kinds.EDIT)

    def _note_plugin_state(self) -> None:
        """Keep a digest of what mods hold, which the state hash leaves out, to notice if a script edits it."""
        self._plugin_state_digest = b""
        if not self._is_watched and any(plugin.is_mod for plugin in self.simulation.app.plugins.values()):
            with suppress(InputError):  # the next keyframe reports a state that cannot be saved
                self._plugin_state_digest = xxhash.xxh3_128_digest(pack(plugin_state.capture(self.simulation.app)))

    @contextmanager
    def time_lapse(self) -> Iterator[None]:
        """Give only the last tick within this block a frame, so that a task can run many ticks in one call.

        A tick with an intervention gets one too, since the records must stay in the order of their ticks.
        """
        simulation = self.simulation
        simulation.on_run.insert(0, self._end_skipped_ticks)
        simulation.tick_observers.remove(self._tick_observers)
        simulation.on_batch.remove(self._after_batch)
        try:
            yield
        finally:
            simulation.tick_observers.append(self._tick_observers)
            simulation.on_batch.append(self._after_batch)
            simulation.on_run.remove(self._end_skipped_ticks)
        self._end_skipped_ticks()

    def _end_skipped_ticks(self) -> None:
        if self.simulation.tick > self.tick:
            self._run_began, self._encoder.follows_python = time.perf_counter(), True
            self._after_batch()
            self._drain_encoder()

    def _after_batch(self) -> None:
        """Compiled code has returned to Python after a whole tick, which it may have left to be encoded here."""
        encoder, tick = self._encoder, self.simulation.world.clock.tick
        self._last_seen_tick = tick
        if encoder.tick < tick:
            self._paint()
            if tick < encoder.pause_tick:
                encoder.encode()
            else:
                self._encode_with_checkpoints(tick)
        if encoder.is_full:
            self._drain_encoder()
            encoder.pause_tick = min(encoder.pause_tick, next_check(tick, frequent=True))
        self._writer.keep_up()

    def _encode_with_checkpoints(self, tick: int) -> None:
        """Encode this tick, as a restart if one is due, and add a keyframe if one is due."""
        watched = self._is_watched
        self._encoder.pause_tick = next_check(tick, frequent=watched)
        self._drain_encoder()
        if self._must_restart or is_restart_due(self._last_restart, tick, self._frame_bytes, watched=watched):
            self._add_restart()
            self._must_restart = False
        else:
            self._encoder.encode()
        seconds, cost = self._run_seconds(), self._keyframe_seconds
        with self._reporting_unsavable_state():
            if is_keyframe_due(
                self._last_keyframe, tick, self._frame_bytes, seconds, watched=watched, cost_seconds=cost
            ):
                self._add_keyframe(record_kinds.KEYFRAME)
            elif self._is_requested and tick == self._first_tick + 1:
                # Many systems make their attributes in the first tick, so see now whether those can be saved.
                plugin_state.capture(self.simulation.app)

    def flush(self) -> None:
        """Write all that is complete, and wait until that is done."""
        self._writer.flush()

    def close(self, finished: bool) -> None:
        """Stop recording. Only a `finished` run gets a last keyframe and a summary.

        Pass False while an error is being raised, since the state may then be that of half a tick.
        """
        simulation, finished = self.simulation, finished and not self.simulation.failed
        for listeners, hook in self._hooks:
            listeners.remove(hook)
        self._hooks = []
        try:
            with self._counted_as_run_time():
                try:
                    self.catch_up(look_for_edits=finished)
                    if finished and self._last_keyframe.tick != simulation.tick:
                        with self._reporting_unsavable_state():
                            self._add_keyframe(record_kinds.KEYFRAME)
                finally:
                    self.flush()
            if finished:
                for content in closing_records(simulation):
                    self._writer.add(content)
                self.flush()
        finally:
            self._writer.stop()
