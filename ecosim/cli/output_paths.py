"""Refuses a bad path for a screenshot, film or recording: a wrong suffix, a missing folder, or a file that must not be
replaced.

The checks come first, so that a long run is not wasted.
"""

import os
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.common.saving import check_path_is_free


def check_folder_exists(path: Path) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
        raise InputError(f"{path}: there is no folder {path.parent}")


def check_picture(path: Path | None, overwrite: bool, *suffixes: str) -> None:
    """Refuse a picture or film with the wrong suffix, in no folder, or in place of a file unless `overwrite` is set."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: its name should end in {' or '.join(suffixes)}")
    check_folder_exists(path)
    check_path_is_free(path, overwrite)


def check_not_the_replay(picture: Path | None, replay: Path | None) -> None:
    """Not even --force saves a picture over the replay that it shows."""
    if picture and replay and picture.resolve() == replay.resolve():
        raise InputError(f"{picture}: that is the replay itself; choose another name for the picture")


def check_not_world_or_mod(path: Path) -> None:
    """Not even --force saves another kind of file over a world or a mod."""
    if path.suffix.lower() in (".toml", ".py"):
        raise InputError(f"{path}: a name that ends in {path.suffix} is for a world or a mod; choose another")
