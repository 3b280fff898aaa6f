"""A network with one hidden layer, or none. Each neuron's weights are its bias and then one for each of its inputs."""

import functools
from collections.abc import Callable

import numpy as np

from ecosim.kernels import Array, kernel, span, subroutine


def weights_needed(inputs: int, hidden: int, outputs: int) -> int:
    return (inputs + 1) * hidden + ((hidden or inputs) + 1) * outputs


@subroutine
def _fire(weights: Array, row: int, first: int, values: Array, count: int) -> float:
    total = weights[row, first]
    for index in range(count):
        total += weights[row, first + 1 + index] * values[index]
    # Shaped like tanh, whose last digits differ between machines.
    return float(total / (1 + abs(total)))


@functools.cache
def network(senses: int, hidden: int, decisions: int) -> Callable[[int, int, Array, Array, Array], Array]:
    """The kernel for networks of one shape. Knowing the shape lets the compiler unroll it, which halves its time."""
    last = hidden or senses

    @kernel
    def think(start: int, stop: int, weights: Array, inputs: Array, outputs: Array) -> Array:
        """`inputs` and `outputs` have a column for each organism, and `weights` a row.

        It returns what the last organism's output neurons were fed.
        """
        sensed = np.empty(senses)
        middle = np.empty(hidden) if hidden else sensed
        for row in span(start, stop):
            for index in range(senses):
                sensed[index] = inputs[index, row]
            for neuron in range(hidden):
                middle[neuron] = _fire(weights, row, neuron * (senses + 1), sensed, senses)
            for neuron in range(decisions):
                outputs[neuron, row] = _fire(weights, row, hidden * (senses + 1) + neuron * (last + 1), middle, last)
        return middle

    return think
