"""Networks against a slow reference, and what stays true of them through mutation and crossover."""

import numpy as np
import pytest

from ecosim.kernels.network_growth import (
    NetworkMutation,
    compare_networks,
    cross_networks,
    found_network,
    hidden_count,
    link_count,
    mutate_network,
)
from ecosim.kernels.networks import NetworkShape, gene_count, neuron_count, think

BUSY = NetworkMutation(rate=0.5, step=1.0, add_link=0.7, add_neuron=0.3, remove_link=0.3)


def links_of(genes):
    return {(int(target), int(source)): weight for target, source, weight in genes.reshape(-1, 3) if target}


def lineage(shape, seed, mutations=150, mutation=BUSY):
    found_network(shape, genes := np.ones(gene_count(shape)), 7, 1)
    for child in range(mutations):
        mutate_network(shape, genes, mutation, seed, child)
        yield genes.copy()


def assert_thinks_like(links, shape, genes):
    values, expected = np.zeros((2, neuron_count(shape)))
    expected[-1] = 1
    for inputs in np.random.default_rng(1).uniform(-1, 1, (4, shape.inputs)):
        values[: shape.inputs] = expected[: shape.inputs] = inputs
        think(shape, genes, values)
        for neuron in range(shape.inputs, len(values) - 1):
            total = sum(weight * expected[source] for (target, source), weight in links.items() if target == neuron)
            expected[neuron] = total / (1 + abs(total))
        assert values[:-1] == pytest.approx(expected[:-1])


@pytest.mark.parametrize(("hidden", "memory"), [(0, False), (2, False), (2, True), (0, True)])
def test_a_layered_network_thinks_like_the_reference(hidden, memory):
    shape, inputs, middle = NetworkShape(3, hidden, 2, memory), [0, 1, 2], [*range(3, 3 + hidden)]
    heard = dict.fromkeys(middle, inputs + middle * memory)
    heard |= dict.fromkeys([3 + hidden, 4 + hidden], inputs + middle if memory else middle or inputs)
    pairs = [(target, source) for target, sources in heard.items() for source in [5 + hidden, *sources]]
    genes = np.random.default_rng(2).normal(size=gene_count(shape))
    assert_thinks_like(dict(zip(pairs, genes, strict=True)), shape, genes)


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_network_stays_valid_as_it_grows_to_its_limits(memory, seed):
    shape, sizes, loops = NetworkShape(3, 5, 2, memory, links=24), set(), 0
    for genes in lineage(shape, seed):
        links = links_of(genes)
        assert [*links] == sorted(links) and len(links) == link_count(genes) and not genes[3 * len(links) :].any()
        assert all(3 <= target < 10 and 0 <= source <= 10 and abs(w) <= 8 for (target, source), w in links.items())
        targets, sources = ({ends[side] for ends in links if ends[0] != ends[1]} & {*range(3, 8)} for side in (0, 1))
        assert targets == sources and len(targets) == hidden_count(shape, genes)
        sizes.add((len(targets), len(links)))
        loops += any(target <= source < 10 for target, source in links)
    assert_thinks_like(links, shape, genes)
    assert max(links for _, links in sizes) == 24 and max(sizes)[0] >= 3 and bool(loops) == memory


def test_the_same_split_gives_the_same_neuron_in_any_lineage():
    shape, split = NetworkShape(1, 30, 1, links=9), NetworkMutation(0.0, 0.0, 0.0, 1.0, 0.0)
    assert len({tuple(links_of(next(lineage(shape, seed, 1, split)))) for seed in range(40)}) == 2


def test_crossover_lines_up_the_links_that_both_parents_have():
    shape = NetworkShape(3, 5, 2, True, links=24)
    one, other = ([*lineage(shape, seed, 12)][-1] for seed in (1, 2))
    own, theirs = links_of(one), links_of(other)
    shared, taken = own.keys() & theirs.keys(), []
    for entity in range(200):
        cross_networks(child := one.copy(), other, 3, entity)
        assert links_of(child).keys() == own.keys()
        assert all(weight in (own[ends], theirs.get(ends)) for ends, weight in links_of(child).items())
        taken += [links_of(child)[ends] == theirs[ends] for ends in shared]
    assert shared and shared != own.keys() and np.mean(taken) == pytest.approx(0.5, abs=0.07)
    mean = np.mean([abs(own[ends] - theirs[ends]) for ends in shared])
    assert compare_networks(one, other) == (len(own.keys() ^ theirs.keys()), pytest.approx(mean))


def test_nonsense_in_a_genome_writes_nothing_outside_the_neurons():
    shape, memory = NetworkShape(3, 5, 2, True, links=4), np.zeros(33)
    think(shape, np.array([1e18, -4, 1, -3, np.nan, 1, np.nan, 99, 1, 11, 1e300, 1]), memory[11:22])
    assert not memory[:11].any() and not memory[22:].any()
