"""The table `came_from` in a result folder's world.toml, and the refusal to run a world that has it.

It is there when the settings alone would give another run than the folder's, as after an intervention. It holds the
reason, and the command that does give that run.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.common.settings import Document
from ecosim.common.shell_quoting import command_line

CAME_FROM = "came_from"


@dataclass(frozen=True)
class OriginCommand:
    """An origin command is a command that gives a run again, such as `ecosim resume run.ecosim --from-tick 300`."""

    name: str
    path: Path
    options: Sequence[str] = ()


def with_provenance(world: Document, folder: Path, reason: str, command: OriginCommand | None) -> Document:
    """The world's keys with `came_from` added, for the world.toml of `folder`.

    The command's path is made relative to that folder, so that both can be moved together.
    """
    table: Document = {"reason": reason}
    if command:
        path = command.path.resolve()
        with suppress(ValueError):  # it is on another drive
            path = Path(os.path.relpath(path, folder.resolve()))
        table["command"] = [command.name, path.as_posix(), *command.options]
    return world | {CAME_FROM: table}


def refuse_if_not_reproducible(path: Path, world: Document) -> None:
    """Refuse to run a world file that has `came_from`, and say what to do instead."""
    if not isinstance(table := world.get(CAME_FROM), dict):
        return
    lines = [f"{path}: running it would not give the run that it came from, because {table.get('reason')}."]
    match table.get("command"):
        case [str(name), str(source), *options]:
            found = Path(os.path.normpath(path.parent / source))
            lines.append(f"This gives that run again: {command_line('ecosim', name, found, *options)}")
    lines.append(
        f"For a new run with these settings, write a world that `extends` it, or copy it and delete [{CAME_FROM}]."
    )
    # The file may be somebody else's, and its text must not control the terminal.
    raise InputError("\n".join("".join(filter(str.isprintable, line)) for line in lines))
