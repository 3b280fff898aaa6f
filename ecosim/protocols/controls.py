"""What a person can do to a world from the window, as plain data. Plugins say what they offer."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from ecosim.protocols.scene import Recording, SceneSource

Point = tuple[float, float]
Value = bool | int | float | str
# A click and a brush use one point; a brush is used again as the pointer moves. The others are dragged from a start
# to an end, and are named after what is shown meanwhile.
Gesture = Literal["click", "brush", "line", "rect", "circle", "arrow"]

# A generational world that is asked to `advance` by this many ticks at once keeps a frame of the last alone.
TIME_LAPSE_TICKS = 16


@dataclass(frozen=True)
class LiveSetting:
    """A setting that can change during a run: a switch, one of `choices`, or a slider from `low` to `high`."""

    key: str
    description: str
    value: Value
    low: float = 0.0
    high: float = 1.0
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    gesture: Gesture

    @property
    def no_effect_message(self) -> str:
        """What to tell the user when a gesture with it has changed nothing."""
        return f"That changed nothing. {self.description[:1].upper()}{self.description[1:].rstrip('.')}."


@dataclass(frozen=True)
class Stroke:
    """One use of a tool, in the world's units. `reach` is how far from a thing the pointer still means it."""

    start: Point
    end: Point
    reach: float


@dataclass(frozen=True)
class SetValue:
    key: str
    value: Value


@dataclass(frozen=True)
class UseTool:
    tool: str
    stroke: Stroke


Command = SetValue | UseTool


@runtime_checkable
class ControllableRun(Recording, Protocol):
    """A live run that can be changed and rewound.

    Its `span` is from the earliest tick that is still kept to the present. After a `seek` into the past, `advance`
    plays the past and then carries the run on. A command, a fork or a seek may give it another `stage`.
    """

    def live_settings(self) -> Sequence[LiveSetting]: ...

    def tools(self) -> Sequence[Tool]: ...

    def submit(self, command: Command) -> None:
        """Queue an intervention. One that is made in the past forks the run there."""

    def apply_commands(self) -> list[str]:
        """Apply the queue, even while paused. Gives the reason for each command that was refused."""

    @property
    def failure(self) -> str | None:
        """What a mod raised, if that broke the run off. The past can still be watched, saved and forked."""

    @property
    def needs_resimulation(self) -> bool:
        """Whether `inspect` or `frame` could not tell all of a past tick, which must first be simulated again."""

    def resimulate(self) -> None:
        """Do some of that. It may take longer than a frame."""

    def fork(self) -> None:
        """Go on from the tick that is shown, and keep the future that was as `other`; or else `settle` says why not."""

    @property
    def other_branch(self) -> SceneSource | None:
        """The future that the last fork left. It follows this one's tick, so never `advance` it."""

    @property
    def forked_at(self) -> int:
        """The tick at which the two futures parted, while there are two."""

    def keep_branch(self, *, other: bool) -> None:
        """Keep one of the two futures, and drop the second."""

    def save(self, path: Path) -> None:
        """Write the run so far as a replay, to a new file. It raises an `EcosimError` if it cannot."""

    def recording(self) -> AbstractContextManager[Recording]:
        """The run so far, to be read by another thread while this one goes on."""
