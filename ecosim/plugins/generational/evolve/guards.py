"""What stands between the loop and a mod's fitness function, operator, strategy or task.

A mod's code is handed copies, so it cannot change the population by accident. What it gives back is checked at once, so
that an error names it. The built-in parts are called directly.
"""

import reprlib
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tomlkit

import ecosim
from ecosim import RunError
from ecosim.genetics import GenomeBatch, GenomeSpec, PeriodicGenome, Results, Strategy, Task
from ecosim.kernels import Array

Outcome = tuple[GenomeBatch, dict[str, Array], Array | None]
# Takes the measures and the number of genomes.
Score = Callable[[Mapping[str, Array], int], Array]
# Takes the measures and a genome's index, and gives tables of a world file.
ChampionSettings = Callable[[Mapping[str, Array], int], dict[str, Any]]


class Calls(NamedTuple):
    """The methods of the strategy and the task that genomes pass through."""

    ask: Callable[[int, np.random.Generator], GenomeBatch]
    tell: Callable[[Results], None]
    begin: Callable[[GenomeBatch, int], None]
    outcome: Callable[[], Outcome]
    describe: Callable[[Results, int], dict[str, Any]]


def choose_fitness(app: ecosim.App, name: str) -> Score:
    function = app.offers.choose("fitness", name, "evolve.fitness")
    if app.offers.is_built_in("fitness", name):
        return partial(_score, function)
    return _as_offer(app, "fitness", name, partial(_score, lambda measures: function(_copied_measures(measures))))


def champion_settings(app: ecosim.App, fitness: str) -> ChampionSettings:
    """What gives the settings under which a genome scores the same alone, if that fitness needs any."""
    if (function := app.offers.of("champion settings").get(fitness)) is None:
        return lambda measures, index: {}

    def settings(measures: Mapping[str, Array], index: int) -> dict[str, Any]:
        tables: dict[str, Any] = tomlkit.loads(tomlkit.dumps(function(_copied_measures(measures), index))).unwrap()
        return tables

    return _as_offer(app, "champion settings", fitness, settings)


def choose_operator(app: ecosim.App, kind: str, name: str) -> Any:
    """The selection, crossover or mutation of this name."""
    function = app.offers.choose(kind, name, f"evolve.{kind}")
    guards: dict[str, Callable[..., Any]] = {"selection": _select, "crossover": _cross, "mutation": _mutate}
    return (
        function if app.offers.is_built_in(kind, name) else _as_offer(app, kind, name, partial(guards[kind], function))
    )


def choose_strategy(app: ecosim.App, name: str, task: Task) -> Strategy:
    make = app.offers.choose("strategy", name, "evolve.strategy")
    with nullcontext() if app.offers.is_built_in("strategy", name) else app.running_offer("strategy", name):
        if not isinstance(strategy := make() if callable(make) else None, Strategy):
            raise ecosim.InputError(f"the strategy '{name}' should be a class or function that gives a Strategy")
        strategy.join(task)
    return strategy


def calls_of(app: ecosim.App, strategy_name: str, strategy: Strategy, task_name: str, task: Task) -> Calls:
    ask, tell, begin, outcome, describe = strategy.ask, strategy.tell, task.begin, task.outcome, task.describe
    if not app.offers.is_built_in("task", task_name):
        as_task = partial(_as_offer, app, "task", task_name)
        begin = as_task(task.begin)
        outcome = as_task(lambda: _checked_outcome(task.outcome(), task))
        describe = as_task(lambda results, index: dict(task.describe(_copied_results(results), index)))
    if app.offers.is_built_in("strategy", strategy_name):
        return Calls(ask, tell, begin, outcome, describe)
    as_strategy = partial(_as_offer, app, "strategy", strategy_name)
    ask = as_strategy(lambda count, random: checked_brood(strategy.ask(count, random), task.kind, count))
    tell = as_strategy(lambda results: strategy.tell(_copied_results(results)))
    # The strategy may keep the arrays that it gave, and change them later.
    return Calls(ask, tell, lambda brood, elites: begin(_copied(brood), elites), outcome, describe)


