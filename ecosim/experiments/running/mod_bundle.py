"""What travels with every run, since a worker may share no disk with the sweep."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

from ecosim.app.plugin import ModSource

START = "start.replay"


@dataclass(frozen=True)
class ModBundle:
    """The mods as they were when the sweep began, and the replay that every run starts from, if there is one."""

    mods: list[ModSource]
    start: bytes | None


class BundleCache:
    """Keeps the latest starting replay on a worker's disk."""

    def __init__(self) -> None:
        self.prefix = "ecosim-"
        self._start: bytes | None = None
        self._folder = Path()
        self._remove: weakref.finalize[..., BundleCache] | None = None

    def start_file(self, parcel: ModBundle) -> Path | None:
        if parcel.start is None:
            return None
        if parcel.start != self._start:
            self.clear()
            self._folder = Path(tempfile.mkdtemp(prefix=self.prefix))
            self._remove = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            (self._folder / START).write_bytes(parcel.start)
            self._start = parcel.start
        return self._folder / START

    def clear(self) -> None:
        self._start = None
        if self._remove:
            self._remove()


def clear_shelves(prefix: str) -> None:
    """Remove the folders of workers that died before they could."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(folder, ignore_errors=True)


shelf = BundleCache()
