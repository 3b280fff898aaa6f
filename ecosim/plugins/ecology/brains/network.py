"""A network with one hidden layer, or none. Each neuron's weights are its bias and then one for each of its inputs."""

import functools

import numpy as np

import ecosim
from ecosim import Brain, Context, Genome, Query
from ecosim.kernels import Array


class Neurons(ecosim.Struct):
    """What the brains of one species were told in this tick, and made of it. Nothing in it outlasts the tick."""

    is_scratch = True
    # A row for each organism, as `ctx.row` numbers them: its inputs, then its hidden neurons, then its outputs.
    values: Array = ecosim.shared(np.empty((0, 0)))
    # Whose each row is. The inspector needs this, since rows move when organisms die.
    ids: Array = ecosim.shared(np.empty(0, np.int64))
    count: int = ecosim.shared(0)

    def __init__(self, width: int) -> None:
        self.values = np.empty((0, width))

    @ecosim.in_python
    def make_room(self) -> None:
        self.values, self.ids = np.zeros((2 * self.count, self.values.shape[1])), np.zeros(2 * self.count, np.int64)


@ecosim.system
def wake(brains: Query[Brain], neurons: Neurons) -> None:
    """Make sure that each brain has a row."""
    neurons.count = len(brains)
    if neurons.count > len(neurons.ids):
        neurons.make_room()


def weights_needed(inputs: int, hidden: int, outputs: int) -> int:
    return (inputs + 1) * hidden + ((hidden or inputs) + 1) * outputs


def fire(weights: Array, values: Array, first: int, width: int, count: int) -> None:
    """Work out a layer of `count` neurons from the `width` values that begin at `first`, and put it after those."""
    for neuron in range(count):
        bias = neuron * (width + 1)
        total = weights[bias]
        for index in range(width):
            total += weights[bias + 1 + index] * values[first + index]
        # This is shaped like tanh, whose last digits differ between machines.
        values[first + width + neuron] = total / (1 + abs(total))


@functools.cache
def network(inputs: int, hidden: int, outputs: int) -> ecosim.SystemFunction:
    """The system for networks of one shape. Knowing the shape lets the compiler unroll it, which halves its time."""

    @ecosim.system(parallel=True)
    def think(genome: Genome, ctx: Context, neurons: Neurons) -> None:
        weights, values = genome.weights, neurons.values[ctx.row]
        neurons.ids[ctx.row] = genome.id
        fire(weights, values, 0, inputs, hidden)
        fire(weights[hidden * (inputs + 1) :], values, inputs if hidden else 0, hidden or inputs, outputs)

    return think
