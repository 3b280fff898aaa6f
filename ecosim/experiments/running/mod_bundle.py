"""The mods and the starting replay that are sent with every job, since a worker may share no disk with the sweep."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

from ecosim.app.plugin import ModSource
from ecosim.experiments.file_names import START_REPLAY


@dataclass(frozen=True)
class ModBundle:
    """The mods as they were when the sweep began, and the replay that every run starts from, if there is one."""

    mods: list[ModSource]
    start_replay: bytes | None


class BundleCache:
    """Keeps a bundle's replay in a temporary file on the worker's disk, so that it is written once for all its runs."""

    def __init__(self) -> None:
        # All of a worker's temporary folders begin with this, so that the sweep can remove any that are left.
        self.prefix = "ecosim-"
        self._replay: bytes | None = None
        self._folder = Path()
        self._remove: weakref.finalize[..., BundleCache] | None = None

    def replay_path(self, bundle: ModBundle) -> Path | None:
        if bundle.start_replay is None:
            return None
        if bundle.start_replay != self._replay:
            self.clear()
            self._folder = Path(tempfile.mkdtemp(prefix=self.prefix))
            self._remove = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            (self._folder / START_REPLAY).write_bytes(bundle.start_replay)
            self._replay = bundle.start_replay
        return self._folder / START_REPLAY

    def clear(self) -> None:
        self._replay = None
        if self._remove:
            self._remove()


def remove_cache_folders(prefix: str) -> None:
    """Remove the temporary folders of workers that died before they could do so themselves."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(folder, ignore_errors=True)


bundle_cache = BundleCache()
