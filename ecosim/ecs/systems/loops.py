"""Compiling a system function into a loop over rows, which the driver calls by its address.

Every loop takes one argument, the context, which leads to all the others. So a loop depends only on the function and
on the types of its arguments: not on the prefab, the settings or the other systems.
"""

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import cgutils, errors

from ecosim.compiler import packing
from ecosim.compiler.cache import KernelCache
from ecosim.compiler.dependencies import Dependencies, is_built_in, source_digest
from ecosim.compiler.error_messages import explain_error
from ecosim.compiler.object_types import users_methods
from ecosim.compiler.routines import Native, native, routine
from ecosim.compiler.structs import call_by_address
from ecosim.ecs.systems.component_references import make_reference
from ecosim.ecs.systems.context import SystemCall
from ecosim.ecs.systems.matches import TABLE_BITS
from ecosim.ecs.table import Table
from ecosim.kernels import no_allocation, signed, span, unsigned


@dataclass(frozen=True)
class LoopSignature:
    """All that a compiled loop depends on, apart from the function itself.

    `arguments` holds numba's type for each parameter, and `own` says which are the running entity's components.
    """

    context: Any
    arguments: tuple[Any, ...]
    own: tuple[bool, ...]
    is_listed: bool
    # Whatever else the machine code depends on.
    variant: str


# By all that they were made from: those that this process has compiled or loaded.
_LOOPS: dict[str, Any] = {}


def dependencies_of(*parts: Any) -> Dependencies:
    """The dependencies of a function and its classes. Built-in ones never change, so they are found only once."""
    return (_built_in_dependencies if all(map(is_built_in, parts)) else _dependencies)(parts)


_dependencies = functools.partial(Dependencies, follows_functions=True)
_built_in_dependencies = functools.cache(_dependencies)


def _cache_key(dependencies: Dependencies, loop_signature: LoopSignature) -> dict[str, str]:
    return {"loop_signature": str(loop_signature), "reached": dependencies.fingerprint, "engine": source_digest()}


def needs_compiling(dependencies: Dependencies, loop_signature: LoopSignature) -> bool:
    cache_key = _cache_key(dependencies, loop_signature)
    return str(cache_key) not in _LOOPS and not KernelCache(None, cache_key).holds((loop_signature.context,))


def compiled_loop(function: FunctionType, dependencies: Dependencies, loop_signature: LoopSignature) -> int:
    """Compile or load the loop, and return its address. `dependencies` must cover the function and its components."""
    cache_key = _cache_key(dependencies, loop_signature)
    if (key := str(cache_key)) not in _LOOPS:
        dispatcher = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)(
            _loop(function, loop_signature)
        )
        if dependencies.cacheable:
            dispatcher._cache = KernelCache(None, cache_key)
        users_methods.clear()
        try:
            with warnings.catch_warnings(action="ignore", category=errors.NumbaWarning):
                dispatcher.compile((loop_signature.context,))
        except Exception as error:  # numba has no one class for all that it refuses
            raise explain_error(error, dependencies.functions) from error
        _LOOPS[key] = dispatcher.overloads[loop_signature.context,]
    return int(_LOOPS[key].library.get_pointer_to_function(_LOOPS[key].fndesc.llvm_func_name))


def _positional(function: FunctionType) -> FunctionType:
    """A copy that takes every argument by position."""
    code = function.__code__
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    return FunctionType(code, function.__globals__, function.__name__, None, function.__closure__)


def _loop(function: FunctionType, loop_signature: LoopSignature) -> Any:
    rule: Any = routine(_positional(function), {})
    is_listed = loop_signature.is_listed
    # An own component is packed as the number of its first column.
    packed = types.Tuple(
        [types.int64 if own else kind for kind, own in zip(loop_signature.arguments, loop_signature.own, strict=True)]
    )
    given = types.Tuple(loop_signature.arguments)

    def unpack(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        words = context.make_array(signature.args[0])(context, builder, values[0]).data
        return packing.unpack(context, builder, packed, words)

    def refer(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        arguments = [
            make_reference(context, builder, kind, values[1], value, values[2]) if own else value
            for kind, own, value in zip(
                given, loop_signature.own, cgutils.unpack_tuple(builder, values[0], len(given)), strict=True
            )
        ]
        return context.make_tuple(builder, given, arguments)

    read = Native(unpack, lambda words: (packed(words), unpack))
    at_row = Native(refer, lambda *_: (given(packed, Table.numba_type(), types.int64), refer))

    def for_each_entity(call: SystemCall) -> None:
        arguments, table = read(call.arguments), call.table
        for index in span(call.begin, call.end):
            row = call.listed.handles[index] >> TABLE_BITS if is_listed else signed(index)
            if not (table.dying and table.death_causes[row]):
                call.entity, call.row, call.draws = table.words[unsigned(row)], row, 0
                rule(*at_row(arguments, table, row))

    def once(call: SystemCall) -> None:
        call.draws = 0
        rule(*read(call.arguments))

    return for_each_entity if any(loop_signature.own) else once


def _define_entry(call: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        return call_by_address(context, builder, SystemCall.numba_type(), values[0], "loop_address")

    return types.none(call), generate


@native(_define_entry)
def enter_loop(call: SystemCall) -> None:
    """Run a system over the rows that the call names."""
    if call.loop_address:
        _enter_from_python(call)
    else:
        call.run_in_python()


@no_allocation
def _enter_from_python(call: SystemCall) -> None:
    enter_loop(call)
