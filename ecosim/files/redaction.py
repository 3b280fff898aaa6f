"""Keeps a file's text out of error messages when another file named it, as `extends` does, and not the user.

Such an error still says where and why the file is wrong. A world or an experiment may come from somebody else, and may
name any file on this machine. People paste errors into messages, so an error about such a file repeats none of its
text.
"""

import re

from ecosim.common.errors import SettingError, UnknownNameError

# The file's author chooses the keys in these tables, so they are private. In any other table, a key that is not refused
# as unknown is one of ecosim's.
_FREELY_NAMED = ("prefabs", "spawn", "landscape")
_ADVICE = "for details, run `ecosim check` on that file"


def redact_syntax_error(message: str) -> str:
    """tomllib's message, without the keys or characters that it quotes."""
    cause, _, place = message.rpartition(" (at ")
    if not place.startswith(("line ", "end of ")) or not cause:
        return "a number is too long"
    if cause.startswith("Cannot declare"):
        cause = "Cannot declare a table twice"
    elif not cause.startswith(("Expected", "Unescaped")):
        cause = re.split(r" ['\"(]", cause)[0]
    return f"{cause} (at {place}"


def redact_setting_error(error: SettingError, text: str, *, keys_checked: bool = True) -> SettingError:
    """The error with a line number of `text` in place of the value, and of any name that ecosim did not choose.

    `keys_checked` is False if the file's keys have not been compared with ecosim's yet. No key is shown then.
    """
    key, problem = _redacted_key_and_problem(error, text, keys_checked)
    # The name is not shown, but is kept so that the mod which defines it can be found.
    return (
        UnknownNameError(key, problem, error.name)
        if isinstance(error, UnknownNameError)
        else SettingError(key, problem)
    )


def _redacted_key_and_problem(error: SettingError, text: str, keys_checked: bool) -> tuple[str, str]:
    parts, problem = re.sub(r"\[\d+\]", "", error.key).split("."), error.problem
    line = f"line {_line_of(parts, text)}"
    if unknown := re.match(r"unknown key(?: or plugin)?(?:; did you mean '\w+'\?)?", problem):
        # A near miss of a plugin's own setting is a typing error in a world, and no secret.
        if problem.startswith("unknown key; did you mean") and parts[0] not in _FREELY_NAMED and len(parts) == 2:
            return error.key, f"on {line}, {unknown[0]}"
        return line, f"{unknown[0]} {_ADVICE}" if unknown[0].endswith("?") else f"{unknown[0]}; {_ADVICE}"
    wanted = re.search(r"(?<=, but )it should .*", problem.rpartition('"')[2])
    cause = wanted[0] if wanted else problem if problem.startswith(("is missing", "is nested")) else "it cannot be used"
    if not keys_checked:
        return line, f"{cause}; {_ADVICE}"
    key = ".".join(parts[: 1 if parts[0] in _FREELY_NAMED else 2])
    return key, f"on {line}, {cause}; {_ADVICE}"


def _line_of(parts: list[str], text: str) -> int:
    """The line on which a dotted key is set, found by searching for each part in turn. tomllib does not tell."""
    place = 0
    for part in parts:
        pattern = re.compile(rf"""(?m)(?:^|(?<=[\[{{,.]))[ \t"']*{re.escape(part)}[ \t"']*[=.\]]""")
        if found := pattern.search(text, place):
            place = found.end()
    return text.count("\n", 0, place) + 1


def redact_message(message: str, text: str) -> str:
    """A mod's message, with "..." for each quotation and each longer word that may come from `text`."""
    words = set(re.findall(r"\w+", text))

    def hide(found: re.Match[str]) -> str:
        return found[0] if words.isdisjoint(re.findall(r"\w+", re.sub(r"\\.", " ", found[0]))) else "..."

    return re.sub(r"\w{4,}", hide, re.sub(r"""(?<!\w)(?:'.*?'|".*?")(?!\w)""", hide, message))
