"""Unsaved work, kept in the user's state folder until it is saved or discarded."""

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
    file: Path
    written: float
    text: str
    # The digest of the world's file as that editor knew it.
    base: str
    world: Path


def digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _folder() -> Path:
    return platformdirs.user_state_path("ecosim", appauthor=False) / "drafts"


def all_drafts(prefix: str = "*") -> list[Draft]:
    """The newest first."""
    found = []
    with suppress(OSError):
        for file in _folder().glob(f"{prefix}-*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                held = json.loads(file.read_bytes())
                text, base = str(held["text"]), str(held["base"])
                found.append(Draft(file, file.stat().st_mtime, text, base, Path(held["world"])))
    return sorted(found, key=lambda draft: -draft.written)


class Drafts:
    """Those of one world. Each editor has its own, so that two do not overwrite each other's."""

    def __init__(self, world: Path) -> None:
        self._world = os.path.realpath(world)
        self._folder = _folder()
        self._prefix = digest(os.fsencode(self._world))
        self._own = self._folder / f"{self._prefix}-{secrets.token_hex(4)}.json"

    def keep(self, text: str, base: str) -> None:
        with reporting_write_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with whole_file(self._own) as file:
            file.write(json.dumps({"world": self._world, "base": base, "text": text}).encode())

    def drop(self, draft: Draft | None = None) -> None:
        """That one, or else this editor's own."""
        with suppress(OSError):
            (draft.file if draft else self._own).unlink()

    def left_over(self) -> Draft | None:
        """The newest by another editor."""
        return next((draft for draft in all_drafts(self._prefix) if draft.file != self._own), None)
