"""What there is to see, as plain data. A live run and a replay both give it, and the window draws it.

Lengths are in the world's units, with y downwards. Colours are "#rrggbb" or "#rrggbbaa".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from ecosim.compiler.kernel import Array

Shape = Literal["circle", "diamond", "square", "obstacle", "rod"]
DrawKind = Literal[
    "circles",
    "rings",
    "lines",
    "rects",
    "rods",
    "cells",
    "tint",
    "caption",
    "counter",
    "focus",
    "ruler",
    "pane",
    "plot",
    "close",
    "histogram",
]


@dataclass(frozen=True)
class Colouring:
    """A column that entities can be coloured by: a scale from `low` to `high`, or named categories.

    With `groups` it holds the id of the entity after which each one's group is named, or 0 for its own.
    """

    name: str
    low: float
    high: float
    labels: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    unit: str = ""
    groups: bool = False


@dataclass(frozen=True)
class Look:
    """How the entities of one prefab are drawn.

    `radius` serves when the frame has no such column. An "obstacle" also has the columns `end` and `box`: it
    is the rectangle from `position` to `end` where `box` is 1, and otherwise all within `radius` of that line.
    A "rod" has `end` alone, and is always the latter.
    """

    prefab: str
    shape: Shape
    colour: str
    radius: float
    organism: bool
    colourings: tuple[Colouring, ...] = ()
    # Whether the world asks for the first of them to be shown at the start.
    chosen: bool = False


@dataclass(frozen=True)
class Series:
    """One line of a chart. `metric` and `spread` (a band of plus and minus that much) name metrics."""

    label: str
    metric: str
    spread: str | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Chart:
    """Metrics over time. An end of the scale that is None follows the data."""

    title: str
    series: tuple[Series, ...]
    low: float | None = None
    high: float | None = None
    across: str = "tick"
    unit: str = ""


@dataclass(frozen=True)
class GroupCounts:
    """The metrics that tell how a prefab's entities are shared among the groups of a colouring.

    `count` is how many groups there are. `largest` has, from the largest down, a group's id and its share.
    """

    prefab: str
    colouring: str
    description: str
    count: str
    largest: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class SceneInfo:
    """All that stays the same through a run. Looks are in drawing order, from the back.

    `speed` is the ticks in a frame at which the window begins.
    """

    world: str
    seed: int
    size: tuple[float, float]
    dt: float
    looks: tuple[Look, ...]
    charts: tuple[Chart, ...]
    censuses: tuple[GroupCounts, ...] = ()
    speed: float = 1.0


@dataclass(frozen=True)
class DrawCommand:
    """Shapes of one kind that a plugin drew: rects and lines under the organisms, others over them.

    A row of `shapes` is x, y, radius for circles and rings; x1, y1, x2, y2 for lines, and with a radius for rods; and
    x, y, width, height for rects. A tint washes over the ground, under the entities. A caption is a line of `text`
    above the field. A counter is a figure for the header, whose `text` is its label, a tab and its value.
    For cells, `shapes` is a byte for each tile, indexed [x, y]: how strongly it is coloured, under the organisms.

    A focus is the rect that the camera follows. A ruler's `text` is its axis, a tab and its unit. A pane or a plot
    is an inset that shows a rect, with `text` as its title. It holds the marks from there to the next "close".

    A histogram has a row for each value, and its `text` is its title, a tab and what is along its axis.

    Where `colours` is given, it has each shape's own colour as 0xAARRGGBB, and `colour` is not used.
    """

    kind: DrawKind
    colour: str
    shapes: Array
    text: str = ""
    colours: Array | None = None


@dataclass(frozen=True)
class Frame:
    """One tick. Each prefab has the columns `ids` and `position`, perhaps `radius`, and one per colouring.

    The arrays may be the simulation's own: read them before it moves on, and never write to them.
    """

    tick: int
    entities: Mapping[str, Mapping[str, Array]]
    draw_commands: tuple[DrawCommand, ...] = ()


@dataclass(frozen=True)
class Link:
    """Another entity. It has no prefab once it has died."""

    entity: int
    prefab: str | None


@dataclass(frozen=True)
class InspectorValue:
    """Words or numbers. `full` makes it a meter, and `trait` names the frame's column that holds everyone's."""

    name: str
    value: str | tuple[float, ...]
    unit: str = ""
    description: str = ""
    full: float | None = None
    trait: str | None = None
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class NeuronLayer:
    """Neurons. But for the first layer's, each has a row of `weights`: its bias, then the last layer's neurons."""

    names: tuple[str, ...]
    activity: Array
    weights: Array


@dataclass(frozen=True)
class Section:
    title: str
    description: str = ""
    readings: tuple[InspectorValue, ...] = ()
    layers: tuple[NeuronLayer, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """One entity at a tick. If it died in that tick, `fate` is the cause."""

    entity: int
    prefab: str
    tick: int
    sections: tuple[Section, ...]
    cause_of_death: str | None = None


class SceneSource(Protocol):
    """A run that can be watched."""

    @property
    def scene_info(self) -> SceneInfo: ...

    @property
    def tick(self) -> int: ...

    @property
    def ending(self) -> str | None:
        """Why it cannot go on, as a phrase for the user, or None while it can."""

    @property
    def at_limit(self) -> str | None:
        """The limit that it has come to, such as "500 ticks". `advance` stops there once, and can then go on."""

    def advance(self, ticks: int, seconds: float) -> None:
        """Go on by `ticks`, or by fewer (at least one) if they take longer than `seconds` or the run ends."""

    def frame(self) -> Frame: ...

    def metrics(self) -> Mapping[str, Array]:
        """Columns of equal length, `tick` among them, up to the present tick. NaN is a missing value."""

    def inspect(self, entity: int) -> Inspection | None:
        """The entity now, or as it died if it was the last one asked about. None if only the frame can tell."""

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        """What plugins draw on the field while this entity is selected. It is quick enough for every frame."""


@runtime_checkable
class Recording(SceneSource, Protocol):
    """A run that has already happened, so that any of its ticks can be shown."""

    @property
    def span(self) -> tuple[int, int]:
        """The first tick and the last."""

    def seek(self, tick: int) -> None: ...

    def interventions(self) -> Sequence[tuple[int, str]]:
        """The tick of each change that a person made, and a few words on it."""
