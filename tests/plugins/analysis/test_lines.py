"""Founders' lines: who is in which, and that they survive whatever is done to a run."""

from collections import Counter

import numpy as np
import pytest

import ecosim
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.scene_source import SimulationScene


def lines_in(source, prefab="organism"):
    columns = source.frame().entities[prefab]
    return {int(entity): int(line or entity) for entity, line in zip(columns["ids"], columns["line"], strict=True)}


def census_in(source):
    return {name: column.tolist() for name, column in source.metrics().items() if ".line." in name}


def followed(ticks, **settings):
    return SimulationScene(ecosim.load("forage", seed=3, overrides={"lines": True} | settings).run(ticks))


def test_a_line_is_the_chain_of_first_parents_and_the_largest_are_logged():
    sim, first_parents = ecosim.load("forage", seed=3), {}
    load_extra_plugins(sim.app, "window")
    for _ in range(150):
        organisms = sim.run(10).population()
        first_parents.update(zip(organisms["id"].tolist(), organisms["life.first_parent"].tolist(), strict=True))

    def founder(entity):
        return founder(first_parents[entity]) if first_parents[entity] else entity

    expected = {entity: founder(entity) for entity in organisms["id"].tolist()}
    assert organisms["life.generation"].max() > 5
    assert lines_in(SimulationScene(sim)) == expected
    sizes, sample = Counter(expected.values()), sim.sample()
    logged = [(sample[f"organism.line.{rank}.id"], sample[f"organism.line.{rank}.share"]) for rank in range(1, 11)]
    largest = sorted(sizes, key=lambda line: (-sizes[line], line))[:10]
    assert logged == [(line, sizes[line] / len(expected)) for line in largest]
    assert sample["organism.line.count"] == len(sizes)


@pytest.mark.parametrize(("world", "ticks"), [("forage", 300), ("wolf_sheep", 20), ("forage_10k", 130)])
def test_following_lines_changes_no_hash_and_a_plain_run_does_not_follow_them(world, ticks):
    plain, watched = ecosim.load(world, seed=1), ecosim.load(world, seed=1).run(5)
    load_extra_plugins(watched.app, "window")
    assert watched.run(ticks - 5).state_hash() == plain.run(ticks).state_hash()
    assert not plain.app.groupings
    assert not watched.world.entities.birth_listeners


def test_lines_survive_a_change_a_rewind_a_fork_a_save_and_a_resume(tmp_path):
    with control_run(ecosim.load("forage", seed=3)) as controller:
        while controller.tick < 600:
            controller.advance(600 - controller.tick, 10)
        controller.seek(400)
        assert lines_in(controller) == lines_in(followed(400))
        controller.fork()
        assert controller.forked_at == 400
        # Without food for it to act on, this rebuilds the simulation and changes nothing.
        controller.submit(SetValue("behaviour.detour", 3.0))
        assert controller.apply_commands() == []
        while controller.tick < 700:
            controller.advance(700 - controller.tick, 10)
        straight = followed(700)
        assert len(set(lines_in(straight).values())) < len(lines_in(straight))
        for branch in (controller, controller.other_branch):
            assert (lines_in(branch), census_in(branch)) == (lines_in(straight), census_in(straight))
        controller.save(path := tmp_path / "run.ecosim")
    with ecosim.open_replay(path) as replay:
        replay.seek(700)
        assert (lines_in(replay), census_in(replay)) == (lines_in(straight), census_in(straight))
        assert replay.scene_info.censuses == straight.scene_info.censuses
    assert lines_in(SimulationScene(ecosim.resume(path, 500).run(200))) == lines_in(straight)
    assert ecosim.verify(path) is None


def test_a_world_can_refuse_lines_and_one_without_parents_has_none():
    for sim in (ecosim.load("forage", overrides={"lines": False}), ecosim.load("onemax")):
        load_extra_plugins(sim.app, "window")
        assert SimulationScene(sim).scene_info.censuses == ()


def test_an_extinct_species_has_no_lines():
    metrics = followed(3000, **{"food.count": 0}).simulation.sample()
    assert not np.any([value for name, value in metrics.items() if ".line." in name])
