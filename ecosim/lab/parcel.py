"""The files that travel with every run, since a worker may share no disk with the sweep."""

import ast
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ecosim.core.plugin import Plugin
from ecosim.files.text import read_text

START = "start.replay"


@dataclass(frozen=True)
class Parcel:
    """Contents by relative path. `mods` are the paths of the mods themselves."""

    files: dict[str, bytes]
    mods: list[str]


def pack(mods: Mapping[str, Plugin], start: Path | None) -> Parcel:
    """The mods, the modules beside them that they import, and the replay to start from."""
    files, names = ({START: start.read_bytes()} if start else {}), []
    for name, mod in sorted(mods.items()):
        assert mod.module is not None and mod.module.__file__
        path = Path(mod.module.__file__)
        names.append(f"{name}/{path.name}")
        for source in sorted(_with_imports(path)):
            files[f"{name}/{source.relative_to(path.parent).as_posix()}"] = read_text(source).encode()
    return Parcel(files, names)


def _with_imports(mod: Path) -> set[Path]:
    found, waiting = {mod}, [mod]
    while waiting:
        for name in _imported(waiting.pop()) - {"ecosim"}:
            module, package = mod.parent / f"{name}.py", mod.parent / name
            sources = {module} if module.is_file() else set(package.rglob("*.py"))
            waiting += sources - found
            found |= sources
    return found


def _imported(path: Path) -> set[str]:
    try:
        nodes: Iterable[ast.AST] = ast.walk(ast.parse(read_text(path)))
    except SyntaxError:  # the run that imports it will say so
        nodes = ()
    names = []
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


class Shelf:
    """Keeps the latest parcel on a worker's disk, so that a mod's kernels are compiled once and not in every run."""

    def __init__(self) -> None:
        self.prefix = "ecosim-"
        self._parcel: Parcel | None = None
        self._folder = Path()
        self._remove: weakref.finalize[..., Shelf] | None = None

    @contextmanager
    def opened(self, parcel: Parcel) -> Iterator[Path]:
        """The parcel's folder. Afterwards its modules are forgotten, so that no run leaves anything to the next."""
        if not parcel.files:
            yield Path()
            return
        if parcel != self._parcel:
            self._unpack(parcel)
        imports = [Path(name).parts for name in parcel.files if name != START and name not in parcel.mods]
        # Ahead of the originals, which a worker may see too, and which the user may edit while the sweep runs.
        sys.path[:0] = sorted({str(self._folder / parts[0]) for parts in imports})
        try:
            yield self._folder
        finally:
            folder = str(self._folder)
            names = {parts[1].removesuffix(".py") for parts in imports}
            for name in [name for name in sys.modules if name.partition(".")[0] in names]:
                module = sys.modules[name]
                if folder in str(getattr(module, "__file__", None) or getattr(module, "__path__", "")):
                    del sys.modules[name]
            sys.path[:] = [entry for entry in sys.path if not entry.startswith(folder)]

    def _unpack(self, parcel: Parcel) -> None:
        self.clear()
        self._folder = Path(tempfile.mkdtemp(prefix=self.prefix))
        self._remove = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        for name, content in parcel.files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content)
        self._parcel = parcel

    def clear(self) -> None:
        self._parcel = None
        if self._remove:
            self._remove()


def clear_shelves(prefix: str) -> None:
    """Remove the folders of workers that died before they could."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(folder, ignore_errors=True)


shelf = Shelf()
