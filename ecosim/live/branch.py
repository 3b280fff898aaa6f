"""One branch of a run in the window: it simulates and records itself, shows its present or a past tick, and stops at a
mod's error.
"""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

import numpy as np

from ecosim.common.errors import EcosimError, InputError
from ecosim.kernels import Array
from ecosim.live.replay_buffer import ReplayBuffer, ScratchFile, Segment
from ecosim.live.rewinder import Rewinder
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, SceneInfo
from ecosim.replay import record_kinds, snapshot
from ecosim.replay.container import Content, Record
from ecosim.replay.interventions import intervene
from ecosim.replay.recorder import Recorder, closing_records
from ecosim.replay.serialisation import pack
from ecosim.replay.settings_change import Undo
from ecosim.replay.sinks import FileSink
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.intervention import Intervention
from ecosim.run.limits import Limit
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation


class Branch:
    """A branch is the `SceneSource` of a simulation that records itself, so that it can also show its past.

    `present` is the last tick that has been simulated, and `tick` is the one that is shown. A failure, such as a mod's,
    breaks the branch off: it becomes the branch's `error`, and the last whole tick stays its present.
    """

    def __init__(self, simulation: Simulation, earlier: ReplayBuffer, file: FileSink | None) -> None:
        """`earlier` holds the records up to the fork. New ones go to `file`, or to temporary files if that is None."""
        self.simulation, self.buffer, self.file = simulation, earlier, file
        self.tick = simulation.tick
        self.error: EcosimError | None = None
        # How many interventions came with a resumed run. No fork goes back before those.
        self._inherited_count = len(simulation.interventions)
        self._scene = SimulationScene(simulation)
        self._rewinder: Rewinder | None = None
        # This undoes the latest intervention, for as long as another move of the same slider may replace it.
        self._undo: Undo | None = None
        self._recorder = self._start_segment()

    def _start_segment(self) -> Recorder:
        segment = Segment(self.file or ScratchFile(), self.simulation.tick)
        recorder = Recorder(self.simulation, segment, watched=True, requested=self.file is not None)
        self.buffer.segments.append(segment)
        return recorder

    @contextmanager
    def _breaking_off_on_error(self) -> Iterator[None]:
        try:
            yield
        except EcosimError as error:
            self._break_off(error)

    def _break_off(self, error: EcosimError) -> None:
        if not self.error:
            self.error, self._rewinder = error, None
            # On a full disk the file ends before the run does.
            self._recorder.tick = max(record.last for record in self.records() if record.kind in record_kinds.TIMELINE)
            self.seek(self.tick)

    @property
    def present(self) -> int:
        return self._recorder.tick

    @property
    def is_live(self) -> bool:
        """Whether what is shown is the simulation itself."""
        return self.tick == self.present and not self.error

    def records(self) -> list[Record]:
        """All the records so far. The latest intervention is then among them, so it can no longer be replaced."""
        self._undo = None
        with self._breaking_off_on_error():
            self._recorder.catch_up()
            self._recorder.flush()
        return self.buffer.records()

    @property
    def rewinder(self) -> Rewinder:
        """The view of the past, which stands at the tick that is shown."""
        if self._rewinder is None or self._rewinder.replay.span[1] < self.tick:
            self._rewinder = Rewinder(self.records(), self.simulation)
        self._rewinder.replay.seek(self.tick)
        return self._rewinder

    def seek(self, tick: int) -> None:
        self.tick = min(max(tick, self.buffer.first), self.present)

    @property
    def scene_info(self) -> SceneInfo:
        return self._scene.scene_info if self.is_live else self.rewinder.replay.scene_info

    @property
    def ending(self) -> str | None:
        if self.tick < self.present:
            return None
        return str(self.error) if self.error else self.simulation.ending

    @property
    def at_limit(self) -> None:
        return None

    def advance(self, ticks: int, seconds: float, limit: Limit | None = None, *, time_lapse: bool = False) -> None:
        """Play the past up to the present, or else simulate.

        With `time_lapse`, a world whose time axis is a counter gives only the last of these ticks a frame, unless it is
        recorded to a file.
        """
        if self.tick < self.present:
            self.seek(self.tick + ticks)
        elif not self.error:
            limit, self._rewinder, self._undo = limit or Limit(), None, None
            skips_frames = self.simulation.world.counters.time_axis and time_lapse and not self.file
            with self._breaking_off_on_error():
                with self._recorder.time_lapse() if skips_frames else nullcontext():
                    limit = replace(limit, ticks=min(limit.ticks, self.tick + ticks))
                    self.simulation.run_to(limit, seconds, keep_to_time=True)
                if self.buffer.segments[-1].is_full:
                    self._recorder.close(finished=False)
                    self.buffer.drop_oldest()
                    self._recorder = self._start_segment()
            self.tick = self.present
            self._refresh_scene()

    def follow(self, tick: int, *, time_lapse: bool) -> None:
        """Show the same tick as the other branch does, and simulate up to it if need be."""
        self.seek(tick)
        if tick > self.tick:
            self.advance(tick - self.tick, math.inf, time_lapse=time_lapse)

    def frame(self) -> Frame:
        if self.is_live:
            with self._breaking_off_on_error():
                return self._scene.frame()
            # A painter has failed. The caller has the live scene info, which the last recorded frame may not match.
            return self._scene.frame(painted=False)
        with self._breaking_off_on_error():
            return self.rewinder.frame()
        return self.rewinder.replay.frame()

    def metrics(self) -> Mapping[str, Array]:
        if self.is_live:
            with self._breaking_off_on_error():
                return self._scene.metrics()
        columns = self.simulation.history.overview.columns()
        rows = np.searchsorted(columns["tick"], self.tick, "right")
        return {name: column[:rows] for name, column in columns.items()}

    def _full_scene(self) -> SimulationScene | None:
        """A simulation's scene at the tick that is shown, if one is at hand. It tells more than a recorded frame."""
        return None if self.error else self._scene if self.is_live else self.rewinder.full_scene()

    @property
    def needs_resimulation(self) -> bool:
        return not self.is_live and self._rewinder is not None and self._rewinder.missed_tick == self.tick

    def resimulate(self) -> None:
        if self.needs_resimulation:
            self.rewinder.resimulate()

    def inspect(self, entity: int) -> Inspection | None:
        with self._breaking_off_on_error():
            return scene.inspect(entity) if (scene := self._full_scene()) else None
        return None

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        with self._breaking_off_on_error():
            return scene.highlight(entity) if (scene := self._full_scene()) else ()
        return ()

    def intervene(self, intervention: Intervention, *, from_slider: bool) -> None:
        """Make an intervention at the present tick. An `InputError` means that it was refused.

        Moves of one slider between two ticks are a single intervention, in which each move replaces the one before.
        """
        simulation, began = self.simulation, time.perf_counter()
        keys = intervention.settings.keys()
        replaces_last = from_slider and self._undo and simulation.interventions[-1].settings.keys() == keys
        undo, self._undo = self._undo if replaces_last else None, None
        try:
            undo = intervene(simulation, intervention, undo)
            self._undo = undo if from_slider else None
        except InputError:
            raise
        except EcosimError as error:
            self._break_off(error)
        finally:
            self._refresh_scene()
        if not (from_slider or self.error):
            with self._breaking_off_on_error():
                self._recorder.catch_up()
        # Simulating this tick again will take as long, so the time counts towards the next keyframe.
        simulation.seconds += 0 if replaces_last else time.perf_counter() - began

    def _refresh_scene(self) -> None:
        if not self._scene.is_current:
            self._scene = SimulationScene(self.simulation)

    def shown_simulation(self) -> Simulation:
        """A simulation in the state that is shown. The caller must not change it."""
        return self.simulation if self.is_live else self.rewinder.simulation()

    def fork(self, file: FileSink | None) -> "Branch":
        """A new branch that goes on from the tick that is shown. This one stays as it is."""
        old, is_live = self.simulation, self.is_live
        simulation = fork_simulation(old, {}) if is_live else self.rewinder.simulation()
        self.records()  # so that the buffer is complete
        self._rewinder = None  # its simulation is the fork's now
        simulation.history = old.history.until(-1 if simulation.first_sample is None else self.tick)
        earlier = sum(is_live or each.tick < self.tick for each in old.interventions)
        simulation.interventions = old.interventions[: max(earlier, self._inherited_count)]
        simulation.parent, simulation.seconds = old.parent, old.seconds
        fork = Branch(simulation, self.buffer.copy() if is_live else self.buffer.until(self.tick), file)
        fork._inherited_count = self._inherited_count
        return fork

    def closing_records(self) -> list[Content]:
        """The keyframe and the summary that end a replay of this branch. There are none if it has been broken off."""
        simulation, contents = self.simulation, []
        if not self.error:
            with self._breaking_off_on_error():
                contents += closing_records(simulation)
            with suppress(InputError):  # a state that cannot be saved can still be watched
                state = pack(snapshot.take(simulation))
                contents.insert(0, (record_kinds.KEYFRAME, simulation.tick, simulation.tick, state))
        return contents

    def close(self, *, finished: bool = True) -> None:
        """Stop recording. If the branch has a file, that is left as a complete replay of its own."""
        with self._breaking_off_on_error():
            self._recorder.close(finished=finished and self.file is not None and not self.error)
