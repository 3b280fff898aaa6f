"""Shows a past tick of a live run, and simulates it again where the inspector or a fork needs more than its frame. It
sets how long that may take at a time.
"""

import math
from pathlib import Path

from ecosim.common.errors import EcosimError
from ecosim.protocols.scene import Frame
from ecosim.replay.container import DamageError, Record
from ecosim.replay.reader import Replay
from ecosim.replay.resimulation import Resimulation, SimulationSpec
from ecosim.replay.state_transfer import mods_of
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation

# Further on than this, it is quicker to begin again from a keyframe.
MAX_CATCH_UP_TICKS = 256
# While the window draws a frame, it simulates no more than this many ticks, for no longer than this.
MAX_QUICK_TICKS = 4
QUICK_SECONDS = 0.015
# How long one call of `resimulate` works. The next seek has to wait for it.
RESIMULATE_SECONDS = 0.15


def replay_from(records: list[Record]) -> Replay:
    return Replay(Path("the run so far"), records, warn=lambda _: None, is_running=True, for_charts=True)


class Rewinder:
    """A rewinder plays a branch's records in `replay`, whose tick is the one that is shown.

    The inspector and a fork need more than a frame. For them it simulates on from a keyframe to that tick.
    """

    def __init__(self, records: list[Record], present: Simulation) -> None:
        self.replay = replay_from(records)
        self._records, self._present = records, present
        self._spec: SimulationSpec | None = None
        self._resimulation: Resimulation | None = None
        self._target_tick = -math.inf
        self._scene: SimulationScene | None = None
        self._is_reproducible = True
        # The tick for which `full_scene` last had no answer, until `resimulate` has reached it.
        self.missed_tick: int | None = None
        self._empty: tuple[Record, Simulation] | None = None

    @property
    def spec(self) -> SimulationSpec:
        """This has a second `Replay` of the records, since checking a tick can move a replay to it."""
        mods, world = mods_of(self._present), self._present.world
        self._spec = self._spec or SimulationSpec(replay_from(self._records), mods, world.threads, world.compiles)
        return self._spec

    def frame(self) -> Frame:
        """The shown tick's frame. A tick that has none shows the last one before it, until it has been simulated."""
        scene = self.full_scene() if self.replay.state_hash() is None else None
        return (scene if scene and scene.scene_info == self.replay.scene_info else self.replay).frame()

    def full_scene(self) -> SimulationScene | None:
        """A simulation's scene at the shown tick, if that takes only a few ticks. Else None, until `resimulate`."""
        tick, resimulation = self.replay.tick, self._resimulation
        max_ticks = 0 if self.missed_tick == tick else MAX_QUICK_TICKS
        is_quick = resimulation and 0 <= tick - resimulation.simulation.tick <= max_ticks
        scene = self._catch_up(QUICK_SECONDS) if is_quick else None
        self.missed_tick = tick if scene is None and self._is_reproducible else None
        return scene

    def resimulate(self) -> None:
        if self._catch_up(RESIMULATE_SECONDS) or not self._is_reproducible:
            self.missed_tick = None

    def _catch_up(self, seconds: float) -> SimulationScene | None:
        """Simulate towards the shown tick for that long, and give its scene if it has been reached."""
        if not self._is_reproducible:
            return None
        try:
            simulation = self.simulation(seconds)
        except (EcosimError, DamageError):
            self._is_reproducible, self._resimulation = False, None
            return None
        if self._scene is None or self._scene.simulation is not simulation or not self._scene.is_current:
            self._scene = SimulationScene(simulation)
        return self._scene if simulation.tick == self.replay.tick else None

    def simulation(self, seconds: float = math.inf) -> Simulation:
        """The simulation as the shown tick ended, or as near to that as there is time for."""
        tick, resimulation = self.replay.tick, self._resimulation
        if resimulation is None or not resimulation.simulation.tick <= tick <= self._target_tick + MAX_CATCH_UP_TICKS:
            resimulation = self.spec.start_near(tick, after_interventions=False)
        self._resimulation, self._target_tick = None, tick  # one that has failed is of no use
        simulation = resimulation.run_to(tick, after_interventions=False, seconds=seconds)
        self._resimulation = resimulation
        return simulation

    def empty_simulation(self) -> Simulation:
        """A simulation with the settings of the shown tick, but no entities."""
        replay = self.replay
        header = replay.index.header_record_for(replay.index.record_at(replay.tick))
        if self._empty is None or self._empty[0] != header:
            self._empty = header, self.spec.build_empty(header)
        return self._empty[1]