def _as_offer(app: ecosim.App, kind: str, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        with app.running_offer(kind, name):
            return function(*arguments)

    return call


def _copied(brood: GenomeBatch) -> GenomeBatch:
    return GenomeBatch(brood.genes.copy(), brood.lengths.copy(), brood.key)


def _copied_measures(measures: Mapping[str, Array]) -> dict[str, Array]:
    return {name: column.copy() for name, column in measures.items()}


def _copied_results(results: Results) -> Results:
    """The trails are large, and nothing reads them after the strategy has."""
    return Results(_copied(results.brood), results.fitness.copy(), _copied_measures(results.measures), results.trails)


def _score(score: Callable[..., Any], measures: Mapping[str, Array], count: int) -> Array:
    fitness = _numbers(score(measures), "the fitness", (count,)).astype(float)
    if "lost" in measures:
        fitness[measures["lost"]] = -np.inf
    if (undefined := np.isnan(fitness)).any():
        raise RunError(f"the fitness of genome {undefined.argmax()} is NaN, so the genomes cannot be ranked")
    return fitness


def _select(select: Callable[..., Any], fitness: Array, count: int, random: np.random.Generator) -> Array:
    chosen = _numbers(select(fitness.copy(), count, random), "the parents' indices", (count,))
    if chosen.dtype.kind not in "iu":
        raise RunError(f"it gave {chosen.dtype} values, but the parents' indices should be integers")
    if len(wrong := chosen[(chosen < 0) | (chosen >= len(fitness))]):
        raise RunError(f"it gave the index {wrong[0]}, but the parents are numbered from 0 to {len(fitness) - 1}")
    return chosen.astype(np.int64)


def _cross(
    cross: Callable[..., Any], first: GenomeBatch, second: GenomeBatch, kind: GenomeSpec, random: np.random.Generator
) -> GenomeBatch:
    return _copied(checked_brood(cross(first, second, kind, random), kind, len(first.lengths)))


def _mutate(
    mutate: Callable[..., Any], brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator
) -> GenomeBatch:
    return _copied(checked_brood(mutate(brood, kind, random), kind, len(brood.lengths)))


def _numbers(given: Any, what: str, shape: tuple[int, ...] | None = None) -> Array:
    values = np.asarray(given)
    if values.dtype == object and all(hasattr(value, "__float__") for value in values.flat):
        values = values.astype(float)
    if values.dtype.kind not in "biuf":
        raise RunError(f"it gave {reprlib.repr(given)} for {what}, which should be real numbers")
    if shape is not None and values.shape != shape:
        raise RunError(f"it gave the shape {values.shape} for {what}, which should have the shape {shape}")
    return values


def checked_brood(brood: Any, kind: GenomeSpec, count: int) -> GenomeBatch:
    """`count` genomes of that kind, in the types that kernels take. They may share memory with those given."""
    if not isinstance(brood, GenomeBatch):
        found = "an array" if isinstance(brood, np.ndarray) else reprlib.repr(brood)
        raise RunError(f"it gave {found}, but should give an ecosim.genetics.Brood(genes, lengths)")
    genes, lengths = _numbers(brood.genes, "the genes"), _numbers(brood.lengths, "the lengths", (count,))
    if genes.ndim != 2 or len(genes) != count:
        raise RunError(f"it gave the shape {genes.shape} for the genes, which should have {count:,} rows")
    if len(wrong := lengths[~((lengths >= kind.shortest) & (lengths <= kind.longest) & (lengths == np.rint(lengths)))]):
        allowed = f"{kind.longest:,}" if kind.shortest == kind.longest else f"{kind.shortest:,} to {kind.longest:,}"
        raise RunError(
            f"it gave a genome a length of {wrong[0]}, which is shorter or longer than {allowed} whole genes"
        )
    if lengths.max(initial=0) > genes.shape[1]:
        raise RunError(
            f"it gave a genome a length of {lengths.max()}, which is longer than its row of {genes.shape[1]}"
        )
    if not (sound := _sound_genes(genes, kind)).all():
        if len(unsound := np.argwhere(~sound & (np.arange(genes.shape[1]) < lengths[:, None]))):
            (who, place), (symbols, low, high) = unsound[0], kind.bounds
            wanted = f"outside {low:g} to {high:g}{', or is not whole' if symbols else ''}"
            raise RunError(f"it gave {genes[who, place]} as gene {place} of genome {who}, which is {wanted}")
        genes = np.where(sound, genes, 0)  # what lies beyond a genome's length means nothing
    return GenomeBatch(np.require(genes, kind.dtype, ("C", "W")), np.require(lengths, np.int64, ("C", "W")), brood.key)


def _sound_genes(genes: Array, kind: GenomeSpec) -> Array:
    if isinstance(kind, PeriodicGenome):
        return np.isfinite(genes)  # its task holds each gene to its own limits
    symbols, low, high = kind.bounds
    within = (genes >= low) & (genes <= high)
    return within & (genes == np.rint(genes)) if symbols and genes.dtype.kind == "f" else within


def _checked_outcome(outcome: Any, task: Task) -> Outcome:
    if not (isinstance(outcome, tuple) and len(outcome) == 3 and isinstance(outcome[1], Mapping)):
        raise RunError("its outcome should be a Brood, a dict of measures, and the trails or None")
    given, measured, trails = outcome
    # After a change of the population, the generation under way keeps its size.
    brood = checked_brood(given, task.kind, len(given.lengths) if isinstance(given, GenomeBatch) else 0)
    measures = {name: np.asarray(column) for name, column in measured.items()}
    if (task.has_goal or "reached" in measures) and not measures.keys() >= {"reached", "steps"}:
        raise RunError("a task with a goal should measure both 'reached' and 'steps'")
    for name, column in [*measures.items(), *([] if trails is None else [("trails", np.asarray(trails))])]:
        if column.shape[:1] != brood.lengths.shape:
            raise RunError(f"it gave the shape {column.shape} for '{name}', which should have a row for each genome")
        if name in ("lost", "reached") and (column.dtype != bool or column.ndim != 1):
            raise RunError(f"it gave {column.dtype} values for '{name}', which should be one bool for each genome")
    return brood, measures, trails
