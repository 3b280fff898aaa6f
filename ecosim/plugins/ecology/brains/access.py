"""What `ecosim.gym` needs to take the place of one organism's brain."""

from typing import NamedTuple

import numpy as np

from ecosim import SystemFunction
from ecosim.kernels import Array
from ecosim.plugins.ecology.brains.neurons import Neurons

# An input that a mod offers can be any finite number, but Gymnasium wants a bound.
LARGEST_OFFERED_INPUT = 1e30


class BrainAccess(NamedTuple):
    """The neurons of one species, which can be read and written just before the system `first_to_act`."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The inputs that mods offer, and the first output, as indices among the neurons.
    offered_inputs: list[int]
    first_output: int
    neurons: Neurons
    first_to_act: SystemFunction

    @property
    def high(self) -> Array:
        """The furthest that each input can be from 0."""
        return np.where(np.isin(range(len(self.inputs)), self.offered_inputs), LARGEST_OFFERED_INPUT, 1.0)

    def neurons_of(self, entity: int) -> tuple[Array, Array]:
        """Views of one organism's inputs and outputs."""
        values = self.neurons.values[(self.neurons.ids[: self.neurons.count] == entity).argmax()]
        return values[: len(self.inputs)], values[self.first_output :][: len(self.outputs)]
