"""A saved brain fits any network that can work as it did, and is otherwise refused with the difference."""

import numpy as np
import pytest

import ecosim
from ecosim.genetics import BrainDesign, networks
from ecosim.kernels import NetworkMutation, neuron_count, think

INPUTS, OUTPUTS = ("a", "b", "c"), ("a", "y")


def spec_of(hidden=2, memory=False, links=0, inputs=INPUTS, outputs=OUTPUTS):
    return BrainDesign(hidden, memory, links, NetworkMutation(1.0, 0.5, 0.8, 0.4, 0.1)).genome_spec(inputs, outputs)


def random_genes(spec, random):
    genomes = spec.founders(1, random)
    for _ in range(15 if spec.shape.links else 0):
        genomes = networks.mutate(genomes, spec, random)
    return genomes.genes[0]


def behaviour(spec, genes):
    """The outputs, in the order of their names, over several steps."""
    values, steps = np.zeros(neuron_count(spec.shape)), []
    for senses in np.random.default_rng(0).uniform(-1, 1, (5, len(INPUTS))):
        values[: len(INPUTS)] = [senses[INPUTS.index(name)] for name in spec.inputs]
        think(spec.shape, genes, values)
        steps.append([values[-1 - len(OUTPUTS) + spec.outputs.index(name)] for name in OUTPUTS])
    return steps


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({}, {"inputs": INPUTS[::-1], "outputs": OUTPUTS[::-1]}),
        ({}, {"hidden": 5, "memory": True}),
        ({"hidden": 0}, {"hidden": 3, "links": 20}),
        ({"memory": True}, {"hidden": 9, "memory": True, "links": 30}),
        ({"hidden": 6, "links": 30}, {"hidden": 20, "links": 50, "inputs": INPUTS[::-1]}),
        ({"hidden": 6, "links": 30, "memory": True}, {"hidden": 7, "links": 30, "memory": True}),
    ],
)
def test_it_keeps_its_genes_in_its_own_world_and_its_behaviour_in_another(own, other):
    own, other, random = spec_of(**own), spec_of(**other), np.random.default_rng(1)
    for _ in range(20):
        brain = own.saved([genes := random_genes(own, random)])
        assert own.fitted(brain)[0].tolist() == genes.tolist()
        [fitted] = other.fitted(brain)
        assert other.problem(fitted) is None
        np.testing.assert_allclose(behaviour(other, fitted), behaviour(own, genes), atol=1e-12)


@pytest.mark.parametrize(
    ("own", "other", "message"),
    [
        ({}, {"inputs": ("a", "b", "d", "e")}, 'brain.inputs: it has "c", which .* lack, and it lacks "d", "e", which'),
        ({}, {"outputs": ("a",)}, 'brain.outputs: it has "y", which this world\'s brains lack$'),
        ({}, {"hidden": 1}, r"brain.hidden: .* room for 1 hidden neuron, but it needs \[brains\] with hidden = 2$"),
        ({"hidden": 0}, {}, r'brain.links\[1\]: .* no link from "input a" to "output a"; .* hidden = 0'),
        ({"memory": True}, {}, "which needs brains.memory = true"),
        ({}, {"links": 13}, "it has 14 links, but the limit, brains.most_links, is 13"),
    ],
)
def test_a_refusal_names_the_difference(own, other, message):
    own = spec_of(**own)
    with pytest.raises(ecosim.SettingError, match=message):
        spec_of(**other).fitted(own.saved([random_genes(own, np.random.default_rng(1))]))


def test_a_weight_past_the_limit_and_a_link_whose_timing_would_change_are_refused():
    def brain(*link):
        return ecosim.SavedBrain(inputs=INPUTS, outputs=OUTPUTS, links=(link,))

    with pytest.raises(ecosim.SettingError, match=r"links\[0\]: found the weight 9, but it should be from -8 to 8"):
        spec_of().fitted(brain("bias", "output y", 9.0))
    with pytest.raises(ecosim.SettingError, match="need the same order"):
        spec_of(memory=True, links=9, outputs=OUTPUTS[::-1]).fitted(brain("output a", "output y", 1.0))
