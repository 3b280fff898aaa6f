import numpy as np
import pytest

import ecosim
from ecosim import Genome
from tools.checks import moths

SEEDS = range(1, 7)
pytestmark = pytest.mark.filterwarnings("ignore:.*there is no 'bird'")


def test_the_dark_allele_rises_on_dark_bark_and_falls_on_pale():
    assert moths.follows_the_bark(SEEDS[:2])


@pytest.mark.parametrize("control", moths.CONTROLS)
def test_it_only_drifts_unless_birds_miss_what_they_cannot_see(control):
    assert moths.only_drifts(SEEDS, control)


def test_it_resumes_and_forks_exactly_while_the_bark_is_darkening(folder):
    simulation = ecosim.load("moths", seed=1)
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(700)
    assert ecosim.verify("run.ecosim") is None
    assert ecosim.resume("run.ecosim", 455).run(245).state_hash() == simulation.state_hash()

    fork, changed = ecosim.resume("run.ecosim", 455), ecosim.load("moths", seed=1).run(455)
    for each in (fork, changed):
        ecosim.change(each, moths.CONTROLS["no camouflage"])
    assert fork.run(245).state_hash() == changed.run(245).state_hash() != simulation.state_hash()


def test_founders_can_be_given_their_alleles():
    groups = [{"count": 3, "genes": {"colour": "dark/light"}}, {"count": 5, "genes": {"colour": "light"}}]
    world = ecosim.load("moths", seed=1, overrides={"spawn.moth": groups}).world
    assert moths.dark_frequency(world) == 3 / 16
    assert np.sort(world.columns_of("moth", Genome).colour).tolist() == [0.15] * 3 + [0.85] * 5
    with pytest.raises(ecosim.InputError, match=r"spawn.moth.genes.colour: unknown allele .drak.; did you mean 'dark'"):
        ecosim.load("moths", overrides={"spawn.moth": {"count": 1, "genes": {"colour": "drak"}}})
