"""A network with one hidden layer, or none. Each neuron's weights are its bias and then one for each of its inputs."""

import functools
from collections.abc import Callable

import numpy as np

from ecosim.kernels import Array, kernel, span, subroutine, unsigned

# Organisms think a layer at a time in blocks of this many, so that no sum waits for a division.
BLOCK = 32


def weights_needed(inputs: int, hidden: int, outputs: int) -> int:
    return (inputs + 1) * hidden + ((hidden or inputs) + 1) * outputs


@subroutine
def _fire(weights: Array, first: int, values: Array, width: int, neurons: int, out: Array) -> None:
    """One layer, whose weights begin at `first`. `values` and `out` begin with a column for each row of `weights`."""
    for row in span(0, len(weights)):
        for neuron in range(neurons):
            bias = first + neuron * (width + 1)
            total = weights[row, bias]
            for index in range(width):
                total += weights[row, bias + 1 + index] * values[index, row]
            out[neuron, row] = total
    for neuron in range(neurons):
        for row in span(0, len(weights)):
            out[neuron, row] /= 1 + abs(out[neuron, row])  # shaped like tanh, whose last digits differ between machines


@functools.cache
def network(senses: int, hidden: int, decisions: int) -> Callable[[int, int, Array, Array, Array], Array]:
    """The kernel for networks of one shape. Knowing the shape lets the compiler unroll it, which halves its time."""
    last = hidden or senses

    @kernel
    def think(start: int, stop: int, weights: Array, inputs: Array, outputs: Array) -> Array:
        """`inputs` and `outputs` have a column for each organism, and `weights` a row.

        It returns what the first organism's output neurons were fed, if there are at most a BLOCK of them.
        """
        sensed, decided = np.empty((senses, BLOCK)), np.empty((decisions, BLOCK))
        middle = np.empty((hidden, BLOCK)) if hidden else sensed
        for first in range(start, stop, BLOCK):
            block = weights[first : min(first + BLOCK, stop)]
            for index in range(senses):
                for row in span(0, len(block)):
                    sensed[index, row] = inputs[index, unsigned(first) + row]
            _fire(block, 0, sensed, senses, hidden, middle)
            _fire(block, hidden * (senses + 1), middle, last, decisions, decided)
            for index in range(decisions):
                for row in span(0, len(block)):
                    outputs[index, unsigned(first) + row] = decided[index, row]
        return middle[:, 0]

    return think
