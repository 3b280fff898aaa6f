"""Parses and writes TOML: the message for a syntax error, and how `--set KEY=VALUE` is read."""

import re
import tomllib
from typing import Any

from ecosim.common.errors import InputError
from ecosim.common.reading import BACKSLASH_ADVICE
from ecosim.common.settings import MAX_NESTING, Document, shown
from ecosim.files.redaction import redact_syntax_error

_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# tomllib's time and memory grow with the square of the parts in a dotted key.
_TOO_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_NESTING},}}+{_KEY_PART}[=\]]", re.MULTILINE)


def parse_toml(text: str, origin: str, *, private: bool = False) -> Document:
    """Parse TOML, or raise an `InputError` that begins with `origin`.

    If the text is `private`, that quotes none of it.
    """
    if found := _TOO_DEEP_KEY.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(f"{origin}: line {line}: a key is nested more than {MAX_NESTING} deep")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{origin}: it is nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        cause = redact_syntax_error(str(error)) if private else f"{error}{_excerpt_at_error(text, str(error))}"
        raise InputError(f"{origin}: it is not valid TOML: {cause}") from None


def _excerpt_at_error(text: str, message: str) -> str:
    """The text around the place where tomllib stopped, escaped so that a no-break space or a curly quote shows."""
    if not (place := re.search(r"at line (\d+), column (\d+)\)$", message)):
        return ""
    line, column = text.split("\n", int(place[1]))[int(place[1]) - 1], int(place[2])
    advice = f". {BACKSLASH_ADVICE}" if "\\" in line[max(column - 3, 0) : column] else ""
    return f", in {line[max(column - 30, 0) : column + 30]!a}{advice}"


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE as `--set` takes it. The value is read as TOML, or else as a bare word or path."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not all(key.split(".")):
        raise InputError(f"--set: found {shown(text)}, but it should be KEY=VALUE, such as food.count=80")
    try:
        return key, parse_toml(f"value = {value}", f"--set {key}")["value"]
    except InputError:
        if value.startswith(("[", "{", '"', "'")):
            raise
        return key, value


def to_toml(document: Document) -> str:
    import tomlkit

    return tomlkit.dumps(document)
