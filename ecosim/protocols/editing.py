"""What the gallery and the editor show and can do, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import LiveSetting, Stroke, Tool, Value
from ecosim.protocols.scene import SceneSource


@dataclass(frozen=True)
class GalleryItem:
    """A world or a replay in the gallery."""

    path: Path
    name: str
    description: str
    group: str
    editable: bool = False
    picture: Path | None = None
    draft: bool = False
    """Whether it is unsaved work, which opens in the editor."""


class ConflictError(EcosimError):
    """Somebody else has written the file since it was opened or last saved."""


class EditableWorld(Protocol):
    """A world that is being edited. Whatever cannot be done raises an `EcosimError`, and changes nothing."""

    @property
    def path(self) -> Path: ...

    @property
    def source(self) -> SceneSource:
        """The world at tick 0. Each change makes a new one."""

    def tools(self) -> Sequence[Tool]: ...

    def warnings(self) -> Sequence[str]: ...

    def use(self, tool: str, stroke: Stroke) -> None: ...

    def end_gesture(self) -> None:
        """End a gesture. All its strokes are one step to undo."""

    def live_settings(self) -> Sequence[LiveSetting]: ...

    def set(self, key: str, value: Value) -> None:
        """Turn a dial, as one step to undo."""

    @property
    def can_clear(self) -> bool: ...

    def clear(self) -> None: ...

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
        """Whether it comes with ecosim, and so can be saved only under another name."""

    def suggested_path(self) -> Path:
        """A free name to save it under."""

    def save(self) -> None:
        """It may raise a `ConflictError`."""

    def save_as(self, path: Path) -> None:
        """This replaces a file that is there, so ask first."""

    def discard(self) -> None:
        """The user wants none of the unsaved work."""

    def draft_time(self) -> str | None:
        """When the draft was written that an earlier editor left of this world, if there is one."""

    def restore_draft(self) -> None: ...

    def discard_draft(self) -> None: ...
