"""`@ecosim.system` and its options, `bind` and `only`, which declare a system as a plain function.

See docs/reference/systems.md.
"""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, Self, overload

from ecosim.common.errors import InputError, suggest
from ecosim.common.wording import shortened


@dataclass(frozen=True)
class EntityFilter:
    """Narrows the entities that have some components. `only` makes one."""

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
    """Narrow a `Query` or `Nearby` parameter, as in `hunt.bind(prey=ecosim.only("rabbit"))`.

    - `prefabs` keeps only the entities of these prefabs.
    - `without` leaves out the entities that have any of these components.
    - `where` names a field, such as "mating.ready". A search then finds only the entities in which that field was true,
      or not 0, when the system began.
    - `own_prefab` keeps only the entities of the running entity's prefab.
    - `compared_by` names the field that `Nearby.nearest_up_to` and `Nearby.nearest_from` compare.
    """
    names = None if prefabs is None else (prefabs,) if isinstance(prefabs, str) else tuple(prefabs)
    return EntityFilter(names, without if isinstance(without, tuple) else (without,), where, own_prefab, compared_by)


@dataclass(frozen=True, eq=False)
class SystemFunction:
    """A function that has been marked with `@ecosim.system`. `bind` and `only` return altered copies of it."""

    function: FunctionType
    random_order: bool = False
    parallel: bool = False
    leaps: bool = False
    on_demand: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    filter: EntityFilter = EntityFilter()

    def bind(self, **values: Any) -> Self:
        """Give values to the parameters that ecosim does not fill in. They can be numbers, text, tuples and arrays."""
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
        """Run the system only for some entities, as in `chill.only("rabbit")`. See `ecosim.only` for the arguments."""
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
    """Mark a function as a system. In each tick, it is called for every entity that has the components that it names.

    A function that names no component is called once a tick. The options are:

    - `random_order`: the entities take their turns in a new random order in each tick.
    - `parallel`: a promise that it changes only its own entity, and does not read those fields of others. A large
      population is then shared between threads.
    - `leaps`: it may be skipped between a generation's first tick and its last, as with `System.leaps`.
    - `on_demand`: a promise that it only writes its own components afresh, from values that stay as they are until its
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
