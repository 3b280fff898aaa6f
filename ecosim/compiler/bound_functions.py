"""numba's type for a plain function that is bound to a system's parameter, and is compiled into that system."""

import functools
from types import FunctionType
from typing import Any

from numba import types
from numba.extending import models, register_model

from ecosim.compiler.dependencies import Dependencies
from ecosim.compiler.packing import PackedType
from ecosim.compiler.routines import Callee, CalleeType, routine


class BoundFunctionType(CalleeType, PackedType):
    """The type says all that the function reaches, so its value takes no words, and an edit gives another type."""

    width = 0

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        types.Type.__init__(self, f"function {Dependencies(function, follows_functions=True).fingerprint}")

    @property
    def callee(self) -> Callee:  # type: ignore[override]
        """It is not an attribute, because the type is pickled for the processes that compile ahead."""
        return _routine_of(self)

    def unpack(self, context: Any, builder: Any, words: Any) -> Any:
        return context.get_dummy_value()


@functools.lru_cache(256)
def _routine_of(kind: BoundFunctionType) -> Callee:
    return routine(kind.function, {})


register_model(BoundFunctionType)(models.OpaqueModel)
