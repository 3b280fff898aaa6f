"""Refuses a bad event before the run begins, by making its changes in a copy of the world. It lists the keys that no
event can set.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

from ecosim.common.errors import InputError, SettingError, TracedSettingError, suggest
from ecosim.common.settings import check_name, value_at
from ecosim.files.events import MAX_EVENTS, Event, check_form
from ecosim.files.founders import Founders
from ecosim.files.world_file import WorldFile, nest_dotted_keys, stored_world_file
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.replay.events import start_of_gradual_change
from ecosim.replay.header import world_document
from ecosim.replay.settings_change import change_settings
from ecosim.replay.state_transfer import fork_simulation, mods_of
from ecosim.run.event_schedule import GENERATIONS, late_events, warnings_of_late_events
from ecosim.run.limits import limit_of
from ecosim.run.loading import with_files_read
from ecosim.run.simulation import Simulation

FIXED_KEYS = (*LIMIT_KEYS, "seed", "spawn", "events", "extends", "description", "group", "window", "window_speed")


def check_events(simulation: Simulation, file: WorldFile) -> None:
    """Raise a `SettingError` for the first event that is still to come and could not be made."""
    events, progress, world = simulation.events, simulation.event_progress, simulation.world
    if len(events) > MAX_EVENTS:
        raise SettingError("events", f"found {len(events):,}, but the limit is {MAX_EVENTS:,}")
    _check_names(events)
    for number, event in enumerate(events):
        check_form(event, f"events[{number}]")
        if event.unit == "generation" and GENERATIONS not in world.counters:
            raise SettingError(f"events[{number}].generation", "this world does not count generations, so give a tick")
    _check_before_end(simulation, file)
    simulation.event_warnings = warnings_of_late_events(events, simulation.limit)
    times = {number: each.first_time_from(progress.earliest(world, each.unit)) for number, each in enumerate(events)}
    coming = sorted((time, number) for number, time in times.items() if time is not None)
    trial = simulation
    for _, number in coming:
        event, key = events[number], f"events[{number}]"
        if event.set:
            idle_before = _idle_keys(trial, event)
            with _blaming(event, key):
                trial = fork_simulation(simulation, {}) if trial is simulation else trial
                _read_files(trial, event, key, file)
                _try_changes(trial, event)
            simulation.event_warnings += [
                f"{key}.set.{idle}: in this world, it may have no effect once the run has begun."
                for idle in sorted(idle_before & _idle_keys(trial, event))
            ]
        _check_entities(trial, event, key)


def check_changed_events(old: Simulation, fork: Simulation, file: WorldFile) -> None:
    """Like `check_events`, for a fork. An event that it adds or changes must lie ahead."""
    check_events(fork, file)
    for number, event in enumerate(fork.events):
        earliest = fork.event_progress.earliest(fork.world, event.unit)
        if event.enabled and event not in old.events and event.first_time_from(earliest) is None:
            problem = f"found {event.time:,}, which is past, but it should be at least {earliest:,}"
            raise SettingError(f"events[{number}].{event.unit}", problem)


def _check_names(events: list[Event]) -> None:
    names = [event.name for event in events]
    for number, name in enumerate(names):
        if name is not None:
            check_name(name, f"events[{number}].name")
            if (first := names.index(name)) < number:
                raise SettingError(f"events[{number}].name", f"events[{first}] is called '{name}' already")


def _check_before_end(simulation: Simulation, file: WorldFile) -> None:
    """A limit that is set later than the event is a wish for a shorter run, and gets only a warning."""
    limit, limit_rank = limit_of(simulation.settings), max(file.rank(key) for key in LIMIT_KEYS)
    for number, event in late_events(simulation.events, limit).items():
        rank = file.rank(key := f"events[{number}].{event.unit}")
        if limit_rank <= rank and file.layers[rank].folder is not None:
            raise SettingError(
                key,
                f"found {event.time:,}, which is after the run's end, but it should be within its {limit}",
                f"make the event earlier, or raise {event.unit}s",
            )


def _read_files(trial: Simulation, event: Event, key: str, file: WorldFile) -> None:
    """Put the contents of each file that the event names in place of its path, so that they travel with the world."""
    texts = {name: value for name, value in event.changes.items() if isinstance(value, str)}
    if texts and event.set:
        changed = stored_world_file(trial.name, trial.name, world_document(trial))
        for name, text in texts.items():
            layer = file.layers[file.rank(f"{key}.set.{name}")]
            changed.layers.append(layer._replace(keys=nest_dotted_keys({name: text}), private_text=None))
        world = with_files_read(changed, mods_of(trial))
        changes = event.changes | {name: value_at(world, name) for name in texts}
        event.set.clear()
        event.set.update(changes)


def _try_changes(trial: Simulation, event: Event) -> None:
    changes, prefabs = event.changes, trial.world.entities.tables
    for key in changes:
        table, name, *_ = *key.split("."), ""
        if table in FIXED_KEYS:
            raise SettingError(key, "it cannot change during a run")
        if table == "prefabs" and name not in prefabs:
            raise SettingError(key, f"unknown prefab; {suggest(name, prefabs)}")
    if event.over:
        fork_simulation(trial, changes, {})  # so that an unknown key is reported as that
        for key, target in changes.items():
            start_of_gradual_change(trial, key, target)
    change_settings(trial, changes, {})


def _idle_keys(simulation: Simulation, event: Event) -> set[str]:
    """Those of the event's keys that their plugins say have no effect once the run has begun."""
    patterns = simulation.app.settings_without_sliders
    return {key for key in event.changes if any(fnmatchcase(key, pattern) for pattern in patterns)}


@contextmanager
def _blaming(event: Event, key: str) -> Iterator[None]:
    """Give the refusal of a change the event's key, followed by the setting's if the event sets that."""
    try:
        yield
    except InputError as refusal:
        error = refusal.error if isinstance(refusal, TracedSettingError) else refusal
        if isinstance(error, SettingError) and any(f"{each}.".startswith(f"{error.key}.") for each in event.changes):
            raise SettingError(f"{key}.set.{error.key}", error.problem) from None
        raise SettingError(f"{key}.set", error.reason) from None


def _check_entities(simulation: Simulation, event: Event, key: str) -> None:
    world = simulation.world
    for action, group in (("cull", event.cull), ("introduce", event.introduce)):
        if group:
            simulation.app.check_prefab(group.prefab, f"{key}.{action}.prefab")
        if group and group.prefab in world.managed:
            raise SettingError(f"{key}.{action}", f"a plugin alone decides which of the prefab '{group.prefab}' live")
    if event.cull:
        Founders.model_construct(rect=event.cull.rect).check(world, event.cull.prefab, f"{key}.cull")
    if event.introduce:
        event.introduce.check(world, event.introduce.prefab, f"{key}.introduce")
        if (count := event.introduce.count_in(world.size)) > world.max_entities:
            raise SettingError(f"{key}.introduce", f"makes {count:,} entities, but the limit is {world.max_entities:,}")
