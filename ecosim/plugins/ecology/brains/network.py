"""The arithmetic of a brain: its activation function, and its one hidden layer or none.

A neuron's weights are its bias, then one for each input.
"""

import functools

import numpy as np

import ecosim
from ecosim import Brain, Context, Genome, Query
from ecosim.kernels import Array


class Neurons(ecosim.Struct):
    """This buffer holds the value of every neuron of one species' brains. It is filled again in each tick."""

    is_scratch = True
    # A row for each organism, as `ctx.row` numbers them: its inputs, then its hidden neurons, then its outputs.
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


def weights_needed(inputs: int, hidden: int, outputs: int) -> int:
    return (inputs + 1) * hidden + ((hidden or inputs) + 1) * outputs


def compute_layer(weights: Array, values: Array, first: int, width: int, count: int) -> None:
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
    """Make the system for networks of one shape.

    Knowing the shape lets the compiler unroll it, which halves its time.
    """

    @ecosim.system(parallel=True)
    def think(genome: Genome, ctx: Context, neurons: Neurons) -> None:
        weights, values = genome.weights, neurons.values[ctx.row]
        neurons.ids[ctx.row] = genome.id
        compute_layer(weights, values, 0, inputs, hidden)
        compute_layer(weights[hidden * (inputs + 1) :], values, inputs if hidden else 0, hidden or inputs, outputs)

    return think
