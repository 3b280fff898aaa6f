"""The Gymnasium environments pass its checker, and move bodies exactly as the engine's own brains do."""

import importlib
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ecosim
from ecosim.kernels import neuron_count, think

SMALL = {"size": [30, 30], "spawn.organism": 80, "food.count": 60, "food.rate": 3}
OVERRIDES = {"Robot": {}, "Walker": {"creatures.seconds": 2, "creatures.senses.reach": 5}, "Forager": SMALL}


def make(name, **options):
    return gymnasium.make(f"ecosim.gym:ecosim/{name}-v0", **({"overrides": OVERRIDES[name]} | options))


def play(env, policy, seed=1, steps=10**6):
    """The observations of an episode, its total reward, and whether it was terminated and truncated."""
    observations, total, ends = [env.reset(seed=seed)[0]], 0.0, (False, False)
    while not any(ends) and len(observations) <= steps:
        observation, reward, *ends, _ = env.step(policy(observations[-1]))
        assert observation in env.observation_space
        observations.append(observation)
        total += reward
    return np.array(observations), total, tuple(ends)


def as_policy(shape, genes):
    """A genome's own network, which thinks outside the engine."""
    values = np.zeros(neuron_count(shape))

    def policy(observation):
        values[: shape.inputs] = observation
        think(shape, genes, values)
        return values[-1 - shape.outputs : -1]

    return policy


@pytest.mark.parametrize("name", OVERRIDES)
def test_gymnasiums_checker_passes_without_a_warning(name, folder):
    env = make(name, render_mode="rgb_array")
    with warnings.catch_warnings(action="error"):
        check_env(env.unwrapped)


@pytest.mark.parametrize(("name", "world"), [("Robot", "robots"), ("Walker", "hikers")])
def test_a_genomes_network_as_the_policy_does_what_the_genome_does(name, world):
    overrides = OVERRIDES[name] | ({"creatures.ground.fresh": False} if name == "Walker" else {})
    env, rows = make(name, overrides=overrides), ecosim.search_space(world, overrides=overrides).sample(3, seed=1)
    (task,) = env.unwrapped.simulation.app.offers.of("task").values()
    totals = [play(env, as_policy(task.kind.shape, genes))[1] for genes in rows]
    scores = ecosim.evaluate(world, rows, overrides=overrides)
    if name == "Robot":
        at_start = task.distance(task.position_of(ecosim.Start)[None])
        assert totals == pytest.approx(at_start - scores["distance"])
    else:
        assert totals == pytest.approx(scores["fitness"])
    assert len(set(totals)) == 3


def forager_and_twin(env, seed, overrides, mods=()):
    """Steer a forager by its own network, and run the same world without a policy for as long."""
    forager = env.unwrapped
    env.reset(seed=seed)
    genes = np.array(forager.simulation.get(forager.forager, ecosim.Genome)["weights"])
    shape = forager.simulation.world.brain_genes["organism"].spec.shape
    _, total, ends = play(env, as_policy(shape, genes), seed)
    twin = ecosim.load("brains", seed=forager.simulation.seed, overrides=overrides, mods=mods)
    return forager.simulation, twin.run(ticks=forager.simulation.tick), total, ends


@pytest.mark.parametrize("events", [[], [{"tick": 7, "set": {"food.rate": 30, "size": [35, 35]}}]])
def test_a_forager_that_is_steered_by_its_own_network_leaves_the_run_as_it_was(events):
    overrides = SMALL | {"ticks": 70, "events": events}
    steered, twin, total, ends = forager_and_twin(make("Forager", overrides=overrides), 2, overrides)
    assert (total, ends) == (70, (False, True))
    assert steered.state_hash() == twin.state_hash() and steered.organism_ticks == twin.organism_ticks


def test_a_mods_input_and_its_change_of_settings_reach_the_forager():
    class Famine(ecosim.System):
        def process(self, dt):
            if self.world.tick == 4:
                ecosim.change(self.world, {"metabolism.upkeep": 3})

    def clock(app):
        app.offer("brain input", "clock", lambda world, prefab: world.tick)
        app.add_system(Famine(), phase="sense")

    overrides = SMALL | {"ticks": 10, "brains.inputs": ["food", "clock"]}
    env = make("Forager", overrides=overrides, mods=[clock])
    assert env.unwrapped.inputs == ("food ahead", "food right", "clock")
    assert play(env, lambda observation: np.zeros(4), steps=3)[0][:, 2].tolist() == [1, 2, 3, 4]
    steered, twin, *_ = forager_and_twin(env, 2, overrides, [clock])
    assert steered.resolved()["metabolism"]["upkeep"] == 3 and steered.state_hash() == twin.state_hash()


