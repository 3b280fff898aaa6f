"""Finding everything that a compiled function depends on, and so which edits make it compile again.

numba copies the globals that a function reads, and the functions that it calls, into its machine code. So that code is
right only for as long as none of them changes.
"""

import enum
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash
from numba import types
from numba.core.dispatcher import Dispatcher

# numba has its own versions of what these offer, so their names and numba's version identify them.
LIBRARIES = frozenset({*sys.stdlib_module_names, "llvmlite", "numba", "numpy"})
RANDOM_MODULES = ("random", "_random", "numpy.random")
# numba copies a contiguous array up to this size. Compiled code reads any other array where it lies.
LARGEST_COPIED_BYTES = 10**6

# The packages that decide how compiled code lays out and reaches the world.
ENGINE = "kernels", "compiler", "ecs", "app"

_CONSTANTS = (type(None), type(...), bool, int, float, complex, str, bytes, slice, np.generic, np.dtype, types.Type)


def is_built_in(function: object) -> bool:
    """Whether a function or class comes with ecosim, and so does not change while a process runs."""
    return str(getattr(function, "__module__", "")).startswith("ecosim.")


def is_from_library(value: object) -> bool:
    return _module_of(value).partition(".")[0] in LIBRARIES


@functools.cache
def _digest_of_files(*paths: Path) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in paths))


@functools.cache
def _digest_of_engine() -> str:
    package = Path(__file__).parents[1]
    return _digest_of_files(*sorted(path for folder in ENGINE for path in (package / folder).rglob("*.py")))


@functools.cache
def source_digest(*modules: str, also: str = "") -> str:
    """A digest of the text of these built-in modules, and of the engine's.

    Compiled code reaches methods through types and not through globals, so `Dependencies` cannot find them.
    """
    digests = [_digest_of_files(Path(str(sys.modules[name].__file__))) for name in modules]
    return xxhash.xxh3_64_hexdigest("".join([_digest_of_engine(), *digests, also]).encode())


