"""The kinds of function that compiled code can call.

A `Routine` is a plain function, which is compiled when compiled code first calls it. A `Native` has one body for
Python, and another that is written as LLVM instructions, because it works with addresses.
"""

import functools
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import errors
from numba.extending import lower_builtin, models, register_model

from ecosim.compiler.cache import KernelCache
from ecosim.compiler.dependencies import is_built_in, source_digest
from ecosim.compiler.kernel import Array

Function = TypeVar("Function", bound=Callable[..., Any])


class Callee:
    """Something that compiled code can call. It tells numba its signature, and where its code is."""

    def signature(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        raise NotImplementedError

    def implementation(self, signature: Any) -> Any:
        """The key under which numba finds the code for this signature."""
        raise NotImplementedError

    @property
    def _numba_type_(self) -> "CalleeType":
        return CalleeType(self)

    def emit(self, context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any], wanted: Any = None) -> Any:
        """Generate a call from hand-written instructions. The result is converted to the type `wanted`, if any."""
        signature = self.signature(context.typing_context, kinds, {})
        fitted = [context.cast(builder, *each) for each in zip(values, kinds, signature.args, strict=True)]
        result = context.get_function(self._numba_type_, signature)(builder, fitted)
        return context.cast(builder, result, signature.return_type, signature.return_type if wanted is None else wanted)


class CalleeType(types.Callable, types.Dummy):  # type: ignore[misc]
    """numba's type for a `Callee`. It holds no address, so code that passes a function around can still be cached."""

    def __init__(self, callee: Callee) -> None:
        self.callee = callee
        super().__init__(f"function {id(callee)}")

    def get_call_type(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        return self.callee.signature(context, arguments, named)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.callee.implementation(signature)


register_model(CalleeType)(models.OpaqueModel)


class DispatcherCallee(Callee):
    """A function that has one of numba's dispatchers, such as a kernel."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def signature(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        # numba would otherwise compile it again for each constant that it is given.
        arguments, named = [*map(types.unliteral, arguments)], {k: types.unliteral(v) for k, v in dict(named).items()}
        return self.dispatcher._numba_type_.get_call_type(context, tuple(arguments), named)

    def implementation(self, signature: Any) -> Any:
        return self.dispatcher.get_overload(signature.args)


class Routine(DispatcherCallee):
    """A plain function or method, compiled on demand.

    `callees` holds the routines of one compilation, by function, so that each is compiled only once.
    """

    def __init__(self, function: FunctionType, callees: dict[FunctionType, "Routine"], is_method: bool = False) -> None:
        from ecosim.compiler.pipeline import pipeline_for  # the pipeline makes routines of the functions it meets

        self.function, self._is_compiling = function, False
        guarded = not is_built_in(function)
        options = {
            "error_model": "python" if guarded else "numpy",
            "boundscheck": guarded,
            "forceinline": True,
            "no_cpython_wrapper": True,
            "no_cfunc_wrapper": True,
            # Counting references costs time, and a built-in method needs it only to return an array.
            "_nrt": guarded or not is_method or function.__annotations__.get("return") == Array,
        }
        super().__init__(numba.njit(pipeline_class=pipeline_for(callees, guarded), **options)(function))
        if is_method and not guarded:
            own_class = {"module": source_digest(function.__module__)}
            self.dispatcher._cache = KernelCache(function, options | own_class, follows_functions=True)

    def signature(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        if self._is_compiling:
            raise errors.TypingError(f"{self.function.__name__} calls itself")
        self._is_compiling = True
        try:
            return super().signature(context, arguments, named)
        finally:
            self._is_compiling = False


_BUILT_IN: dict[FunctionType, Routine] = {}


def routine(
    function: FunctionType, callees: dict[FunctionType, Routine] = _BUILT_IN, is_method: bool = False
) -> Routine:
    """The routine of a function. Users' functions get a new one for each `callees`, as their globals may change."""
    callees = _BUILT_IN if is_built_in(function) else callees
    if function not in callees:
        callees[function] = Routine(function, callees, is_method)
    return callees[function]


class Native(Callee):
    """A function with hand-written instructions for compiled code.

    `define(*types)` returns a signature and a code generator, as it does for numba's `intrinsic`.
    """

    def __init__(self, function: Callable[..., Any], define: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._define = function, define

        @lower_builtin(self, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
        def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            return define(*signature.args)[1](context, builder, signature, values)

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self._function, instance)

    def signature(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        return self._define(*arguments, **dict(named))[0]

    def implementation(self, signature: Any) -> Any:
        return self


def native(define: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a function other instructions for compiled code. Its own body is what Python runs."""

    def decorate(function: Function) -> Function:
        return cast(Function, Native(function, define))

    return decorate
