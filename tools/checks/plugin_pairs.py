"""Check that each pair of settings runs, or is refused at load: python -m tools.checks.plugin_pairs [WORLD]...

Each setting that a world declares is tried at its ends. One run tries many pairs at once, so a few dozen cover them.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pydantic

import ecosim
from ecosim.common.settings import dotted_items
from ecosim.files import shipped
from ecosim.files.world_file import read_world
from tools.fuzzing.cases import INTERNAL

TICKS = 12
# For a number with no upper limit, and for one that must be above its lower limit.
HUGE, TINY = 1e6, 1e-6
SHORT = {"evolve.population": 6, "dots.most_steps": 4, "dots.length": 4, "birds.frames": 4, "creatures.seconds": 0.08}
SHORT |= {"maze.length": 4}

# A key, and its value as JSON.
Choice = tuple[str, str]


class Coverage(NamedTuple):
    settings: int
    pairs: int
    runs: int
    # The smallest sets of choices that the world will not load with.
    refused: list[frozenset[Choice]]


def small(world: str) -> dict[str, Any]:
    """Overrides with which a few ticks are quick, and see births or a change of generation."""
    document = read_world(world).document
    overrides = {key: value for key, value in SHORT.items() if document.get(key.split(".")[0], False) is not False}
    for name, entry in document.get("spawn", {}).items():
        overrides[f"spawn.{name}"] = min(entry, 20) if isinstance(entry, int) else 20
    for name, prefab in document.get("prefabs", {}).items():
        if prefab and prefab.get("fertility"):
            overrides |= {f"prefabs.{name}.fertility.{field}": 0 for field in ("age", "energy")}
    if document.get("reproduction"):
        overrides["reproduction.duration"] = 0.2
    if document.get("food") and not document.get("regions"):
        overrides["food.count"] = 20
        overrides["size"] = [min(side, 60) for side in document["size"]]
    if "copies" in document.get("evolve", {}):
        overrides["evolve.copies"] = [1] * len(document["evolve"]["copies"])
    return overrides


def _ends(schema: dict[str, Any], root: dict[str, Any], key: str, now: Any) -> Iterator[tuple[str, Any]]:
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]] | schema
    for option in schema.get("anyOf", ()):
        yield from _ends(schema | {"anyOf": ()} | option, root, key, now)
    low, high = schema.get("minimum", schema.get("ge")), schema.get("maximum", schema.get("le"))
    match schema.get("type"):
        case "boolean":
            yield key, not now
        case "string":
            yield from ((key, value) for value in schema.get("enum", ()))
        case "integer":  # most are sizes, and a large one only makes a long job
            yield from ((key, low or 0), (key, min(high or HUGE, 2 * (now or 0) + 3)))
        case "number":
            least = schema["exclusiveMinimum"] + TINY if "exclusiveMinimum" in schema else low or 0
            yield from ((key, least), (key, HUGE if high is None else high))
        case "object" if isinstance(now, dict):
            parts = schema.get("properties") or dict.fromkeys(now, schema.get("additionalProperties"))
            for name, part in parts.items():
                yield from _ends(part if isinstance(part, dict) else {}, root, f"{key}.{name}", now.get(name))


def choices_of(simulation: ecosim.Simulation) -> list[Choice]:
    """Both ends of every plugin's settings and every prefab's fields, each operator, and each plugin switched off."""
    app, found = simulation.app, [("dt", 1e-6), ("dt", 5), ("size", [1.5, 40]), ("max_entities", 100)]
    for name, plugin in app.plugins.items():
        found.append((name, False))
        for setting, parameter in plugin.parameters.items():
            schema = pydantic.TypeAdapter(parameter.annotation).json_schema()
            found += _ends(schema, schema, f"{name}.{setting}", app.settings[name].get(setting))
            found += [(f"{name}.{setting}", offer) for offer in app.offers.of(setting)]
    for table in simulation.populations:
        given = dict(
            dotted_items(read_world(simulation.name).document.get("prefabs", {}), lambda _, each: "gene" in each)
        )
        for column, field in table.prefab.fields.items():
            key = f"{table.prefab.name}.{column}"
            if key in given and field.kind is float and not column.startswith("genome."):
                found += [(f"prefabs.{key}", end) for end in (field.min or 0, HUGE if field.max is None else field.max)]
    observers = ("pedigree", "control") if simulation.world.generation_size else ("heredity", "control")
    found += [(name, True) for name in observers if name not in app.plugins]
    return sorted({(key, json.dumps(value)) for key, value in found})


def _clash(one: Choice, other: Choice) -> bool:
    """Two values of one key, or a setting of a plugin that is switched off."""
    return f"{one[0]}.".startswith(f"{other[0]}.") or f"{other[0]}.".startswith(f"{one[0]}.")


class Trials:
    def __init__(self, world: str) -> None:
        self.world, self.base = world, small(world)

    def load(self, row: list[Choice]) -> ecosim.Simulation | ecosim.InputError:
        overrides = {key: value for key, value in self.base.items() if not any(_clash((key, ""), each) for each in row)}
        try:
            overrides |= {key: json.loads(value) for key, value in row}
            return ecosim.load(self.world, seed=1, overrides=overrides, threads=1)
        except ecosim.InputError as error:
            if INTERNAL.search(str(error)):
                error.add_note(f"{self.world} with {dict(row)}")
                raise
            return error

    def run(self, simulation: ecosim.Simulation, row: list[Choice]) -> None:
        try:
            json.dumps(simulation.run(TICKS).summary(), allow_nan=False)
            assert simulation.tick == TICKS or simulation.ending
            assert all(np.isfinite(body.position).all() for body in simulation.columns(ecosim.Body))
        except Exception as error:
            error.add_note(f"{self.world} with {dict(row)}")
            raise

    def cause(self, row: list[Choice], error: ecosim.InputError) -> frozenset[Choice]:
        """Fewest of a refused row's choices that are refused too. The message usually names one of them."""
        needed, rest = [], sorted(row, key=lambda choice: f" {choice[0]}" not in str(error))
        while rest and not (needed and isinstance(self.load(needed), Exception)):
            low, high = 0, len(rest)
            while high - low > 1:
                middle = (low + high) // 2 if low else 1
                refused = isinstance(self.load(needed + rest[:middle]), Exception)
                low, high = (low, middle) if refused else (middle, high)
            needed, rest = [*needed, rest[low]], rest[:low]
        return frozenset(needed)


