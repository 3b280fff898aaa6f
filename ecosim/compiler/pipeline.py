"""numba's compiler pipeline, with one more pass that rewrites a function before its types are inferred.

- A plain function that it names becomes a `Routine`, so that helpers need no decorator.
- `Vector(x, y)` always makes a vector of floats.
- An assignment to an attribute, or to a part of one, is left to the object's type. So `body.position[0] = 1` can write
  to a column, although `body.position` is a value.
- Users' code gets Python's arithmetic (arithmetic.py), is refused if numba would run it differently (unsupported.py),
  and cannot read a variable that was never assigned (unassigned.py).
"""

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, cast

from numba import types
from numba.core import compiler, errors, interpreter, ir, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.registry import cpu_target

from ecosim.compiler.aliasing import TaggingLowering
from ecosim.compiler.arithmetic import REPLACEMENTS, distance
from ecosim.compiler.dependencies import is_from_library
from ecosim.compiler.guards import GuardedLowering
from ecosim.compiler.object_types import ObjectType
from ecosim.compiler.routines import Routine, native, routine
from ecosim.compiler.unassigned import check_reads
from ecosim.compiler.unsupported import ARGUMENT_CHECKS, check_code, check_global
from ecosim.compiler.vector import Vector, new_vector


def _define_assignment(this: Any, name: Any, index: Any, value: Any) -> Any:
    """Define `this.name = value` or `this.name[index] = value`. An `index` that is text means `this.name.index`."""
    target, attribute = this.type if isinstance(this, types.Optional) else this, name.literal_value
    assign = None
    if isinstance(target, ObjectType):
        assign = target.setter(attribute, value) if index == types.none else None
        assign = assign or target.assignment(attribute, index, value)
    assign = assign or _usual_assignment(target, attribute, index, value)

    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        assign(context, builder, values[0], values[2], values[3])
        return context.get_dummy_value()

    return types.none(target, name, index, value), generate


def _usual_assignment(this: Any, name: str, index: Any, value: Any) -> Any:
    typing = cpu_target.typing_context
    inner = index != types.none and typing.resolve_getattr(this, name)
    if not inner:
        signature = typing.resolve_setattr(this, name, value)
    elif isinstance(index, types.StringLiteral) and not isinstance(inner, types.DictType | types.Record):
        signature = typing.resolve_setattr(inner, index.literal_value, value)
    else:
        signature = typing.resolve_function_type(operator.setitem, (inner, index, value), {})
    if signature is None:
        raise errors.TypingError(f"it cannot assign to {name}")

    def assign(context: Any, builder: Any, holder: Any, key: Any, given: Any) -> None:
        given = context.cast(builder, given, value, signature.args[-1])
        holder = context.get_getattr(this, name)(context, builder, this, holder, name) if inner else holder
        if len(signature.args) == 2:
            context.get_setattr(index.literal_value if inner else name, signature)(builder, (holder, given))
        else:
            key = context.cast(builder, key, index, signature.args[1])
            context.get_function(typing.resolve_value_type(operator.setitem), signature)(builder, (holder, key, given))
        if inner and context.enable_nrt:
            context.nrt.decref(builder, inner, holder)

    return assign


@native(_define_assignment)
def _assign(this: Any, name: str, index: Any, value: Any) -> None:
    raise NotImplementedError("only compiled code calls this")