def test_a_forager_that_steers_to_food_outlives_one_that_never_eats():
    env = make("Forager", overrides=SMALL | {"ticks": 1200, "prefabs.organism.energy.level": 60})
    for seed in (1, 2):
        _, starved, ends = play(env, lambda seen: [0, 1, -1, -1], seed)
        assert ends == (True, False) and not env.unwrapped.simulation.world.exists(env.unwrapped.forager)
        _, fed, _ = play(env, lambda seen: [seen[1] + seen[6] + seen[7], 0.5, 1, -1], seed, steps=2 * starved)
        assert fed == 2 * starved
        env.unwrapped.simulation.despawn(env.unwrapped.forager)
        assert env.step([0, 0, 0, 0])[1:4] == (0, True, False)


@pytest.mark.parametrize("name", ["Walker", "Forager"])
def test_the_seed_decides_an_episode_and_those_after_it(name):
    def two_episodes(seed):
        # From the flat start, only a long ray sees the bumps.
        env = make(name, overrides={"creatures.senses": {"rays": [-5], "reach": 20}} if name == "Walker" else {})
        action = np.linspace(-1, 1, env.action_space.shape[0])
        return [play(env, lambda observation: action, each, steps=30)[0].tolist() for each in (seed, None)]

    first = two_episodes(1)
    assert first == two_episodes(1) and first[0] != first[1] and first[0] != two_episodes(2)[0]


def test_a_robot_ends_at_the_goal_or_when_its_time_is_up():
    env = make("Robot", overrides={"course.goal": [70, 170], "robots.most_steps": 50})
    assert play(env, lambda observation: [0, 1])[2] == (True, False)
    observations, total, ends = play(env, lambda observation: [0, 0])
    assert (len(observations), total, ends) == (51, 0, (False, True))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0, 0])


@pytest.mark.parametrize("name", OVERRIDES)
def test_a_bad_action_is_refused_and_changes_nothing(name):
    env, twin = make(name), make(name)
    env.reset(seed=1), twin.reset(seed=1)
    good, first = np.ones(env.action_space.shape), env.unwrapped.outputs[0]
    refusals = [
        (good * np.nan, f"'{first}' is nan"),
        (good * np.inf, f"'{first}' is inf"),
        (good[1:], rf"found the shape \({len(good) - 1},\), but it should have a number for each of {first}"),
        (good[None], r"found the shape \(1, "),
        (0.5, r"found the shape \(\)"),
        (None, "found None"),
        ([[1], [1, 2]], r"found \[\[1\]"),
        (["1"] * len(good), r"found \['1'"),
    ]
    for action, message in refusals:
        with pytest.raises(ecosim.InputError, match=message):
            env.step(action)
    for _ in range(5):
        assert env.step(good * 7)[0].tolist() == twin.step(good)[0].tolist()


@pytest.mark.parametrize("name", OVERRIDES)
def test_a_picture_shows_the_episode_and_does_not_change_it(name, folder):
    env, twin = make(name, render_mode="rgb_array"), make(name)
    env.reset(seed=1), twin.reset(seed=1)
    first, action = env.render(), np.full(env.action_space.shape, 0.5)
    for _ in range(10):
        assert env.step(action)[0].tolist() == twin.step(action)[0].tolist()
        picture = env.render()
    assert picture.shape == (480, 640, 3) and picture.dtype == np.uint8 and (picture != first).any()
    env.reset(seed=1)
    assert (env.render() == first).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Robot", {"world": "birds"}, "birds: this world's task has no body that can be steered"),
        ("Robot", {"world": "forage"}, "forage: it has no task"),
        ("Robot", {"overrides": {"robots.ray": 3}}, "robots.ray"),
        ("Forager", {"world": "forage"}, r"forage: it has no \[brains\]"),
        ("Forager", {"species": "organsim"}, "did you mean 'organism'"),
        ("Forager", {"overrides": {"spawn.organism": 0}}, "no founder to steer"),
    ],
)
def test_a_world_that_does_not_suit_is_refused(name, options, message):
    with pytest.raises(ecosim.InputError, match=message):
        make(name, **options)


def test_without_gymnasium_the_import_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "ecosim.gym", raising=False)
    with pytest.raises(ImportError, match=r'needs Gymnasium.*pip install "\.\[gym\]"'):
        importlib.import_module("ecosim.gym")