def _next_row(
    choices: list[Choice], waiting: set[tuple[Choice, ...]], refused: list[frozenset[Choice]]
) -> list[Choice]:
    """A waiting pair, and then whichever choice covers the most others, for as long as one covers any."""
    row: list[Choice] = []
    gains, seeds = dict.fromkeys(choices, 0), list(min(waiting))
    while seeds or any(gains.values()):
        del gains[best := seeds.pop() if seeds else max(gains, key=gains.__getitem__)]
        if not any(cause <= {*row, best} for cause in refused):
            row.append(best)
            gains = {
                choice: gain + ((min(choice, best), max(choice, best)) in waiting)
                for choice, gain in gains.items()
                if not _clash(choice, best)
            }
    return row


def cover(world: str) -> Coverage:
    """Try rows of choices until each pair has been in one that ran, or holds choices that are refused by themselves."""
    trials, rng = Trials(world), Random(world)
    if isinstance(plain := trials.load([]), Exception):
        raise plain
    choices = choices_of(plain)
    waiting: set[tuple[Choice, ...]] = {pair for pair in itertools.combinations(choices, 2) if not _clash(*pair)}
    pairs, runs, refused = len(waiting), 0, []
    while waiting:
        row = _next_row(rng.sample(choices, len(choices)), waiting, refused)
        if isinstance(simulation := trials.load(row), Exception):
            refused.append(cause := trials.cause(row, simulation))
            waiting -= {pair for pair in waiting if cause <= {*pair}}
        else:
            trials.run(simulation, row)
            waiting -= set(itertools.combinations(sorted(row), 2))
            runs += 1
    return Coverage(len({key for key, _ in choices}), pairs, runs, refused)


if __name__ == "__main__":
    for name in sys.argv[1:] or shipped.worlds():
        done = cover(name)
        print(f"{name}: {done.pairs:,} pairs of {done.settings} settings in {done.runs} runs", end="; ")
        print(f"{len(done.refused)} choices or sets of them were refused at load", flush=True)
