"""wolf_sheep and boids: their rules, and their agreement with what Mesa's examples give."""

import numpy as np
import pytest
from pyarrow import parquet

import ecosim
from ecosim import Body, Energy
from ecosim.examples.boids import Boid
from ecosim.files.mods import discovery
from ecosim.kernels import shuffled

SEEDS = 20
# The mean and standard deviation of Mesa 3.3.1's examples, by step.
MESA = {
    "wolf_sheep": {
        "sheep.population": {10: (3419, 105), 25: (624, 73), 50: (749, 204), 100: (2234, 431)},
        "wolf.population": {10: (1797, 83), 25: (4321, 129), 50: (888, 183), 100: (1879, 286)},
    },
    "boids": {"neighbours": {100: (47, 6)}},
}


@pytest.mark.parametrize("world", MESA)
def test_means_are_within_four_standard_errors_of_mesas(world):
    runs = [ecosim.load(world, seed=seed, overrides={"metrics.every": 5}).run(100).metrics() for seed in range(SEEDS)]
    for metric, steps in MESA[world].items():
        for step, (mean, sd) in steps.items():
            ours = np.mean([run[metric][step // 5] for run in runs])
            assert ours == pytest.approx(mean, abs=4 * sd / np.sqrt(SEEDS)), (metric, step)


@pytest.mark.parametrize("world", MESA)
def test_it_is_found_through_its_entry_point_and_is_a_whole_world(world, cli, folder):
    assert world not in discovery.built_in_plugins() and world in discovery.installed_plugins()
    options = "--seed", 1, "--ticks", 70, "--headless", "--json"
    plain = cli(world, *options, "--threads", 1).json
    kept = cli(world, *options, "--threads", 2, "--record", "run.ecosim", "--out", "out", "--screenshot", "a.png").json
    assert kept["state_hash"] == plain["state_hash"] and (folder / "out/metrics.csv").exists()
    assert set(plain["population"]) == ({"boid"} if world == "boids" else {"sheep", "wolf"})
    assert cli("replay", "run.ecosim", "--verify").code == 0


@pytest.mark.parametrize(
    ("world", "setting"),
    [("boids", "boids.vision=-1"), ("wolf_sheep", "wolf_sheep.regrowth=0"), ("wolf_sheep", "size=[10.5, 10]")],
)
def test_a_bad_setting_is_named(world, setting, cli):
    result = cli(world, "--set", setting, "--headless")
    assert result.code == 2 and setting.partition("=")[0] in result.err


def pasture(seed=1, size=5, grass=True, **settings):
    """Nobody breeds, and nobody is there yet."""
    rules = {"sheep_reproduce": 0, "wolf_reproduce": 0} | settings
    overrides = {"size": [size, size], "spawn.sheep": 0, "spawn.wolf": 0, "stop_when_extinct": False}
    overrides |= {f"wolf_sheep.{name}": value for name, value in rules.items()}
    simulation = ecosim.load("wolf_sheep", seed=seed, overrides=overrides)
    simulation.world.layers["grass"] = 0 if grass else 1_000
    return simulation


def put(simulation, prefab, x, y, energy=50):
    return simulation.spawn(prefab, at=(x + 0.5, y + 0.5), fields={"energy.level": energy})


def test_grass_that_is_eaten_in_one_tick_can_be_eaten_again_eleven_later():
    simulation = pasture(size=1)
    sheep = simulation.get(put(simulation, "sheep", 0, 0), Energy)
    for tick in range(1, 25):
        before = sheep.level
        simulation.run(1)
        assert sheep.level - before == (4 if tick in (1, 12, 23) else -1)


def test_a_sheep_shuns_wolves_first_and_then_prefers_grass_across_the_edge():
    reached = set()
    for seed in range(20):
        simulation = pasture(seed, grass=False)
        simulation.world.layers["grass"][[1, 4, 0], [0, 0, 4]] = 0
        sheep, _ = put(simulation, "sheep", 0, 0), put(simulation, "wolf", 1, 0)
        reached.add(simulation.run(1).get(sheep, Body).position)
    assert reached == {(4.5, 0.5), (0.5, 4.5)}


def test_trapped_sheep_stay_and_each_wolf_eats_any_one_of_them():
    survivors = set()
    for seed in range(40):
        simulation = pasture(seed)
        sheep = [put(simulation, "sheep", 2, 2) for _ in range(5)]
        wolves = [put(simulation, "wolf", *cell) for cell in ((1, 2), (3, 2), (2, 1), (2, 3))]
        (left,) = simulation.run(1).world.columns_of("sheep", Body).ids
        assert [simulation.get(wolf, Energy).level for wolf in wolves] == [62] * 4
        survivors.add(sheep.index(left))
    assert survivors == set(range(5))


def test_an_animal_starves_only_below_zero_and_shares_its_energy_with_its_young():
    simulation = pasture(grass=False, wolf_reproduce=1)
    for energy in (0.5, 1, 9):
        put(simulation, "wolf", 0, 0, energy)
    assert sorted(simulation.run(1).world.columns_of("wolf", Energy).level) == [0, 0, 4, 4]


def test_the_pedigree_names_the_parent_that_life_would(cli, monkeypatch):
    def pedigree(out, *more):
        options = "--seed", 1, "--ticks", 12, "--headless", "--out", out, "--json"
        assert cli("wolf_sheep", *options, *more).json["births"]["wolf"]
        return parquet.read_table(f"{out}/pedigree.parquet").sort_by("id").to_pydict()

    monkeypatch.setattr("ecosim.plugins.analysis.pedigree.MAX_TICKS_WAITING", 3)
    plain, with_life = pedigree("plain"), pedigree("life", "--set", "prefabs={sheep={life={}}, wolf={life={}}}")
    assert plain["first_parent"] == with_life["first_parent"]
    assert [parent is None for parent in plain["first_parent"]] == [born == 0 for born in plain["born"]]


def test_a_runaway_flock_ends_at_the_worlds_limit():
    rules = {"wolf_sheep.sheep_gain": 100, "wolf_sheep.sheep_reproduce": 1, "max_entities": 20_000}
    summary = ecosim.load("wolf_sheep", seed=1, overrides=rules).run(100).summary()
    assert "limit of 20,000" in summary["ending"] and sum(summary["population"].values()) <= 20_000


@pytest.mark.parametrize(("vision", "speed"), [(0.5, 1), (6, 1), (6, 9), (100, 1)])
def test_birds_fly_as_a_slow_reference_does(vision, speed):
    size, rules = np.array([40, 25]), {"boids.vision": vision, "boids.speed": speed, "boids.separation": 3}
    simulation = ecosim.load("boids", seed=1, overrides={"size": size.tolist(), "spawn.boid": 60} | rules)
    body, boid = simulation.world.columns_of("boid", Body, Boid)
    position, heading, seen = body.position.copy(), boid.heading.copy(), np.zeros(60)
    for tick in range(1, 6):
        for bird in shuffled(simulation.world.streams.key("boids.fly", tick), 60):
            offsets = (position - position[bird] + size / 2) % size - size / 2
            distance = np.hypot(*offsets.T)
            near = (distance <= vision) & (np.arange(60) != bird)
            seen[bird] = near.sum()
            if near.any():
                steer = 0.03 * offsets + 0.05 * heading - 0.015 * offsets * (distance < 3)[:, None]
                heading[bird] += steer[near].mean(axis=0)
                heading[bird] /= np.hypot(*heading[bird])
            position[bird] = (position[bird] + speed * heading[bird]) % size
    simulation.run(5)
    assert body.position == pytest.approx(position) and boid.heading == pytest.approx(heading)
    assert np.array_equal(boid.neighbours, seen)


def test_worlds_with_nobody_in_them_run(cli):
    assert cli("boids", "--set", "spawn.boid=0", "--ticks", 20, "--headless", "--screenshot", "a.png").code == 0
    assert cli("wolf_sheep", "--set", "spawn.sheep=0", "--headless", "--json").json["ending"]
