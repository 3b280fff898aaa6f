"""The wording of why a mod's code cannot be compiled, and the hints for common mistakes.

numba's error messages, which run to pages, are reduced to one statement and one cause.
"""

import linecache
import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType

from ecosim.common.wording import shortened
from ecosim.compiler.dependencies import is_built_in, is_from_library

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_FILE_AND_LINE = re.compile(r'File "(.+)", line (\d+):')
# Each is a pattern in numba's message, and what to say instead. ecosim's own causes are kept as they are.
_CAUSES = (
    (r"setitem\(Vector|Vector\.[xy] can", "a Vector cannot be changed; write to its field, as in body.position.x = 1"),
    (r"(?m)(?:^|TypingError: )((?:it |the name |compiled code |a Vector |a gene |`).+)", r"\1"),
    (r"\w+ has no field or method .*|\w+ calls itself", r"\g<0>"),
    (r"[\w.]+ (?:cannot hold|can only be read|has no such part).*", r"\g<0>"),
    (r"Untyped global name '(\w+)': Cannot determine Numba type of <class 'type'>", r"it uses the class \1"),
    (r"Untyped global name '(\w+)': Cannot determine Numba type of <class '(?:\w+\.)*(\w+)'>", r"it uses \1, a \2"),
    (r"Untyped global name '(\w+)'", r"it uses \1, which numba does not know"),
    (r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", r"numba has no \2.\1"),
    (r"Use of unsupported NumPy function '([\w.]+)'", r"numba has no \1"),
    (r"All arguments must be Sets, got \((\w+), int64\)", r"it gives a \1 in place of an id, such as body.id"),
    (r"Cannot unify (\S+) and (\S+) for '([A-Za-z_]\w*)", r"\3 is sometimes a \1 and sometimes a \2"),
    (r"(?:Cannot unify|Can't unify return type)", "a value there can be of two types"),
    (r"setitem\(readonly array", "it writes to an array that compiled code can only read; pass that to bind"),
    (r">>> \w+\(IntEnum", "numba does not take an enum for a number there; write .value after it"),
    (r">>> length_of_iterator", "it makes an array from a comprehension over a query; use a `for` loop"),
    (r">>> (\w+)\((.*)\)", r"numba has no \1(\2)"),
    (r"Unknown attribute '(\w+)' of type (\w+)", r"numba knows no '\1' for a value of the type \2"),
    (r"Invalid use of \w+ class<\w+>\((\w+)\)", r"numba cannot make a \1 of a number; name the member"),
    (r"TypingError: (?!Failed in|No implementation)(.+)", r"\1"),
)
# numba's names for types, and Python's.
_TYPES = (
    (r"_[0-9a-f]{16}\b|<iv=.*?>|reflected ", ""),
    (r"Literal\[(\w+)\]\(.*?\)", r"\1"),
    (r"\b(float|int)64\b", r"\1"),
    (r"\bunicode_type\b", "str"),
    (r"\b(FloatLayer|IntLayer|BoolLayer)\b", "Layer"),
    (r"\bContextWithWalls\b", "Context"),
)
# Each is a pattern in a TypeError of a running system, and what to say instead.
_COMMON_MISTAKES = (
    (
        r"unsupported operand type\(s\) for &: '([A-Z]\w*)' and 'int'",
        r"it gives a \1 in place of an id, such as body.id",
    ),
    (r"expected ([A-Z]\w*), got None", r"its \1 is None; test an optional component with `if` before using it"),
)


class CannotCompileError(Exception):
    """numba cannot compile a function. The message is the cause, in words that a mod's author can act on."""

    def __init__(self, cause: str, file_and_line: tuple[str, int]) -> None:
        super().__init__(cause)
        self.file_and_line = file_and_line

    @property
    def statement(self) -> str:
        return shortened(linecache.getline(*self.file_and_line).strip(), 100)


def definition_line(function: FunctionType) -> tuple[str, int]:
    """The file and line of a function's `def`, which comes after any decorators."""
    file, line = function.__code__.co_filename, function.__code__.co_firstlineno
    while linecache.getline(file, line).lstrip().startswith("@"):
        line += 1
    return file, line


def explain_error(error: Exception, functions: Sequence[FunctionType]) -> CannotCompileError:
    """Find the cause and the user's line in numba's error. `functions` were being compiled, the outermost first."""
    message = _COLOURS.sub("", str(error))
    own = [each for each in functions if not (is_built_in(each) or is_from_library(each))] or functions[:1]
    files = {each.__code__.co_filename for each in own}
    lines = (
        (file, int(line))
        for shown, line in _FILE_AND_LINE.findall(message)
        for file in files
        if _is_same_file(shown, file)
    )
    causes = (found.expand(words) for pattern, words in _CAUSES if (found := re.search(pattern, message)))
    first_line = next((line for line in message.splitlines() if line and not line.startswith("Failed in")), "")
    cause = next(causes, first_line or type(error).__name__)
    for pattern, words in _TYPES:
        cause = re.sub(pattern, words, cause)
    return CannotCompileError(shortened(cause.rstrip(". "), 160), next(lines, definition_line(functions[0])))


def reword_common_mistake(error: BaseException) -> None:
    """Replace the message of an error that describes the engine's insides, and not the user's mistake."""
    if isinstance(error, StopIteration) and not error.args:  # as numba's min and max raise it
        error.args = ("min, max or next was given an empty sequence",)
    for pattern, words in _COMMON_MISTAKES if isinstance(error, TypeError) else ():
        if found := re.fullmatch(pattern, str(error)):
            error.args = (found.expand(words),)


def _is_same_file(shown: str, file: str) -> bool:
    """numba shows a path from the current folder, if that is shorter."""
    return Path(shown).resolve() == Path(file).resolve()
