"""What the gallery offers: unsaved work, the user's own files in a folder, and the shipped worlds and mods."""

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

OWN, UNSAVED = "In this folder", "Unsaved work"
FIRST = "forage"
MOST_OWN = 48
# tools/docs/pictures.py writes it. Loading every world to ask for its tools would take too long.
EDITABLE_WORLDS_FILE = shipped.PICTURES / "with_tools.txt"
_MOST_BYTES_PEEKED = 200_000


def shipped_items() -> list[GalleryItem]:
    """The group of the world to begin with comes first, and then the larger groups."""
    editable, exhibits = read_text(EDITABLE_WORLDS_FILE).split(), []
    for name, path in shipped.worlds().items():
        keys, picture = read_world(path).document, shipped.PICTURES / f"{name}.webp"
        group = keys.get("group", "Other worlds")
        exhibits.append(GalleryItem(path, name, keys.get("description", ""), group, name in editable, picture))
    sizes = Counter(each.group for each in exhibits)
    first = next(each.group for each in exhibits if each.name == FIRST)
    return sorted(
        exhibits,
        key=lambda each: (each.group != first, -sizes[each.group], each.group, each.name != FIRST, each.name),
    )


def shipped_mod_descriptions() -> dict[str, str]:
    """A line on each, read without running it."""
    abouts = {name: ast.get_docstring(ast.parse(read_text(path))) or "" for name, path in shipped.mods().items()}
    return {name: about.partition("\n")[0] for name, about in abouts.items()}


def draft_items() -> list[GalleryItem]:
    """The worlds of which an editor has left a draft, if they can still be saved where they were."""
    newest: dict[Path, GalleryItem] = {}
    for draft in all_drafts():
        if os.path.isdir(draft.world.parent):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
            line = f"A draft. {_when(draft.written)}"
            newest.setdefault(draft.world, GalleryItem(draft.world, draft.world.name, line, UNSAVED, draft=True))
    return list(newest.values())[:MOST_OWN]


def _when(seconds: float) -> str:
    return time.strftime("%d %B %Y, %H:%M", time.localtime(seconds))


def user_items(folder: Path) -> list[GalleryItem]:
    """The newest worlds and replays there."""
    files = []
    with suppress(OSError):
        for path in folder.iterdir():
            with suppress(OSError):
                if path.suffix.lower() in (".toml", ".ecosim") and path.is_file():
                    files.append((path.stat(), path))
    exhibits: list[GalleryItem] = []
    for status, path in sorted(files, key=lambda file: (-file[0].st_mtime, file[1]))[: 4 * MOST_OWN]:
        when = _when(status.st_mtime)
        if path.suffix.lower() == ".ecosim":
            exhibits.append(GalleryItem(path, path.name, f"A replay. {when}", OWN))
        elif not shipped.contains(path) and (status.st_size > _MOST_BYTES_PEEKED or _may_be_world(path)):
            exhibits.append(GalleryItem(path, path.name, f"A world. {when}", OWN, editable=True))
    return exhibits[:MOST_OWN]


def _may_be_world(path: Path) -> bool:
    """One that cannot be read is offered, so that opening it says what is wrong."""
    try:
        keys = parse_toml(read_text(path), path.name)
    except InputError:
        return True
    return "world" not in keys and bool(keys.keys() & {"extends", "prefabs", "spawn", *built_in_plugins()})
