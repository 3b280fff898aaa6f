"""Foragers whose brains remember, grow and cost energy."""

import numpy as np
import pytest

import ecosim
from ecosim import Energy, Genome, Life
from ecosim.kernels import NetworkShape, hidden_count, link_count, links_problem
from ecosim.plugins.ecology.brains.neurons import BrainMemory
from ecosim.plugins.ecology.brains.size import BrainSize
from tests.plugins.ecology.test_brains import BARE, READY, add

GROWS = {"brains.grows": True, "brains.memory": True}
QUICK = GROWS | {"brains.add_neuron": 0.5, "brains.add_link": 0.8, "brains.remove_link": 0.3}
SHAPE = NetworkShape(9, 32, 4, True, 128)
ENERGY, HIDDEN, TURN, SPEED, EAT, MATE, BIAS = 8, 9, 41, 42, 43, 44, 45


def genes_of(*links):
    return np.pad(np.ravel(sorted(links)), (0, 3 * (SHAPE.links - len(links)))).astype(float)


def bare(changes=None):
    return ecosim.load("brains", seed=1, overrides=BARE | GROWS | (changes or {}))


def test_a_neuron_hears_its_own_last_value_and_a_copy_starts_afresh():
    sim, expected = bare(), 0.0
    organism = add(sim, (10, 10), genes_of((HIDDEN, HIDDEN, 2), (HIDDEN, BIAS, 0.1)))
    for _ in range(4):
        expected = (2 * expected + 0.1) / (1.1 + 2 * expected)
        assert sim.run(1).get(organism, BrainMemory).values[0] == pytest.approx(expected)
    with sim.esper():
        (copy,) = sim.world.hatch(sim.columns(Genome)[0], [0])
    assert not any(sim.get(copy, BrainMemory).values) and any(sim.get(organism, BrainMemory).values)


def test_memory_is_hashed():
    one, other = (ecosim.load("brains", seed=1, overrides=GROWS).run(2) for _ in range(2))
    other.columns(BrainMemory)[0].values[0, 0] = 0.5
    assert one.state_hash() != other.state_hash()


@pytest.mark.parametrize("settings", [QUICK | {"brains.neuron_cost": 0.1}, {"brains.memory": True}])
def test_it_resumes_exactly_with_other_threads(settings, folder):
    sim = ecosim.load("brains", seed=1, overrides=settings, threads=1)
    with ecosim.record(sim, "run.ecosim"):
        sim.run(250)
    assert sim.summary()["births"]["organism"] > 10
    assert ecosim.resume("run.ecosim", threads=2).run(100).state_hash() == sim.run(100).state_hash()


@pytest.mark.parametrize("ploidy", [1, 2])
def test_a_child_has_one_parents_links_and_eithers_weights(ploidy):
    still = dict.fromkeys(("rate", "add_link", "add_neuron", "remove_link"), 0)
    sim = bare({"brains": still, "prefabs.organism.inheritance.ploidy": ploidy, "reproduction.children": 60})
    for weight, own in ((1, TURN), (2, SPEED)):
        links = (own, ENERGY, 5), (EAT, BIAS, weight), (MATE, BIAS, weight)
        add(sim, (10, 10 + 0.3 * weight), genes_of(*links), READY)
    ((genome, life),) = sim.run(15).columns(Genome, Life)
    children = {tuple(genes) for genes in genome.weights[life.generation == 1]}
    assert children == {
        tuple(genes_of((own, ENERGY, 5), (EAT, BIAS, eat), (MATE, BIAS, mate)))
        for own in (TURN, SPEED)
        for eat in (1, 2)
        for mate in (1, 2)
    }


@pytest.mark.parametrize("memory", [False, True])
def test_clones_grow_valid_networks_within_the_limits(memory):
    limits = {"brains.most_neurons": 3, "brains.most_links": 50, "brains.memory": memory, "spawn.organism": 30}
    sim, shape = bare(QUICK | limits), NetworkShape(9, 3, 4, memory, 50)
    for _ in range(40):
        with sim.esper():
            ids, bank = sim.columns(Genome)[0].ids.copy(), sim.world.gene_bank("organism")
            sim.world.spawn("organism", 30, parents=ecosim.Parents(bank, np.column_stack([ids, 0 * ids])))
            sim.world.despawn(ids)
    ((genome, size),) = sim.columns(Genome, BrainSize)
    assert [links_problem(shape, genes) for genes in genome.weights] == [None] * 30
    assert size.neurons.tolist() == [hidden_count(shape, genes) for genes in genome.weights]
    assert size.links.tolist() == [link_count(genes) for genes in genome.weights]
    assert (size.neurons.max(), size.links.max()) == (3, 50)


