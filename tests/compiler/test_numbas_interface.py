"""What ecosim assumes about numba. If a new version fails one of these, start with the module that the test names."""

import numba
import numpy as np
import pytest
from numba.core import compiler, interpreter, typed_passes, untyped_passes

import ecosim
from ecosim.compiler.routines import routine
from ecosim.kernels import kernel


def test_the_pipeline_finds_the_passes_and_the_method_that_it_replaces():
    state = compiler.StateDict(flags=compiler.Flags(), func_ir=None)
    passes = [each for each, _ in compiler.DefaultPassBuilder.define_nopython_pipeline(state).passes]
    wanted = untyped_passes.TranslateByteCode, untyped_passes.InlineClosureLikes, typed_passes.NativeLowering
    assert [each for each in passes if each in wanted] == list(wanted)
    assert passes.index(untyped_passes.InlineClosureLikes) < passes.index(untyped_passes.MakeFunctionToJitFunction)
    assert callable(interpreter.Interpreter._var_used_in_binop)


def test_a_routine_is_called_from_numbas_own_functions_and_checks_its_indices():
    pick = routine(lambda values, index: values[index], {})
    call = numba.njit(lambda values, index: pick(values, index))
    assert call(np.arange(3), -1) == 2
    with pytest.raises(IndexError):
        call(np.arange(3), 3)


class Counter(ecosim.Struct):
    count: int = ecosim.shared(0)

    @ecosim.in_python
    def halved(self, number):
        if number % 2:
            raise LookupError(f"{number} is odd")
        return number // 2


def test_structs_can_call_python_without_the_gil_and_its_exception_passes_through():
    @kernel
    def add_half(counter, number):
        counter.count += counter.halved(number)

    add_half(counter := Counter(), 6)
    with pytest.raises(LookupError, match="7 is odd"):
        add_half(counter, 7)
    assert counter.count == 3
