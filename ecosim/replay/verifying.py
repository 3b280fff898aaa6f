"""`ecosim.verify` and `--verify`: checks that a replay's run is reproducible, straight through and resumed from half
way, and sets how long the resumed copy is checked.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.replay import record_kinds, snapshot
from ecosim.replay.reader import open_replay
from ecosim.replay.record_index import damage_as_input_error
from ecosim.replay.resimulation import Resimulation, SimulationSpec
from ecosim.replay.serialisation import pack, unpack
from ecosim.run.loading import start_simulation

# The run is simulated in steps, and progress is reported after each.
MIN_TICKS_PER_STEP, MAX_PROGRESS_STEPS = 100, 200
# For how many ticks a copy that is resumed from half way is checked.
RESUMED_TICKS = 200


@dataclass(frozen=True)
class Difference:
    """A difference is the first `tick` that did not come out as recorded, with an `explanation` of the likely cause."""

    tick: int
    explanation: str

    def __str__(self) -> str:
        return f"tick {self.tick} is the first that differs. {self.explanation}"


def verify(
    path: str | Path, *, mods: Iterable[Mod] = (), progress: Callable[[float, float], None] = lambda done, total: None
) -> Difference | None:
    """Simulate a replay again, and return None if every tick comes out as it was recorded.

    Otherwise the result has the first `tick` that differs and an `explanation`, and prints as a sentence. The run is
    simulated straight through, with its interventions. A copy is also resumed from half way and run for 200 ticks,
    which finds state that a mod keeps where no replay saves it.

    `mods` must be those that the run was recorded with. `progress` is called now and then with the ticks done and the
    ticks in all.
    """
    with open_replay(path, warn=lambda _: None) as replay:
        replay.check_whole()
        spec = SimulationSpec(replay, read_mods(mods), None)
        if spec.added_mods:
            raise InputError(f"{path}: it was recorded without the mod {', '.join(spec.added_mods)}")
        with damage_as_input_error(path):
            return _verify(spec, progress)


def _verify(spec: SimulationSpec, progress: Callable[[float, float], None]) -> Difference | None:
    replay = spec.replay
    first, last = replay.span
    header, *_ = replay.index.of_kind(record_kinds.HEADER)
    first_state = next(iter(replay.index.of_kind(*record_kinds.SNAPSHOTS, record_kinds.INTERVENTION)), header)
    if first_state.kind == record_kinds.EDIT and first_state.first == first:
        resimulation = Resimulation(spec, spec.from_keyframe(first_state), first_state)
    else:
        resimulation = Resimulation(
            spec, start_simulation(spec.world_file_at(header), spec.recorded_mods(), None), header
        )
    replay.seek(first)
    if resimulation.simulation.state_hash() != replay.state_hash():
        return Difference(first, spec.likely_cause())
    middle, resumed, step = (first + last) // 2, None, max(MIN_TICKS_PER_STEP, (last - first) // MAX_PROGRESS_STEPS)
    for stop in sorted({*range(first + step, last, step), middle, last}):
        if (tick := resimulation.first_difference(stop, after_interventions=True)) is not None:
            return Difference(tick, spec.likely_cause())
        if stop == middle:
            resumed = Resimulation(spec, spec.build_empty(resimulation.last_record), resimulation.last_record)
            snapshot.restore(resumed.simulation, unpack(pack(snapshot.take(resimulation.simulation))))
        progress(stop - first, last - first)
    assert resumed
    if (tick := resumed.first_difference(min(middle + RESUMED_TICKS, last), after_interventions=True)) is not None:
        culprit = f"the mod {' or '.join(replay.header.mods)}" if replay.header.mods else "a plugin"
        return Difference(
            tick,
            f"A straight run is reproducible, but one resumed from tick {middle} is not: {culprit} keeps state that is "
            "not saved. Keep it in a system's attributes.",
        )
    return None
