"""Going on from any tick of a replay: exactly as it was, or as a fork with changes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ecosim.core.plugin import Plugin
from ecosim.errors import InputError, RunError, SettingError
from ecosim.files.mods import Mod, load_mods
from ecosim.files.world import WorldFile
from ecosim.loading import assemble
from ecosim.metrics import History
from ecosim.replay import memory, records, samples, snapshot
from ecosim.replay.log import DamageError, Record
from ecosim.replay.packing import trusting, unpack
from ecosim.replay.reader import Replay, Warn, open_replay, warn_in_python
from ecosim.simulation import Simulation
from ecosim.version import __version__

# The replay that each resumed simulation came from, so that it is never recorded over.
SOURCES: WeakKeyDictionary[Simulation, Path] = WeakKeyDictionary()


class _DifferenceError(Exception):
    pass


@dataclass
class Recipe:
    """What it takes to build a replay's simulation again."""

    replay: Replay
    mods: list[Mod]
    threads: int | None

    def __post_init__(self) -> None:
        given = load_mods(self.mods)
        recorded = self.replay.header.mods
        if missing := [name for name in recorded if name not in given]:
            flags = " ".join(f"--mod {name}.py" for name in missing)
            raise InputError(f"{self.replay.path}: it was recorded with the mod {', '.join(missing)}; add {flags}")
        self.added = [name for name in given if name not in recorded]
        self.edited = [name for name in recorded if given[name].fingerprint != recorded[name]]

    def file(self) -> WorldFile:
        file = WorldFile(self.replay.stage.world, label=str(self.replay.path))
        file.add(file.label, self.replay.header.world)
        return file

    def recorded_mods(self) -> dict[str, Plugin]:
        return {name: mod for name, mod in load_mods(self.mods).items() if name not in self.added}

    def empty(self) -> Simulation:
        return assemble(self.file(), self.recorded_mods(), self.threads)

    def at_keyframe(self, record: Record) -> Simulation:
        state, simulation = unpack(self.replay.log.read(record)), self.empty()
        with trusting():
            snapshot.restore(simulation, state)
        if simulation.tick != record.first:
            raise DamageError("corrupt")
        return simulation

    def first_difference(self, simulation: Simulation, last: int) -> int | None:
        """Run to the tick `last`, unless an earlier one is not as it was recorded."""

        def compare() -> None:
            self.replay.check_tick(simulation.tick)
            if simulation.state_hash() != self.replay.state_hash():
                raise _DifferenceError

        simulation.on_tick.append(compare)
        try:
            simulation.run(last - simulation.tick)
        except _DifferenceError:
            return simulation.tick
        finally:
            simulation.on_tick.remove(compare)
        return simulation.tick + 1 if simulation.tick < last else None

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


def resume(
    path: str | Path,
    tick: int | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    mods: Iterable[Mod] = (),
    threads: int | None = None,
    warn: Warn = warn_in_python,
) -> Simulation:
    """The simulation as it was at `tick`, or at the end. A seed, overrides or further mods apply from there."""
    with open_replay(path, warn=warn) as replay:
        recipe = Recipe(replay, [mods] if isinstance(mods, str) else list(mods), threads)
        if tick is None:
            replay.seek(replay.span[1])
        else:
            replay.check_tick(tick)
        tick = replay.tick
        changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
        fork = _empty_fork(recipe, changes) if changes or recipe.added else None
        simulation = _reach(recipe, tick)
        parent = {"file": Path(path).name, "tick": tick, "state_hash": simulation.state_hash()}
        if recipe.edited:
            warn(f"{path}: the mod {', '.join(recipe.edited)} has been edited since this was recorded")
        if fork:
            _carry_over(simulation, fork, recipe.empty())
            simulation = fork
        replay.seek(tick)
        simulation.history = History()
        simulation.history.extend(samples.without_later_causes(replay.metrics(most_rows=None)))
    SOURCES[simulation] = Path(path).absolute()
    simulation.parent, simulation.seconds = parent, 0.0
    return simulation


def _reach(recipe: Recipe, tick: int) -> Simulation:
    replay = recipe.replay
    for record in reversed(replay.of_kind(records.KEYFRAME, records.EDIT)):
        if record.first > tick:
            continue
        try:
            simulation = recipe.at_keyframe(record)
        except DamageError:
            replay.skip(record)
            continue
        if (differs := recipe.first_difference(simulation, tick)) is not None:
            raise RunError(
                f"{replay.path}: simulating on from tick {record.first} gives another tick {differs} than was "
                f"recorded. {recipe.likely_cause()} --from-tick {record.first} needs no simulating."
            )
        return simulation
    raise InputError(f"{replay.path}: it holds no whole state at or before tick {tick}, so it can only be watched")


def _empty_fork(recipe: Recipe, changes: Mapping[str, Any]) -> Simulation:
    file = recipe.file()
    file.override(changes)
    fork, old = assemble(file, load_mods(recipe.mods), recipe.threads), recipe.empty().settings
    if fork.settings.spawn != old.spawn:
        raise file.blame(SettingError("spawn", "only sets the founders, so it cannot change a run that has begun"))
    if any(new < side for new, side in zip(fork.settings.size, old.size, strict=True)):
        raise file.blame(SettingError("size", "a fork's field can grow, but cannot shrink"))
    return fork


def _carry_over(old: Simulation, fork: Simulation, old_at_load: Simulation) -> None:
    """Give the fork the old run's state, but for the values that the changed settings make different at load."""
    try:
        snapshot.restore(fork, snapshot.take(old), but=memory.differences(old_at_load.app, fork.app))
    except ValueError as error:
        raise InputError(f"the run so far does not fit the changed settings: {error}") from None
    if fork.world.max_entities > old.world.max_entities:
        fork.world.ending = None
    for name, table in fork.world.entities.tables.items():
        if name in old.world.entities.tables:
            snapshot.follow_prefab(table, old.world.entities.tables[name].prefab)
    fork.start_systems(but={step.name for step in old.app.schedule.steps})