def test_an_output_with_no_link_is_zero_whoever_had_its_row():
    sim = bare({"brains.memory": False})
    first, second = add(sim, (10, 10), genes_of((TURN, BIAS, 8))), add(sim, (20, 20), genes_of((EAT, BIAS, 1)))
    with sim.run(1).esper():
        sim.world.despawn(first)
    assert sim.run(3).get(second, ecosim.Brain).heading == (1, 0)


@pytest.mark.parametrize(("grows", "neurons", "links"), [(True, 1, 2), (False, 4, 60)])
def test_neurons_and_links_cost_energy_that_the_ledger_shows(grows, neurons, links):
    sim = bare({"brains": {"grows": grows, "memory": grows, "neuron_cost": 2, "link_cost": 0.25}})
    organism = add(sim, (10, 10), genes_of((HIDDEN, ENERGY, 1), (TURN, HIDDEN, 1)) if grows else np.zeros(60))
    cost = 2 * neurons + 0.25 * links
    assert sim.run(10).get(organism, Energy).level == pytest.approx(200 - cost)
    assert sim.world.ledger["organism"]["thinking"] == pytest.approx(-cost)


def test_the_metrics_begin_with_the_founders_sizes():
    metrics = ecosim.load("brains", seed=1, overrides=QUICK).run(400).metrics()
    neurons, links = metrics["organism.brain.neurons"], metrics["organism.brain.links"]
    assert (neurons[0], links[0]) == (0, 40) and neurons[-1] > 0.1 and links[-1] > 40.1


def test_the_rate_applies_to_layered_brains():
    assert ecosim.load("brains", overrides={"brains.rate": 0.25}).world.genes("organism")["weights"].rate == 0.25


def test_rangefinders_see_walls():
    heard = []

    def listener(app):
        app.offer("brain output", "echo", lambda world, prefab, values: heard.append(values[0]))

    brain = {"inputs": ["rangefinders"], "rays": [90], "outputs": ["echo"], "hidden": 0}
    world = BARE | {"brains": brain, "walls.obstacles": [{"rect": [5, 13, 10, 1]}]}
    add(sim := ecosim.load("brains", overrides=world, mods=[listener]), (10, 10), [0, 1])
    sim.run(1)
    assert heard == pytest.approx([0.6 / 1.6])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"brains.most_links": 39}, "brains.most_links: found 39, but a founder has 40"),
        ({"brains.most_links": 3_001}, "brains.most_links"),
        ({"prefabs.organism.genome.weights.memory": False}, "its shape should be left to"),
        ({"prefabs.organism.genome.weights.crossover": "one_point"}, "a gene that is a network has only the keys"),
        ({"prefabs.organism.brain_memory.values": [0]}, "it needs 36 numbers"),
        (
            {"prefabs.organism.inheritance.chromosomes.one": {"genes": ["weights"], "recombination": 0}},
            "cannot be on a chromosome",
        ),
    ],
)
def test_what_cannot_work_is_refused(changes, words):
    with pytest.raises(ecosim.InputError, match=words):
        bare(changes)


def test_a_given_network_is_checked():
    with pytest.raises(ecosim.InputError, match="gene 'weights': each link should lead to a neuron from 9 to 44"):
        add(bare(), (10, 10), genes_of((ENERGY, BIAS, 1)))


def test_a_fork_can_change_how_it_mutates_but_not_its_shape(folder):
    with ecosim.record(sim := ecosim.load("brains", seed=1, overrides=GROWS), "run.ecosim"):
        sim.run(2)
    fork = ecosim.resume("run.ecosim", overrides={"brains.add_link": 1})
    assert fork.world.genes("organism")["weights"].add_link == 1
    assert np.array_equal(fork.columns(Genome)[0].weights, sim.columns(Genome)[0].weights)
    with pytest.raises(ecosim.InputError, match=r"genome\.weights"):
        ecosim.resume("run.ecosim", overrides={"brains.most_neurons": 8})
