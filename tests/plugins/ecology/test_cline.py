"""The world `cline`, beside a slow and obvious program of its rules."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ecosim

WIDTH, TICKS, SEEDS = 7, 25, 40


def are_neighbours(position):
    return (cdist(position, position) <= 1) & ~np.eye(len(position), dtype=bool)


def reference(seed):
    random = np.random.default_rng(seed)
    position = random.uniform(0, WIDTH, (5 * WIDTH**2, 2))
    alleles = random.integers(2, size=(len(position), 2, 64))

    def gametes(parents):
        switches = random.random((len(parents), 64)) < [0.5] + [1 / 63] * 63
        return np.where(switches.cumsum(axis=1) % 2, alleles[parents, 0], alleles[parents, 1])

    for _ in range(TICKS):
        near = are_neighbours(position)
        mothers = np.flatnonzero((random.random(len(near)) < 0.5) & near.any(axis=1))
        fathers = (near[mothers] * random.random(near[mothers].shape)).argmax(axis=1)
        landed = abs(random.normal(position[mothers], 0.5))
        position = np.concatenate([position, WIDTH - abs(WIDTH - landed)])
        alleles = np.concatenate([alleles, np.stack([gametes(mothers), gametes(fathers)], axis=1)])

        d = (alleles.sum(axis=(1, 2)) - 64) / 8 - (4 * position[:, 0] / WIDTH - 2)
        n = are_neighbours(position).sum(axis=1)
        lives = random.random(len(d)) < np.exp(-(d**2) / 8) / (1 + n / (15 * np.pi))
        position, alleles = position[lives], alleles[lives]
    return measures(position[:, 0], (alleles.sum(axis=(1, 2)) - 64) / 8)


def engine(seed):
    population = ecosim.load("cline", seed=seed, overrides={"size": [WIDTH, WIDTH]}).run(TICKS).population()
    return measures(population["body.position.x"], population["genome.z"])


def measures(x, z):
    return len(z), np.polyfit(x / WIDTH, z, 1)[0], z.var()


def test_population_slope_and_variance_agree_with_the_reference():
    ours, theirs = (np.array([run(seed) for seed in range(SEEDS)]) for run in (engine, reference))
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / SEEDS)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()
    assert (error < 0.05 * theirs.mean(axis=0)).all(), "the comparison should be sharp enough to mean something"


def test_it_has_the_published_results_at_full_size():
    """SLiM's means and standard deviations at tick 200."""
    population = ecosim.load("cline", seed=1).run().population()
    x, z = population["body.position.x"], population["genome.z"]
    assert len(z) == pytest.approx(9552, abs=4 * 60)
    assert np.polyfit(x / 45, z, 1)[0] == pytest.approx(3.99, abs=4 * 0.03)
    assert z.var() == pytest.approx(1.60, abs=4 * 0.02)


def test_threads_and_plain_python_give_the_same_run():
    def state(ticks, size, **options):
        return ecosim.load("cline", seed=1, overrides={"size": size}, **options).run(ticks).state_hash()

    assert state(70, [50, 50], threads=1) == state(70, [50, 50], threads=3)
    assert state(3, [5, 4]) == state(3, [5, 4], compile=False)


def test_it_records_resumes_and_forks_exactly(folder):
    changes = {"survival.traits.z.width": 1.5, "survival.crowding.distance": 2, "breeding.chance": 0.6}
    simulation = ecosim.load("cline", seed=2, overrides={"size": [12, 9]})
    with ecosim.record(simulation, "cline.ecosim"):
        simulation.run(30)
    assert ecosim.resume("cline.ecosim", 17).run(13).state_hash() == simulation.state_hash()
    forked = ecosim.resume("cline.ecosim", 30, overrides=changes).run(10)
    ecosim.change(simulation, changes)
    assert forked.state_hash() == simulation.run(10).state_hash()
    assert forked.state_hash() != ecosim.resume("cline.ecosim", 30).run(10).state_hash()
