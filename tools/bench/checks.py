"""What the checks on written values add to a run with a mod."""

import statistics
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from timing import Figure

import ecosim
from ecosim.app.mod_supervisor import ModSupervisor

ROUNDS = 40
# The example mod in the form of a class. A system function is checked as it writes, which `mod_cost` measures.
DISEASE = Path(__file__).parents[2] / "tests/fixtures/mods_0_1_0/disease.py"


class Drag(ecosim.System):
    """It uses many fields, and does little with them."""

    def process(self, dt: float) -> None:
        for body, energy, genome in self.columns(ecosim.Body, ecosim.Energy, ecosim.Genome):
            cold = body.position[:, 0] < 25
            energy.level -= 0.01 * dt * (np.abs(body.velocity[:, 0]) * body.radius * body.mass + genome.size * cold)


def drag(app: ecosim.App) -> None:
    app.add_system(Drag())


def _cost(world: str, mod: object, ticks: int) -> Figure:
    """Two copies of one run take turns, so that a slow spell of the machine falls on both."""
    checked, unchecked = (ecosim.load(world, seed=1, mods=[mod], threads=1).run(ticks) for _ in range(2))
    ratios = []
    for turn in range(ROUNDS):
        checked.seconds = unchecked.seconds = 0.0
        for simulation in (checked, unchecked)[:: 1 if turn % 2 else -1]:
            with (
                nullcontext()
                if simulation is checked
                else patch.object(ModSupervisor, "check_written_values", _nothing)
            ):
                simulation.run(ticks)
        ratios.append(checked.seconds / unchecked.seconds)
    assert checked.state_hash() == unchecked.state_hash() and not checked.ending
    name = getattr(mod, "__name__", DISEASE.stem)
    what = f"The checks on written values, added to `{world}` with the mod `{name}`"
    return Figure(what, statistics.median(ratios) - 1, "{:.0%}", maximum=0.1)


def _nothing(*_: object) -> None:
    pass


def checks() -> Iterator[Figure]:
    for world, ticks in (("forage", 100), ("forage_10k", 10)):
        for mod in (drag, DISEASE):
            yield _cost(world, mod, ticks)
