"""A system function in the schedule, and what a replay saves of it."""

import numpy as np

from ecosim.core.system import System
from ecosim.core.systems.function import SystemFunction


class FunctionSystem(System):
    """Its only attributes to be saved are the arrays that it is bound to and can write, which are its memory."""

    transient = ("function",)

    def __init__(self, function: SystemFunction) -> None:
        self.function = function
        vars(self).update(self._memory())

    def _memory(self) -> dict[str, np.ndarray]:
        arrays = {name: value for name, value in self.function.values.items() if isinstance(value, np.ndarray)}
        return {f"bound {name}": array for name, array in arrays.items() if array.flags.writeable}

    def resumed(self) -> None:
        """Compiled code knows where each array is, so what was saved is copied into it."""
        for name, array in self._memory().items():
            saved, vars(self)[name] = vars(self)[name], array
            if not (isinstance(saved, np.ndarray) and (saved.shape, saved.dtype) == (array.shape, array.dtype)):
                raise ValueError(f"the array {name} has another shape or type")
            array[...] = saved
