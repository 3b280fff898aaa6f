"""Going on from any tick of a replay: exactly as it was, or as a fork with changes."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ecosim.common.errors import InputError
from ecosim.common.settings import check_toml_value
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.world_file import nest_dotted_keys
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError
from ecosim.replay.reader import Replay, Warn, open_replay, warn_in_python
from ecosim.replay.resimulation import SimulationSpec
from ecosim.replay.state_transfer import carry_over, empty_fork
from ecosim.run.intervention import earlier_forks, external_interventions, list_changes
from ecosim.run.loading import build_simulation
from ecosim.run.metrics_history import MetricsHistory, samples_in
from ecosim.run.simulation import Simulation

# The replay that each resumed simulation came from, so that it is never recorded over.
SOURCES: WeakKeyDictionary[Simulation, Path] = WeakKeyDictionary()


def resume(
    path: str | Path,
    tick: int | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    mods: Iterable[Mod] = (),
    threads: int | None = None,
    compile: bool = True,
    warn: Warn = warn_in_python,
) -> Simulation:
    """The simulation as it was at `tick`, or at the end. A seed, overrides or further mods apply from there."""
    with open_replay(path, warn=warn) as replay:
        recipe = SimulationSpec(replay, read_mods(mods), threads, compile)
        if tick is None:
            replay.seek(replay.span[1])
        else:
            replay.check_tick(tick)
        tick = replay.tick
        changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
        head = [record for record in replay.of_kind(record_kinds.HEADER) if record.first <= tick][-1]
        try:
            # Both have the new seed, so that what a mod drew as it loaded does not count as a changed setting.
            unchanged = recipe.file(head)
            unchanged.override({"seed": changes["seed"]} if "seed" in changes else {})
            is_fork = changes or recipe.added
            at_load = build_simulation(unchanged, recipe.recorded_mods(), threads, compile) if is_fork else None
            fork = at_load and empty_fork(at_load, recipe.file(head), changes, recipe.mods)
            simulation = recipe.near(tick, intervened=True).reach(tick, intervened=True)
        except DamageError as error:
            raise InputError(f"{path}: the file is {error}") from None
        parent: dict[str, Any] = {"file": Path(path).name, "tick": tick, "state_hash": simulation.state_hash()}
        if recipe.edited:
            warn(f"{path}: the mod {', '.join(recipe.edited)} has been edited since this was recorded")
        changed = {}
        if at_load and fork:
            changed = _really_changed(check_toml_value(nest_dotted_keys(changes), ""), simulation.resolved())
            carry_over(simulation, fork, at_load)
            simulation = fork
        simulation.history = MetricsHistory()
        for row in takewhile(lambda row: row["tick"] <= tick, samples_in(replay.logged_rows())):
            simulation.history.add(row)
        if left := _changes_after(replay, tick):
            warn(f"{path}: going on from tick {tick:,} leaves behind what was done later: {list_changes(left)}")
        earlier = earlier_forks(replay.header.parent)
        differences = {"changes": changed, "mods": recipe.added, "left_behind": left, "earlier": earlier}
        parent |= {name: value for name, value in differences.items() if value}
        simulation.interventions = [each for each in replay.recorded_interventions if each.tick <= tick]
    SOURCES[simulation] = Path(path).absolute()
    simulation.parent, simulation.seconds = parent, 0.0
    return simulation


def _really_changed(changes: Mapping[str, Any], world: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key, those of the nested changes that differ from what the world has. A limit changes nothing."""
    found: dict[str, Any] = {}
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(world.get(key), dict):
            found |= _really_changed(value, world[key], f"{prefix}{key}.")
        elif value != world.get(key) and f"{prefix}{key}" not in LIMIT_KEYS:
            found[f"{prefix}{key}"] = value
    return found


def _changes_after(replay: Replay, tick: int) -> list[dict[str, Any]]:
    edits = [(record.first, "a change from Python") for record in replay.of_kind(record_kinds.EDIT)]
    made = [(each.tick, each.what) for each in external_interventions(replay.recorded_interventions)]
    changes = sorted([*made, *edits], key=lambda change: change[0])
    return [{"tick": at, "what": what} for at, what in changes if at > tick]
