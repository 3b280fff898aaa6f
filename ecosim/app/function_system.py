"""A system function in the schedule, and what a replay saves of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction


class FunctionSystem(System):
    """Its only attributes to be saved are the values that it is bound to and can change, which are its memory."""

    transient = ("function",)

    def __init__(self, function: SystemFunction) -> None:
        self.function = function
        vars(self).update(self._memory())

    def _memory(self) -> dict[str, Any]:
        return {name: value for name, value in bound_parts(self.function) if is_changeable(value)}

    def resumed(self) -> None:
        """Compiled code knows where each array is, so what was saved is copied into it.

        A list or a dict has been refilled where it is.
        """
        for name, array in self._memory().items():
            if not isinstance(array, np.ndarray):
                continue
            saved, vars(self)[name] = vars(self)[name], array
            if not (isinstance(saved, np.ndarray) and (saved.shape, saved.dtype) == (array.shape, array.dtype)):
                raise ValueError(f"the array {name} has another shape or type")
            array[...] = saved


def bound_parts(function: SystemFunction) -> Iterator[tuple[str, Any]]:
    """What it is bound to, with tuples taken apart, under names such as `bound pair[1]`."""
    for name, value in function.values.items():
        yield from _parts(f"bound {name}", value)


def _parts(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        for index, each in enumerate(value):
            yield from _parts(f"{name}[{index}]", each)
    else:
        yield name, value


def is_changeable(value: Any) -> bool:
    return isinstance(value, list | dict | set) or (isinstance(value, np.ndarray) and value.flags.writeable)
