"""The top-level keys of an experiment file and their defaults, such as the number of seeds, and the limits on a sweep's
runs and combinations.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from ecosim.common.errors import InputError, SettingError
from ecosim.common.settings import Document, Settings, check, dotted_items, setting, shown
from ecosim.common.wording import counted
from ecosim.experiments.planning.claims import Claim
from ecosim.experiments.planning.variation import Variation
from ecosim.files import shipped
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_file import WorldFile
from ecosim.files.world_settings import LIMIT_KEYS

MAX_RUNS = 100_000
MAX_COMBINATIONS = 10_000
DEFAULT_SEED_COUNT = 10

LimitSetting = Annotated[int | None, setting("Replaces the world's own limit", min=0)]


class ExperimentSettings(Settings):
    """The top-level keys of an experiment file."""

    title: Annotated[str, setting("The question that heads the report. The default is the file's name.")] = ""
    description: Annotated[str, setting("A paragraph under the title")] = ""
    world: Annotated[str | None, setting("The name of a shipped world, or the path of a world file")] = None
    replay: Annotated[str | None, setting("Instead of a world: start every run from this replay")] = None
    from_tick: Annotated[int | None, setting("The replay's tick to start from. The default is its last.", min=0)] = None
    ticks: LimitSetting = None
    generations: LimitSetting = None
    evaluations: LimitSetting = None
    seeds: Annotated[Any, setting("A list of seeds, or a number N for the seeds 1 to N")] = DEFAULT_SEED_COUNT
    samples: Annotated[int | None, setting("How many random values to draw for each random key in [vary]", min=1)] = (
        None
    )
    sample_seed: Annotated[int, setting("The seed from which those random values are drawn")] = 1
    control: Annotated[bool, setting("Whether organisms carry the neutral genes that measure drift")] = True
    keep: Annotated[
        tuple[str, ...], setting('Plugins whose files are kept for each run, such as "population" and "pedigree"')
    ] = ()
    set: Annotated[Document, setting("Keys of the world, each with one value for all runs")] = {}  # noqa: RUF012
    vary: Annotated[Document, setting("Keys of the world, each with the values to try")] = {}  # noqa: RUF012
    claims: Annotated[tuple[Claim, ...], setting("What you expect to find")] = ()


@dataclass(frozen=True)
class Experiment:
    """An experiment file that has been read and checked. `text` is the file as it was written."""

    path: Path
    text: str
    settings: ExperimentSettings
    seeds: list[int]
    variation: Variation


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turn a `SettingError` in this block into an error that names the file as well as the key."""
    try:
        yield
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def read_experiment(given: str | Path) -> Experiment:
    """Read an experiment, given its path or the name of a shipped one."""
    path = shipped.require("experiment", str(given))
    text = read_text(path)
    document = parse_toml(text, str(path))
    # Adding the keys to a world file refuses dates, NaN and endless nesting. Seeds are left out, as they may be huge.
    WorldFile("").add(str(path), {key: value for key, value in document.items() if key != "seeds"})
    with errors_naming(path):
        seeds = _checked_seeds(document.pop("seeds", DEFAULT_SEED_COUNT))
        settings: ExperimentSettings = check(ExperimentSettings, document, "")
        variation = Variation(settings.vary, settings.samples, settings.sample_seed)
        _check_keys(settings, variation.keys)
        _check_size(variation.count, seeds if isinstance(seeds, int) else len(seeds))
    return Experiment(path, text, settings, list(range(1, seeds + 1)) if isinstance(seeds, int) else seeds, variation)


def _checked_seeds(given: Any) -> int | list[int]:
    """A count stays a count, so that an absurd one is refused before it is made into a list."""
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
        raise SettingError("from_tick", 'only applies to a replay; give one, such as replay = "run.ecosim"')
    if settings.replay is not None and not any(
        getattr(settings, key) is not None or key in varied for key in LIMIT_KEYS
    ):
        raise SettingError("ticks", "is missing: say how much further than the replay each run goes")
    if "seed" in settings.set or "seed" in varied:
        raise SettingError("seed", "cannot be set or varied; give seeds = [1, 2, 3] at the top of the file")
    for name in settings.keep:
        if settings.set.get(name) is False:
            raise SettingError("keep", f"names '{name}', which [set] switches off; remove one of the two")
    for key in varied:
        if not all(key.split(".")):
            raise SettingError("vary", f"found {shown(key)}, but a key should be like food.count")
        if key in dict(dotted_items(settings.set)) or (key in LIMIT_KEYS and getattr(settings, key) is not None):
            raise SettingError(f"vary.{key}", "is also given one fixed value; remove one of the two")


def _check_size(combinations: int, seeds: int) -> None:
    if combinations * seeds > MAX_RUNS or combinations > MAX_COMBINATIONS:
        raise SettingError(
            "vary" if combinations > seeds else "seeds",
            f"{_counted_however_large(combinations, 'combination')} x {_counted_however_large(seeds, 'seed')} make "
            f"{_counted_however_large(combinations * seeds, 'run')}, "
            f"but the limit is {MAX_RUNS:,} runs of {MAX_COMBINATIONS:,} combinations",
        )


def _counted_however_large(count: int, noun: str) -> str:
    return counted(count, noun) if count < 10**30 else f"{Decimal(count):.2e} {noun}s"
