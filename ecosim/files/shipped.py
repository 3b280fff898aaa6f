"""Finds a shipped world, example mod or experiment by name, and words the error for an unknown or ambiguous name."""

import os
from collections.abc import Sequence
from pathlib import Path

from ecosim.common.errors import InputError, suggest
from ecosim.common.reading import is_file
from ecosim.files.text import read_text

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout holds it alongside.
WORLDS = _PACKAGE / "worlds" if (_PACKAGE / "worlds").is_dir() else _PACKAGE.parent / "worlds"
PICTURES = WORLDS / "pictures"


def worlds() -> dict[str, Path]:
    return {path.stem: path for path in sorted(WORLDS.glob("*.toml"), key=lambda path: (len(path.stem), path.stem))}


def mods() -> dict[str, Path]:
    return {path.stem: path for path in sorted(WORLDS.glob("mods/*.py"))}


def experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(WORLDS.glob("experiments/*.toml"))}


def contains(path: Path) -> bool:
    """Whether writing to this path would change the shipped worlds, through any link or in any copy of ecosim."""
    real = Path(os.path.realpath(path))
    try:
        if real.parent.name == "worlds" and real.stem in worlds() and real.exists():
            beside = real.parent.parent
            if any((package / "files" / "shipped.py").is_file() for package in (beside, beside / "ecosim")):
                return True
        return real.parent.samefile(WORLDS) or any(map(real.samefile, worlds().values()))
    except OSError:
        return False


def find(given: str, suffix: str, shipped: dict[str, Path], folder: Path = Path()) -> Path | None:
    """Look for a shipped name, then a file in `folder`, then a shipped file by a path such as worlds/forage.toml."""
    if given in shipped:
        return shipped[given]
    by_checkout_path = {checkout_path(path): path for path in shipped.values()}
    candidates = folder / given, folder / f"{given}{suffix}", by_checkout_path.get(Path(given))
    try:
        return next((path for path in candidates if path and is_file(path)), None)
    except OSError:  # a name too long for a path
        return None


def require(kind: str, given: str, folder: Path = Path(), context: str = "", excluding: Sequence[Path] = ()) -> Path:
    """Find a "world", "mod" or "experiment" as `find` does, or raise an error that begins with `context`.

    A shipped name is refused if it could also mean a file of the user's, other than the files in `excluding`.
    """
    known = {"world": worlds, "mod": mods, "experiment": experiments}[kind]()
    if (
        given in known
        and (own := find_namesake(known[given], folder))
        and not any(map(own.samefile, filter(Path.exists, excluding)))
    ):
        raise InputError(
            f"{context}'{given}' could be your file {own} or the shipped {kind}. Write {own.name} for yours, or "
            f"{checkout_path(known[given]).as_posix()} for the shipped one."
        )
    if path := find(given, ".py" if kind == "mod" else ".toml", known, folder):
        return path
    raise InputError(f"{context}there is no file or shipped {kind} '{given}'; {suggest(Path(given).stem, known)}")


def find_namesake(shipped: Path, folder: Path) -> Path | None:
    """The file in `folder` that has the name of this shipped file but a different text, if there is one."""
    own = folder / shipped.name
    return own if is_file(own) and read_text(own) != read_text(shipped) else None


def checkout_path(shipped: Path) -> Path:
    """A path that means this shipped file from any folder, wherever ecosim is installed."""
    return Path("worlds") / shipped.relative_to(WORLDS)
