"""Boiling numba's errors, which run to pages, down to a statement and a cause."""

import linecache
import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType

from ecosim.kernels.dependencies import is_built_in
from ecosim.wording import shortened

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "(.+)", line (\d+):')
# Each is a pattern in numba's message, and what to say instead.
_CAUSES = (
    (r"Untyped global name '(\w+)': Cannot determine Numba type of <class '(?:\w+\.)*(\w+)'>", r"it uses \1, a \2"),
    (r"Untyped global name '(\w+)'", r"it uses \1, which numba does not know"),
    (r"NameError: name '(\w+)' is not defined", r"the name \1 is not defined"),
    (r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", r"numba has no \2.\1"),
    (r"Use of unsupported NumPy function '([\w.]+)'", r"numba has no \1"),
    (r"Unknown attribute '(\w+)' of type (\w+)", r"numba knows no '\1' for a value of the type \2"),
    (r"\w+ has no field or method .*|\w+ calls itself", r"\g<0>"),
    (r"[\w.]+ (?:cannot hold|can only be read|has no such part).*", r"\g<0>"),
    (r"Cannot unify (\S+) and (\S+) for '([A-Za-z_]\w*)", r"\3 is sometimes a \1 and sometimes a \2"),
    (r"(?:Cannot unify|Can't unify return type)", "a value there can be of two types"),
    (r"opcode \(STORE_GLOBAL\)", "it assigns to a global variable"),
    (r"opcode \(IMPORT_NAME\)", "it imports a module; do that at the top of the file"),
    (r"setitem\(readonly array", "it writes to an array that compiled code can only read; pass that to bind"),
    (r"TypingError: (?!Failed in|No implementation)(.+)", r"\1"),
    (r">>> (\w+)\((.*)\)", r"numba has no \1 for \2"),
)


class CannotCompileError(Exception):
    """`place` is a file and a line."""

    def __init__(self, cause: str, place: tuple[str, int]) -> None:
        super().__init__(cause)
        self.place = place

    @property
    def statement(self) -> str:
        return shortened(linecache.getline(*self.place).strip(), 100)


def explained(error: Exception, functions: Sequence[FunctionType]) -> CannotCompileError:
    """`functions` are those that were being compiled, the outermost first."""
    message, codes = _COLOURS.sub("", str(error)), [function.__code__ for function in functions]
    files = {code.co_filename for code in codes if not _is_in_ecosim(code, functions)} or {codes[0].co_filename}
    places = ((file, int(line)) for shown, line in _PLACE.findall(message) for file in files if _is_same(shown, file))
    causes = (found.expand(words) for pattern, words in _CAUSES if (found := re.search(pattern, message)))
    first_line = next((line for line in message.splitlines() if line and not line.startswith("Failed in")), "")
    cause = re.sub(r"(Vector|Context)\w*_[0-9a-f]{16}", r"\1", next(causes, first_line or type(error).__name__))
    return CannotCompileError(
        shortened(cause.rstrip("."), 160), next(places, (codes[0].co_filename, codes[0].co_firstlineno))
    )


def _is_in_ecosim(code: object, functions: Sequence[FunctionType]) -> bool:
    return any(function.__code__ is code and is_built_in(function) for function in functions)


def _is_same(shown: str, file: str) -> bool:
    """numba shows a path from the current folder, if that is shorter."""
    return Path(shown).resolve() == Path(file).resolve()
