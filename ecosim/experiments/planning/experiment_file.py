"""Reading an experiment file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from ecosim.common.errors import InputError, SettingError
from ecosim.common.settings import Document, Settings, check, setting, shown
from ecosim.common.wording import counted
from ecosim.experiments.planning.claims import Claim
from ecosim.experiments.planning.variation import Variation, dotted_items
from ecosim.files import shipped
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_file import WorldFile
from ecosim.files.world_settings import LIMIT_KEYS

MOST_RUNS = 100_000
MOST_COMBINATIONS = 10_000
USUAL_SEEDS = 10

Count = Annotated[int | None, setting("Replaces the world's own limit", min=0)]


class ExperimentSettings(Settings):
    title: Annotated[str, setting("The question that heads the report; unset, the file's name")] = ""
    description: Annotated[str, setting("A paragraph under the title")] = ""
    world: Annotated[str | None, setting("A shipped world, or a file")] = None
    replay: Annotated[str | None, setting("Instead of a world: start every run from this replay")] = None
    from_tick: Annotated[int | None, setting("The replay's tick to start from; unset, its last", min=0)] = None
    ticks: Count = None
    generations: Count = None
    evaluations: Count = None
    seeds: Annotated[Any, setting("How many, counted from 1, or a list of them")] = USUAL_SEEDS
    samples: Annotated[int | None, setting("How many times the random keys are drawn", min=1)] = None
    sample_seed: Annotated[int, setting("Decides those draws")] = 1
    control: Annotated[bool, setting("Whether organisms carry the neutral genes that measure drift")] = True
    set: Annotated[Document, setting("Keys of the world that are changed in every run")] = {}  # noqa: RUF012
    vary: Annotated[Document, setting("Keys of the world, and the values to try")] = {}  # noqa: RUF012
    claims: Annotated[tuple[Claim, ...], setting("What you expect to find")] = ()


@dataclass(frozen=True)
class Experiment:
    path: Path
    text: str
    settings: ExperimentSettings
    seeds: list[int]
    variation: Variation


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def read_experiment(given: str | Path) -> Experiment:
    """A file, or a shipped experiment by name."""
    path = shipped.require("experiment", str(given))
    text = read_text(path)
    document = parse_toml(text, str(path))
    # It refuses dates, NaN and endless nesting, as in a world. Seeds may be larger than any other number.
    WorldFile("").add(str(path), {key: value for key, value in document.items() if key != "seeds"})
    with blaming(path):
        seeds = _seeds(document.pop("seeds", USUAL_SEEDS))
        settings: ExperimentSettings = check(ExperimentSettings, document, "")
        variation = Variation(settings.vary, settings.samples, settings.sample_seed)
        _check_keys(settings, variation.keys)
        _check_size(variation.count, seeds if isinstance(seeds, int) else len(seeds))
    return Experiment(path, text, settings, list(range(1, seeds + 1)) if isinstance(seeds, int) else seeds, variation)


def _seeds(given: Any) -> int | list[int]:
    if type(given) is int and given > 0:
        return given
    if not (isinstance(given, list) and given and all(type(seed) is int and 0 <= seed < 2**63 for seed in given)):
        raise SettingError("seeds", f"found {shown(given)}, but it should be a count, or a list such as [1, 2, 3]")
    if len(set(given)) < len(given):
        raise SettingError("seeds", "holds a seed twice, which would count one run as two")
    return given


def _check_keys(settings: ExperimentSettings, varied: list[str]) -> None:
    if (settings.world is None) == (settings.replay is None):
        raise SettingError("world", 'give either a world, such as world = "forage", or a replay')
    if settings.from_tick is not None and settings.replay is None:
        raise SettingError("from_tick", "needs a replay")
    if settings.replay is not None and not any(
        getattr(settings, key) is not None or key in varied for key in LIMIT_KEYS
    ):
        raise SettingError("ticks", "is missing: say how much further than the replay each run goes")
    if "seed" in settings.set or "seed" in varied:
        raise SettingError("seed", "cannot be set or varied; give seeds = [1, 2, 3] at the top of the file")
    for key in varied:
        if not all(key.split(".")):
            raise SettingError("vary", f"found {shown(key)}, but a key should be like food.count")
        if key in dict(dotted_items(settings.set)) or (key in LIMIT_KEYS and getattr(settings, key) is not None):
            raise SettingError(f"vary.{key}", "is also given one fixed value; remove one of the two")


def _check_size(combinations: int, seeds: int) -> None:
    if combinations * seeds > MOST_RUNS or combinations > MOST_COMBINATIONS:
        raise SettingError(
            "vary" if combinations > seeds else "seeds",
            f"{_counted(combinations, 'combination')} x {_counted(seeds, 'seed')} make "
            f"{_counted(combinations * seeds, 'run')}, "
            f"but the limit is {MOST_RUNS:,} runs of {MOST_COMBINATIONS:,} combinations",
        )


def _counted(count: int, noun: str) -> str:
    return counted(count, noun) if count < 10**30 else f"{Decimal(count):.2e} {noun}s"
