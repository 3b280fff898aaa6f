"""Drafts, the editor's autosave of unsaved work: where they are stored, and how they are found again.

A draft is kept in the user's state folder until it is saved or discarded.
"""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs
import xxhash

from ecosim.common.saving import reporting_write_errors, whole_file


class Draft(NamedTuple):
    """A draft is the unsaved `text` of the file `world`.

    It is stored in `file`, and `written` is in seconds since 1970.
    """

    file: Path
    written: float
    text: str
    # The digest of the world's file when that editor opened or last saved it.
    base: str
    world: Path


def digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _folder() -> Path:
    return platformdirs.user_state_path("ecosim", appauthor=False) / "drafts"


def all_drafts(prefix: str = "*") -> list[Draft]:
    """The drafts of all worlds, or of the one whose path has the digest `prefix`. The newest comes first."""
    found = []
    with suppress(OSError):
        for file in _folder().glob(f"{prefix}-*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                fields = json.loads(file.read_bytes())
                text, base = str(fields["text"]), str(fields["base"])
                found.append(Draft(file, file.stat().st_mtime, text, base, Path(fields["world"])))
    return sorted(found, key=lambda draft: -draft.written)


class DraftStore:
    """A draft store holds the drafts of one world.

    Each editor writes its own, so that two do not overwrite each other.
    """

    def __init__(self, world: Path) -> None:
        self._world = os.path.realpath(world)
        self._folder = _folder()
        self._prefix = digest(os.fsencode(self._world))
        self._own = self._folder / f"{self._prefix}-{secrets.token_hex(4)}.json"

    def save(self, text: str, base: str) -> None:
        with reporting_write_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with whole_file(self._own) as file:
            file.write(json.dumps({"world": self._world, "base": base, "text": text}).encode())

    def delete(self, draft: Draft | None = None) -> None:
        """Delete that draft, or else this editor's own."""
        with suppress(OSError):
            (draft.file if draft else self._own).unlink()

    def newest_of_another_editor(self) -> Draft | None:
        return next((draft for draft in all_drafts(self._prefix) if draft.file != self._own), None)
