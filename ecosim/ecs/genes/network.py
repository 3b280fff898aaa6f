"""A gene that is a neural network which grows: its keys, and how a child gets it.

Its trait is an array of links, which `kernels/networks.py` describes. An organism has one network, even if it is
diploid, since the mean of two networks' links would be no network.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import pydantic
from numba import types

from ecosim.common.settings import Settings, setting
from ecosim.compiler.routines import native
from ecosim.compiler.structs import address_of, call_by_address, shared
from ecosim.ecs.genes.base import CompiledGene, Conception, GenePlace
from ecosim.kernels import (
    MAX_LINKS,
    MAX_NEURONS,
    WEIGHT_LIMIT,
    Array,
    NetworkMutation,
    NetworkShape,
    cross_networks,
    found_network,
    founder_links,
    gene_count,
    mutate_network,
    neuron_count,
    no_allocation,
    toss,
)
from ecosim.kernels.rng import random_bits

if TYPE_CHECKING:
    from ecosim.ecs.table import Table


class NetworkGene(Settings):
    """A neural network to which mutation adds neurons and links. `[brains]` makes one with `grows = true`."""

    inputs: Annotated[int, setting("How many inputs it has", min=1)]
    outputs: Annotated[int, setting("How many outputs it has", min=1)]
    most_links: Annotated[int, setting("Most links that it can have, with those from the bias", min=1, max=MAX_LINKS)]
    most_neurons: Annotated[int, setting("Most hidden neurons that it can have", min=1, max=MAX_NEURONS)] = 32
    memory: Annotated[bool, setting("Whether a link may carry a value of the step before")] = False
    rate: Annotated[float, setting("Probability that each weight mutates in a child", min=0, max=1)] = 1.0
    step: Annotated[float, setting("Standard deviation of the change that a mutation makes to a weight", min=0)] = 0.3
    add_link: Annotated[float, setting("Probability that a child gains a link", min=0, max=1)] = 0.1
    add_neuron: Annotated[float, setting("Probability that a child gains a neuron", min=0, max=1)] = 0.03
    remove_link: Annotated[float, setting("Probability that a child loses a link", min=0, max=1)] = 0.03

    @pydantic.model_validator(mode="after")
    def _has_room_for_founders(self) -> Self:
        if (needed := founder_links(self.shape)) > self.most_links:
            raise ValueError(f"a founder has {needed:,} links, but most_links is {self.most_links:,}")
        return self

    @property
    def shape(self) -> NetworkShape:
        """Its shape, as `ecosim.kernels.think` takes it."""
        return NetworkShape(self.inputs, self.most_neurons, self.outputs, self.memory, self.most_links)

    @property
    def length(self) -> int:
        """How many numbers its array holds."""
        return gene_count(self.shape)

    @property
    def loci(self) -> int:
        """It counts as one locus."""
        return 1

    @property
    def min(self) -> float:
        """The lowest number that its array can hold."""
        return -WEIGHT_LIMIT

    @property
    def max(self) -> float:
        """The highest number that its array can hold, be it a weight or a neuron's number."""
        return max(WEIGHT_LIMIT, neuron_count(self.shape) - 1.0)

    @property
    def unit(self) -> None:
        """It has no unit."""
        return None

    @property
    def mutation(self) -> float:
        """The size of one mutation, or 0 if it never mutates. A new link has a weight of up to 1."""
        return max(self.step * (self.rate > 0), float(any((self.add_link, self.add_neuron, self.remove_link))))

    def _dna_field(self, ploidy: int) -> None:
        return None


class CompiledNetwork(CompiledGene):
    inputs: int = shared(0)
    hidden: int = shared(0)
    outputs: int = shared(0)
    memory: bool = shared(False)
    links: int = shared(0)
    step: float = shared(0.0)
    add_link: float = shared(0.0)
    add_neuron: float = shared(0.0)
    remove_link: float = shared(0.0)
    # The address of `_make_network`. It takes seconds to compile, which worlds with no such gene are spared.
    entry: int = shared(0)

    def __init__(self, gene: NetworkGene, place: GenePlace) -> None:
        super().__init__(place, gene.length, gene.rate)
        self.inputs, self.hidden, self.outputs, self.memory, self.links = gene.shape
        self.step, self.add_link, self.add_neuron = gene.step, gene.add_link, gene.add_neuron
        self.remove_link = gene.remove_link
        self.entry = address_of(_make_network, _argument_types())

    def found(self, table: "Table", row: int, entity: int) -> None:
        _call_make_network(self, table.floats, table.cell(self.column, row), -1, -1, self.key, entity, 1.0)

    def inherit(self, table: "Table", conception: Conception) -> None:
        own, first = table.cell(self.column, conception.row), table.cell(self.column, conception.first)
        second = table.cell(self.column, conception.second) if conception.second >= 0 else -1
        key, chance = self.key ^ conception.stream, conception.mutation_chance
        _call_make_network(self, table.floats, own, first, second, key, conception.child, chance)


@no_allocation
def _make_network(
    gene: CompiledNetwork, floats: Array, own: int, first: int, second: int, key: int, entity: int, chance: float
) -> None:
    """Write a newborn's network at `own`. Its parents' begin at `first` and `second`, which are -1 if it has none.

    A coin toss says whose links a child gets. Each link that the other parent has too takes either's weight.
    """
    shape = NetworkShape(gene.inputs, gene.hidden, gene.outputs, gene.memory, gene.links)
    genes = floats[own : own + gene.loci]
    if first < 0:
        found_network(shape, genes, key, entity)
        return
    if second >= 0 and toss(key, entity, -1):
        first, second = second, first
    for index in range(gene.loci):
        genes[index] = floats[first + index]
    if second >= 0:
        cross_networks(genes, floats[second : second + gene.loci], key, entity)
    mutation = NetworkMutation(
        gene.rate * chance, gene.step, gene.add_link * chance, gene.add_neuron * chance, gene.remove_link * chance
    )
    mutate_network(shape, genes, mutation, random_bits(key, entity, -2), entity)


def _argument_types() -> tuple[Any, ...]:
    return CompiledNetwork.numba_type(), types.float64[::1], *[types.int64] * 5, types.float64


def _define_call(*_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        gene, *others = zip(signature.args, values, strict=True)
        return call_by_address(context, builder, *gene, "entry", *others)

    return types.none(*_argument_types()), generate


@native(_define_call)
def _call_make_network(*arguments: Any) -> None:
    _make_network(*arguments)
