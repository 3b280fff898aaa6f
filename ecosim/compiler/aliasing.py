"""Telling LLVM which loads and stores cannot touch the same memory.

Every field is reached through a few addresses. Unless LLVM knows that a loop's stores leave those as they are, it loads
them again for each entity.
"""

from typing import Any

from llvmlite import ir
from numba.core import lowering

_ZERO = ir.Constant(ir.IntType(64), 0)


def _tag(access: Any, *path: str) -> Any:
    """An access may overlap those whose path begins with its own, or the other way round, and no others."""
    module = access.module
    node = module.add_metadata(["ecosim"])
    for name in path:
        node = module.add_metadata([name, node, _ZERO])
    access.set_metadata("tbaa", module.add_metadata([node, node, _ZERO]))
    return access


def as_cell(access: Any, column: str) -> Any:
    """It is of a cell in this column. An array may be a view of any column."""
    return _tag(access, "data", column)


def as_address(access: Any) -> Any:
    """It is of a word that only Python writes, such as the address of a column."""
    return _tag(access, "address")


def as_field(access: Any, name: str) -> Any:
    """It is of the number that some struct calls by this name."""
    return _tag(access, "field", name)


class TaggingLowering(lowering.Lower):  # type: ignore[misc]
    """Any store that numba itself generates is to an array or a local variable, and never to a struct's words."""

    def lower_normal_function(self, descriptor: Any) -> None:
        super().lower_normal_function(descriptor)
        for block in self.function.blocks:
            for instruction in block.instructions:
                if isinstance(instruction, ir.StoreInstr) and "tbaa" not in instruction.metadata:
                    _tag(instruction, "data")
