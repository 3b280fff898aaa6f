"""The interface through which the window changes a live run: live settings, tools, strokes and commands. It also sets
the speed at which a generational run becomes a time-lapse.

They are plain data, and plugins offer them.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from ecosim.protocols.scene import Recording, SceneSource

Point = tuple[float, float]
Value = bool | int | float | str
# How a tool is used. A click and a brush use one point, and a brush is used again as the pointer moves. The others
# are dragged from a start to an end, and are named after the outline that is shown during the drag. "paint"
# is a brush whose strokes join up, and for which the user chooses a radius and a value.
Gesture = Literal["click", "brush", "paint", "line", "rect", "circle", "arrow"]

# When a generational world is asked to `advance` by this many ticks or more, only the last of them gets a frame.
TIME_LAPSE_TICKS = 16


@dataclass(frozen=True)
class LiveSetting:
    """A live setting is one that can change during a run. `key` is dotted, as for `--set`.

    The window shows a switch for a bool, a list of `choices` for text, and a slider from `low` to `high` for a number.
    Those that are `featured` have been chosen by the world to come first.
    """

    key: str
    description: str
    value: Value
    low: float = 0.0
    high: float = 1.0
    choices: tuple[str, ...] = ()
    featured: bool = False


@dataclass(frozen=True)
class Tool:
    """A tool is something that the user can do in the arena with the pointer, such as drawing a wall.

    While it is chosen, its `layer` is shown as the ground.
    """

    name: str
    description: str
    gesture: Gesture
    layer: str | None = None

    @property
    def no_effect_message(self) -> str:
        """What to tell the user when a use of the tool has changed nothing."""
        return f"That changed nothing. {self.description[:1].upper()}{self.description[1:].rstrip('.')}."


@dataclass(frozen=True)
class Stroke:
    """A stroke is one use of a tool, such as a click or a drag. A tool's function is called with it.

    `start` and `end` are the points (x, y) where the pointer was pressed and released, in the world's units. For a
    click they are the same. `reach` is how far from a thing the pointer may be and still count as pointing at it, in
    the same units.

    With the gesture "paint", each stroke starts where the last one ended. `reach` is then the brush's radius, and
    `value` is what the user has picked on the scale of the tool's layer.
    """

    start: Point
    end: Point
    reach: float
    value: float = 0.0


@dataclass(frozen=True)
class SetValue:
    """This command gives one live setting a new value."""

    key: str
    value: Value


@dataclass(frozen=True)
class UseTool:
    """This command makes a stroke with the tool of that name."""

    tool: str
    stroke: Stroke


@dataclass(frozen=True)
class AddSaved:
    """This command adds a copy of the saved organism in a file. A genetic algorithm takes no notice of the point."""

    path: Path
    at: Point


Command = SetValue | UseTool | AddSaved


@runtime_checkable
class ControllableRun(Recording, Protocol):
    """A controllable run is a live run that can be changed, rewound and forked.

    Its `span` is from the earliest tick that is still stored to the present. After a `seek` into the past, `advance`
    plays the past and then carries the run on. A command, a fork or a seek may give it another `scene_info`.

    After a fork there are two branches. The run's own methods are about the new one, and `other_branch` is the old one.
    """

    def live_settings(self) -> Sequence[LiveSetting]: ...

    def tools(self) -> Sequence[Tool]: ...

    def submit(self, command: Command) -> None:
        """Queue a command. If it is applied while a past tick is shown, the run forks there first."""

    def apply_commands(self) -> list[str]:
        """Apply the queued commands, even while paused, and return the reason for each one that was refused."""

    @property
    def failure(self) -> str | None:
        """The error that broke the run off, or None. The past can still be watched, saved and forked."""

    @property
    def needs_resimulation(self) -> bool:
        """Whether `inspect` or `frame` gave too little, because the past tick that is shown must be simulated again."""

    def resimulate(self) -> None:
        """Simulate part of the way to that tick, which may take longer than a frame. Call it for as long as needed."""

    def fork(self) -> None:
        """Start a new branch at the tick that is shown. If that is refused, `apply_commands` gives the reason."""

    @property
    def other_branch(self) -> SceneSource | None:
        """The branch that the last fork left behind. It follows this run's tick by itself, so never `advance` it."""

    @property
    def forked_at(self) -> int:
        """The tick at which the two branches parted. It has a meaning only while there are two."""

    def keep_branch(self, *, other: bool) -> None:
        """Keep the `other` branch, or else the new one, and drop the one that is not kept."""

    def save(self, path: Path) -> None:
        """Write the run so far as a replay, to a new file. It raises an `EcosimError` if it cannot."""

    def organism_file(self, entity: int | None, *, in_other_branch: bool = False) -> bytes:
        """The contents of the file that saves an organism, or with None the champion, at the tick that is shown.

        It raises an `EcosimError` if there is none to save.
        """

    def recording(self) -> AbstractContextManager[Recording]:
        """A recording of the run so far, which another thread can read while the run goes on."""
