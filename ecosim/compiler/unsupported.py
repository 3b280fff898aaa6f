"""The Python features that make a mod's function run uncompiled, such as `try` and formatting, and the advice for each.

numba would do them differently or not at all, so such a function runs as plain Python.
"""

import builtins
import dis
import inspect
import operator
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from numba import types
from numba.core import errors, ir

from ecosim.compiler.dependencies import Dependencies, is_from_library
from ecosim.compiler.object_types import ObjectType
from ecosim.compiler.routines import Native
from ecosim.compiler.vector import VECTOR

_FORMAT = "it formats a number as text"
# An exception that Python raises for compiled code cannot be caught there.
_INSTRUCTIONS = {
    "PUSH_EXC_INFO": "it has `try` or `with`; test with `if` instead",
    "STORE_GLOBAL": "it assigns to a global variable; keep that value in a field, or in an array that you bind",
    "IMPORT_NAME": "it imports a module; do that at the top of the file",
    "FORMAT_WITH_SPEC": _FORMAT,
}
_HAS_FORMAT_SPEC = 4


def check_code(function: FunctionType, code: CodeType) -> None:
    """Refuse unsupported statements. `code` is the function's own, or that of a function defined within it."""
    line = code.co_firstlineno
    # Python moves the code that handles an exception to the end, so the line is that of the first that it covers.
    covered = {entry.target: entry.start for entry in reversed(dis.Bytecode(code).exception_entries)}  # type: ignore[attr-defined]
    lines: dict[int, int] = {}
    for each in dis.get_instructions(code):
        line = lines[each.offset] = (each.positions and each.positions.lineno) or line
        cause = _INSTRUCTIONS.get(each.opname)
        if each.opname == "FORMAT_VALUE" and (each.arg or 0) & _HAS_FORMAT_SPEC:
            cause = _FORMAT
        elif each.opname == "LOAD_GLOBAL" and each.argval not in function.__globals__ | vars(builtins):
            cause = f"the name {each.argval} is not defined"
        elif each.opname == "STORE_DEREF" and each.argval in function.__code__.co_freevars:
            cause = f"it assigns to {each.argval}, which is outside it; keep that value in an array that you bind"
        elif inspect.iscode(each.argval) and each.argval.co_name == "<genexpr>":
            cause = "it has a generator expression; write a `for` loop instead"
        elif inspect.iscode(each.argval):
            check_code(function, each.argval)
        if cause:
            raise errors.TypingError(cause, loc=ir.Loc(code.co_filename, lines.get(covered.get(each.offset, -1), line)))


def check_global(name: str, value: Any, location: Any) -> None:
    """Refuse an unsupported value that the function reads from outside itself."""
    if isinstance(value, list | dict | set):
        kind = type(value).__name__
        raise errors.TypingError(f"it uses {name}, a {kind}; use numbers, tuples and NumPy arrays", loc=location)
    is_compiled_elsewhere = hasattr(value, "py_func") or is_from_library(value)
    if callable(value) and is_compiled_elsewhere and Dependencies((value,)).draws_random_numbers:
        raise errors.TypingError("it draws from `random` or `numpy.random`; use ctx.random() instead", loc=location)


def _only_if(is_allowed: Callable[[Any], bool], cause: str) -> Native:
    """A function that does nothing, but compiles only for some types of argument."""

    def define(kind: Any) -> Any:
        if not is_allowed(types.unliteral(kind)):
            raise errors.TypingError(cause)
        return types.none(kind), lambda context, *_: context.get_dummy_value()

    return Native(lambda value: None, define)


def _is_summed_alike(kind: Any) -> bool:
    """Whether `sum` gives Python's result. From 3.12 on, Python corrects rounding as it adds plain floats."""
    members = kind.types if isinstance(kind, types.BaseTuple) else [getattr(kind, "dtype", None)]
    return isinstance(kind, types.Array) or not any(isinstance(each, types.Float) for each in members)


def _is_printable(kind: Any) -> bool:
    members = kind.types if isinstance(kind, types.BaseTuple) else [getattr(kind, "type", kind)]
    return all(each == VECTOR or not isinstance(each, ObjectType) for each in members)


_as_text = _only_if(lambda kind: isinstance(kind, types.Integer | types.UnicodeType), _FORMAT)
_never_rounded = _only_if(lambda kind: False, "it rounds to some decimals; write round(x * 100) / 100 or the like")

# The check of each argument of a function, by that function and the number of its arguments, or None for any number.
ARGUMENT_CHECKS: dict[tuple[Any, int | None], Native] = {
    (str, None): _as_text,
    (repr, None): _as_text,
    (round, 2): _never_rounded,
    (print, None): _only_if(_is_printable, "it prints a whole component or object; print its fields instead"),
    (sum, None): _only_if(_is_summed_alike, "`sum` would round otherwise than Python; add the numbers in a `for` loop"),
    (operator.invert, None): _only_if(lambda kind: kind != types.boolean, "`~` makes a number of True; use `not`"),
}
