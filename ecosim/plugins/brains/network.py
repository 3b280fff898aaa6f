"""A network with one hidden layer, or none. Each neuron's weights are its bias and then one for each of its inputs."""

import numpy as np

from ecosim.kernels import Array, kernel, span, subroutine, unsigned


def weights_needed(inputs: int, hidden: int, outputs: int) -> int:
    return (inputs + 1) * hidden + ((hidden or inputs) + 1) * outputs


@subroutine
def _fire(weights: Array, row: int, first: int, values: Array) -> float:
    total = weights[row, first]
    for index in span(0, len(values)):
        total += weights[row, first + unsigned(1) + index] * values[index]
    # Shaped like tanh, whose last digits differ between machines.
    return float(total / (1 + abs(total)))


@kernel
def think(start: int, stop: int, hidden: int, weights: Array, inputs: Array, outputs: Array) -> None:
    """`inputs` and `outputs` have a column for each organism, and `weights` a row."""
    sensed = np.empty(len(inputs))
    middle = np.empty(hidden) if hidden else sensed
    for row in span(start, stop):
        for index in span(0, len(sensed)):
            sensed[index] = inputs[index, row]
        first = unsigned(0)
        for neuron in span(0, hidden):
            middle[neuron] = _fire(weights, row, first, sensed)
            first += unsigned(len(sensed) + 1)
        for neuron in span(0, len(outputs)):
            outputs[neuron, row] = _fire(weights, row, first, middle)
            first += unsigned(len(middle) + 1)
