"""`ecosim.resume`: goes on from any tick of a replay, exactly or as a fork, and warns of edited mods and of later
changes that are left behind.
"""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ecosim.common.errors import SettingError
from ecosim.common.settings import check_toml_value
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.world_file import nest_dotted_keys
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.replay import record_kinds
from ecosim.replay.event_checks import check_changed_events
from ecosim.replay.reader import Replay, open_replay, warn_in_python
from ecosim.replay.record_index import Warn, damage_as_input_error
from ecosim.replay.resimulation import SimulationSpec
from ecosim.replay.state_transfer import build_fork, carry_over
from ecosim.run.intervention import earlier_forks, external_interventions, list_changes
from ecosim.run.loading import build_simulation
from ecosim.run.metrics_history import MetricsHistory, samples_in
from ecosim.run.simulation import Simulation

# The replay that each resumed simulation came from, so that it is never recorded over.
RESUMED_FROM: WeakKeyDictionary[Simulation, Path] = WeakKeyDictionary()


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
    """Give a simulation that goes on from a replay, as the run was at `tick` or else at its end.

    Any interventions at that tick have been made, and the simulation has the metrics up to it. With no changes, running
    it gives the same ticks as the original did, up to that one's next intervention.

    `mods` must list each mod that the run was recorded with, since a replay only names them. A further mod, a new
    `seed` or `overrides` (settings by dotted key) make a fork, and apply from `tick` on. `threads` and `compile` are as
    for `ecosim.load`. `warn` is called with a message about a damaged file, an edited mod, or later interventions that
    are left behind. By default that is a Python warning.

    A tick between two keyframes is reached by simulating. If that does not give what was recorded, this raises a
    `RunError`.
    """
    with open_replay(path, warn=warn) as replay:
        spec = SimulationSpec(replay, read_mods(mods), threads, compile)
        if tick is None:
            replay.seek(replay.span[1])
        else:
            replay.check_tick(tick)
        tick = replay.tick
        changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
        header = [record for record in replay.index.of_kind(record_kinds.HEADER) if record.first <= tick][-1]
        with damage_as_input_error(path):
            # Both have the new seed, so that what a mod drew as it loaded does not count as a changed setting.
            unchanged = spec.world_file_at(header)
            unchanged.override({"seed": changes["seed"]} if "seed" in changes else {})
            is_fork = changes or spec.added_mods
            at_load = build_simulation(unchanged, spec.recorded_mods(), threads, compile) if is_fork else None
            fork_file = spec.world_file_at(header)
            fork = at_load and build_fork(at_load, fork_file, changes, spec.mods)
            simulation = spec.start_near(tick, after_interventions=True).run_to(tick, after_interventions=True)
        parent: dict[str, Any] = {"file": Path(path).name, "tick": tick, "state_hash": simulation.state_hash()}
        if spec.edited_mods:
            warn(f"{path}: the mod {', '.join(spec.edited_mods)} has been edited since this was recorded")
        changed = {}
        if at_load and fork:
            changed = _effective_changes(check_toml_value(nest_dotted_keys(changes), ""), simulation.resolved())
            carry_over(simulation, fork, at_load)
            try:
                check_changed_events(simulation, fork, fork_file)
            except SettingError as error:
                raise fork_file.with_origin(error) from None
            simulation = fork
        simulation.history = MetricsHistory()
        for row in takewhile(lambda row: row["tick"] <= tick, samples_in(replay.results.metric_blocks())):
            simulation.history.add(row)
        if left_behind := _changes_after(replay, tick):
            warn(f"{path}: going on from tick {tick:,} leaves behind what was done later: {list_changes(left_behind)}")
        earlier = earlier_forks(replay.header.parent)
        details = {"changes": changed, "mods": spec.added_mods, "left_behind": left_behind, "earlier": earlier}
        parent |= {name: value for name, value in details.items() if value}
        simulation.interventions = [each for each in replay.recorded_interventions if each.tick <= tick]
    RESUMED_FROM[simulation] = Path(path).absolute()
    simulation.parent, simulation.seconds = parent, 0.0
    return simulation


def _effective_changes(changes: Mapping[str, Any], world: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Those of the nested changes that differ from what the world has, by dotted key. Limits do not count."""
    found: dict[str, Any] = {}
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(world.get(key), dict):
            found |= _effective_changes(value, world[key], f"{prefix}{key}.")
        elif value != world.get(key) and f"{prefix}{key}" not in LIMIT_KEYS:
            found[f"{prefix}{key}"] = value
    return found


def _changes_after(replay: Replay, tick: int) -> list[dict[str, Any]]:
    """The user's interventions and a script's edits after a tick, in order."""
    edits = [(record.first, "a change from Python") for record in replay.index.of_kind(record_kinds.EDIT)]
    interventions = [(each.tick, each.what) for each in external_interventions(replay.recorded_interventions)]
    changes = sorted([*interventions, *edits], key=lambda change: change[0])
    return [{"tick": at, "what": what} for at, what in changes if at > tick]
