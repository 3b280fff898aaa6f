"""Guards the `--out` folder: its lock, the refusal of a folder that is not empty, and the listing of ecosim's own
files, which are those that `--force` may replace.

The folder has one writer at a time, and a listing of the files in it that ecosim wrote. The listing is how `--force`
replaces ecosim's files and never the user's.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import xxhash

from ecosim.common.errors import InputError, RunError
from ecosim.common.saving import (
    check_windows_name,
    free_name,
    leftover_temporary_files,
    reporting_write_errors,
    whole_file,
)
from ecosim.files.results.unlisted_folder import recognise_results

LOCK_FILE, LISTING_FILE = ".ecosim-lock", ".ecosim-files"
# Old results wait in a folder with this prefix until all of them have been moved there.
_DISCARDED = ".ecosim-discarded-"
# File browsers leave these in a folder that looks empty.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", LOCK_FILE, LISTING_FILE}


class ResultFolder:
    """A result folder writes and deletes files in a folder that `claim_folder` has locked.

    A name is a path within the folder, with forward slashes. The listing has a line of JSON for each file: its name and
    its checksum. The checksum is null while the file may still change. A name is listed before its file is made, so the
    listing is complete even if the process is killed.
    """

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self.path, self.notify = path, notify
        self._checksums: dict[str, str | None] = {}
        self._reserved: set[str] = set()
        if (path / LISTING_FILE).is_symlink():
            raise InputError(f"{path / LISTING_FILE}: it is a link, which ecosim never makes; delete it")
        if (path / LISTING_FILE).is_file():
            self._read_listing()
        else:
            self._checksums = {name: _checksum(path / name) for name in recognise_results(path)}

    def _read_listing(self) -> None:
        for line in (self.path / LISTING_FILE).read_bytes().splitlines():
            with suppress(ValueError, TypeError, RecursionError):  # a kill can cut the last line short
                name, checksum = json.loads(line)
                # The folder may have come from somebody else, and its listing must not reach outside it.
                inside = (self.path / name).parent.resolve().is_relative_to(self.path.resolve())
                if inside and ".." not in Path(name).parts:
                    self._checksums[name] = checksum

    def _add_to_listing(self, name: str, checksum: str | None) -> None:
        self._checksums[name] = checksum
        listing = self.path / LISTING_FILE
        with reporting_write_errors(listing):
            entries = [(name, checksum)] if listing.exists() else self._checksums.items()
            with listing.open("ab") as file:
                file.write(_listing_lines(entries))

    def names(self) -> set[str]:
        """The names in the listing."""
        return set(self._checksums)

    def lists(self, name: str) -> bool:
        """Whether ecosim wrote a file of this name, whatever has happened to it since."""
        return name in self._checksums

    def owns(self, name: str) -> bool:
        """Whether ecosim wrote this file, and nobody has changed it since."""
        path = self.path / name
        if name not in self._checksums or not path.is_file() or path.is_symlink():
            return False
        return self._checksums[name] is None or self._checksums[name] == _checksum(path)

    def _is_taken(self, name: str) -> bool:
        """Whether a file of the user's has this name."""
        return os.path.lexists(self.path / name) and not self.owns(name)

    def check_free(self, *names: str) -> None:
        """Refuse to go on if a file of the user's has one of these names."""
        for name in filter(self._is_taken, names):
            cause = (
                "it has been changed since ecosim wrote it" if name in self._checksums else "ecosim did not write it"
            )
            raise InputError(f"{self.path / name}: {cause}, so it is not replaced; move it, or use another folder")

    def reserve(self, name: str) -> Path:
        """List a file that the caller is about to write, and give its path."""
        self.check_free(name)
        with reporting_write_errors(path := self.path / name):
            path.parent.mkdir(parents=True, exist_ok=True)
        if name not in self._reserved:
            self._reserved.add(name)
            self._add_to_listing(name, None)
        return path

    def adopt(self, *names: str) -> None:
        """List files that have just been written, and that belong to these results."""
        for name in names:
            self._reserved.add(name)
            self._add_to_listing(name, None)

    def make_room_for(self, name: str) -> None:
        """Reserve a name that was not known before the run began. A file of the user's that has it is renamed."""
        if self._is_taken(name):
            kept = (self.path / name).rename(free_name(self.path / name, "kept"))
            self.notify(f"A mod writes {self.path / name}, so the file that had that name is now {kept}.")
        self.reserve(name)

    def write(self, name: str, content: str | bytes) -> None:
        """Write a whole file, and list it with its checksum."""
        content = content.encode() if isinstance(content, str) else content
        with whole_file(self.reserve(name)) as file:
            file.write(content)
        self._reserved.remove(name)
        self._add_to_listing(name, xxhash.xxh3_64_hexdigest(content))

    def check_clearable(self) -> None:
        """Refuse now if `clear` would fail."""
        with self._moved_aside(filter(self.owns, self._checksums)):
            pass

    def clear(self) -> None:
        """Delete everything that ecosim wrote here, and what a kill left half written."""
        unfinished = [self.path / name for name, checksum in self._checksums.items() if checksum is None]
        with reporting_write_errors(self.path):
            for temporary in [temporary for path in unfinished for temporary in leftover_temporary_files(path)]:
                temporary.unlink(missing_ok=True)
            for left in self.path.glob(f"{_DISCARDED}*"):
                shutil.rmtree(left)
        self.discard([*self._checksums])

    @contextmanager
    def _moved_aside(self, names: Iterable[str]) -> Iterator[ExitStack]:
        """Move files to a temporary folder for the length of the block, which shows that none is in use.

        They are moved back afterwards, unless the block calls `pop_all` on what this yields. Then they are deleted.
        """
        with (
            reporting_write_errors(self.path),
            tempfile.TemporaryDirectory(prefix=_DISCARDED, dir=self.path) as discarded,
            ExitStack() as undo,
        ):
            for number, name in enumerate(names):
                with _reporting_file_in_use(path := self.path / name):
                    undo.callback(path.rename(Path(discarded, str(number))).rename, path)
            yield undo

    def discard(self, names: Iterable[str]) -> None:
        """Delete those of these files that are ecosim's: all of them or, if one cannot be deleted, none."""
        if not (own := [name for name in names if self.owns(name)]):
            return
        with self._moved_aside(own) as undo:
            undo.pop_all()
        for name in own:
            del self._checksums[name]
            self._reserved.discard(name)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # it still holds something
                    (self.path / parent).rmdir()
        self._save_listing()

    def _save_listing(self) -> None:
        with whole_file(self.path / LISTING_FILE) as file:
            file.write(_listing_lines(self._checksums.items()))

    def finish(self) -> None:
        """Note the checksums of the reserved files, which will not change any more."""
        if self._reserved:
            for name in self._reserved:
                if (self.path / name).is_file():
                    self._checksums[name] = _checksum(self.path / name)
                else:
                    del self._checksums[name]
            self._save_listing()


