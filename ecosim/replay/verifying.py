"""Simulating a replay again, to learn whether its world and mods are reproducible."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.replay import record_kinds, snapshot
from ecosim.replay.container import DamageError
from ecosim.replay.reader import open_replay
from ecosim.replay.resimulation import Resimulation, SimulationSpec
from ecosim.replay.serialisation import pack, unpack
from ecosim.run.loading import start_simulation

TICKS_A_GLANCE, MOST_GLANCES = 100, 200
RESUMED_TICKS = 200


@dataclass(frozen=True)
class Difference:
    tick: int
    explanation: str

    def __str__(self) -> str:
        return f"tick {self.tick} is the first that differs. {self.explanation}"


def verify(
    path: str | Path, *, mods: Iterable[Mod] = (), progress: Callable[[float, float], None] = lambda done, total: None
) -> Difference | None:
    """The first tick that does not come out as it was recorded, either straight through or resumed half way."""
    with open_replay(path, warn=lambda _: None) as replay:
        replay.check_whole()
        recipe = SimulationSpec(replay, read_mods(mods), None)
        if recipe.added:
            raise InputError(f"{path}: it was recorded without the mod {', '.join(recipe.added)}")
        try:
            return _verify(recipe, progress)
        except DamageError as error:
            raise InputError(f"{path}: the file is {error}") from None


def _verify(recipe: SimulationSpec, progress: Callable[[float, float], None]) -> Difference | None:
    replay = recipe.replay
    first, last = replay.span
    start, *_ = replay.of_kind(record_kinds.HEADER)
    opening = next(iter(replay.of_kind(record_kinds.KEYFRAME, record_kinds.EDIT, record_kinds.INTERVENTION)), start)
    if opening.kind == record_kinds.EDIT and opening.first == first:
        rerun = Resimulation(recipe, recipe.at_keyframe(opening), opening)
    else:
        rerun = Resimulation(recipe, start_simulation(recipe.file(start), recipe.recorded_mods(), None), start)
    replay.seek(first)
    if rerun.simulation.state_hash() != replay.state_hash():
        return Difference(first, recipe.likely_cause())
    middle, resumed, glance = (first + last) // 2, None, max(TICKS_A_GLANCE, (last - first) // MOST_GLANCES)
    for stop in sorted({*range(first + glance, last, glance), middle, last}):
        if (tick := rerun.first_difference(stop, intervened=True)) is not None:
            return Difference(tick, recipe.likely_cause())
        if stop == middle:
            resumed = Resimulation(recipe, recipe.empty(rerun.passed), rerun.passed)
            snapshot.restore(resumed.simulation, unpack(pack(snapshot.take(rerun.simulation))))
        progress(stop - first, last - first)
    assert resumed
    if (tick := resumed.first_difference(min(middle + RESUMED_TICKS, last), intervened=True)) is not None:
        hidden = (
            "A straight run is reproducible, but one resumed from tick {} is not: {} keeps state that is not saved."
        )
        culprit = f"the mod {' or '.join(replay.header.mods)}" if replay.header.mods else "a plugin"
        return Difference(tick, f"{hidden.format(middle, culprit)} Keep it in a system's attributes.")
    return None