class Dependencies:
    """All that a function reaches at this moment: its code, globals, closure and defaults, and those of its callees."""

    def __init__(self, function: Any, *, follows_functions: bool = False) -> None:
        """With `follows_functions`, plain functions and the methods of classes count as compiled along with it."""
        self._follows_functions = follows_functions
        # Every function that it reaches, itself included, and every name and text that those mention.
        self.functions: list[FunctionType] = []
        self.names: set[str] = set()
        # False if it reaches something that the fingerprint cannot identify in another process.
        self.cacheable = True
        # Whether it draws from `random` or `numpy.random`.
        self.draws_random_numbers = False
        # The functions that it calls which were made with numba's own decorators, innermost first.
        self.numba_functions: list[Any] = []
        # The arrays that compiled code holds a copy of, by name.
        self.copied_arrays: dict[str, Any] = {}
        self._checks: list[tuple[str, Callable[[], bool]]] = []
        self._seen: dict[int, int] = {}
        self._hash = xxhash.xxh3_128()
        if isinstance(function, FunctionType):
            self._add_function(function)
        else:
            self._add_value("", function, (), built_in=False)
        self.fingerprint = self._hash.hexdigest()

    def changed(self) -> str | None:
        """The name of a variable that has been assigned or modified since, if there is one."""
        for name, is_unchanged in self._checks:
            if not is_unchanged():
                return name
        return None

    def _add_to_hash(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _is_new(self, thing: object) -> bool:
        """Whether this is the first visit to a function, class or module. They may refer to each other in circles."""
        is_new = id(thing) not in self._seen
        self._add_to_hash(self._seen.setdefault(id(thing), len(self._seen)))
        return is_new

    def _add_function(self, function: FunctionType) -> None:
        if not self._is_new(function):
            return
        self.functions.append(function)
        built_in, names = is_built_in(function), tuple(dict.fromkeys(self._add_code(function.__code__)))
        self._add_variables(function.__globals__, names, built_in)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if not built_in:
                self._watch_cell(name, cell)
            self._add_value(name, cell.cell_contents, names, built_in)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        self._add_value("a default argument", defaults, names, built_in)

    def _add_code(self, code: CodeType) -> Iterator[str]:
        """Hash the code, and yield the names that it uses. Its file is left out, so that a copy shares its cache."""
        self._hash.update(code.co_code + code.co_exceptiontable + code.co_linetable)
        self.names.update(code.co_names, (each for each in code.co_consts if isinstance(each, str)))
        self._add_to_hash(code.co_qualname, code.co_names, code.co_varnames, code.co_argcount, code.co_flags)
        yield from code.co_names
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._add_code(constant)
            else:
                self._add_to_hash(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)

    def _add_variables(self, variables: Mapping[str, Any], names: tuple[str, ...], built_in: bool) -> None:
        """Hash the variables of these names. `names` also holds attributes, so one may be added that is never read."""
        for name in names:
            if name in variables:
                if not built_in:
                    self._watch_variable(variables, name)
                self._add_value(name, variables[name], names, built_in)

    def _add_value(self, name: str, value: Any, names: tuple[str, ...], built_in: bool) -> None:
        self._add_to_hash(name, type(value).__name__)
        if isinstance(value, type) and issubclass(value, enum.Enum):
            self._add_to_hash([(member.name, member.value) for member in value])
        elif isinstance(value, (*_CONSTANTS, enum.Enum)):
            # NumPy's print options can round the text of its numbers.
            self._add_to_hash(value.tobytes() if isinstance(value, np.generic) else value)
        elif isinstance(value, tuple):
            self._add_to_hash(len(value), getattr(value, "_fields", ()))
            for item in value:
                self._add_value(name, item, names, built_in)
        elif isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_field_defaults"):
            self._add_to_hash(value.__name__, vars(value).get("_fields"), value._field_defaults)
        elif isinstance(value, np.ndarray):
            self._add_array(name, value, built_in)
        elif isinstance(value, ModuleType):
            self._add_module(value, names)
        elif isinstance(function := getattr(value, "py_func", None) or getattr(value, "_defn", None), FunctionType):
            self._add_compiled(value, function)
        elif (module := _module_of(value)).partition(".")[0] in LIBRARIES and hasattr(value, "__name__"):
            self._add_to_hash(module, value.__name__)
            self.draws_random_numbers |= module.startswith(RANDOM_MODULES)
        elif isinstance(value, FunctionType) and (built_in or self._follows_functions):
            self._add_function(value)
        elif isinstance(value, type) and is_built_in(value):
            self._add_to_hash(value.__name__, source_digest(value.__module__))
        elif isinstance(value, type) and self._follows_functions:
            self._add_class(value)
        elif is_built_in(value) and hasattr(value, "__wrapped__"):
            self._add_to_hash(value.__name__, source_digest(value.__module__))  # it has instructions of its own
        elif built_in:
            self._add_to_hash(str(value))  # such as one of LLVM's types, in an intrinsic
        else:
            self._add_to_hash(id(value))
            self.cacheable = False

    def _add_compiled(self, compiled: Any, function: FunctionType) -> None:
        """Hash a kernel, another function that numba compiles, or an intrinsic."""
        self._add_to_hash(vars(compiled).get("targetoptions"), vars(compiled).get("locals"))
        self._add_function(function)
        if isinstance(compiled, Dispatcher) and not is_built_in(function) and compiled not in self.numba_functions:
            self.numba_functions.append(compiled)

    def _add_class(self, kind: type) -> None:
        for base in filter(self._is_new, kind.__mro__[:-1]):
            self._add_to_hash(base.__name__, fields := vars(base).get("__fields__", {}))
            self._add_to_hash([field.choices for field in fields.values()])
            if is_built_in(base):
                self._add_to_hash(source_digest(base.__module__))
                continue
            for name, member in vars(base).items():
                is_property = isinstance(member, property)
                for function in (member.fget, member.fset) if is_property else (getattr(member, "py_func", member),):
                    if isinstance(function, FunctionType) and name != "__init__":
                        self._add_to_hash(name)
                        self._add_function(function)

    def _add_array(self, name: str, array: Any, built_in: bool) -> None:
        self._add_to_hash(array.dtype, array.shape, array.strides)
        if array.nbytes > LARGEST_COPIED_BYTES or not array.flags.forc:
            self._add_to_hash(id(array))
            self.cacheable = False
            return
        self._hash.update(content := array.tobytes())
        if not built_in:
            self.copied_arrays[name] = array
            self._checks.append((name, lambda: array.tobytes() == content))

    def _add_module(self, module: ModuleType, names: tuple[str, ...]) -> None:
        if module.__name__.partition(".")[0] in LIBRARIES:
            self._add_to_hash(module.__name__)
            is_random = module.__name__.startswith(RANDOM_MODULES) or (module is np and "random" in names)
            self.draws_random_numbers |= is_random
        elif self._is_new(module):
            self._add_variables(vars(module), names, built_in=False)
            del self._seen[id(module)]  # another function may read other variables of it

    def _watch_variable(self, variables: Mapping[str, Any], name: str) -> None:
        value = variables[name]
        self._checks.append((name, lambda: variables.get(name) is value))

    def _watch_cell(self, name: str, cell: CellType) -> None:
        value = cell.cell_contents
        self._checks.append((name, lambda: cell.cell_contents is value))


def _module_of(value: Any) -> str:
    """The name of the module that a value comes from. A ufunc, or a method such as `random.random`, may name none."""
    return getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
