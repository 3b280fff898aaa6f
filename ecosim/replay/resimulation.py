"""Simulating a stretch of a replay again, with its interventions, and checking it against what was recorded."""

import math
import time
from collections import deque
from dataclasses import dataclass

from ecosim.common.errors import InputError, RunError
from ecosim.common.shell_quoting import command_line
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.files.mods.discovery import Mods
from ecosim.files.world_file import WorldFile, stored_world_file
from ecosim.replay import interventions, record_kinds, snapshot
from ecosim.replay.container import DamageError, Record
from ecosim.replay.hash_log import HashLog
from ecosim.replay.reader import Replay
from ecosim.replay.serialisation import trusting, unpack
from ecosim.run.limits import Limit
from ecosim.run.loading import build_simulation
from ecosim.run.simulation import Simulation
from ecosim.version import __version__


class _DifferenceError(Exception):
    pass


@dataclass
class SimulationSpec:
    """What it takes to build a replay's simulation again."""

    replay: Replay
    mods: Mods
    threads: int | None
    compiles: bool = True

    def __post_init__(self) -> None:
        given = self.mods
        recorded = self.replay.header.mods
        if missing := [name for name in recorded if name not in given]:
            flags = " ".join(command_line("--mod", f"{name}.py") for name in missing)
            raise InputError(f"{self.replay.path}: it was recorded with the mod {', '.join(missing)}; add {flags}")
        self.added = [name for name in given if name not in recorded]
        self.edited = [name for name in recorded if given[name].fingerprint != recorded[name]]

    def file(self, at: Record) -> WorldFile:
        """The world as it was when that record was written."""
        return stored_world_file(self.replay.scene_info.world, str(self.replay.path), self.replay.header_at(at).world)

    def recorded_mods(self) -> Mods:
        return {name: mod for name, mod in self.mods.items() if name not in self.added}

    def empty(self, at: Record) -> Simulation:
        return build_simulation(self.file(at), self.recorded_mods(), self.threads, self.compiles)

    def at_keyframe(self, record: Record) -> Simulation:
        state, simulation = unpack(record.content()), self.empty(record)
        with trusting():
            snapshot.restore(simulation, state, but=snapshot.edited_places(simulation, state, self.edited))
        if simulation.tick != record.first:
            raise DamageError("corrupt")
        return simulation

    def near(self, tick: int, *, intervened: bool) -> "Resimulation":
        """From the last whole keyframe that leads to a tick: as that ended, or else once `intervened` in."""
        replay = self.replay
        states = replay.of_kind(record_kinds.KEYFRAME, record_kinds.EDIT, record_kinds.INTERVENTION)
        beyond = (
            each.first > tick or (each.first == tick and each.kind == record_kinds.INTERVENTION and not intervened)
            for each in states
        )
        stop = next((index for index, is_beyond in enumerate(beyond) if is_beyond), len(states))
        for record in reversed(states[:stop]):
            if record.kind != record_kinds.INTERVENTION:
                try:
                    return Resimulation(self, self.at_keyframe(record), record)
                except DamageError:
                    replay.skip(record)
        raise InputError(f"{replay.path}: it holds no whole state at or before tick {tick}, so it can only be watched")

    def likely_cause(self) -> str:
        header = self.replay.header
        if self.edited:
            return f"The mod {', '.join(self.edited)} has been edited since it was recorded."
        if header.ecosim != __version__:
            return f"It was recorded with ecosim {header.ecosim}, and this is {__version__}."
        if header.mods:
            return (
                f"The mod {' or '.join(header.mods)} is not reproducible. Take chance from self.random, keep state in "
                "a system's attributes, and depend on no clock, file or order of a set."
            )
        return "The file may come from a machine or a library that rounds differently."


class Resimulation:
    """A simulation that goes on from the record `after`. `passed` is the last that it has taken account of."""

    def __init__(self, recipe: SimulationSpec, simulation: Simulation, after: Record) -> None:
        self.recipe, self.simulation, self.passed = recipe, simulation, after
        self._began = simulation.tick
        self._due = deque(
            recipe.replay.of_kind(record_kinds.HEADER, record_kinds.EDIT, record_kinds.INTERVENTION, after=after)
        )

    def reach(self, tick: int, *, intervened: bool, seconds: float = math.inf) -> Simulation:
        """It stops short of the tick if that takes longer than `seconds`."""
        if (differs := self.first_difference(tick, intervened=intervened, seconds=seconds)) is not None:
            raise RunError(
                f"{self.recipe.replay.path}: simulating on from tick {self._began} gives another tick {differs} than "
                f"was recorded. {self.recipe.likely_cause()} --from-tick {self._began} needs no simulating."
            )
        return self.simulation

    def first_difference(self, last: int, *, intervened: bool, seconds: float = math.inf) -> int | None:
        """Run to the tick `last`, unless something on the way is not as it was recorded."""
        deadline = time.perf_counter() + seconds
        try:
            while self.simulation.tick < last or (intervened and self._due and self._due[0].first <= last):
                if self._due and self._due[0].first <= self.simulation.tick:
                    self._take(self._due.popleft())
                else:
                    self._run(min(self._due[0].first, last) if self._due else last, deadline)
                if time.perf_counter() > deadline:
                    break
        except _DifferenceError as difference:
            return int(difference.args[0])
        return None

    def _take(self, record: Record) -> None:
        self.passed = record
        if record.kind == record_kinds.EDIT:
            self.simulation = self.recipe.at_keyframe(record)
        elif record.kind == record_kinds.INTERVENTION:
            intervention = self.recipe.replay.intervention(record)
            after = next((each for each in self._due if each.kind == record_kinds.HEADER), record)
            stored = self.recipe.replay.header_at(after).world
            try:
                interventions.intervene(self.simulation, intervention, stored=stored)
            except InputError:
                raise _DifferenceError(record.first) from None
            if self.simulation.interventions[-1] != intervention:
                raise _DifferenceError(record.first)

    def _run(self, last: int, deadline: float) -> None:
        """As far as the next record of frames goes. Ticks that have none may be leapt."""
        replay, simulation, began = self.recipe.replay, self.simulation, self.simulation.tick
        log = HashLog(simulation.world.entities)

        def give_log() -> list[TickObserver]:
            nonlocal log
            if log.entities is not simulation.world.entities:  # a mod has changed a setting
                log = HashLog(simulation.world.entities)
            return [log]

        def compare() -> None:
            digests, first = log.digests(0, log.count), log.tick_of(0)
            log.clear()
            if (tick := replay.first_difference(first, digests)) is not None:
                raise _DifferenceError(tick)

        stretch = replay.frames_at(began + 1)
        if stretch.kind != record_kinds.SKIPPED:
            simulation.tick_observers.append(give_log)
            simulation.on_batch.append(compare)
        try:
            simulation.run_to(Limit(min(last, stretch.last)), deadline - time.perf_counter(), keep_to_time=True)
        except RunError:
            compare()  # it may have failed because an earlier tick was already different
            raise
        finally:
            simulation.tick_observers.clear()
            simulation.on_batch.clear()
        if simulation.tick == began:
            raise _DifferenceError(began + 1)
