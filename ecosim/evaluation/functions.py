"""`ecosim.evaluate` and `ecosim.search_space`: how many worlds stay loaded, and when one is loaded again."""

import os
import pickle
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.common.errors import InputError
from ecosim.evaluation.loaded_task import LoadedTask
from ecosim.files.mods.discovery import Mod, listed_mods
from ecosim.kernels import Array

MAX_LOADED_WORLDS = 4

# By the arguments that they were loaded with. The one that was used last comes last.
_loaded: dict[bytes, LoadedTask] = {}
# esper's current world belongs to the whole process.
_lock = threading.RLock()


class SearchSpace:
    """The genomes that a world's task accepts. `ecosim.search_space` gives it."""

    length: int
    """The number of genes in a genome. If that can vary, it is the number in a founder."""
    shortest: int
    """The minimum number of genes."""
    longest: int
    """The maximum number of genes."""
    symbols: int
    """If above 0, each gene is a whole number from 0 to `symbols - 1`. If 0, genes are real numbers."""
    low: Array
    """The minimum of each of the `length` genes."""
    high: Array
    """The maximum of each of the `length` genes."""
    behaviour: dict[str, tuple[float, float]]
    """The name, minimum and maximum of each column of the measure `behaviour`. It is empty if there is none."""
    is_noisy: bool
    """Whether the task's conditions, such as its courses, depend on the seed."""

    def __init__(self, task: Any) -> None:
        self._task, spec, space = task, task.kind, task.behaviour
        self.length, self.shortest, self.longest, self.symbols = spec.length, spec.fewest, spec.longest, spec.symbols
        self.low, self.high = spec.limits[:, np.arange(spec.length).clip(max=spec.limits.shape[1] - 1)]
        self.behaviour = dict(zip(space.names, zip(space.low, space.high, strict=True), strict=True)) if space else {}
        self.is_noisy = task.is_noisy

    def sample(self, count: int, seed: int | None = None) -> Array:
        """Make `count` random genomes, like the world's own founders, as an array with a row for each."""
        return self._task.kind.founders(count, np.random.default_rng(seed)).genes

    def written(self, genes: Array) -> list[Any]:
        """Convert a row of genes to the list that stands for it in a world file's `evolve.founders`."""
        return self._task.written(np.asarray(genes).astype(self._task.kind.dtype))

    def __repr__(self) -> str:
        return f"<SearchSpace of {self.length:,} {'whole' if self.symbols else 'real'} numbers>"


def evaluate(
    world: str | Path,
    genomes: Sequence[Any] | Array,
    *,
    overrides: Mapping[str, Any] | None = None,
    mods: Iterable[Mod] = (),
    seed: int | None = None,
    threads: int | None = None,
) -> dict[str, Array]:
    """Try genomes on the task of a generational world, and return their `fitness` and the task's other measures.

    ```python
    scores = ecosim.evaluate("birds", [[[2, 40, 10, 170, 10], [2, 40, 180, 20, 180]]])
    print(scores["fitness"])
    ```

    Each of the `genomes` is written as in `evolve.founders`, or is a row of genes; `ecosim.search_space` tells how many
    and which. Each array of the result has a row for each genome, and a higher fitness is better. The genomes are
    tried as the world's first generation, so no call affects another. A bad genome raises `InputError`.

    `seed` decides whatever is random in the task, such as its courses. Without one it is the world's own seed, or else
    0. `threads` is the largest number of threads to use, by default one for each core. The other arguments are as for
    `ecosim.load`.

    The world stays loaded for the next call, unless its files or the seed change, or a mod is given as a function.
    """
    mods = listed_mods(mods)
    with _lock:
        key, task = _take(world, overrides, mods, seed, threads)
        try:
            batch = task.trials.read(genomes)
        except InputError:
            _keep(key, task)
            raise
        if (count := len(batch.lengths)) > task.simulation.world.generation_size:
            # Loading the world checks that the task has room for so many.
            task = LoadedTask(world, {**(overrides or {}), "evolve.population": count}, mods, seed, threads)
        scores = task.score(batch)
        if task.restore():
            _keep(key, task)
        return scores


def search_space(
    world: str | Path, *, overrides: Mapping[str, Any] | None = None, mods: Iterable[Mod] = ()
) -> SearchSpace:
    """Describe the genomes that `ecosim.evaluate` takes for a world: their length, their bounds and so on."""
    with _lock:
        key, task = _take(world, overrides, listed_mods(mods), None, None)
        _keep(key, task)
        return SearchSpace(task.trials.task)


def _take(
    world: str | Path, overrides: Mapping[str, Any] | None, mods: list[Mod], seed: int | None, threads: int | None
) -> tuple[bytes | None, LoadedTask]:
    """The loaded world, and its key. It is taken out of the cache, so that one which fails is never used again."""
    overrides = dict(overrides or {})
    key = _key(world, overrides, mods, threads)
    task = _loaded.pop(key, None) if key else None
    if task is None or task.seed != seed or task.files.have_changed():
        task = LoadedTask(world, overrides, mods, seed, threads)
    return key, task


def _key(world: str | Path, overrides: dict[str, Any], mods: list[Mod], threads: int | None) -> bytes | None:
    """There is none for a mod that is a function, since nothing tells whether the values that it reads have changed."""
    if any(map(callable, mods)):
        return None
    try:
        # A forked process has none of its parent's threads.
        return pickle.dumps((os.getpid(), os.getcwd(), str(world), overrides, [*map(str, mods)], threads))  # noqa: PTH109
    except (pickle.PicklingError, TypeError, AttributeError):  # loading will name the override that is no setting
        return None


def _keep(key: bytes | None, task: LoadedTask) -> None:
    if key:
        _loaded[key] = task
        if len(_loaded) > MAX_LOADED_WORLDS:
            del _loaded[next(iter(_loaded))]
