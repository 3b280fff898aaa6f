"""Simulates part of a replay again for resume, verify and rewind, checking each tick. It words the likely cause of a
difference, and the error for a missing mod.
"""

import math
import time
from collections import deque
from dataclasses import dataclass
from itertools import takewhile

from ecosim.common.errors import InputError, RunError
from ecosim.common.shell_quoting import command_line
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.files.mods.discovery import Mods
from ecosim.files.world_file import WorldFile, stored_world_file
from ecosim.replay import events, record_kinds, snapshot
from ecosim.replay.container import DamageError, Record
from ecosim.replay.hash_log import HashLog
from ecosim.replay.reader import Replay
from ecosim.replay.recorded_results import read_intervention
from ecosim.replay.serialisation import errors_as_damage, unpack
from ecosim.run.limits import Limit
from ecosim.run.loading import build_simulation
from ecosim.run.simulation import Simulation
from ecosim.version import __version__


class _DifferenceError(Exception):
    """A tick has not come out as it was recorded. The argument is that tick."""


@dataclass
class SimulationSpec:
    """A simulation spec is all that it takes to build a replay's simulation again.

    Of the `mods`, `added_mods` names those that the replay was recorded without, and `edited_mods` those whose source
    has changed since.
    """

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
        self.added_mods = [name for name in given if name not in recorded]
        self.edited_mods = [name for name in recorded if given[name].fingerprint != recorded[name]]

    def world_file_at(self, record: Record) -> WorldFile:
        """The world as it was when that record was written."""
        replay = self.replay
        return stored_world_file(replay.scene_info.world, str(replay.path), replay.index.header_for(record).world)

    def recorded_mods(self) -> Mods:
        return {name: mod for name, mod in self.mods.items() if name not in self.added_mods}

    def build_empty(self, record: Record) -> Simulation:
        """A simulation with the settings that held at that record, and no entities."""
        return build_simulation(self.world_file_at(record), self.recorded_mods(), self.threads, self.compiles)

    def from_keyframe(self, record: Record) -> Simulation:
        state, simulation = unpack(record.content()), self.build_empty(record)
        with errors_as_damage():
            snapshot.restore(simulation, state, skip=snapshot.edited_keys(simulation, state, self.edited_mods))
        if simulation.tick != record.first:
            raise DamageError("corrupt")
        return simulation

    def start_near(self, tick: int, *, after_interventions: bool) -> "Resimulation":
        """A resimulation from the last undamaged keyframe that leads to a tick.

        Without `after_interventions`, that keyframe must come before any intervention at the tick itself.
        """
        replay = self.replay
        states = replay.index.of_kind(*record_kinds.SNAPSHOTS, record_kinds.INTERVENTION)
        beyond = (
            each.first > tick
            or (each.first == tick and each.kind == record_kinds.INTERVENTION and not after_interventions)
            for each in states
        )
        stop = next((index for index, is_beyond in enumerate(beyond) if is_beyond), len(states))
        for record in reversed(states[:stop]):
            if record.kind != record_kinds.INTERVENTION:
                try:
                    return Resimulation(self, self.from_keyframe(record), record)
                except DamageError:
                    replay.index.skip(record)
        raise InputError(f"{replay.path}: it holds no whole state at or before tick {tick}, so it can only be watched")

    def likely_cause(self) -> str:
        """A sentence for the user on why the run may not have come out as it was recorded."""
        header = self.replay.header
        if self.edited_mods:
            return f"The mod {', '.join(self.edited_mods)} has been edited since it was recorded."
        if header.ecosim != __version__:
            return f"It was recorded with ecosim {header.ecosim}, and this is {__version__}."
        if header.mods:
            return (
                f"The mod {' or '.join(header.mods)} is not reproducible. Take random numbers from self.random, keep "
                "state in a system's attributes, and depend on no clock, file or order of a set."
            )
        return "The file may come from a machine or a library that rounds differently."


