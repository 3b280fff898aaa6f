"""A future's past: its frames, and where those do not tell enough, a simulation that goes over it again."""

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
NEAR_TICKS = 256
FEW_TICKS = 4
# For keeping up, in each call that the window makes.
SECONDS = 0.015
# For `resimulate`, which the next seek has to wait for.
SECONDS_OF_WORK = 0.15


def replay_of(reel: list[Record]) -> Replay:
    return Replay(Path("the run so far"), reel, warn=lambda _: None, unfinished=True, for_charts=True)


class Rewinder:
    def __init__(self, reel: list[Record], present: Simulation) -> None:
        self.replay = replay_of(reel)
        self._reel, self._present = reel, present
        self._recipe: SimulationSpec | None = None
        self._rerun: Resimulation | None = None
        self._wanted = -math.inf
        self._live: SimulationScene | None = None
        self._repeatable = True
        # The tick that was last asked for in full, in vain.
        self.missed: int | None = None
        self._setting: tuple[Record, Simulation] | None = None

    @property
    def recipe(self) -> SimulationSpec:
        """It has a replay of its own, since checking a tick moves that."""
        mods, world = mods_of(self._present), self._present.world
        self._recipe = self._recipe or SimulationSpec(replay_of(self._reel), mods, world.threads, world.compiles)
        return self._recipe

    def frame(self) -> Frame:
        """A tick that was skipped shows the last frame before it, until it has been simulated."""
        live = self.in_full() if self.replay.state_hash() is None else None
        return (live if live and live.scene_info == self.replay.scene_info else self.replay).frame()

    def in_full(self) -> SimulationScene | None:
        """The shown tick, if that is a few steps away at most. Otherwise it waits for `resimulate`."""
        tick, rerun = self.replay.tick, self._rerun
        reach = 0 if self.missed == tick else FEW_TICKS
        live = self._caught_up(SECONDS) if rerun and 0 <= tick - rerun.simulation.tick <= reach else None
        self.missed = tick if live is None and self._repeatable else None
        return live

    def resimulate(self) -> None:
        if self._caught_up(SECONDS_OF_WORK) or not self._repeatable:
            self.missed = None

    def _is_near(self, tick: int) -> bool:
        return self._rerun is not None and self._rerun.simulation.tick <= tick <= self._wanted + NEAR_TICKS

    def _caught_up(self, seconds: float) -> SimulationScene | None:
        if not self._repeatable:
            return None
        try:
            simulation = self.simulation(seconds)
        except (EcosimError, DamageError):
            self._repeatable, self._rerun = False, None
            return None
        if self._live is None or self._live.simulation is not simulation or not self._live.is_current:
            self._live = SimulationScene(simulation)
        return self._live if simulation.tick == self.replay.tick else None

    def simulation(self, seconds: float = math.inf) -> Simulation:
        """As the shown tick ended, or as near to it as there is time for."""
        tick, rerun = self.replay.tick, self._rerun
        if rerun is None or not self._is_near(tick):
            rerun = self.recipe.near(tick, intervened=False)
        self._rerun, self._wanted = None, tick  # one that has failed is of no use
        simulation = rerun.reach(tick, intervened=False, seconds=seconds)
        self._rerun = rerun
        return simulation

    def setting(self) -> Simulation:
        """One with the settings of the shown tick, but no entities."""
        replay = self.replay
        head = replay.head_of(replay.frames_at(replay.tick))
        if self._setting is None or self._setting[0] != head:
            self._setting = head, self.recipe.empty(head)
        return self._setting[1]
