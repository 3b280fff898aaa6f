"""The arithmetic of a brain, whether it steers a forager, a robot or a jointed creature.

The neurons are numbered: first the inputs, then the hidden neurons, then the outputs, and last the bias, which is
always 1. In each step they are worked out in that order, in place. So a link from a neuron that comes later, or from
the neuron itself, carries the value of the step before, and that is the network's memory.

The genes of a *layered* network are its weights alone: for each hidden neuron and then each output, the bias and a
weight for each neuron that it hears. The genes of a network that *grows* are its links, each as the target's number,
the source's number and the weight. They are sorted by target and then by source, and zeros fill the rest.
"""

from typing import NamedTuple

from ecosim.compiler.kernel import Array, signed, subroutine, unsigned
from ecosim.kernels.prefetch import prefetch

WEIGHT_LIMIT = 8.0
"""No weight of a network is further from 0 than this."""

MAX_NEURONS = 256
"""The most hidden neurons that a network which grows can be allowed."""

MAX_LINKS = 3_000
"""The most links that a network which grows can be allowed."""

TARGET, SOURCE, WEIGHT = range(3)
GENES_PER_LINK = 3


class NetworkShape(NamedTuple):
    """The numbers of a network's neurons, and how they can be linked."""

    inputs: int
    hidden: int
    """The number of hidden neurons, or for a network that grows, the most that it can have."""
    outputs: int
    memory: bool = False
    """Whether a neuron can hear values of the step before."""
    links: int = 0
    """The most links that a network which grows can have, or 0 for a layered network."""


@subroutine
def neuron_count(shape: NetworkShape) -> int:
    """How many values `think` needs room for. The last is the bias."""
    return shape.inputs + shape.hidden + shape.outputs + 1


@subroutine
def heard_by_layers(shape: NetworkShape) -> tuple[int, int, int]:
    """For a layered network: how many neurons a hidden one hears, and the first and the number that an output hears.

    With memory, both layers hear the inputs and the hidden neurons. Without, each hears only the layer before it.
    """
    if shape.memory:
        return shape.inputs + shape.hidden, 0, shape.inputs + shape.hidden
    return shape.inputs, shape.inputs * (shape.hidden > 0), shape.hidden or shape.inputs


@subroutine
def gene_count(shape: NetworkShape) -> int:
    """How many genes a network of this shape has."""
    by_hidden, _, by_outputs = heard_by_layers(shape)
    return GENES_PER_LINK * shape.links or (by_hidden + 1) * shape.hidden + (by_outputs + 1) * shape.outputs


@subroutine
def _activation(total: float) -> float:
    """This is shaped like tanh, whose last digits differ between machines."""
    return total / (1 + abs(total))


@subroutine
def _think_layer(weights: Array, values: Array, first: int, heard: int, target: int, count: int) -> None:
    for neuron in range(count):
        bias = neuron * (heard + 1)
        total = weights[unsigned(bias)]
        for index in range(heard):
            total += weights[unsigned(bias + 1 + index)] * values[unsigned(first + index)]
        values[unsigned(target + neuron)] = _activation(total)


@subroutine
def _think_links(links: Array, values: Array) -> None:
    """Neurons' numbers are held within range, since a mod or a damaged replay can put anything into a genome."""
    bias, at, end = unsigned(len(values) - 1), unsigned(0), unsigned(len(links) - WEIGHT)
    values[bias] = 1.0
    while at < end and links[at]:
        target, total = links[at], 0.0
        while True:
            total += links[at + unsigned(WEIGHT)] * values[_neuron(links[at + unsigned(SOURCE)], bias)]
            at += unsigned(GENES_PER_LINK)
            if at >= end or links[at] != target:
                break
        values[_neuron(target, bias)] = _activation(total)


@subroutine
def _neuron(number: float, last: int) -> int:
    return min(unsigned(signed(number)), last)


@subroutine
def prefetch_links(genes: Array) -> None:
    """In a loop over the rows of an array of networks that grow, begin to load the network two rows on.

    The zeros between networks hide the pattern from the processor, so thousands would wait for memory most of the time.
    """
    at = 0
    while at < len(genes) and genes[unsigned(at)]:
        prefetch(genes, 2 * len(genes) + at)
        at += 2 * GENES_PER_LINK


@subroutine
def think(shape: NetworkShape, genes: Array, values: Array) -> None:
    """Work out a network's hidden neurons and outputs, each from -1 to 1, from the inputs at the start of `values`.

    `values` has `neuron_count(shape)` numbers. They start as zeros, and a network with memory needs them to be kept
    from step to step.
    """
    if shape.links:
        _think_links(genes, values)
        return
    by_hidden, first, by_outputs = heard_by_layers(shape)
    _think_layer(genes, values, 0, by_hidden, shape.inputs, shape.hidden)
    rest = genes[shape.hidden * (by_hidden + 1) :]
    _think_layer(rest, values, first, by_outputs, shape.inputs + shape.hidden, shape.outputs)
