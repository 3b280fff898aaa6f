"""Making it an error to read a variable that was never assigned, as in Python. numba would make up a value."""

import dis
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

from numba import types
from numba.core import analysis, cgutils, ir

from ecosim.compiler.routines import Native


def check_reads(function_ir: Any, code: CodeType) -> None:
    """Give a flag to each variable that some path reads before assigning it, and test the flag at each read."""
    blocks = function_ir.blocks
    first = blocks[min(blocks)]
    # From Python 3.12 on, a comprehension reads its variable in order to put it back afterwards, assigned or not.
    borrowed = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_FAST_AND_CLEAR"}
    own = {*code.co_varnames, *code.co_cellvars} - borrowed
    doubtful = [name for name in sorted(_read_before_assigned(blocks)) if name.partition(".")[0] in own]
    flags = {name: first.scope.redefine("is_assigned", first.loc) for name in doubtful}
    for block in blocks.values():
        block.body = [each for statement in block.body for each in _with_flags(statement, flags, first.scope)]
    first.body[:0] = [ir.Assign(ir.Const(False, first.loc), flag, first.loc) for flag in flags.values()]


def _read_before_assigned(blocks: dict[int, Any]) -> set[str]:
    """The variables that are live as the function begins. numba's own analysis leaves out just these."""
    usage = analysis.compute_use_defs(blocks)
    live, has_grown = {label: set(names) for label, names in usage.usemap.items()}, True
    while has_grown:
        has_grown = False
        for label, block in reversed(blocks.items()):
            for target in block.terminator.get_targets():
                if added := live[target] - usage.defmap[label] - live[label]:
                    live[label] |= added
                    has_grown = True
    return live[min(blocks)]


def _with_flags(statement: Any, flags: dict[str, Any], scope: Any) -> Iterator[Any]:
    loc, read = statement.loc, [variable.name for variable in statement.list_vars()]
    assigned = statement.target.name if isinstance(statement, ir.Assign) else None
    if assigned:
        read.remove(assigned)
    for name in filter(flags.__contains__, read):
        check = scope.redefine("$check", loc)
        yield ir.Assign(ir.Global("check", _check_of(name.partition(".")[0]), loc), check, loc)
        yield ir.Assign(ir.Expr.call(check, [flags[name]], (), loc), scope.redefine("$checked", loc), loc)
    yield statement
    if assigned in flags:
        yield ir.Assign(ir.Const(True, loc), flags[assigned], loc)


def _check_of(name: str) -> Native:
    message = f"cannot access local variable '{name}' where it is not associated with a value"

    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(values[0])):
            context.call_conv.return_user_exc(builder, UnboundLocalError, (message,))
        return context.get_dummy_value()

    return Native(lambda is_assigned: None, lambda _: (types.none(types.boolean), generate))
