"""Quoting the commands that messages suggest, so that they work in sh, PowerShell 5.1 and cmd.exe, and the advice on
installing a missing extra.
"""

import re
import shlex
import sys
from pathlib import PurePath

_NEEDS_NO_QUOTES = re.compile(r"[\w./:=+-]+")
# What sh or PowerShell interprets even between double quotes. PowerShell takes curly quotes for straight ones.
_SPECIAL_BETWEEN_DOUBLE_QUOTES = re.compile(r'["$`\u201c-\u201e]|\\\\|\\$')


def command_line(*words: object) -> str:
    """The words as one command for the user to type, such as `ecosim report "my results"`.

    Pass a path as a `Path`, and a TOML string in single quotes, since PowerShell 5.1 drops double quotes.
    """
    return " ".join(_quoted(_path_text(word) if isinstance(word, PurePath) else str(word)) for word in words)


def _path_text(path: PurePath) -> str:
    """A path as text that every shell leaves alone.

    Windows accepts forward slashes, and no shell alters them. A leading hyphen would make the path an option.
    """
    text = path.as_posix()
    return f"./{text}" if text.startswith("-") else text


def _quoted(word: str) -> str:
    """A word in double quotes if it needs them, since those are the only kind that all three shells know.

    A word that double quotes cannot protect has no spelling that suits all three. It is written for this system's usual
    shell.
    """
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if sys.platform != "win32":
        special = _SPECIAL_BETWEEN_DOUBLE_QUOTES.search(word) or "!" in word  # bash and zsh recall history with "!"
        return shlex.quote(word) if special else f'"{word}"'
    if not _SPECIAL_BETWEEN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    # PowerShell doubles a quote of either shape, and 5.1 leaves it to us to escape a double quote for the program.
    escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", escaped) + "'"


def how_to_install(extra: str) -> str:
    """The end of a message about a missing extra. It gives two commands, since uv's environments have no pip."""
    source = f".[{extra}]"
    with_uv, with_pip = command_line("uv", "tool", "install", source), command_line("pip", "install", source)
    return f"in ecosim's folder, run `{with_uv}` or `{with_pip}`"
