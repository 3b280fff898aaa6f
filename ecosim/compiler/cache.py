"""The cache of compiled code on disk: its folder, how many files it keeps, and which are removed first.

Each file is named after a fingerprint of all that it was made from.

numba's own cache notices an edit to a function's file, but not to a value or a function that it imports. This one
replaces it, through numba's private interface. tests/compiler/test_kernel.py checks what it assumes about that.
"""

import itertools
import os
import pickle
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import llvmlite
import numba
import numpy as np
import platformdirs
import xxhash
from numba.core import bytecode, caching, compiler, runtime, serialize
from numba.core.registry import cpu_target

from ecosim.compiler.dependencies import Dependencies, source_digest

# Each edit of a mod, and each value of a global that its kernel reads, adds a file of about 30 KB.
MAX_FILES = 4_000
_CHECKSUM_BYTES = 8
_VERSIONS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
# numba's settings from the environment that change the code which it makes.
_NUMBA_SETTINGS = "BOUNDSCHECK", "OPT", "ENABLE_AVX", "DISABLE_INTEL_SVML"


def cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("ecosim")) / "kernels"


def _make_symbols_unique() -> None:
    """Give this process's compiled functions names that no other process uses.

    numba tells functions of one name apart by a number that starts at 1 in every process. Two cached versions of a
    kernel could then have the same symbol, and whichever was loaded first would run.
    """
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))


_make_symbols_unique()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_make_symbols_unique)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one function. A file that is missing, damaged or unwritable only means that it is compiled again."""

    # How many functions this process has asked for. Each was then either loaded or compiled.
    requests: ClassVar[int] = 0

    def __init__(self, function: Any, options: dict[str, Any], *, follows_functions: bool = False) -> None:
        self._function, self._options, self._follows_functions = function, options, follows_functions

    def holds(self, signature: Any) -> bool:
        return bool((path := self._path(signature, cpu_target.target_context)) and path.exists())

    def load_overload(self, signature: Any, context: Any) -> Any:
        KernelCache.requests += 1
        # numba's own cache first imports all that it would need to compile, which takes 0.4 s.
        runtime.rtsys.initialize(context)
        if path := self._path(signature, context):
            with suppress(Exception):  # it may name a class of a mod that is not loaded, for example
                content = path.read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == xxhash.xxh3_64_digest(payload):
                    saved_signature, result = pickle.loads(payload)
                    if saved_signature == signature:
                        with suppress(OSError):
                            path.touch()
                        return compiler.CompileResult._rebuild(context, *result)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.target_context)
        if path and not (result.lifted or result.library.has_dynamic_globals):
            payload = serialize.dumps((signature, result._reduce()))
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(xxhash.xxh3_64_digest(payload) + payload)
                _remove_least_recently_used(path.parent)

    def _path(self, signature: Any, context: Any) -> Path | None:
        dependencies = Dependencies(self._function, follows_functions=self._follows_functions)
        if not dependencies.cacheable:
            return None
        machine = (
            _VERSIONS,
            self._follows_functions and source_digest(),
            context.codegen().magic_tuple(),
            [getattr(numba.config, name) for name in _NUMBA_SETTINGS],
        )
        key = repr((dependencies.fingerprint, self._options, str(signature), machine))
        return cache_folder() / f"{xxhash.xxh3_128_hexdigest(key.encode())}.kernel"


class _CacheForNumba(KernelCache):
    """The cache for numba's own decorators, such as `vectorize`, which expect the compiler to be ready after a load."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        return super().load_overload(signature, context)


def replace_numbas_cache(module_prefix: str) -> None:
    """Make numba's `cache=True` use this cache, for the functions of modules whose names begin like this."""

    def new(kind: type, py_func: Any = None) -> Any:
        if not str(getattr(py_func, "__module__", "")).startswith(module_prefix):
            return object.__new__(kind)
        # numba does not tell a cache the decorator's options, so the module's text stands for them.
        options = {"text": py_func.__globals__["__text__"]}
        return _CacheForNumba(py_func, options) if kind is caching.FunctionCache else caching.NullCache()

    caching.Cache.__new__ = staticmethod(new)


def _remove_least_recently_used(folder: Path) -> None:
    if len(files := list(folder.glob("*.kernel"))) > MAX_FILES:
        for path in sorted(files, key=lambda path: path.stat().st_mtime)[: MAX_FILES // 4]:
            path.unlink(missing_ok=True)
