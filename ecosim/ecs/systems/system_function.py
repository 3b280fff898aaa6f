"""Declaring a system as a plain function. See docs/reference/systems.md."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, Self, overload

from ecosim.common.errors import InputError, suggest
from ecosim.common.wording import shortened


@dataclass(frozen=True)
class Filter:
    """Which of the entities that have some components count. `only` makes one."""

    prefabs: tuple[str, ...] | None = None
    without: tuple[type, ...] = ()
    where: str | None = None
    own_prefab: bool = False
    compared_by: str | None = None


def only(
    prefabs: str | Iterable[str] | None = None,
    *,
    without: type | tuple[type, ...] = (),
    where: str | None = None,
    own_prefab: bool = False,
    compared_by: str | None = None,
) -> Any:
    """Narrow a `Query` or `Nearby` parameter, as in `bind(prey=only("rabbit"))`.

    It leaves out other prefabs, those that have a component in `without`, and with `own_prefab` all but the running
    entity's. A search finds only those whose field `where`, such as "mating.ready", was true or not 0 as the system
    began. `compared_by` names the field for `Nearby.nearest_up_to` and `Nearby.nearest_from`.
    """
    names = None if prefabs is None else (prefabs,) if isinstance(prefabs, str) else tuple(prefabs)
    return Filter(names, without if isinstance(without, tuple) else (without,), where, own_prefab, compared_by)


@dataclass(frozen=True, eq=False)
class SystemFunction:
    """What `system` makes of a function. `bind` and `only` give altered copies."""

    function: FunctionType
    random_order: bool = False
    parallel: bool = False
    leaps: bool = False
    on_demand: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    filter: Filter = Filter()

    def bind(self, **values: Any) -> Self:
        """Give values to the parameters that ecosim does not fill in: numbers, text, tuples and arrays."""
        known = inspect.signature(self.function).parameters
        for name in values.keys() - known.keys():
            raise InputError(f"{self.function.__name__} has no parameter '{name}' to bind; {suggest(name, known)}")
        return replace(self, values=self.values | values)

    def only(
        self,
        prefabs: str | Iterable[str] | None = None,
        *,
        without: type | tuple[type, ...] = (),
        where: str | None = None,
    ) -> Self:
        """Run it only for some entities. The arguments are as for `ecosim.only`."""
        return replace(self, filter=only(prefabs, without=without, where=where))

    def __call__(self, *_: Any, **__: Any) -> None:
        name = self.function.__name__
        raise InputError(
            f"{name} is a system, so ecosim calls it. Write app.add_system({name}), or give its settings with "
            f"{name}.bind(...). To share code between systems, put it in a plain function"
        )


@overload
def system(function: Callable[..., None], /) -> SystemFunction: ...
@overload
def system(
    *, random_order: bool = False, parallel: bool = False, leaps: bool = False, on_demand: bool = False
) -> Callable[[Callable[..., None]], SystemFunction]: ...
def system(
    function: Any = None,
    /,
    *,
    random_order: bool = False,
    parallel: bool = False,
    leaps: bool = False,
    on_demand: bool = False,
) -> Any:
    """Make a function a system. It is called in each tick for every entity that has the components it names.

    One that names no component is called once a tick. With `random_order` the entities take turns in a new random
    order in each tick. `parallel` promises that it changes only its own entity, and reads nothing of others that it
    changes, so that a large population can be shared between threads. `leaps` is as for `System.leaps`.

    `on_demand` promises that it only writes its own components afresh, from values that stay as they are until its
    next turn. It is then skipped in ticks in which nothing can look at those components.
    """
    if function is None:
        return functools.partial(system, random_order=random_order, parallel=parallel, leaps=leaps, on_demand=on_demand)
    if not isinstance(function, FunctionType):
        raise InputError(f"@ecosim.system takes a plain function, not {shortened(repr(function), 100)}")
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise InputError(f"{function.__name__} would never run; write it without `yield` or `async`")
    if random_order and parallel:
        raise InputError(f"{function.__name__} cannot both take turns in a random order and run in parallel")
    return SystemFunction(function, random_order, parallel, leaps, on_demand)
