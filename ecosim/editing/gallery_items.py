"""What the gallery lists and in which order: its headings, the world that comes first, and how many drafts and files of
the user's it shows.

The items are unsaved work, the user's own files in a folder, and the shipped worlds and mods.
"""

import ast
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.editing.drafts import all_drafts
from ecosim.files import shipped
from ecosim.files.mods.discovery import built_in_plugins
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_file import read_world
from ecosim.protocols.editing import GalleryItem

USER_GROUP, DRAFT_GROUP = "In this folder", "Unsaved work"
FIRST_WORLD = "forage"
MAX_USER_ITEMS = 48
# The names of the shipped worlds that have drawing tools. A script in tools/docs writes the file, since loading every
# world to ask would take too long.
EDITABLE_WORLDS_FILE = shipped.PICTURES / "with_tools.txt"
_MAX_BYTES_PARSED = 200_000


def shipped_items() -> list[GalleryItem]:
    """The shipped worlds. The group of `FIRST_WORLD` comes first, and the other groups follow from large to small."""
    editable, items = read_text(EDITABLE_WORLDS_FILE).split(), []
    for name, path in shipped.worlds().items():
        keys, picture = read_world(path).document, shipped.PICTURES / f"{name}.webp"
        group = keys.get("group", "Other worlds")
        items.append(GalleryItem(path, name, keys.get("description", ""), group, name in editable, picture))
    sizes = Counter(each.group for each in items)
    first = next(each.group for each in items if each.name == FIRST_WORLD)
    return sorted(
        items,
        key=lambda each: (each.group != first, -sizes[each.group], each.group, each.name != FIRST_WORLD, each.name),
    )


def shipped_mod_descriptions() -> dict[str, str]:
    """The first line of each shipped mod's docstring, read without running the mod."""
    docstrings = {name: ast.get_docstring(ast.parse(read_text(path))) or "" for name, path in shipped.mods().items()}
    return {name: docstring.partition("\n")[0] for name, docstring in docstrings.items()}


def draft_items() -> list[GalleryItem]:
    """The worlds of which an editor has left a draft, if they can still be saved where they were."""
    newest: dict[Path, GalleryItem] = {}
    for draft in all_drafts():
        if os.path.isdir(draft.world.parent):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
            line = f"A draft. {_format_time(draft.written)}"
            newest.setdefault(draft.world, GalleryItem(draft.world, draft.world.name, line, DRAFT_GROUP, draft=True))
    return list(newest.values())[:MAX_USER_ITEMS]


def _format_time(seconds: float) -> str:
    return time.strftime("%d %B %Y, %H:%M", time.localtime(seconds))


def user_items(folder: Path) -> list[GalleryItem]:
    """The newest worlds and replays in a folder."""
    files = []
    with suppress(OSError):
        for path in folder.iterdir():
            with suppress(OSError):
                if path.suffix.lower() in (".toml", ".ecosim") and path.is_file():
                    files.append((path.stat(), path))
    items: list[GalleryItem] = []
    for status, path in sorted(files, key=lambda file: (-file[0].st_mtime, file[1]))[: 4 * MAX_USER_ITEMS]:
        when = _format_time(status.st_mtime)
        if path.suffix.lower() == ".ecosim":
            items.append(GalleryItem(path, path.name, f"A replay. {when}", USER_GROUP))
        elif not shipped.contains(path) and (status.st_size > _MAX_BYTES_PARSED or _may_be_world(path)):
            items.append(GalleryItem(path, path.name, f"A world. {when}", USER_GROUP, editable=True))
    return items[:MAX_USER_ITEMS]


def _may_be_world(path: Path) -> bool:
    """Whether a TOML file looks like a world. One that cannot be read counts, so that opening it says what is wrong."""
    try:
        keys = parse_toml(read_text(path), path.name)
    except InputError:
        return True
    return "world" not in keys and bool(keys.keys() & {"extends", "prefabs", "spawn", *built_in_plugins()})
