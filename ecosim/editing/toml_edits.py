"""Writes the editor's changes into a TOML text, keeping its comments and layout, and lays out any new
tables and lists.
"""

import difflib
import re
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable

from ecosim.common.errors import InputError
from ecosim.common.settings import Document
from ecosim.files.toml_text import parse_toml

BYTE_ORDER_MARK = "\ufeff"


def keys_of(text: str, origin: str) -> Document:
    return parse_toml(text.removeprefix(BYTE_ORDER_MARK), origin)


def rewrite_toml(text: str, keys: Document, origin: str) -> str:
    """A text that holds `keys`, with the comments, order, line ends and byte-order mark of `text`."""
    old, body = keys_of(text, origin), text.removeprefix(BYTE_ORDER_MARK)
    if _same(old, keys):
        return text
    lines = re.findall(r"[^\n]*\n|[^\n]+", body)
    # A table with a heading cannot always go among dotted keys, but one in braces can.
    for headings in (True, False):
        with suppress(TOMLKitError, ValueError):
            document = tomlkit.parse("".join(_without_line_end(line) + "\n" for line in lines))
            _change_table(document, old, keys, headings)
            _restore_comments_above_headings(
                [*map(_without_line_end, lines)], new := document.as_string().removesuffix("\n").split("\n")
            )
            result = text[: len(text) - len(body)] + _with_old_line_ends(lines, new)
            if _same(keys_of(result, origin), keys):
                return result
    raise InputError(f"{origin}: this change cannot be written without spoiling the file's layout")


def _same(one: Any, other: Any) -> bool:
    """Compare as == does, except that true does not equal 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[name], other[name]) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _change_table(table: Any, old: Document, new: Document, headings: bool) -> None:
    headings = headings and not isinstance(table, InlineTable)
    for name, value in new.items():
        if name not in old:
            table[name] = _new_item(value, headings)
        elif not _same(old[name], value):
            _change(table, name, old[name], value, headings)
    for name in old.keys() - new.keys():
        del table[name]


def _change(holder: Any, place: str | int, old: Any, new: Any, headings: bool) -> None:
    item = holder[place]
    if isinstance(old, dict) and isinstance(new, dict) and (new or isinstance(item, InlineTable)):
        _change_table(item, old, new, headings)
    elif isinstance(old, list) and isinstance(new, list) and (new or not isinstance(item, AoT)):
        _change_list(item, old, new)
        if (
            not isinstance(item, AoT)
            and _needs_several_lines(new)
            and len(new) > len(old)
            and "\n" not in item.as_string()
        ):
            item.multiline(True)
    else:
        holder[place] = _new_item(new, headings and isinstance(old, dict))


def _change_list(array: Any, old: list[Any], new: list[Any]) -> None:
    """Entries are changed where they stand, so that each keeps its comment."""
    headings, shorter = isinstance(array, AoT), min(len(old), len(new))
    first = next((index for index in range(shorter) if not _same(old[index], new[index])), shorter)
    tail = next((count for count in range(shorter - first) if not _same(old[~count], new[~count])), shorter - first)
    for index in range(first, shorter - tail):
        if not _same(old[index], new[index]):
            _change(array, index, old[index], new[index], headings=False)
    for index in reversed(range(shorter - tail, len(old) - tail)):
        del array[index]
    for index in range(shorter - tail, len(new) - tail):
        array.insert(index, _new_item(new[index], headings))


def _needs_several_lines(values: list[Any]) -> bool:
    return len(values) > 1 and isinstance(values[0], dict | str)


def _new_item(value: Any, headings: bool) -> Any:
    """A tomlkit item for a new value. With `headings` a table gets a [heading], and otherwise braces."""
    if headings and isinstance(value, dict):
        table = tomlkit.table(bool(value) and all(isinstance(each, dict) for each in value.values()))
        for name, each in value.items():
            table[name] = _new_item(each, headings)
        return table
    if isinstance(value, list) and _needs_several_lines(value):
        return tomlkit.value("[\n" + "".join(f"    {_inline(each)},\n" for each in value) + "]")
    return tomlkit.value(_inline(value))


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{tomlkit.key(name).as_string()} = {_inline(each)}" for name, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())


def _without_line_end(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r")


def _with_old_line_ends(old: list[str], new: list[str]) -> str:
    """Join the new lines. An unchanged line keeps its own line end, and any other gets the more common one."""
    end = "\r\n" if 2 * sum(line.endswith("\r\n") for line in old) > sum(line.endswith("\n") for line in old) else "\n"
    result: list[str] = []
    for kind, first, stop, new_first, new_stop in difflib.SequenceMatcher(
        None, [*map(_without_line_end, old)], new
    ).get_opcodes():
        result += old[first:stop] if kind == "equal" else new[new_first:new_stop]
    joined = "".join(line if line.endswith("\n") else line + end for line in result)
    return joined if not old or old[-1].endswith("\n") else _without_line_end(joined)


def _restore_comments_above_headings(old: list[str], new: list[str]) -> None:
    """Move the comments that stood above a heading back there, in the list `new`.

    tomlkit takes them for the end of the table before. It drops them with that table, and adds new keys below them.
    """
    for heading, line in enumerate(old):
        first = heading
        while line.lstrip().startswith("[") and first and old[first - 1].lstrip().startswith("#"):
            first -= 1
        if not (comments := old[first:heading]) or old.count(line) != 1 or new.count(line) != 1:
            continue
        places = [at for at in range(new.index(line)) if new[at : at + len(comments)] == comments]
        if places and new.count(comments[0]) >= old.count(comments[0]):
            del new[places[-1] : places[-1] + len(comments)]
        at = new.index(line)
        new[at:at] = comments
