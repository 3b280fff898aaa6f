"""A genome that is a neural network: its spec, its links as a list, and the operators for a network that grows.

`ecosim/kernels/networks.py` describes the genes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ecosim import Card, SavedBrain, SettingError, counted
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key, read_only
from ecosim.genetics.saved_brains import fitted_brain, saved_brain
from ecosim.kernels import (
    WEIGHT_LIMIT,
    Array,
    NetworkMutation,
    NetworkShape,
    cross_networks,
    found_network,
    founder_links,
    gene_count,
    heard_by_layers,
    hidden_count,
    kernel,
    link_count,
    links_problem,
    mutate_network,
    neuron_count,
    no_allocation,
)


@dataclass(frozen=True)
class BrainDesign:
    """A brain's design is what `[brains]` says of it, whatever body it is for.

    A task finds it as `app.offers.of("brain")["brains"]`, and calls `genome_spec` with its own senses and motors.
    """

    hidden: int
    """The number of hidden neurons, or the most that a network which grows can have."""
    memory: bool
    """Whether a neuron can hear values of the step before."""
    links: int
    """The most links that a network which grows can have, or 0 if it is layered."""
    mutation: NetworkMutation
    """How a network that grows mutates."""

    def genome_spec(self, inputs: Sequence[str], outputs: Sequence[str]) -> "NetworkGenome":
        """The spec of the brains that have inputs and outputs with these names."""
        shape = NetworkShape(len(inputs), self.hidden, len(outputs), self.memory, self.links)
        if 0 < self.links < (needed := founder_links(shape)):
            parts = f"{counted(len(inputs), 'input')} and the bias to each of {counted(len(outputs), 'output')}"
            raise SettingError("brains.most_links", f"found {self.links:,}, but a founder has {needed:,}: from {parts}")
        return NetworkGenome(shape=shape, inputs=tuple(inputs), outputs=tuple(outputs), mutation=self.mutation)


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkGenome(GenomeSpec):
    """This genome spec describes a brain, which `ecosim.kernels.think` runs.

    A layered network's genes are plain weights, so any operator for real numbers suits it. A network that grows needs
    `mutate` and `cross`.
    """

    length: int = field(init=False)
    longest: int = field(init=False)
    shape: NetworkShape
    """The numbers of its neurons."""
    inputs: tuple[str, ...]
    """The name of each input."""
    outputs: tuple[str, ...]
    """The name of each output."""
    mutation: NetworkMutation
    """How it mutates, if it grows."""

    def __post_init__(self) -> None:
        derived = dict.fromkeys(("length", "longest", "shortest"), gene_count(self.shape))
        for name, value in (derived | {"low": -WEIGHT_LIMIT, "high": WEIGHT_LIMIT}).items():
            object.__setattr__(self, name, value)
        super().__post_init__()

    @cached_property
    def limits(self) -> Array:
        """Two rows: each gene's minimum, and each gene's maximum. The last column also applies to all later genes."""
        weight, neuron = (-WEIGHT_LIMIT, WEIGHT_LIMIT), (0, neuron_count(self.shape) - 1)
        return read_only(np.array([neuron, neuron, weight] * self.shape.links or [weight]).T)

    def founders(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Make `count` networks with weights from -1 to 1. One that grows starts with no hidden neuron."""
        genes = random.uniform(-1, 1, (count, self.length))
        if self.shape.links:
            _found_all(self.shape, genes, new_key(random))
        return GenomeBatch(genes, np.full(count, self.length))

    def links(self, genes: Array) -> Array:
        """One network's links, as rows of the target's number, the source's number and the weight."""
        if self.shape.links:
            rows = genes.reshape(-1, 3)
            return rows[np.logical_and.accumulate(rows[:, 0] != 0)]
        (inputs, hidden, *_), bias = self.shape, neuron_count(self.shape) - 1
        by_hidden, first, by_outputs = heard_by_layers(self.shape)
        ends = [
            (target, source)
            for target in range(inputs, bias)
            for source in (bias, *(range(by_hidden) if target < inputs + hidden else range(first, first + by_outputs)))
        ]
        return np.column_stack([ends, genes])

    def describe(self, card: Card, genes: Array, values: Array | None) -> None:
        """Draw one network in the inspector. `values` are those that `think` left, or None if it has not run yet."""
        (inputs, hidden, outputs, *_), bias, links = self.shape, neuron_count(self.shape) - 1, self.links(genes)
        # As in `think`, a number that is no neuron's stands for the bias.
        targets, sources = np.where((links[:, :2] >= 0) & (links[:, :2] < bias), links[:, :2], bias).astype(int).T
        names = [*self.inputs, *(f"h{neuron + 1}" for neuron in range(hidden)), *self.outputs]
        shown = np.r_[:inputs, inputs + hidden : bias, targets, sources]
        shown, is_drawn = np.unique(shown[shown < bias]), (targets < bias) & (sources < bias)
        biases = np.bincount(targets, links[:, 2] * (sources == bias), bias)
        rows = np.column_stack([np.searchsorted(shown, targets), np.searchsorted(shown, sources), links[:, 2]])
        card.section("network", "The inputs, hidden neurons and outputs of its brain in the last tick")
        if self.shape.links:
            card.value("hidden neurons", f"{len(shown) - inputs - outputs} of at most {hidden}")
            card.value("links, with biases", f"{len(links):,} of at most {self.shape.links:,}")
        if values is None:
            card.value("activity", "from the next tick")
            values = np.zeros(bias)
        card.network([names[each] for each in shown], values[shown], rows[is_drawn], inputs, outputs, biases[shown])

    def problem(self, genes: Array) -> str | None:
        """Say why these numbers are not such a network, or return None if they are one."""
        if len(genes) != self.length:
            return f"it has {counted(len(genes), 'gene')}, but it should have {self.length:,}"
        if self.shape.links:
            return links_problem(self.shape, genes)
        if not (abs(genes) <= WEIGHT_LIMIT).all():
            return f"each weight should be a number from {-WEIGHT_LIMIT:g} to {WEIGHT_LIMIT:g}"
        return None

    def saved(self, copies: Sequence[Array]) -> SavedBrain:
        """A brain as a saved organism has it. `copies` has its genes once, or for a diploid, those of each copy."""
        return saved_brain(self, copies)

    def fitted(self, brain: SavedBrain) -> list[Array]:
        """The genes of each copy of a saved brain, as a network of this spec. A `SettingError` says why not."""
        return fitted_brain(self, brain)


