"""Reads and writes the file of a saved organism: its version, its layout and the limit on its size."""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ecosim.app.plugin_settings import OrganismPath
from ecosim.common.errors import InputError, SettingError
from ecosim.common.saving import whole_file
from ecosim.common.settings import Document, check, check_toml_value, plain, shown
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.protocols.saved_organism import SavedOrganism

VERSION_KEY = "ecosim_organism"
VERSION = 1
MAX_ORGANISM_BYTES = 4 * 2**20
_LINE_WIDTH = 100


def read_organism(path: str | Path) -> SavedOrganism:
    """Read the file of a saved organism. A file that is not one, or is wrong, raises `InputError`.

    Whether it fits a world is checked when it is put into one.
    """
    path = Path(path)
    text = read_text(path, max_bytes=MAX_ORGANISM_BYTES)
    # A stranger's world may name any file, so nothing is quoted from one until it says that it is an organism.
    if not re.search(rf"(?m)^[ \t\"']*{VERSION_KEY}\b", text):
        raise InputError(f"{path}: it is not a saved organism, whose file begins with {VERSION_KEY} = {VERSION}")
    document = parse_toml(text, str(path), private=True)
    if (version := document.pop(VERSION_KEY, None)) is None:
        raise InputError(f"{path}: {VERSION_KEY}: it should come before the first table")
    if type(version) is not int or version != VERSION:
        advice = "; a later version of ecosim may read it" if type(version) is int and version > VERSION else ""
        raise InputError(f"{path}: {VERSION_KEY}: found {shown(version)}, but it should be {VERSION}{advice}")
    try:
        name = path.name.encode(errors="replace").decode()
        organism: SavedOrganism = check(SavedOrganism, check_toml_value(document, "") | {"name": name}, "")
    except SettingError as error:
        raise InputError(f"{path}: {error.reason if error.key else error.problem}") from None
    return organism


def organism_bytes(organism: SavedOrganism) -> bytes:
    """The contents of an organism's file. One that would be too large to read is refused."""
    keys = {VERSION_KEY: VERSION} | {key: value for key, value in plain(organism).items() if value and key != "name"}
    content = "".join(f"{line}\n" for line in _lines(keys)).encode(errors="replace")
    if len(content) > MAX_ORGANISM_BYTES:
        size = len(content) / 2**20
        raise InputError(f"its file would be {size:,.1f} MiB, but the limit is {MAX_ORGANISM_BYTES >> 20} MiB")
    return content


def write_organism(organism: SavedOrganism, path: str | Path, *, overwrite: bool = False) -> None:
    content = organism_bytes(organism)
    with whole_file(Path(path), overwrite=overwrite) as file:
        file.write(content)


def _lines(keys: Document) -> Iterator[str]:
    """tomlkit would put a thousand links on one line, and takes seconds over long lists."""
    yield from (f"{key} = {_value(value)}" for key, value in keys.items() if not isinstance(value, dict))
    for name, table in keys.items():
        if isinstance(table, dict):
            yield f"\n[{name}]"
            yield from (f"{_key(key)} = {_value(value)}" for key, value in table.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _inline(name)


def _inline(value: Any) -> str:
    """JSON's numbers, texts and lists are TOML's too, but for the character DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_value(each)}' for key, each in value.items())} }}"
    if not isinstance(value, list) or len(_inline(value)) <= _LINE_WIDTH:
        return _inline(value)
    if all(isinstance(each, int | float) for each in value):
        rows = textwrap.wrap(f"{_inline(value)[1:-1]},", _LINE_WIDTH, break_on_hyphens=False)
    else:
        rows = [f"{_inline(each)}," for each in value]
    return "[\n" + "".join(f"    {row}\n" for row in rows) + "]"


def organism_paths(keys: Document) -> Iterator[OrganismPath]:
    """Each path of an organism's file in `[spawn]` and `[[events]]`. The keys have not been checked yet."""
    groups = {f"{key}.introduce": _within(event, "introduce") for key, event in _entries("events", keys.get("events"))}
    if isinstance(spawn := keys.get("spawn"), dict):
        for prefab, entry in spawn.items():
            groups |= {f"spawn.{prefab}": entry, **dict(_entries(f"spawn.{prefab}", entry))}
    for key, group in groups.items():
        if isinstance(_within(group, "saved"), str):
            yield OrganismPath(f"{key}.saved", group, "saved")


def _entries(key: str, value: object) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        yield from ((f"{key}[{number}]", each) for number, each in enumerate(value))
    elif isinstance(value, dict):
        yield from ((f"{key}.{name}", each) for name, each in value.items())


def _within(table: object, key: str) -> Any:
    return table.get(key) if isinstance(table, dict) else None
