"""One future of a watched run: its simulation, its replay, and the tick of it that is shown."""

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
from ecosim.replay.recorder import FileSink, Recorder, closing_records
from ecosim.replay.serialisation import pack
from ecosim.replay.settings_change import Undo
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.intervention import Intervention
from ecosim.run.limits import Limit
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation


class Branch:
    """A `scene.SceneSource`. Whatever breaks it off becomes its `error`, and its last whole tick its present."""

    def __init__(self, simulation: Simulation, earlier: ReplayBuffer, file: FileSink | None) -> None:
        self.simulation, self.reel, self.file = simulation, earlier, file
        self.tick = simulation.tick
        self.error: EcosimError | None = None
        # How many interventions came with a resumed run. No fork goes back before those.
        self._inherited = len(simulation.interventions)
        self._live = SimulationScene(simulation)
        self._past: Rewinder | None = None
        # What takes back the latest intervention, while another move of the same dial can replace that.
        self._undo: Undo | None = None
        self._recorder = self._record()

    def _record(self) -> Recorder:
        piece = Segment(self.file or ScratchFile(), self.simulation.tick)
        recorder = Recorder(self.simulation, piece, watched=True, asked=self.file is not None)
        self.reel.pieces.append(piece)
        return recorder

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except EcosimError as error:
            self._break_off(error)

    def _break_off(self, error: EcosimError) -> None:
        if not self.error:
            self.error, self._past = error, None
            # On a full disk the file ends before the run does.
            self._recorder.tick = max(record.last for record in self.records() if record.kind in record_kinds.TICKS)
            self.seek(self.tick)

    @property
    def present(self) -> int:
        return self._recorder.tick

    @property
    def is_live(self) -> bool:
        """Whether what is shown is the simulation itself."""
        return self.tick == self.present and not self.error

    def records(self) -> list[Record]:
        self._undo = None
        with self._guarded():
            self._recorder.catch_up()
            self._recorder.flush()
        return self.reel.records()

    @property
    def past(self) -> Rewinder:
        if self._past is None or self._past.replay.span[1] < self.tick:
            self._past = Rewinder(self.records(), self.simulation)
        self._past.replay.seek(self.tick)
        return self._past

    def seek(self, tick: int) -> None:
        self.tick = min(max(tick, self.reel.first), self.present)

    @property
    def scene_info(self) -> SceneInfo:
        return self._live.scene_info if self.is_live else self.past.replay.scene_info

    @property
    def ending(self) -> str | None:
        if self.tick < self.present:
            return None
        return str(self.error) if self.error else self.simulation.ending

    @property
    def at_limit(self) -> None:
        return None

    def advance(self, ticks: int, seconds: float, limit: Limit | None = None, *, hurried: bool = False) -> None:
        """It plays the past up to the present, or else simulates. A `hurried` generational world skips frames."""
        if self.tick < self.present:
            self.seek(self.tick + ticks)
        elif not self.error:
            limit, self._past, self._undo = limit or Limit(), None, None
            skips = self.simulation.world.generation_size and hurried and not self.file
            with self._guarded():
                with self._recorder.skipping() if skips else nullcontext():
                    limit = replace(limit, ticks=min(limit.ticks, self.tick + ticks))
                    self.simulation.run_to(limit, seconds, keep_to_time=True)
                if self.reel.pieces[-1].is_full:
                    self._recorder.close(finished=False)
                    self.reel.drop_oldest()
                    self._recorder = self._record()
            self.tick = self.present
            self._follow_settings()

    def follow(self, tick: int, *, hurried: bool) -> None:
        self.seek(tick)
        if tick > self.tick:
            self.advance(tick - self.tick, math.inf, hurried=hurried)

    def frame(self) -> Frame:
        if self.is_live:
            with self._guarded():
                return self._live.frame()
            # Its stage has been given out, and may differ from that of the last recorded frame.
            return self._live.frame(painted=False)
        with self._guarded():
            return self.past.frame()
        return self.past.replay.frame()

    def metrics(self) -> Mapping[str, Array]:
        if self.is_live:
            with self._guarded():
                return self._live.metrics()
        columns = self.simulation.history.overview.columns()
        rows = np.searchsorted(columns["tick"], self.tick, "right")
        return {name: column[:rows] for name, column in columns.items()}

    def _in_full(self) -> SimulationScene | None:
        return None if self.error else self._live if self.is_live else self.past.in_full()

    @property
    def needs_resimulation(self) -> bool:
        return not self.is_live and self._past is not None and self._past.missed == self.tick

    def resimulate(self) -> None:
        if self.needs_resimulation:
            self.past.resimulate()

    def inspect(self, entity: int) -> Inspection | None:
        with self._guarded():
            return live.inspect(entity) if (live := self._in_full()) else None
        return None

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        with self._guarded():
            return live.highlight(entity) if (live := self._in_full()) else ()
        return ()

    def intervene(self, intervention: Intervention, *, dial: bool) -> None:
        """At the present. An `InputError` means that it was refused."""
        simulation, began = self.simulation, time.perf_counter()
        again = dial and self._undo and simulation.interventions[-1].settings.keys() == intervention.settings.keys()
        undo, self._undo = self._undo if again else None, None
        try:
            undo = intervene(simulation, intervention, undo)
            self._undo = undo if dial else None
        except InputError:
            raise
        except EcosimError as error:
            self._break_off(error)
        finally:
            self._follow_settings()
        if not (dial or self.error):
            with self._guarded():
                self._recorder.catch_up()
        # Going over this tick again will take as long, so it counts towards the next keyframe.
        simulation.seconds += 0 if again else time.perf_counter() - began

    def _follow_settings(self) -> None:
        if not self._live.is_current:
            self._live = SimulationScene(self.simulation)

    def shown(self) -> Simulation:
        """In the state that is shown. It is not to be changed."""
        return self.simulation if self.is_live else self.past.simulation()

    def fork(self, file: FileSink | None) -> "Branch":
        old, live = self.simulation, self.is_live
        simulation = fork_simulation(old, {}) if live else self.past.simulation()
        self.records()
        self._past = None  # its simulation is the fork's now
        simulation.history = old.history.until(-1 if simulation.first_sample is None else self.tick)
        earlier = sum(live or each.tick < self.tick for each in old.interventions)
        simulation.interventions = old.interventions[: max(earlier, self._inherited)]
        simulation.parent, simulation.seconds = old.parent, old.seconds
        fork = Branch(simulation, self.reel.copy() if live else self.reel.until(self.tick), file)
        fork._inherited = self._inherited
        return fork

    def ending_records(self) -> list[Content]:
        """What a replay of it ends with, if it has not been broken off."""
        simulation, ending = self.simulation, []
        if not self.error:
            with self._guarded():
                ending += closing_records(simulation)
            with suppress(InputError):  # a state that cannot be saved can still be watched
                ending.insert(
                    0, (record_kinds.KEYFRAME, simulation.tick, simulation.tick, pack(snapshot.take(simulation)))
                )
        return ending

    def close(self, *, finished: bool = True) -> None:
        """A file that was asked for is left as a whole replay of its own."""
        with self._guarded():
            self._recorder.close(finished=finished and self.file is not None and not self.error)
