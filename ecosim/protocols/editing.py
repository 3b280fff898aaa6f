"""The interface, with no logic, between the screens of the gallery and the editor and what they list and edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import LiveSetting, Stroke, Tool, Value
from ecosim.protocols.scene import SceneSource


@dataclass(frozen=True)
class GalleryItem:
    """A gallery item is a world or a replay that the gallery lists, under the heading `group`."""

    path: Path
    name: str
    description: str
    group: str
    editable: bool = False
    picture: Path | None = None
    # Whether it is unsaved work, which opens in the editor.
    draft: bool = False


class ConflictError(EcosimError):
    """The world's file has been written by something else since the editor opened it or last saved it."""


class EditableWorld(Protocol):
    """An editable world is a world file that is open in the editor.

    An edit that cannot be made raises an `EcosimError`, and changes nothing. Unsaved work is kept in a draft, from
    which a later editor can restore it.
    """

    @property
    def path(self) -> Path: ...

    @property
    def source(self) -> SceneSource:
        """The world at tick 0. Each edit makes a new source."""

    def tools(self) -> Sequence[Tool]: ...

    def warnings(self) -> Sequence[str]: ...

    def use(self, tool: str, stroke: Stroke) -> None:
        """Make a stroke with the tool of that name."""

    def end_gesture(self) -> None:
        """Note that the pointer has been released. All the strokes since it was pressed are one step to undo."""

    def live_settings(self) -> Sequence[LiveSetting]: ...

    def set(self, key: str, value: Value) -> None:
        """Give a live setting a new value, as one step to undo."""

    @property
    def can_clear(self) -> bool: ...

    def clear(self) -> None:
        """Remove what has been drawn in the arena, such as its walls."""

    @property
    def can_undo(self) -> bool: ...

    def undo(self) -> None: ...

    @property
    def can_redo(self) -> bool: ...

    def redo(self) -> None: ...

    @property
    def unsaved(self) -> bool: ...

    @property
    def shipped(self) -> bool:
        """Whether the world comes with ecosim, and so can be saved only under another name."""

    def suggested_path(self) -> Path:
        """A path that is not in use, to offer for `save_as`."""

    def save(self) -> None:
        """Write the world to its file, or raise a `ConflictError` if something else has written that meanwhile."""

    def save_as(self, path: Path) -> None:
        """Write the world to another file. This replaces a file that is there, so ask the user first."""

    def discard(self) -> None:
        """Give up the unsaved work, so that no draft of it is left."""

    def draft_time(self) -> str | None:
        """When an earlier editor wrote the draft that it left of this world, in words. None if there is none."""

    def restore_draft(self) -> None:
        """Go on from the draft that an earlier editor left."""

    def discard_draft(self) -> None:
        """Delete the draft that an earlier editor left."""
