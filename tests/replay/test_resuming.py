"""Going on from a replay, unchanged or as a fork."""

from pathlib import Path

import numpy as np
import pytest

import ecosim
from ecosim.files import shipped
from tests.replay.files import WINTER, recorded, small, system

pytestmark = pytest.mark.usefixtures("folder")


def summary_without_time(simulation):
    return simulation.summary() | {"seconds": 0}


@pytest.mark.parametrize("world", shipped.worlds())
def test_every_shipped_world_resumes_to_where_a_straight_run_ends(world):
    straight = ecosim.load(world, seed=3)
    ticks = int(np.clip(700_000 // max(straight.world.entities.index.count, 1), 7, 700))
    cut = recorded(ecosim.load(world, seed=3), ticks * 5 // 7).tick
    straight.run(ticks)
    # The end has a keyframe, and any other tick is reached by simulating on from an earlier one.
    for tick in (None, cut // 3):
        resumed = ecosim.resume("run.ecosim", tick)
        assert resumed.tick == (cut if tick is None else tick)
        assert summary_without_time(resumed.run(ticks - resumed.tick)) == summary_without_time(straight)
        np.testing.assert_equal(resumed.metrics(), straight.metrics())


@pytest.mark.parametrize(
    ("world", "change"),
    [
        ("moths", {"diet.camouflage.moth.strength": 0}),
        ("drought", {"food.rate": 1}),
        ("bottleneck", {"wright_fisher.population.organism": 40}),
        ("hardy_weinberg", {"wright_fisher.population.organism": 40}),
        ("sex_ratio", {"food.rate": 1}),
        ("invasion", {"behaviour.wander_range": 5}),
        ("cline", {"breeding.dispersal": 5}),
        ("robots", {"course.goal": [50, 150]}),
        ("navigators", {"course.obstacles": []}),
        ("hikers", {"creatures.gravity": 3}),
    ],
)
def test_a_fork_equals_a_straight_run_with_the_same_change(world, change):
    original, straight = recorded(ecosim.load(world, seed=3), 30), ecosim.load(world, seed=3).run(10)
    fork = recorded(ecosim.resume("run.ecosim", 10, overrides=change), 20, "fork.ecosim")
    ecosim.change(straight, change)
    assert fork.state_hash() == straight.run(20).state_hash() != original.state_hash()
    assert ecosim.verify("fork.ecosim") is None


def test_a_cut_in_mid_collision_resumes_in_a_new_process(new_process):
    crowd = {"size": [5, 5], "spawn.organism": 300}
    (body,) = recorded(small(**crowd), 13).columns(ecosim.Body)
    gaps = np.linalg.norm(body.position[:, None] - body.position, axis=2) - body.radius[:, None] - body.radius
    assert (gaps[np.triu_indices(len(gaps), 1)] < -0.01).sum() > 20
    resumed = new_process("resume", "run.ecosim", "--ticks", 40, "--headless", "--json", PYTHONHASHSEED="7").json
    assert (resumed["ticks"], resumed["state_hash"]) == (53, small(**crowd).run(53).state_hash())


@pytest.mark.parametrize("mod", shipped.mods())
def test_every_shipped_mod_resumes(mod):
    overrides = {"ageing.lifespan": 3} if mod == "ageing" else {}
    recorded(small([mod], **overrides), 130)
    assert summary_without_time(ecosim.resume("run.ecosim", mods=[mod]).run(100)) == summary_without_time(
        small([mod], **overrides).run(230)
    )


@pytest.mark.parametrize("change", [(), ("--set", "food.count=12"), ("--seed", 1)])
def test_a_fork_with_no_change_equals_the_original(cli, change):
    original, before = recorded(small(), 150), Path("run.ecosim").read_bytes()
    fork = cli("resume", "run.ecosim", "--from-tick", 67, "--ticks", 83, "--headless", "--json", *change).json
    assert fork | {"seconds": 0} == summary_without_time(original)
    assert Path("run.ecosim").read_bytes() == before
    shown = cli("replay", "run-fork1.ecosim", "--json", "--verify").json
    assert (shown["first_tick"], shown["ticks"], shown["verified"]) == (67, 150, True)
    assert shown["parent"] == {"file": "run.ecosim", "tick": 67, "state_hash": small().run(67).state_hash()}
    with ecosim.open_replay("run-fork1.ecosim") as replay:
        replay.seek(150)
        np.testing.assert_equal(replay.metrics(), original.metrics())
    assert "earlier ones are in run.ecosim" in cli("resume", "run-fork1.ecosim", "--from-tick", 5).err


def fork_of_small(mods=(), added=(), **changes):
    """It differs from the original after the fork, and its own replay verifies and resumes."""
    original = recorded(small(mods), 80)
    mods = [*mods, *added]
    fork = recorded(ecosim.resume("run.ecosim", 40, mods=mods, **changes), 40, "fork.ecosim")
    assert fork.tick == 80 and fork.state_hash() != original.state_hash()
    assert ecosim.verify("fork.ecosim", mods=mods) is None
    assert ecosim.resume("fork.ecosim", 61, mods=mods).run(19).state_hash() == fork.state_hash()
    return fork


def test_a_fork_changes_a_plugins_setting():
    (food,) = fork_of_small(overrides={"food.count": 50}).columns(ecosim.Food)
    assert len(food.ids) == 50


def test_a_fork_changes_a_mods_setting_and_keeps_its_state(write):
    mods = [write("winter.py", WINTER)]
    fork = fork_of_small(mods, overrides={"winter.chill": 9})
    by_hand = small(mods).run(40)
    system(by_hand, "Winter").chill = 9
    assert fork.state_hash() == by_hand.run(40).state_hash()
    assert system(fork, "Winter").ticks == 80


def test_a_fork_changes_the_living_where_they_are_as_their_prefab_made_them():
    changes = {"energy.capacity": 900, "energy.level": 1, "body.radius.scale": 0.1}
    fork = fork_of_small(overrides={f"prefabs.organism.{key}": value for key, value in changes.items()})
    ((energy, body, genome),) = fork.columns(ecosim.Energy, ecosim.Body, ecosim.Genome)
    assert set(energy.capacity) == {900} and energy.level.min() > 100
    np.testing.assert_array_equal(body.radius, genome["size"] * 0.1)


def test_a_fork_puts_up_walls_and_a_further_one_moves_them():
    fork_of_small(overrides={"walls.obstacles": [{"rect": [7, 0, 1, 9]}]})
    moved = ecosim.resume("fork.ecosim", overrides={"walls.obstacles": [{"circle": [3, 4, 1]}]}).run(1)
    assert moved.columns(ecosim.Obstacle)[0].position.tolist() == [[3, 4]]
    assert not ecosim.resume("fork.ecosim", overrides={"walls": False}).run(1).columns(ecosim.Obstacle)


def test_a_fork_changes_a_setting_that_a_plugin_puts_into_a_prefab():
    def roomy(app, capacity=5.0):
        app.add_component(ecosim.Energy, to="food", capacity=capacity)

    (food,) = fork_of_small([roomy], overrides={"roomy.capacity": 8}).columns(ecosim.Food, ecosim.Energy)
    assert set(food[1].capacity) == {8}


@pytest.mark.parametrize(
    ("world", "changes"),
    [
        ("dots", {"course.obstacles": []}),
        ("dots_classic", {"evolve.population": 31}),
        ("dots_classic", {"evolve.mutation_chance": 0.5}),
        ("maze", {"seed": 9}),
    ],
)
def test_a_generational_world_forks_in_mid_generation(world, changes):
    original = ecosim.load(world, seed=1, overrides={"evolve.population": 20})
    with ecosim.record(original, "run.ecosim"):
        middle = original.run(generations=1).run(3).tick
        original.run(generations=2)
    fork = ecosim.resume("run.ecosim", middle, overrides=changes)
    with ecosim.record(fork, "fork.ecosim"):
        fork.run(generations=2)
    assert fork.metrics()["generation"].tolist() == [1, 2, 3] and fork.state_hash() != original.state_hash()
    assert ecosim.verify("run.ecosim") is None and ecosim.verify("fork.ecosim") is None


def test_a_fork_takes_a_new_seed():
    assert fork_of_small(seed=2).seed == 2
    assert ecosim.resume("run.ecosim", 40, seed=2).state_hash() == small().run(40).state_hash()


def test_a_fork_adds_a_mod_with_a_gene_and_a_component():
    (genome,) = fork_of_small(added=["disease"]).columns(ecosim.Genome)
    assert 0 < genome["resistance"].std() < 0.2


def test_a_fork_with_a_higher_limit_goes_on_where_the_run_stopped():
    stopped = recorded(small(max_entities=33), 2_000)
    assert "limit" in stopped.ending and ecosim.resume("run.ecosim").ending == stopped.ending
    assert ecosim.resume("run.ecosim", overrides={"max_entities": 999}).run(5).tick == stopped.tick + 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--set", "spawn.organism=5"), "only sets the founders"),
        (("--set", "size=[9,9]"), "cannot shrink"),
        (("--set", "food.cont=5"), "did you mean 'count'"),
        (("--from-tick", 11), "ticks 0 to 10, but not 11"),
        (("--record", "run.ecosim", "--force"), "never changed"),
        (("--record", "hard.ecosim", "--force"), "never changed"),
        pytest.param(("--record", "link.ecosim", "--force"), "never changed", marks=pytest.mark.posix("symlinks")),
    ],
)
def test_a_bad_fork_is_refused_and_writes_nothing(cli, folder, options, message):
    recorded(small(), 10)
    Path("hard.ecosim").hardlink_to("run.ecosim")
    if "link.ecosim" in options:
        Path("link.ecosim").symlink_to("run.ecosim")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = cli("resume", "run.ecosim", "--headless", *options)
    assert outcome.code == 2 and message in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_python_cannot_record_over_the_source():
    recorded(small(), 10)
    resumed = ecosim.resume("run.ecosim")
    with pytest.raises(ecosim.InputError, match="never changed"), ecosim.record(resumed, "run.ecosim", overwrite=True):
        pass
    assert ecosim.verify("run.ecosim") is None


def test_a_missing_mod_is_named_but_playing_needs_none(cli, write):
    original = recorded(small([write("winter.py", WINTER)]), 20)
    Path("winter.py").unlink()
    for command in (("resume", "run.ecosim", "--headless"), ("replay", "run.ecosim", "--verify")):
        outcome = cli(*command)
        assert outcome.code == 2 and "--mod winter.py" in outcome.err
    assert cli("replay", "run.ecosim", "--json", "--screenshot", "a.png").json["state_hash"] == original.state_hash()


def test_a_default_that_no_world_file_could_give_does_not_stop_a_resume(write):
    mods = [write("winter.py", WINTER.replace("chill=0.1", "chill=0.1, until=float('inf')"))]
    assert recorded(small(mods), 5).state_hash() == ecosim.resume("run.ecosim", mods=mods).state_hash()
