"""The worlds, example mods and experiments that come with ecosim."""

import os
from collections.abc import Sequence
from pathlib import Path

from ecosim.common.errors import InputError, suggest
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
    """Whether a file is or would be among the shipped worlds: by any link, and in this or another copy of ecosim."""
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
    """A shipped file by its name, a file in `folder`, or a shipped file by its path in a checkout."""
    if given in shipped:
        return shipped[given]
    by_checkout_path = {checkout_path(path): path for path in shipped.values()}
    candidates = folder / given, folder / f"{given}{suffix}", by_checkout_path.get(Path(given))
    try:
        return next((path for path in candidates if path and path.is_file()), None)
    except OSError:  # a name too long for a path
        return None


def require(kind: str, given: str, folder: Path = Path(), context: str = "", but: Sequence[Path] = ()) -> Path:
    """The "world", "mod" or "experiment" that `find` gives, or else an error that begins with `context`.

    A shipped name is refused if it could also mean a file of the user's. It cannot mean any of those in `but`.
    """
    known = {"world": worlds, "mod": mods, "experiment": experiments}[kind]()
    if (
        given in known
        and (own := namesake(known[given], folder))
        and not any(map(own.samefile, filter(Path.exists, but)))
    ):
        raise InputError(
            f"{context}'{given}' could be your file {own} or the shipped {kind}. Write {own.name} for yours, or "
            f"{checkout_path(known[given]).as_posix()} for the shipped one."
        )
    if path := find(given, ".py" if kind == "mod" else ".toml", known, folder):
        return path
    raise InputError(f"{context}there is no file or shipped {kind} '{given}'; {suggest(Path(given).stem, known)}")


def namesake(shipped: Path, folder: Path) -> Path | None:
    """The file in a folder that has the name of a shipped one, but another text."""
    own = folder / shipped.name
    return own if own.is_file() and read_text(own) != read_text(shipped) else None


def checkout_path(shipped: Path) -> Path:
    """A path that means this shipped file from any folder, wherever ecosim is installed."""
    return Path("worlds") / shipped.relative_to(WORLDS)
