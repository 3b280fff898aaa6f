"""The plain data that the view draws: frames, looks, charts, draw commands and inspections. Live runs and replays both
give it.

Lengths are in the world's units, with y downwards. Colours are "#rrggbb" or "#rrggbbaa".

A replay stores `SceneInfo`, and the classes within it, as JSON. Their field names are therefore part of its format.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from ecosim.compiler.kernel import Array

Shape = Literal["circle", "diamond", "square", "obstacle", "rod"]
TimeUnit = Literal["tick", "generation"]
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
    """A colouring is a column that entities can be coloured by: a scale from `low` to `high`, or named categories.

    For categories, the column holds an index into `labels` and `colours`. With `groups`, it holds the id of the entity
    that each one's group is named after, or 0 if that is the entity itself.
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
    """A look says how the entities of one prefab are drawn.

    `radius` is used when the frame has no column of that name. An "obstacle" also has the columns `end` and `box`.
    Where `box` is 1 it is the rectangle from `position` to `end`, and otherwise it is everything within `radius` of the
    line between them. A "rod" has `end` but no `box`, and is always such a thick line.
    """

    prefab: str
    shape: Shape
    colour: str
    radius: float
    organism: bool
    colourings: tuple[Colouring, ...] = ()
    # Whether the world asks for the first colouring to be shown when the window opens.
    chosen: bool = False


@dataclass(frozen=True)
class Ground:
    """A ground is a layer that can be drawn under everything else. Its `colours` run evenly from `low` to `high`.

    The colourings that are named in `genes` use the same scale, so an entity whose gene matches the ground blends in.
    """

    layer: str
    low: float
    high: float
    colours: tuple[str, ...]
    genes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Series:
    """A series is one line of a chart. `metric` and `spread` (a band of plus and minus that much) name metrics."""

    label: str
    metric: str
    spread: str | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Chart:
    """A chart plots metrics over time. Where `low` or `high` is None, that end of the scale follows the data.

    `across` names the metric on the x axis, "tick" or "generation".
    """

    title: str
    series: tuple[Series, ...]
    low: float | None = None
    high: float | None = None
    across: str = "tick"
    unit: str = ""


@dataclass(frozen=True)
class GroupCounts:
    """These are the names of the metrics that tell how a prefab's entities are divided among a colouring's groups.

    The metric `count` holds the number of groups. `largest` has a pair of metrics for each of the largest groups, from
    the largest down: one holds the group's id, and the other its share of the entities.
    """

    prefab: str
    colouring: str
    description: str
    count: str
    largest: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class EventMark:
    """An event mark stands for one of the world's events, whether it has happened yet or not.

    It happens after the tick or generation `time`, takes `over` of those, and comes again after each `every`, unless
    that is 0. `what` says in a few words what it does.
    """

    what: str
    unit: TimeUnit
    time: int
    over: int = 0
    every: int = 0
    caption: str = ""

    def __post_init__(self) -> None:
        if not all(0 <= count < 2**53 for count in (self.time, self.over, self.every)):
            raise ValueError("an event's times are out of range")

    def times_within(self, first: float, last: float, most: int) -> range:
        """The latest times, but no more than `most`, at which it happens from `first` to `last`."""
        times = range(self.time, int(last if self.every else min(last, self.time)) + 1, self.every or 1)
        return times[bisect_left(times, first) :][-most:]


@dataclass(frozen=True)
class SceneInfo:
    """The scene info is what stays the same from tick to tick, until the run's settings change.

    `world` is the world's name, `size` is the arena's, and `dt` is the simulated time of a tick. `looks` are in drawing
    order, from the back. `speed` is how many ticks the window runs in each frame when it opens. `first_charts`
    are the titles of the charts and histograms that the world wants before the others.

    The first of the `grounds` is shown when the window opens. `has_champion` says that a genetic algorithm runs.
    """

    world: str
    seed: int
    size: tuple[float, float]
    dt: float
    looks: tuple[Look, ...]
    charts: tuple[Chart, ...]
    censuses: tuple[GroupCounts, ...] = ()
    speed: float = 1.0
    events: tuple[EventMark, ...] = ()
    first_charts: tuple[str, ...] = ()
    grounds: tuple[Ground, ...] = ()
    has_champion: bool = False


