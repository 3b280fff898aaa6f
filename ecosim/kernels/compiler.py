"""How ecosim compiles its hot loops, and where it keeps the machine code."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, event, runtime
from numpy.typing import NDArray

Array = NDArray[Any]
# Conversions between the machine's two kinds of integer. To a type checker both kinds are `int`.
signed, unsigned = cast(Callable[[Any], int], np.int64), cast(Callable[[Any], int], np.uint64)
Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """A folder named after the code that kernels in other files build in.

    numba notices an edit to a kernel's own file only, not to a function or constant that it imports.
    """
    shared = [
        path for name in ("kernels", "genetics") for path in sorted(Path(__file__).parents[1].glob(f"{name}/*.py"))
    ]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in shared)).hexdigest()[:16]
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("ecosim")) / digest


_CACHE_FOLDER = str(_cache_folder())


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Before it loads machine code, numba imports all that it would need to compile, which takes 0.4 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        runtime.rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _cached(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    # With no writable folder, or no source file, the kernel still works and is compiled in every run.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a loop over plain arrays on first use, and keep the result for later runs."""
    return _cached(function, _nrt=True)


def in_place(function: Function) -> Function:
    """A `kernel` that makes no arrays. It counts no references, so it is called in half the time."""
    return _cached(function, _nrt=False)


def checked(function: Function) -> Function:
    """An `in_place` kernel that raises IndexError at a bad index: for indices that a replay may have supplied."""
    return _cached(function, _nrt=False, boundscheck=True)


def subroutine(function: Function) -> Function:
    """Compile a function into each kernel that calls it. It cannot make arrays."""
    return cast(Function, numba.njit(error_model="numpy", _nrt=False, forceinline=True)(function))


def rarely_called(function: Function) -> Function:
    """Like `subroutine`, but compiled once and not into each caller, whose own loop stays small."""
    return cast(Function, numba.njit(error_model="numpy", _nrt=False)(function))


@subroutine
def span(start: int, stop: int) -> range:
    """`range` for rows. Unsigned, it spares each array access the check for a negative index."""
    return range(np.uint64(start), np.uint64(stop))


class _Compilation(event.TimingListener):  # type: ignore[misc]
    """Times numba's compiling and loading, so that a run's own time can leave them out."""

    @property
    def seconds(self) -> float:
        return float(self.duration) if self.done else 0.0


compilation = _Compilation()
event.register("numba:compiler_lock", compilation)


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
