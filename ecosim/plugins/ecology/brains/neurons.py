"""Running the foragers' brains: the values of their neurons, their memory, and what the inspector shows of them."""

import functools
from collections.abc import Mapping

import numpy as np

import ecosim
from ecosim import Brain, Context, Genome, Query, kernels
from ecosim.genetics import NetworkGenome
from ecosim.kernels import Array, NetworkShape


@ecosim.component
class BrainMemory(ecosim.Component):
    """What a brain carries from one tick to the next."""

    values: Array = ecosim.field((0.0,), "The value of each hidden neuron, and then of each output", min=-1, max=1)


class Neurons(ecosim.Struct):
    """This buffer holds the value of every neuron of one species' brains. It is filled again in each tick."""

    is_scratch = True
    # A row for each organism, as `ctx.row` numbers them: its inputs, its hidden neurons, its outputs and the bias.
    values: Array = ecosim.shared(np.empty((0, 0)))
    # The id of each row's organism. The inspector needs this, since rows move when organisms die.
    ids: Array = ecosim.shared(np.empty(0, np.int64))
    count: int = ecosim.shared(0)

    def __init__(self, width: int) -> None:
        self.values = np.empty((0, width))

    @ecosim.in_python
    def reserve(self) -> None:
        self.values, self.ids = np.zeros((2 * self.count, self.values.shape[1])), np.zeros(2 * self.count, np.int64)


@ecosim.system
def wake(brains: Query[Brain], neurons: Neurons) -> None:
    """Make sure that each brain has a row."""
    neurons.count = len(brains)
    if neurons.count > len(neurons.ids):
        neurons.reserve()


@functools.cache
def thinking(shape: NetworkShape) -> ecosim.SystemFunction:
    """Make the system for networks of one shape.

    Knowing the shape lets the compiler unroll a layered one, which halves its time.
    """

    @ecosim.system(parallel=True)
    def think(genome: Genome, memory: BrainMemory | None, ctx: Context, neurons: Neurons) -> None:
        values, count = neurons.values[ctx.row], shape.hidden + shape.outputs
        neurons.ids[ctx.row] = genome.id
        if shape.memory and memory is not None:
            remembered = memory.values
            for neuron in range(count):
                values[shape.inputs + neuron] = remembered[neuron]
        elif shape.links:  # a neuron that no link leads to would keep the value of the last brain in this row
            for neuron in range(count):
                values[shape.inputs + neuron] = 0.0
        if shape.links:
            kernels.prefetch_links(genome.weights)
        kernels.think(shape, genome.weights, values)
        if shape.memory and memory is not None:
            for neuron in range(count):
                memory.values[neuron] = values[shape.inputs + neuron]

    return think


@ecosim.system
def forget(memory: BrainMemory) -> None:
    """A newborn that is a copy of its parent would otherwise begin with the parent's memory."""
    for neuron in range(len(memory.values)):
        memory.values[neuron] = 0.0


def describe(
    spec: NetworkGenome, species: Mapping[str, Neurons], world: ecosim.World, entity: int, card: ecosim.Card
) -> None:
    """Show an organism's network in the inspector."""
    genome = world.get(entity, Genome)
    neurons = species[genome.prefab]
    found = np.flatnonzero(neurons.ids[: neurons.count] == entity)
    spec.describe(card, np.array(genome.weights), neurons.values[found[0]] if len(found) else None)