class Resimulation:
    """A resimulation takes a simulation through a replay, beginning with the records that follow `after`.

    `last_record` is the last header, edit or intervention that it has applied. An edit replaces `simulation` with a new
    one. Where a method takes `after_interventions`, that says whether those at the final tick are made too.
    """

    def __init__(self, spec: SimulationSpec, simulation: Simulation, after: Record) -> None:
        self.spec, self.simulation, self.last_record = spec, simulation, after
        self._start_tick = simulation.tick
        self._pending = deque(
            spec.replay.index.of_kind(record_kinds.HEADER, record_kinds.EDIT, record_kinds.INTERVENTION, after=after)
        )

    def run_to(self, tick: int, *, after_interventions: bool, seconds: float = math.inf) -> Simulation:
        """Run to a tick, or as far as there is time for in `seconds`. A difference on the way is a `RunError`."""
        different = self.first_difference(tick, after_interventions=after_interventions, seconds=seconds)
        if different is not None:
            raise RunError(
                f"{self.spec.replay.path}: simulating on from tick {self._start_tick} gives another tick {different} "
                f"than was recorded. {self.spec.likely_cause()} --from-tick {self._start_tick} needs no simulating."
            )
        return self.simulation

    def first_difference(self, last: int, *, after_interventions: bool, seconds: float = math.inf) -> int | None:
        """Run to the tick `last`. If a tick on the way is not as it was recorded, stop there and return it."""
        pending, deadline = self._pending, time.perf_counter() + seconds
        try:
            while self.simulation.tick < last or (after_interventions and pending and pending[0].first <= last):
                if pending and pending[0].first <= self.simulation.tick:
                    self._apply(pending.popleft())
                else:
                    self._run_and_compare(min(pending[0].first, last) if pending else last, deadline)
                if time.perf_counter() > deadline:
                    break
        except _DifferenceError as difference:
            return int(difference.args[0])
        return None

    def _apply(self, record: Record) -> None:
        self.last_record = record
        if record.kind == record_kinds.EDIT:
            self.simulation = self.spec.from_keyframe(record)
        elif record.kind == record_kinds.INTERVENTION:
            intervention = read_intervention(record)
            after = next((each for each in self._pending if each.kind == record_kinds.HEADER), record)
            stored_world = self.spec.replay.index.header_for(after).world
            try:
                events.repeat(self.simulation, intervention, stored_world)
            except InputError:
                raise _DifferenceError(record.first) from None
            # All the events of a tick are made at once, when the first of them is repeated.
            latest = takewhile(lambda each: each.tick == record.first, reversed(self.simulation.interventions))
            if intervention not in latest:
                raise _DifferenceError(record.first)

    def _run_and_compare(self, last: int, deadline: float) -> None:
        """Run no further than one record of frames goes. Ticks that have no frames have no hashes to compare."""
        replay, simulation, began = self.spec.replay, self.simulation, self.simulation.tick
        log = HashLog(simulation.world.entities)

        def current_log() -> list[TickObserver]:
            nonlocal log
            if log.entities is not simulation.world.entities:  # a mod has changed a setting
                log = HashLog(simulation.world.entities)
            return [log]

        def compare() -> None:
            digests, first = log.digests(0, log.count), log.tick_of(0)
            log.clear()
            if (tick := replay.first_difference(first, digests)) is not None:
                raise _DifferenceError(tick)

        frames = replay.index.record_at(began + 1)
        if frames.kind != record_kinds.SKIPPED:
            simulation.tick_observers.append(current_log)
            simulation.on_batch.append(compare)
        try:
            limit, seconds = Limit(min(last, frames.last)), deadline - time.perf_counter()
            simulation.run_to(limit, seconds, keep_to_time=True, before_events=True)
        except RunError:
            compare()  # it may have failed because an earlier tick was already different
            raise
        finally:
            simulation.tick_observers.clear()
            simulation.on_batch.clear()
        if simulation.tick == began:
            raise _DifferenceError(began + 1)
