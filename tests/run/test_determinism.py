"""The same world and seed give the same run, whatever else differs."""

import random
import tomllib

import numpy as np
import pytest
import tomlkit

import ecosim
from ecosim.ecs.world import ROWS_PER_THREAD
from ecosim.files import shipped
from ecosim.run.scene_source import SimulationScene

MODS = ["ageing", "disease", "seasons"]


def load(seed=3, **options):
    return ecosim.load("forage", seed=seed, **options)


def with_mods(seed=3):
    return load(seed, mods=MODS, overrides={"ageing.lifespan": 5})


def test_another_process_gives_the_same_hash(new_process):
    options = [word for mod in MODS for word in ("--mod", mod)]
    arguments = "forage", "--headless", "--json", "--seed", 3, "--ticks", 300, "--set", "ageing.lifespan=5", *options
    assert new_process(*arguments, PYTHONHASHSEED="77").json["state_hash"] == with_mods().run(300).state_hash()


def test_any_number_of_threads_gives_the_same_hash():
    crowd = {"size": [380, 380], "spawn.organism": 3 * ROWS_PER_THREAD + 500, "food.count": 2300}
    crowd |= {"prefabs.organism.fertility.age": 5}
    runs = [ecosim.load("forage_10k", seed=1, overrides=crowd, threads=threads) for threads in (1, 3)]
    one, three = (sim.run(66).summary() for sim in runs)
    assert one["births"]["organism"] > 0 and runs[1].world.thread_pool._pool._threads
    assert one["state_hash"] == three["state_hash"]


def test_watching_changes_nothing():
    watched = SimulationScene(with_mods())
    while watched.tick < 300:
        watched.advance(3, 1.0)
        watched.frame()
        watched.metrics()
        watched.simulation.summary()
    assert watched.simulation.state_hash() == with_mods().run(300).state_hash()


def test_a_window_gives_the_same_hash(new_process):
    result = new_process("forage", "--json", "--seed", 3, "--ticks", 30, SDL_VIDEODRIVER="dummy")
    assert "headless" not in result.err
    assert result.json["state_hash"] == load().run(30).state_hash()


def test_two_simulations_in_turn_each_equal_their_solo_run():
    pair = with_mods(1), with_mods(2)
    for _ in range(100):
        for sim in pair:
            sim.run(2)
    assert [sim.state_hash() for sim in pair] == [with_mods(seed).run(200).state_hash() for seed in (1, 2)]


def test_a_mod_that_draws_random_numbers_shifts_no_other_system():
    class Gambler(ecosim.System):
        def process(self, dt):
            self.random.random(5), random.random(), np.random.random()

    def a_gambler(app):
        for phase in ecosim.PHASES:
            app.add_system(Gambler(), phase)

    gambling = load(mods=[a_gambler, *MODS], overrides={"ageing.lifespan": 5})
    assert gambling.run(300).state_hash() == with_mods().run(300).state_hash()


def test_a_gene_with_no_effect_shifts_nothing():
    plain, marked = load(), load(overrides={"prefabs.organism.genome.a_marker": {"min": 0, "max": 1}})
    assert np.array_equal(*(sim.run(400).columns(ecosim.Body)[0].position for sim in (plain, marked)))


def test_the_callers_own_random_numbers_are_left_alone():
    random.seed(5), np.random.seed(5)
    expected = random.random(), np.random.random()
    random.seed(5), np.random.seed(5)
    with_mods().run(5)
    assert (random.random(), np.random.random()) == expected


def test_the_order_of_keys_and_of_mods_does_not_matter(write):
    def backwards(value):
        return {key: backwards(value[key]) for key in reversed(value)} if isinstance(value, dict) else value

    text = tomlkit.dumps(backwards(tomllib.loads(shipped.worlds()["forage"].read_text())))
    sim = ecosim.load(write("w.toml", text), seed=3, mods=MODS[::-1], overrides={"ageing.lifespan": 5})
    assert sim.run(300).state_hash() == with_mods().run(300).state_hash()


def test_unseeded_runs_differ_and_each_can_be_run_again():
    summaries = [load(None).run(20).summary() for _ in range(10)]
    assert len({summary["state_hash"] for summary in summaries}) == 10
    assert all(load(summary["seed"]).run(20).state_hash() == summary["state_hash"] for summary in summaries)


def test_the_hash_sees_the_last_bit_of_any_column():
    sim = load().run(5)
    hashes = [sim.state_hash()]
    for table in sim.world.entities.tables.values():
        for column in table.prefab.fields:
            table.columns[column].reshape(-1)[-1:].view(np.uint8)[0] ^= 1
            hashes.append(sim.state_hash())
    assert len(set(hashes)) == len(hashes) > 20


@pytest.mark.parametrize("every", [7, 10])
def test_rows_of_metrics_do_not_depend_on_how_often_they_are_taken(every):
    fine, coarse = (load(mods=MODS, overrides={"metrics.every": each}).run(280).metrics() for each in (1, every))
    assert fine.keys() == coarse.keys() and "organism.deaths.starved" in fine
    for name in fine:
        assert np.array_equal(fine[name][::every], coarse[name]), name


def test_the_last_bits_of_a_push_do_not_reach_the_state():
    """Builds of pymunk differ in them. Masses that differ in their last bit imitate that."""

    def after_a_push(last_bit):
        alone = dict.fromkeys(("behaviour", "movement", "metabolism", "reproduction"), False)
        sim = load(overrides=alone | {"spawn.organism": 3000})
        [body] = sim.columns(ecosim.Body)
        before = body.position.copy()
        body.mass[::2] = np.nextafter(body.mass[::2], np.inf) if last_bit else body.mass[::2]
        position = sim.run(1).columns(ecosim.Body)[0].position
        assert (position != before).any(axis=1).sum() > 500
        return position

    assert np.array_equal(after_a_push(False), after_a_push(True))
