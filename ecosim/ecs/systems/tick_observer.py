"""Compiled code that looks at the world at the end of every tick, without a return to Python."""

from collections.abc import Sequence
from typing import Any

from numba import types

from ecosim.compiler.routines import native
from ecosim.compiler.structs import Struct, address_of, call_by_address, shared


class TickObserver(Struct):
    """The base of compiled code that looks at the world after each tick, such as the recorder.

    The driver calls `after_tick` by its address, so a run that nobody observes does not compile it. An observer may not
    change the world, but it can ask the clock to pause, so that Python sees this tick too.
    """

    entry: int = shared(0)
    # Whether Python code may have changed something since the last tick: a system, or a script between two runs.
    follows_python: bool = shared(False)

    def after_tick(self) -> None:
        """Look at the world. A subclass supplies this as a `no_allocation` kernel."""
        raise NotImplementedError

    def compile(self) -> None:
        if not self.entry:
            self.entry = address_of(type(self).after_tick, (self.numba_type(),))


def _define_notify(observer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        return call_by_address(context, builder, TickObserver.numba_type(), values[0], "entry")

    return types.none(observer), generate


@native(_define_notify)
def notify(observer: TickObserver) -> None:
    observer.after_tick()
