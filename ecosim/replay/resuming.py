"""Going on from any tick of a replay: exactly as it was, or as a fork with changes."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ecosim.errors import InputError
from ecosim.files.mods import Mod, load_mods
from ecosim.replay import records, samples
from ecosim.replay.forking import carry_over, empty_fork
from ecosim.replay.log import DamageError
from ecosim.replay.reader import Warn, open_replay, warn_in_python
from ecosim.replay.rerunning import Recipe
from ecosim.run.metrics import History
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
    warn: Warn = warn_in_python,
) -> Simulation:
    """The simulation as it was at `tick`, or at the end. A seed, overrides or further mods apply from there."""
    with open_replay(path, warn=warn) as replay:
        recipe = Recipe(replay, partial(load_mods, [mods] if isinstance(mods, str) else list(mods)), threads)
        if tick is None:
            replay.seek(replay.span[1])
        else:
            replay.check_tick(tick)
        tick = replay.tick
        changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
        head = [record for record in replay.of_kind(records.HEADER) if record.first <= tick][-1]
        try:
            at_load = recipe.empty(head) if changes or recipe.added else None
            fork = at_load and empty_fork(at_load, recipe.file(head), changes, recipe.mods())
            simulation = recipe.near(tick, intervened=True).reach(tick, intervened=True)
        except DamageError as error:
            raise InputError(f"{path}: the file is {error}") from None
        parent = {"file": Path(path).name, "tick": tick, "state_hash": simulation.state_hash()}
        if recipe.edited:
            warn(f"{path}: the mod {', '.join(recipe.edited)} has been edited since this was recorded")
        if at_load and fork:
            carry_over(simulation, fork, at_load)
            simulation = fork
        replay.seek(tick)
        simulation.history = History()
        simulation.history.extend(samples.without_later_causes(replay.metrics(most_rows=None)))
        simulation.interventions = [each for each in replay.made if each.tick <= tick]
    SOURCES[simulation] = Path(path).absolute()
    simulation.parent, simulation.seconds = parent, 0.0
    return simulation
