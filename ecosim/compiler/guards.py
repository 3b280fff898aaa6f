"""The guards in users' compiled code, which give a failure its line and decide how often a long loop checks for an
interruption.
"""

import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any

import llvmlite.binding
import xxhash
from llvmlite import ir as llvm
from numba.core import cgutils, errors, ir

from ecosim.compiler.aliasing import TaggingLowering
from ecosim.compiler.packing import WORD
from ecosim.compiler.structs import call_python

# Loops stop to let Python handle Ctrl-C after this many iterations in all, which take a few milliseconds.
ITERATIONS_BETWEEN_CHECKS = 2**20
_LINE_BITS = 20


class _Watchdog:
    """The Python object that long compiled loops call now and then, so that they can be stopped.

    The call alone lets the main thread handle Ctrl-C. Another thread stops once its id is in `stopped_threads`.
    """

    def __init__(self) -> None:
        self.stopped_threads: set[int] = set()
        self._checks: list[Callable[[], None]] = []

    def check(self) -> None:
        if threading.get_ident() in self.stopped_threads:
            raise KeyboardInterrupt
        for check in self._checks:
            check()

    @contextmanager
    def checking(self, check: Callable[[], None]) -> Iterator[None]:
        """Within this block, long loops on any thread call `check` now and then. It can end one by raising."""
        self._checks = [*self._checks, check]
        try:
            yield
        finally:
            self._checks = [each for each in self._checks if each is not check]


watchdog = _Watchdog()

# Compiled code finds these by name, so that it holds no address and can be cached.
_GLOBALS = {"failed_at": ctypes.c_int64(), "rounds": ctypes.c_int64(), "watchdog": ctypes.c_int64(id(watchdog))}
for _name, _word in _GLOBALS.items():
    llvmlite.binding.add_symbol(f"ecosim_{_name}", ctypes.addressof(_word))


def _global(builder: Any, name: str) -> Any:
    return builder.module.globals.get(f"ecosim_{name}") or llvm.GlobalVariable(builder.module, WORD, f"ecosim_{name}")


def source_location(code: CodeType, line: int) -> int:
    """Encode a line of a function as one number, which stays the same if the function is moved or copied."""
    identity = xxhash.xxh3_64_intdigest(code.co_qualname.encode() + code.co_code + code.co_linetable)
    return (identity >> (_LINE_BITS + 1) << _LINE_BITS) + max(line - code.co_firstlineno, 0)


def find_source_line(location: int, functions: Iterable[FunctionType]) -> tuple[str, int] | None:
    """Decode a `source_location` into a file and a line, if it lies in one of these functions."""
    for code in (function.__code__ for function in functions):
        if 0 <= (lines := location - source_location(code, 0)) < 2**_LINE_BITS:
            return code.co_filename, code.co_firstlineno + lines
    return None


def take_failure_location() -> int:
    """Return and clear the innermost location in users' code that the latest exception passed through, or 0."""
    location, _GLOBALS["failed_at"].value = _GLOBALS["failed_at"].value, 0
    return location


def current_location(builder: Any) -> int:
    """The location that is being compiled, or 0 in code that has no guards."""
    return getattr(builder, "source_location", 0)


class GuardedLowering(TaggingLowering):
    """Generates the code of a user's function, with the guards."""

    def lower_inst(self, statement: Any) -> None:
        self.builder.source_location = location = source_location(self.func_ir.func_id.code, statement.loc.line)
        blocks, first = self.function.blocks, self.builder.block
        known = len(blocks)
        if isinstance(statement, ir.Jump | ir.Branch) and min(statement.get_targets()) <= self._label:
            self._count_iteration()
        try:
            super().lower_inst(statement)
        except errors.TypingError as error:  # it does not know its line
            raise errors.TypingError(str(error), loc=statement.loc) from error
        # Any other way out of the function is an exception, so noting the line costs nothing until there is one.
        for block in () if isinstance(statement, ir.Return) else [first, *blocks[known:]]:
            if isinstance(block.terminator, llvm.Ret):
                with self.builder.goto_block(block):
                    inner = self.builder.load(failed_at := _global(self.builder, "failed_at"))
                    is_noted = cgutils.is_not_null(self.builder, inner)
                    self.builder.store(self.builder.select(is_noted, inner, WORD(location)), failed_at)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        self._label = next(label for label, each in self.blocks.items() if each is block)

    def _count_iteration(self) -> None:
        """Count a jump to an earlier block, which every loop has. There is one count, so that nested loops add up."""
        builder, counter = self.builder, _global(self.builder, "rounds")
        builder.store(rounds := builder.add(builder.load(counter), WORD(1)), counter)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", rounds, WORD(ITERATIONS_BETWEEN_CHECKS))):
            builder.store(WORD(0), counter)
            call_python(self.context, builder, builder.load(_global(builder, "watchdog")), "check", (), ())
