"""A world's events in the report: their list, their marks on the charts over time, and which one a varied key means."""

from collections.abc import Sequence

from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.files.events import Event, event_number

MAX_MARKS = 200

# From when to when an event happens.
Period = tuple[int, int]


def describe_events(events: Sequence[Sequence[Event]]) -> list[tuple[str, str]]:
    """When each event happens and what it does, given the events of each combination. They may differ between those."""
    described = []
    for number in range(max(map(len, events), default=0)):
        versions = [each[number] for each in events if number < len(each) and each[number].enabled]
        if versions:
            first, times, texts = versions[0], {each.time for each in versions}, {str(each) for each in versions}
            when = f"{first.unit} {min(times):,}" + f" to {max(times):,}, as varied" * (len(times) > 1)
            when += f", then every {first.every:,}" if first.every else ""
            text = str(first) + ", for example" * (len(texts) > 1) + ", in some runs" * (len(versions) < len(events))
            described.append((when, text if first.sentence in text else f"{text}. “{first.sentence}”"))
    return described


def event_of_key(key: str, events: Sequence[Event]) -> Event | None:
    """The event that a varied key such as "events.0.tick" changes, if it is such a key."""
    table, name, *_ = *key.split("."), ""
    number = event_number([{"name": event.name} for event in events], name) if table == "events" else None
    return None if number is None else events[number]


def periods_by_group(
    events: Sequence[Sequence[Event]], groups: Sequence[CombinationGroup], unit: str, last: float
) -> list[set[Period]]:
    """For each group, the periods up to the time `last` in which all of its combinations have an event."""

    def periods(combination: int) -> set[Period]:
        marks = [event.mark for event in events[combination] if event.enabled and event.unit == unit]
        most = max(MAX_MARKS // max(len(marks), 1), 1)
        return {(time, time + mark.over) for mark in marks for time in mark.times_within(0, last, most)}

    return [set.intersection(*map(periods, group.combinations)) for group in groups] if events else []
