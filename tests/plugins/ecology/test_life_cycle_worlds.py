"""The worlds `sex_ratio` and `invasion`: their results in brief, and their replays."""

import pytest

import ecosim
from tools.checks import life_cycles


def test_the_sex_ratio_goes_to_one_half_from_either_side():
    results = life_cycles.sex_ratio(range(1, 3), ticks=15_000)
    assert [each.mean for each in results] == [pytest.approx(value, abs=0.1) for value in (0.5, 0.5, 0.2)]


def test_dispersal_is_higher_at_the_front_but_not_once_positions_are_shuffled():
    assert [each.name for each in life_cycles.spatial_sorting(range(1, 9)) if not each.holds] == []


@pytest.mark.parametrize("world", ["sex_ratio", "invasion"])
def test_a_world_records_resumes_and_forks_exactly(folder, world):
    change = {"reproduction.cooldown": 1}
    with ecosim.record(recorded := ecosim.load(world, seed=1), "run.ecosim"):
        recorded.run(300)
    assert ecosim.resume("run.ecosim", 170).run(130).state_hash() == recorded.state_hash()
    fork, straight = ecosim.resume("run.ecosim", 170), ecosim.load(world, seed=1).run(170)
    for simulation in (fork, straight):
        ecosim.change(simulation, change)
    assert fork.run(130).state_hash() == straight.run(130).state_hash() != recorded.state_hash()
