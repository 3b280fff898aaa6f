"""The life of one organism in an ecosystem as an episode: which founder it is, its reward, and when it ends.

Between two steps the world stands in the middle of a tick: the brains have sensed and thought, but not yet acted. So a
policy sees just what the organism's own brain sees, and its action takes the place of that brain's outputs.
"""

from typing import Any

import numpy as np

from ecosim.app.drawing.canvas import Canvas
from ecosim.common.errors import InputError, RunError, suggest
from ecosim.ecs.builtin_components import Body, Brain, Sense
from ecosim.genetics import Episode
from ecosim.kernels import Array
from ecosim.replay.interventions import grant_requests
from ecosim.run.simulation import Simulation

COLOUR = "#ffde65"
# The picture shows a square of this many tiles around the organism.
VIEW = 20.0


def _brains(simulation: Simulation) -> dict[str, Any]:
    """The `BrainAccess` of each species that the plugin `brains` steers."""
    return {prefab: brain.access for prefab, brain in simulation.world.brain_genes.items() if brain.access}


class ForagerEpisode(Episode):
    """The reward is 1 for each tick that the organism survives. Its time is up when the world's run would end."""

    def __init__(self, simulation: Simulation, species: str | None) -> None:
        self._simulation = simulation
        if not (brains := _brains(simulation)):
            raise InputError(f"{simulation.name}: it has no [brains] in an ecosystem, so there is no forager to steer")
        if species is not None and species not in brains:
            raise InputError(f"species: no prefab '{species}' has a brain; {suggest(species, brains)}")
        self._species = species or next(iter(brains))
        if not len(founders := simulation.world.columns_of(self._species, Brain).ids):
            raise InputError(f"{simulation.name}: spawn.{self._species}: there is no founder to steer")
        self.entity = int(founders.min())
        access = brains[self._species]
        self.inputs, self.outputs, self.low, self.high = access.inputs, access.outputs, -access.high, access.high
        self._sensed, self._decided = np.zeros(len(self.inputs)), np.zeros(len(self.outputs))
        simulation.run(ticks=0)  # this makes the events of tick 0
        self._begin_tick()

    def observe(self) -> Array:
        return self._sensed

    def step(self, actions: Array) -> tuple[float, bool, bool]:
        simulation = self._simulation
        self._decided[:] = actions
        # A change of settings that a mod has asked for must wait for the end of the tick.
        waiting, simulation.world.requests = simulation.world.requests, []
        simulation.run(ticks=1)
        simulation.world.requests[:0] = waiting
        grant_requests(simulation)
        is_time_up = bool(simulation.ending or simulation.limit.is_reached(simulation.world))
        if not is_time_up:
            self._begin_tick()
        is_alive = simulation.world.exists(self.entity)
        return float(is_alive), not is_alive, is_alive and is_time_up

    def _begin_tick(self) -> None:
        """An event or a mod may have loaded the world again, so nothing of the last tick's is kept."""
        simulation = self._simulation
        access = _brains(simulation).get(self._species)
        if access is None or (access.inputs, access.outputs) != (self.inputs, self.outputs):
            raise RunError(f"the inputs or outputs of the brains changed at tick {simulation.tick}")
        with simulation.modifying(RunError):
            simulation.app.schedule.tick_loop.begin_tick(access.first_to_act)
        if simulation.world.exists(self.entity):
            sensed, self._decided = access.neurons_of(self.entity)
            self._sensed = np.clip(sensed, self.low, self.high)

    def paint(self, canvas: Canvas) -> None:
        if (world := self._simulation.world).exists(self.entity):
            body, heading = world.get(self.entity, Body), world.get(self.entity, Brain).heading
            position, reach = np.array(body.position), world.get(self.entity, Sense).range
            canvas.rings(position, reach, COLOUR)
            canvas.lines(position, position + np.multiply(heading, reach), COLOUR)
            canvas.follow(position, VIEW)
