"""How ecosim compiles its hot loops, and where it keeps the machine code."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """A folder named after the code that kernels in other files build in.

    numba notices an edit to a kernel's own file only, not to a function or constant that it imports.
    """
    shared = sorted(Path(__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in shared)).hexdigest()[:16]
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("ecosim")) / digest


_CACHE_FOLDER = str(_cache_folder())


def kernel(function: Function) -> Function:
    """Compile a loop over plain arrays on first use, and keep the result for later runs."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    # With no writable folder, or no source file, the kernel still works and is compiled in every run.
    with suppress(RuntimeError):
        compiled.enable_caching()
    numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that kernels call for each row. It cannot make arrays.

    That frees it from counting references to its arguments, which would cost more than its own work.
    """
    return cast(Function, numba.njit(error_model="numpy", _nrt=False, forceinline=True)(function))


class _Compilation(event.TimingListener):  # type: ignore[misc]
    """Times numba's compiling and loading, so that a run's own time can leave them out."""

    @property
    def seconds(self) -> float:
        return float(self.duration) if self.done else 0.0


compilation = _Compilation()
event.register("numba:compiler_lock", compilation)


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, if a kernel has to be compiled because it is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
