"""Arithmetic whose compiled form would otherwise differ from Python's in the last digit."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, errors
from numba.core.registry import cpu_target

from ecosim.compiling.routines import native

_NUMBER = ir.DoubleType()


def _call_c_pow(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_NUMBER, [_NUMBER, _NUMBER]), "pow")
    function.attributes.add("nobuiltin")
    return builder.call(function, values)


def _define_float_power(base: Any, exponent: Any) -> Any:
    return types.float64(types.float64, types.float64), _call_c_pow


def _define_power(base: Any, exponent: Any) -> Any:
    if all(isinstance(each, types.Float | types.Integer) for each in (base, exponent)) and (
        isinstance(base, types.Float) or isinstance(exponent, types.Float)
    ):
        return _define_float_power(base, exponent)
    typing = cpu_target.typing_context
    if (usual := typing.resolve_function_type(pow, (base, exponent), {})) is None:
        raise errors.TypingError(f"it raises {base} to a power")
    return usual, lambda context, builder, signature, values: context.get_function(pow, usual)(builder, values)


@native(_define_power)
def power(base: float, exponent: float) -> Any:
    """numba and LLVM turn `x ** 3` into multiplications, where Python calls C's `pow`."""
    return base**exponent


@native(_define_float_power)
def float_power(base: float, exponent: float) -> Any:
    """The same for `math.pow`."""
    return float(base) ** exponent
