"""Telling LLVM which loads and stores cannot touch the same memory.

Every field is reached through a few addresses. Unless LLVM knows that a loop's stores leave those as they are, it loads
them again for each entity.
"""

from typing import Any

from llvmlite import ir
from numba.core import lowering

_ZERO = ir.Constant(ir.IntType(64), 0)


def _tag(access: Any, *path: str) -> Any:
    """Label a load or store with a path. Two accesses may overlap only if the path of one begins with the other's."""
    module = access.module
    node = module.add_metadata(["ecosim"])
    for name in path:
        node = module.add_metadata([name, node, _ZERO])
    access.set_metadata("tbaa", module.add_metadata([node, node, _ZERO]))
    return access


def tag_as_cell(access: Any, column: str) -> Any:
    """Label an access to a cell of this column. It may overlap an access to any array, which could be a view of it."""
    return _tag(access, "data", column)


def tag_as_address(access: Any) -> Any:
    """Label a load of a word that only Python writes, such as the address of a column."""
    return _tag(access, "address")


def tag_as_field(access: Any, name: str) -> Any:
    """Label an access to the numeric field of this name, in any struct."""
    return _tag(access, "field", name)


class TaggingLowering(lowering.Lower):  # type: ignore[misc]
    """Generates code as numba does, and labels numba's own stores.

    Those go to an array or a local variable, and never to a struct's words.
    """

    def lower_normal_function(self, descriptor: Any) -> None:
        super().lower_normal_function(descriptor)
        for block in self.function.blocks:
            for instruction in block.instructions:
                if isinstance(instruction, ir.StoreInstr) and "tbaa" not in instruction.metadata:
                    _tag(instruction, "data")
