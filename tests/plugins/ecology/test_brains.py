"""Networks against a plain reference, brains wired by hand, and brains that evolve."""

import numpy as np
import pytest

import ecosim
from ecosim import Body, Brain, Energy, Genome, Life
from ecosim.kernels import NetworkShape, gene_count
from tools.checks import ecosystems

BARE = {"spawn.organism": 0, "food": {"count": 0, "rate": 0}, "metabolism": False}
READY = {"life.age": 10.0, "mating.ready": True, "energy.level": 300}


def wired(inputs, outputs, changes=None, mods=()):
    brain = {"brains": {"inputs": inputs, "outputs": outputs, "hidden": 0}}
    return ecosim.load("brains", seed=1, overrides=BARE | brain | (changes or {}), mods=mods)


def add(sim, at, weights, fields=None):
    genes = {"speed": 2, "size": 2, "sense": 5, "weights": weights}
    return sim.spawn("organism", at=at, genes=genes, fields={"brain.heading": (1, 0)} | (fields or {}))


@pytest.mark.parametrize(("inputs", "hidden", "outputs"), [(3, 0, 5), (1, 1, 1), (9, 4, 4), (2, 6, 3)])
def test_a_network_equals_matrix_products(inputs, hidden, outputs):
    random, decided = np.random.default_rng(inputs), []
    weights, sensed = (
        random.normal(size=(7, gene_count(NetworkShape(inputs, hidden, outputs)))),
        random.normal(size=(inputs, 7)),
    )
    input_names, heard = [f"in{index}" for index in range(inputs)], [f"out{index}" for index in range(outputs)]

    def probes(app):
        for name, values in zip(input_names, sensed, strict=True):
            app.offer("brain input", name, lambda world, prefab, values=values: values)
        for name in heard:
            app.offer("brain output", name, lambda world, prefab, values: decided.append(values))

    sim = wired(input_names, heard, {"brains.hidden": hidden}, mods=[probes])
    for place, each in enumerate(weights):
        add(sim, (10, 10 + place), each)
    sim.run(1)
    for rest, values, result in zip(weights, sensed.T, np.transpose(decided), strict=True):
        for size in filter(None, (hidden, outputs)):
            layer, rest = np.split(rest, [size * (len(values) + 1)])
            total = layer.reshape(size, -1) @ [1, *values]
            values = total / (1 + abs(total))
        assert not len(rest) and result == pytest.approx(values)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("food", [0.6, 0.8]),
        ("neighbour", [0, -1]),
        ("mate", [-1, 0]),
        ("walls", [1 - 2 / 3, 0]),
        ("rangefinders", [2 / 5, 2 * 2**0.5 / 5, 1, 1, 1]),
        ("energy", [0.5]),
        ("ready", [1]),
    ],
)
def test_what_each_input_says(name, expected):
    heard = []

    def listener(app):
        for index in range(len(expected)):
            app.offer("brain output", f"echo{index}", lambda world, prefab, values: heard.append(values[0]))

    sim = wired([name], [f"echo{index}" for index in range(len(expected))], mods=[listener])
    copying = np.eye(len(expected), len(expected) + 1, 1).ravel()
    add(sim, (10, 2), copying, READY)
    add(sim, (10, 1), copying)
    add(sim, (7, 2), copying, READY)
    sim.spawn("food", at=(11.5, 4))
    sim.run(1)
    assert [value / (1 - abs(value)) for value in heard] == pytest.approx(expected)


@pytest.mark.parametrize(("steering", "appetite", "gain"), [(8, 1, 120), (8, -1, 0), (0, 1, 0)])
def test_it_eats_only_if_it_steers_to_food_and_wants_it(steering, appetite, gain):
    sim = wired(["food"], ["turn", "eat"])
    organism = add(sim, (10, 10), [0, 0, steering, appetite, 0, 0])
    sim.spawn("food", at=(10, 13))
    assert sim.run(40).get(organism, Energy).level == 200 + gain


@pytest.mark.parametrize(("wishes", "apart", "born"), [((1, 1), 0.5, 2), ((1, -1), 0.5, 0), ((1, 1), 3, 0)])
def test_they_mate_only_if_both_want_to_and_are_within_reach(wishes, apart, born):
    sim = wired(["energy"], ["mate"])
    for place, wish in enumerate(wishes):
        add(sim, (10, 10 + apart * place), [wish, 0], READY)
    assert sim.run(15).summary()["population"]["organism"] == 2 + born


def test_each_weight_comes_from_one_parent_and_is_then_mutated():
    sim = wired(["energy"], ["mate"], {"brains.hidden": 30, "brains.step": 0.1})
    for place in (1, 2):
        add(sim, (10, 10 + 0.3 * place), np.full(91, place), READY)
    ((genome, life),) = sim.run(15).columns(Genome, Life)
    weights = genome.weights[life.generation == 1]
    assert weights.shape == (2, 91) and 0.05 < abs(weights - np.rint(weights)).max() <= 0.1
    assert 1.35 < weights.mean() < 1.65


def test_a_mods_input_reaches_the_brain_and_a_bad_one_is_named():
    def compass(value):
        def needle(app):
            app.offer("brain input", "compass", lambda world, prefab: value)

        return needle

    sim = wired(["compass"], ["speed"], mods=[compass(-1.0)])
    organism = add(sim, (10, 10), [0, 1])
    assert sim.run(10).get(organism, Body).position == pytest.approx((10.5, 10))
    sim = wired(["compass"], ["speed"], mods=[compass([1, 2, 3])])
    add(sim, (10, 10), [0, 1])
    with pytest.raises(ecosim.RunError, match="brain input 'compass'"):
        sim.run(1)


def test_weights_follow_their_organism_and_have_no_metrics():
    sim = ecosim.load("brains", seed=1, overrides={"prefabs.organism.energy.level": 30})
    (genome,) = sim.columns(Genome)
    before = dict(zip(genome.ids.tolist(), map(tuple, genome.weights.tolist()), strict=True))
    sim.run(90)
    assert 0 < len(genome.ids) < len(before) == len(set(before.values()))
    assert all(sim.get(organism, Genome).weights == before[organism] for organism in genome.ids.tolist())
    assert not [name for name in sim.metrics() if "weights" in name]
    assert "genome.weights.59" in sim.population()


def test_a_lost_heading_is_drawn_again():
    sim = ecosim.load("brains", seed=1)
    (brain,) = sim.columns(Brain)
    brain.heading = 0
    sim.run(1)
    assert np.hypot(*brain.heading.T) == pytest.approx(1) and abs(brain.heading.mean()) < 0.1


def test_a_fork_cannot_change_the_number_of_weights(cli):
    assert cli("brains", "--headless", "--ticks", 2, "--record", "run.ecosim").code == 0
    result = cli("resume", "run.ecosim", "--headless", "--set", "brains.hidden=9")
    assert result.code == 2 and "genome.weights" in result.err


def test_large_brains_lower_the_entity_limit():
    assert ecosim.load("brains", overrides={"brains.hidden": 64}).world.max_entities == 2**29 // 900


def test_evolved_brains_gather_more_than_random_ones():
    assert ecosystems.brains([1], ticks=8_000)
