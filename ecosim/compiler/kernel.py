"""`@kernel` and the other decorators that compile loops over plain arrays and numbers, and the warning for a kernel
that keeps being compiled again.
"""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from ecosim.common.errors import warn
from ecosim.compiler.cache import KernelCache
from ecosim.compiler.dependencies import Dependencies, is_built_in

Array = NDArray[Any]
"""The annotation for any NumPy array."""
signed = cast(Callable[[Any], int], np.int64)
"""Convert to a signed 64-bit integer. Convert first where the two kinds meet, since numba would make a float."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""Convert to an unsigned 64-bit integer, which as an index needs no test for being negative."""
Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel that has needed this many versions is probably reading a value that should be one of its arguments.
MANY_VERSIONS = 8


def _dispatcher(function: Any, options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(function, options)
    return dispatcher


class WatchedKernel:
    """A kernel of a mod or a script, which is compiled again whenever a value or function that it uses has changed."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options
        self._versions: dict[str, Any] = {}
        self._dependencies: Dependencies | None = None
        self._current: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.current()(*arguments, **named)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        """numba asks for `_numba_type_` when another kernel calls this one."""
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.current(), name)

    def current(self) -> Any:
        """The compiled function for the values of this moment."""
        changed = self._dependencies.changed() if self._dependencies else ""
        if changed is not None:
            dependencies = Dependencies(self.py_func)
            if dependencies.fingerprint not in self._versions:
                self._add_version(dependencies, changed)
            self._current, self._dependencies = self._versions[dependencies.fingerprint], dependencies
        return self._current

    def _add_version(self, dependencies: Dependencies, changed: str) -> None:
        for helper in dependencies.numba_functions:
            helper.recompile()  # or it would keep the values that it was first compiled with
        self._versions[dependencies.fingerprint] = _dispatcher(self.py_func, self.targetoptions)
        if len(self._versions) == MANY_VERSIONS:
            warn(
                f"the kernel {self.py_func.__name__} is compiled again each time that {changed} changes, which is "
                "slow. Pass that value to it as an argument."
            )


def _compile(function: Function, **options: bool) -> Function:
    settings = {"error_model": "numpy", "no_cfunc_wrapper": True, **options}
    if is_built_in(function):
        return cast(Function, _dispatcher(function, settings))
    return cast(Function, WatchedKernel(function, settings | {"boundscheck": True}))


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers with numba on first use, and cache the result for later runs.

    It releases Python's global lock, so `World.parallel` can run it on several threads. In a mod, indices are checked.
    Division follows NumPy: dividing by zero gives infinity or NaN, and no error.
    """
    return _compile(function, nogil=True, _nrt=True)


def no_allocation(function: Function) -> Function:
    """Like `kernel`, for a function that makes no arrays. It counts no references, so a call takes half the time."""
    return _compile(function, nogil=True, _nrt=False)


def bounds_checked(function: Function) -> Function:
    """Like `no_allocation`, but a bad index raises IndexError. Use it for indices that come from a replay or a mod."""
    return _compile(function, nogil=True, _nrt=False, boundscheck=True)


def subroutine(function: Function) -> Function:
    """Compile a helper function into each kernel that calls it. It cannot make arrays."""
    return _compile(function, _nrt=False, forceinline=True)


def not_inlined(function: Function) -> Function:
    """Like `subroutine`, but compiled once and really called, which keeps the caller's own loop small."""
    return _compile(function, _nrt=False)


@subroutine
def span(start: int, stop: int) -> range:
    """`range` with unsigned numbers, for rows. It spares each array access the test for a negative index."""
    return range(np.uint64(start), np.uint64(stop))


class _CompileTimer(event.TimingListener):  # type: ignore[misc]
    """Measures the time that numba spends compiling and loading, so that a run's own time can leave it out."""

    @property
    def seconds(self) -> float:
        return float(self.duration) if self.done else 0.0


compile_timer = _CompileTimer()
event.register("numba:compiler_lock", compile_timer)


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if within this block a kernel has to be compiled because it is not in the cache."""
    process = os.getpid()  # a sweep's workers may be copies of it

    class Listener(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced and os.getpid() == process:
                self.announced = True
                announce()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
