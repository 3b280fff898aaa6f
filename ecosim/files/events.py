"""The keys of `[[events]]`, the words that describe an event, and how `--set events.NAME.tick=500` finds its event."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

import pydantic

from ecosim.common.errors import SettingError, suggest
from ecosim.common.settings import OR_FALSE, Document, Settings, describe_changes, dotted_items, merged, setting, shown
from ecosim.common.wording import counted
from ecosim.files.founders import Corner, Extent, Founders
from ecosim.protocols.scene import EventMark, TimeUnit

MAX_EVENTS = 1_000
MAX_CAPTION_LENGTH = 300


class Cull(Settings):
    """These settings choose entities to remove, at random."""

    prefab: Annotated[str, setting("The prefab whose entities are removed")]
    share: Annotated[float | None, setting("The share of them that is removed", min=0, max=1), OR_FALSE] = None
    keep: Annotated[int | None, setting("How many of them are left, in place of a share", min=0), OR_FALSE] = None
    rect: Annotated[
        tuple[Corner, Corner, Extent, Extent] | None,
        setting("The x, y, width and height of the rectangle that is culled. If unset, the whole arena"),
    ] = None

    @pydantic.model_validator(mode="after")
    def _has_one_number(self) -> Self:
        if (self.share is None) == (self.keep is None):
            raise ValueError("it should have either share or keep, but not both")
        return self

    def victims_among(self, count: int) -> int:
        return round(self.share * count) if self.share is not None else max(count - (self.keep or 0), 0)

    def __str__(self) -> str:
        amount = f"all but {self.keep:,}" if self.share is None else f"{self.share * 100:.4g}% of"
        return f"cull {amount} {self.prefab}"


class Introduction(Founders):
    """These settings describe a group of newcomers, which are made as founders are."""

    prefab: Annotated[str, setting("The prefab of the newcomers")]

    def __str__(self) -> str:
        amount = f"{self.per_tile:g} a tile of" if self.count is None else f"{self.count:,}"
        return f"introduce {amount} {self.prefab}" + (f" from {self.saved.label}" if self.saved else "")


class Event(Settings):
    """These settings describe something that happens to a run at a set time, between two ticks."""

    name: Annotated[str | None, setting("A name by which --set, a sweep or another world file can change it")] = None
    enabled: Annotated[bool, setting("Whether it happens")] = True
    tick: Annotated[int | None, setting("It happens after this tick", min=0), OR_FALSE] = None
    generation: Annotated[
        int | None, setting("It happens after this generation, in a world that has generations", min=0), OR_FALSE
    ] = None
    every: Annotated[
        int | None, setting("It happens again each time that this many ticks or generations pass", min=1), OR_FALSE
    ] = None
    set: Annotated[dict[str, Any] | None, setting("New values for settings, by the keys that --set takes")] = None
    over: Annotated[int, setting("Ticks or generations that the settings take to reach their new values", min=0)] = 0
    steps: Annotated[int, setting("Number of equal steps in which a gradual change is made", min=1)] = 20
    cull: Annotated[Cull | None, setting("Entities to remove")] = None
    introduce: Annotated[Introduction | None, setting("Entities to add")] = None
    caption: Annotated[str | None, setting("A sentence to show over the arena"), OR_FALSE] = None

    @property
    def unit(self) -> TimeUnit:
        return "generation" if self.tick is None else "tick"

    @property
    def time(self) -> int:
        """The tick or generation after which it first happens."""
        return self.tick or self.generation or 0

    @property
    def changes(self) -> Document:
        """The new values, by dotted key. A file that has been read is one value: a table with its name and contents."""
        return dict(dotted_items(self.set or {}, lambda _, table: "name" in table))

    @property
    def sentence(self) -> str:
        """The caption on one line, with a space in place of each control character."""
        return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self.caption or "").split())

    def first_time_from(self, time: int) -> int | None:
        """When it next happens, at or after this tick or generation, or None if it never does."""
        if not self.enabled or (time > self.time and not self.every):
            return None
        return time + (self.time - time) % self.every if self.every and time > self.time else self.time

    @property
    def mark(self) -> EventMark:
        return EventMark(str(self), self.unit, self.time, self.over, self.every or 0, self.sentence)

    def __str__(self) -> str:
        """What it does, in a few words."""
        values = {key: new.get("name", new) if isinstance(new, dict) else new for key, new in self.changes.items()}
        changes = describe_changes(values) + f" over {counted(self.over, self.unit)}" * bool(self.over)
        actions = "; ".join(str(each) for each in (changes, self.cull, self.introduce) if each)
        return ": ".join(filter(None, (self.name, actions or self.sentence)))


def check_form(event: Event, key: str) -> None:
    """Raise a `SettingError` for whatever is wrong with an event in any world."""
    if event.tick is None and event.generation is None:
        raise SettingError(f"{key}.tick", "is missing: say when the event happens, such as tick = 3000")
    if event.tick is not None and event.generation is not None:
        raise SettingError(f"{key}.generation", "the event has a tick too, but it should have only one of the two")
    if not (event.set or event.cull or event.introduce or event.caption):
        raise SettingError(key, "it does nothing, but it should have set, cull, introduce or caption")
    if event.over and not event.set:
        raise SettingError(f"{key}.over", "only a change of settings can be gradual, and this event has no set")
    if (length := len(event.caption or "")) > MAX_CAPTION_LENGTH:
        raise SettingError(f"{key}.caption", f"has {length:,} characters, but the limit is {MAX_CAPTION_LENGTH}")


def event_number(events: Sequence[Any], name: str) -> int | None:
    """The place in the list, as a world file gives it, of the event with this name or number."""
    names = (each.get("name") if isinstance(each, dict) else None for each in events)
    return next((number for number, own in enumerate(names) if name in (own, str(number))), None)


def with_amendments(events: object, amendments: Document) -> list[Any]:
    """The list of events after changes such as `{"drought": {"tick": 500}}`, whose keys are names or numbers."""
    amended = list(events) if isinstance(events, list) else []
    for name, keys in amendments.items():
        if name in Event.model_fields and event_number(amended, name) is None:
            raise SettingError(f"events.{name}", "each event should begin with [[events]], in double brackets")
        if (number := event_number(amended, name)) is None:
            known = [str(each.get("name", place)) for place, each in enumerate(amended) if isinstance(each, dict)]
            raise SettingError(f"events.{name}", f"unknown event; {suggest(name, known)}")
        if not isinstance(keys, dict | bool):
            raise SettingError(f"events.{name}", f"found {shown(keys)}, but it should be a table, true or false")
        if isinstance(event := amended[number], dict):
            amended[number] = merged(_dotted(event), _dotted(keys) if isinstance(keys, dict) else {"enabled": keys})
    return amended


def _dotted(event: Document) -> Document:
    """The event with dotted keys in its `set`, so that "food.count" and food.count are one key."""
    return event | {"set": dict(dotted_items(event["set"]))} if isinstance(event.get("set"), dict) else event