def is_growing_network(spec: GenomeSpec) -> bool:
    """Whether this is the spec of a network that grows."""
    return isinstance(spec, NetworkGenome) and spec.shape.links > 0


@kernel
def mean_size(shape: NetworkShape, genes: Array) -> tuple[float, float]:
    """The mean numbers of hidden neurons and of links in these rows of genes, which are networks that grow."""
    neurons = links = 0
    for genome in range(len(genes)):
        neurons, links = neurons + hidden_count(shape, genes[genome]), links + link_count(genes[genome])
    return neurons / len(genes), links / len(genes)


def mutate(genomes: GenomeBatch, spec: NetworkGenome, random: np.random.Generator) -> GenomeBatch:
    """The mutation for networks that grow: it changes weights, and may add a neuron, add a link or remove one."""
    _mutate_all(spec.shape, genomes.genes, spec.mutation, new_key(random))
    return genomes


def cross(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """The crossover for networks that grow: a child has its first parent's links, with either's weights."""
    _cross_all(first.genes, second.genes, new_key(random))
    return first


@no_allocation
def _found_all(shape: NetworkShape, genes: Array, key: int) -> None:
    for genome in range(len(genes)):
        found_network(shape, genes[genome], key, genome)


@no_allocation
def _mutate_all(shape: NetworkShape, genes: Array, mutation: NetworkMutation, key: int) -> None:
    for genome in range(len(genes)):
        mutate_network(shape, genes[genome], mutation, key, genome)


@no_allocation
def _cross_all(children: Array, others: Array, key: int) -> None:
    for genome in range(len(children)):
        cross_networks(children[genome], others[genome], key, genome)