@dataclass(frozen=True)
class DrawCommand:
    """A draw command is something that a plugin drew: shapes of one kind, a text, or an instruction to the camera.

    What `shapes` and `text` hold depends on the `kind`:

    - "circles" and "rings": each row of `shapes` is x, y, radius. They are drawn over the organisms.
    - "rods": each row is x1, y1, x2, y2, radius. They are drawn over the organisms.
    - "lines": each row is x1, y1, x2, y2. They are drawn under the organisms.
    - "rects": each row is x, y, width, height. They are drawn under the organisms.
    - "cells": `shapes` has a byte for each tile, indexed [x, y], for how strongly it is coloured, under the organisms.
    - "tint": the colour washes over the ground, under the entities.
    - "caption": `text` is a line above the arena.
    - "counter": a figure for the window's header. `text` is its label, a tab and its value.
    - "focus": the one row is the rectangle that the camera follows.
    - "ruler": `text` is the ruler's axis, a tab and its unit.
    - "pane" and "plot": an inset that shows the rectangle in the one row, with `text` as its title. The commands that
      follow, up to the next "close", are drawn in it.
    - "histogram": each row is one value. `text` is the title, a tab and the label of the axis.

    If `colours` is given, it has each shape's own colour as 0xAARRGGBB, and `colour` is not used.
    """

    kind: DrawKind
    colour: str
    shapes: Array
    text: str = ""
    colours: Array | None = None


@dataclass(frozen=True)
class Frame:
    """A frame is what is drawn at one tick.

    `entities[prefab][column]` is an array with a row for each entity. Every prefab has the columns `ids` and
    `position`, perhaps `radius`, and one for each value that it can be coloured by, such as a gene. `draw_commands`
    holds what plugins drew.

    `layers` has the values of each ground's layer, indexed [x, y]. An axis of length 1 stands for all its tiles. These
    arrays never change, so the same object is the same picture.

    In a live run the other arrays may be the simulation's own: read them before it moves on. Never write to any.
    """

    tick: int
    entities: Mapping[str, Mapping[str, Array]]
    draw_commands: tuple[DrawCommand, ...] = ()
    layers: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Link:
    """A link leads from the inspector to another entity. `prefab` is None once that entity has died."""

    entity: int
    prefab: str | None


@dataclass(frozen=True)
class InspectorValue:
    """An inspector value is one row of the inspector, with text or numbers.

    With `full` it is shown as a meter that is full at that value. `trait` names the frame's column that holds this
    value for every entity, so that it can be compared with the others'.
    """

    name: str
    value: str | tuple[float, ...]
    unit: str = ""
    description: str = ""
    full: float | None = None
    trait: str | None = None
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class NetworkDiagram:
    """A network diagram is a neural network as the inspector draws it.

    The neurons are numbered in the order in which they are worked out: the `inputs` first and the `outputs` last. Each
    has a name, an activity and a bias. Each link has a target, a source and a weight.
    """

    names: tuple[str, ...]
    inputs: int
    outputs: int
    activity: Array
    biases: Array
    targets: Array
    sources: Array
    weights: Array


@dataclass(frozen=True)
class Section:
    """A section is a titled part of the inspector, with values and perhaps a network."""

    title: str
    description: str = ""
    readings: tuple[InspectorValue, ...] = ()
    network: NetworkDiagram | None = None


@dataclass(frozen=True)
class Inspection:
    """An inspection describes one entity at one tick. It has a `cause_of_death` if the entity died in that tick."""

    entity: int
    prefab: str
    tick: int
    sections: tuple[Section, ...]
    cause_of_death: str | None = None


class SceneSource(Protocol):
    """A scene source is a run that can be watched, whether it is live or recorded."""

    @property
    def scene_info(self) -> SceneInfo: ...

    @property
    def tick(self) -> int: ...

    @property
    def ending(self) -> str | None:
        """Why the run cannot go on, as a phrase for the user, or None while it can."""

    @property
    def at_limit(self) -> str | None:
        """The limit that the run has reached, such as "500 ticks". `advance` stops there once, and can then go on."""

    def advance(self, ticks: int, seconds: float) -> None:
        """Go on by `ticks`, or by fewer (at least one) if they take longer than `seconds` or the run ends."""

    def frame(self) -> Frame: ...

    def metrics(self) -> Mapping[str, Array]:
        """Columns of equal length, `tick` among them, up to the present tick. NaN is a missing value."""

    def inspect(self, entity: int) -> Inspection | None:
        """Describe an entity now, or as it died if it was the last one asked about.

        None means that nothing is known of it beyond what the frame holds.
        """

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        """What plugins draw in the arena while this entity is selected. It is quick enough for every frame."""


@runtime_checkable
class Recording(SceneSource, Protocol):
    """A recording is a run that has already happened, so that any of its ticks can be shown."""

    @property
    def span(self) -> tuple[int, int]:
        """The first tick and the last."""

    def seek(self, tick: int) -> None:
        """Show this tick, or the nearest one within the span."""

    def interventions(self) -> Sequence[tuple[int, str]]:
        """The tick and a short description of each change that was made to the run, except by its events."""
