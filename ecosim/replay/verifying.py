"""Simulating a replay again, to learn whether its world and mods are reproducible."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ecosim.errors import InputError
from ecosim.files.mods import Mod
from ecosim.loading import begin
from ecosim.replay import records, snapshot
from ecosim.replay.log import DamageError
from ecosim.replay.packing import pack, unpack
from ecosim.replay.reader import open_replay
from ecosim.replay.resuming import Recipe

TICKS_A_GLANCE = 100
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
        recipe = Recipe(replay, [mods] if isinstance(mods, str) else list(mods), None)
        if recipe.added:
            raise InputError(f"{path}: it was recorded without the mod {', '.join(recipe.added)}")
        try:
            return _verify(recipe, progress)
        except DamageError as error:
            raise InputError(f"{path}: the file is {error}") from None


def _verify(recipe: Recipe, progress: Callable[[float, float], None]) -> Difference | None:
    replay = recipe.replay
    first, last = replay.span
    edits = {record.first: record for record in replay.of_kind(records.EDIT) if first <= record.first <= last}
    if first in edits:
        simulation = recipe.at_keyframe(edits[first])
    else:
        simulation = begin(recipe.file(), recipe.recorded_mods(), None)
        replay.seek(first)
        if simulation.state_hash() != replay.state_hash():
            return Difference(first, recipe.likely_cause())
    middle, resumed = (first + last) // 2, None
    for stop in sorted({*range(first + TICKS_A_GLANCE, last, TICKS_A_GLANCE), *edits, middle, last}):
        if (tick := recipe.first_difference(simulation, stop)) is not None:
            return Difference(tick, recipe.likely_cause())
        if stop in edits and stop != first:
            simulation = recipe.at_keyframe(edits[stop])
        if stop == middle:
            resumed = pack(snapshot.take(simulation))
        progress(stop - first, last - first)
    assert resumed
    snapshot.restore(simulation := recipe.empty(), unpack(resumed))
    stop = min(middle + RESUMED_TICKS, last, *(tick for tick in edits if tick > middle))
    if (tick := recipe.first_difference(simulation, stop)) is not None:
        hidden = (
            "A straight run is reproducible, but one resumed from tick {} is not: {} keeps state that is not saved."
        )
        culprit = f"the mod {' or '.join(replay.header.mods)}" if replay.header.mods else "a plugin"
        return Difference(tick, f"{hidden.format(middle, culprit)} Keep it in a system's attributes.")
    return None
