"""A system function in the schedule, and what a replay saves of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction


class FunctionSystem(System):
    """Wraps a system function as a `System`, so that its state is saved like that of a class.

    That state is the lists, dicts, sets and writable arrays that the function is bound to. They become attributes.
    """

    transient = ("function",)

    def __init__(self, function: SystemFunction) -> None:
        self.function = function
        vars(self).update(self._state())

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in bound_parts(self.function) if is_changeable(value)}

    def resumed(self) -> None:
        """Copy each saved array into the bound one, since compiled code holds that one's address.

        A list or a dict has already been refilled in place.
        """
        for name, array in self._state().items():
            if not isinstance(array, np.ndarray):
                continue
            saved, vars(self)[name] = vars(self)[name], array
            if not (isinstance(saved, np.ndarray) and (saved.shape, saved.dtype) == (array.shape, array.dtype)):
                raise ValueError(f"the array {name} has another shape or type")
            array[...] = saved


def bound_parts(function: SystemFunction) -> Iterator[tuple[str, Any]]:
    """The values that a function is bound to, with tuples taken apart, under names such as `bound pair[1]`."""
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