class _Rewriter:
    """Rewrites the statements of one function, in numba's intermediate form."""

    def __init__(self, function_ir: Any, callees: dict[FunctionType, Routine], guarded: bool) -> None:
        self._ir, self._callees, self._guarded = function_ir, callees, guarded
        self._added: list[Any] = []

    def _definition(self, variable: Any) -> Any:
        with suppress(KeyError):
            return self._ir.get_definition(variable)
        return None

    def _constant(self, expression: Any) -> Any:
        """The value of a global, or of an attribute of a module."""
        if isinstance(expression, ir.Global | ir.FreeVar):
            return expression.value
        if isinstance(expression, ir.Expr) and expression.op == "getattr":
            module = self._constant(self._definition(expression.value))
            return getattr(module, expression.attr, None) if isinstance(module, ModuleType) else None
        return None

    def rewrite(self, block: Any) -> Iterator[Any]:
        self._scope = block.scope
        for statement in block.body:
            self._loc = statement.loc
            if isinstance(statement, ir.Assign):
                statement.value = self._expression(statement.value)
            elif isinstance(statement, ir.SetAttr | ir.SetItem):
                statement = self._assignment(statement)
            yield from (*self._added, statement)
            self._added.clear()

    def _variable(self, expression: Any) -> Any:
        self._added.append(ir.Assign(expression, self._scope.redefine("$added", self._loc), self._loc))
        return self._added[-1].target

    def _call(self, callee: Any, *arguments: Any) -> Any:
        callee = routine(callee) if isinstance(callee, FunctionType) else callee
        return ir.Expr.call(self._variable(ir.Global("callee", callee, self._loc)), arguments, (), self._loc)

    def _expression(self, expression: Any) -> Any:
        value, op = self._constant(expression), getattr(expression, "op", None)
        if isinstance(value, FunctionType) and not is_from_library(value):
            return ir.Global(value.__name__, routine(value, self._callees), self._loc)
        if op == "call" and self._constant(self._definition(expression.func)) is Vector and not expression.kws:
            expression.func = self._variable(ir.Global("Vector", new_vector, self._loc))
        elif self._guarded and value is not None:
            check_global(name := expression.attr if op else expression.name, value, self._loc)
            if value is math.dist:  # numba would refuse even its name
                return ir.Global(name, routine(cast(FunctionType, distance)), self._loc)
        elif self._guarded and op == "make_function":  # numba would compile it with no guards
            raise errors.TypingError(
                "it passes on a function that is defined within it; define that outside", self._loc
            )
        elif self._guarded:
            return self._as_in_python(expression, op)
        return expression

    def _as_in_python(self, expression: Any, op: str | None) -> Any:
        if op == "call" and not (expression.kws or expression.vararg):
            function, arguments = self._constant(self._definition(expression.func)), expression.args
        elif op in ("binop", "inplace_binop"):
            function, arguments = expression.fn, [expression.lhs, expression.rhs]
        elif op == "unary":
            function, arguments = expression.fn, [expression.value]
        else:
            return expression
        if not callable(function):
            return expression
        if replacement := REPLACEMENTS.get((function, len(arguments))):
            return self._call(replacement, *arguments)
        if check := ARGUMENT_CHECKS.get((function, len(arguments))) or ARGUMENT_CHECKS.get((function, None)):
            for argument in arguments:
                self._variable(self._call(check, argument))
        return expression

    def _assignment(self, statement: Any) -> Any:
        def text(name: str) -> Any:
            return self._variable(ir.Const(name, self._loc))

        holder = self._definition(statement.target)
        is_part = isinstance(holder, ir.Expr) and holder.op == "getattr" and statement.target.is_temp
        if is_part:
            index = statement.index if isinstance(statement, ir.SetItem) else text(statement.attr)
            call = self._call(_assign, holder.value, text(holder.attr), index, statement.value)
        elif isinstance(statement, ir.SetAttr):
            whole = self._variable(ir.Const(None, self._loc))
            call = self._call(_assign, statement.target, text(statement.attr), whole, statement.value)
        else:
            return statement
        return ir.Assign(call, self._scope.redefine("$added", self._loc), self._loc)


class _Interpreter(interpreter.Interpreter):  # type: ignore[misc]
    def _var_used_in_binop(self, name: str, expression: Any) -> bool:
        """This stops numba from dropping the temporary that a variable is assigned from, which `:=` uses again."""
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Translate(FunctionPass):  # type: ignore[misc]
    _name = "ecosim_translate"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        if state.pipeline.guarded:
            check_code(state.func_id.func, state.func_id.code)
        state.func_ir = _Interpreter(state.func_id).interpret(state.bc)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _Rewrite(FunctionPass):  # type: ignore[misc]
    _name = "ecosim_rewrite"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        function_ir = state.func_ir
        function_ir._definitions = build_definitions(function_ir.blocks)
        rewriter = _Rewriter(function_ir, state.pipeline.callees, state.pipeline.guarded)
        for block in function_ir.blocks.values():
            block.body = list(rewriter.rewrite(block))
        if state.pipeline.guarded:
            check_reads(function_ir, state.func_id.code)
        function_ir._definitions = build_definitions(function_ir.blocks)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lower(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "ecosim_plain_lowering"
    lowering_class = TaggingLowering


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerWithGuards(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "ecosim_lowering"
    lowering_class = GuardedLowering


def pipeline_for(callees: dict[FunctionType, Routine], guarded: bool) -> type:
    class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            self.callees, self.guarded = callees, guarded
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.add_pass_after(_Rewrite, untyped_passes.InlineClosureLikes)
            replaced = {untyped_passes.TranslateByteCode: _Translate}
            replaced |= {typed_passes.NativeLowering: _LowerWithGuards if guarded else _Lower}
            passes.passes = [(replaced.get(each, each), name) for each, name in passes.passes]
            passes.finalize()
            return [passes]

    return Pipeline
