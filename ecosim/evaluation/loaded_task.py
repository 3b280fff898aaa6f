"""A generational world that is loaded once, and then runs its first generation for each batch of genomes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ecosim.app.scheduled_system import START, ScheduledSystem
from ecosim.common.errors import InputError, RunError, warn
from ecosim.common.reading import files_consulted
from ecosim.ecs.systems.system_class import System
from ecosim.evaluation.starting_state import StartingState
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.world_file import read_world
from ecosim.kernels import Array
from ecosim.run.loading import MAX_THREADS, build_simulation, populate_simulation

DEFAULT_SEED = 0


class TrialsOffer(Protocol):
    """What `[evolve]` offers for genomes that were bred elsewhere. The engine itself knows nothing of genomes."""

    task: Any

    def read(self, genomes: Any) -> Any: ...

    def give(self, batch: Any) -> None: ...

    def scores(self) -> dict[str, Array] | None: ...


class LoadedTask:
    """A loaded task is a simulation, with a note of its files, and its starting state once it has run."""

    def __init__(
        self,
        world: str | Path,
        overrides: Mapping[str, Any],
        mods: Sequence[Mod],
        seed: int | None,
        threads: int | None,
    ) -> None:
        self.seed, every_core = seed, min(os.cpu_count() or 1, MAX_THREADS)
        with files_consulted() as self.files:
            file, plugins = read_world(world), read_mods(mods)
            file.override({**overrides, **({} if seed is None else {"seed": seed})})
            if "seed" not in file.document:
                file.override({"seed": DEFAULT_SEED})
            with suggesting_missing_mod(file, plugins):
                self.simulation = build_simulation(file, plugins, every_core if threads is None else threads)
        if not (offered := self.simulation.app.offers.of("trials")):
            raise InputError(f"{file.label}: it has no [evolve], so there is no task to try genomes on")
        self.trials: TrialsOffer = offered["evolve"]
        self._file = file
        self._starting_state: StartingState | None = None
        self._without_start = {step.name for step in self.simulation.app.schedule.steps if not _has_start(step)}

    def score(self, batch: Any) -> dict[str, Array]:
        """Start the world with these genomes, and run it until they are scored. Then call `restore`."""
        simulation, trials, is_first = self.simulation, self.trials, self._starting_state is None
        world, schedule = simulation.world, simulation.app.schedule
        trials.give(batch)
        if is_first:
            self._populate()
        with simulation.modifying(RunError):
            if not is_first:
                schedule.call_hook("start", self._without_start)
                for table in world.entities.table_list:
                    table.births = 0
            while (scores := trials.scores()) is None and not world.ending:
                schedule.tick_loop.run(2**31, world.all_leap)
        if scores is None:
            raise RunError(f"the world ended at tick {world.tick}, before the genomes were scored: {world.ending}")
        if world.requests:
            warn("A mod called ecosim.change, which does nothing while genomes are evaluated. Use overrides instead.")
        return scores

    def restore(self) -> bool:
        """Make ready for another batch. Return False if the world must be loaded again for that."""
        return self._starting_state is None or self._starting_state.restore()

    def _populate(self) -> None:
        def take_starting_state() -> None:
            self._starting_state = StartingState(simulation.app)

        (simulation := self.simulation).on_start.append(take_starting_state)
        for warning in populate_simulation(simulation, self._file).warnings():
            warn(warning)
        if any(event.enabled for event in simulation.events):
            warn(f"{self._file.label}: its events do not happen while genomes are evaluated. Use overrides instead.")


def _has_start(step: ScheduledSystem) -> bool:
    return step.phase == START or (isinstance(step.system, System) and type(step.system).start is not System.start)