@contextmanager
def claim_folder(
    path: Path,
    *,
    may_hold_files: bool,
    sources: Iterable[Path] = (),
    notify: Callable[[str], None] = lambda message: None,
) -> Iterator[ResultFolder]:
    """Create the folder if need be, and lock it until the block or the process ends. Nothing in it is deleted yet.

    A folder that is not empty is refused unless it `may_hold_files`. `sources` are the replays, sweeps or worlds that
    the new results come from, and that they must not replace.
    """
    import filelock  # it is slow to import, and most runs write no folder

    check_windows_name(path)
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            if not (path / LOCK_FILE).exists():  # so that no lock is left in a folder that is refused
                _check_empty(path, may_hold_files)
            stack.enter_context(filelock.FileLock(path / LOCK_FILE, blocking=False, thread_local=False))
            _check_empty(path, may_hold_files)
            folder = ResultFolder(path, notify)
        except filelock.Timeout:
            raise InputError(f"{path}: another run or sweep is writing to that folder") from None
        except FileExistsError:
            raise InputError(f"{path}: that is a file, but --out needs a folder") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        for source in [each for each in sources if each.resolve().is_relative_to(path.resolve())]:
            name = source.resolve().relative_to(path.resolve()).as_posix()
            if name == "." or folder.owns(name):
                raise InputError(f"{path}: the new results would replace {source}, which they come from")
        try:
            yield folder
        except BaseException:
            with suppress(RunError, InputError):  # as on a full disk, which the first error reports
                folder.finish()
            raise
        folder.finish()


def _check_empty(path: Path, may_hold_files: bool) -> None:
    if not may_hold_files and any(each.name not in _CLUTTER for each in path.iterdir()):
        raise InputError(
            f"{path}: that folder is not empty; choose another, or add --force to replace the results that it holds"
        )


@contextmanager
def _reporting_file_in_use(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be replaced ({error.strerror}). If it is open in another program, such as Excel, "
            "close it and try again. Nothing has been deleted."
        ) from None


def _checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with _reporting_file_in_use(path), path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _listing_lines(entries: Iterable[tuple[str, str | None]]) -> bytes:
    """Each line begins with its line break, so that it never joins a line that a kill cut short."""
    return "".join(f"\n{json.dumps(entry)}" for entry in entries).encode()
