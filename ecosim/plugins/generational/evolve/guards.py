"""The checks and errors for what a mod's fitness function, operator, strategy or task returns.

Guards wrap each of those before the loop over generations calls it.

A mod's code is handed copies, so it cannot change the population by accident. What it returns is checked at once, so
that an error names the mod. The built-in parts are called directly.
"""

import reprlib
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import tomlkit

import ecosim
from ecosim import RunError
from ecosim.genetics import GenomeBatch, GenomeSpec, PeriodicGenome, Population, Results, Strategy, Task, networks
from ecosim.kernels import Array

Outcome = tuple[GenomeBatch, dict[str, Array], Array | None]
# A score takes the measures and the number of genomes, and returns the checked fitnesses.
Score = Callable[[Mapping[str, Array], int], Array]
# This takes the measures and a genome's index, and returns tables of a world file.
ChampionSettings = Callable[[Mapping[str, Array], int], dict[str, Any]]


class GuardedCalls(NamedTuple):
    """These are the methods of the strategy and the task that genomes pass through, guarded if they are a mod's."""

    ask: Callable[[int, np.random.Generator], GenomeBatch]
    tell: Callable[[Results], None]
    parent_ids: Callable[[int], Array | None]
    recommended: Callable[[int], int | None]
    begin: Callable[[GenomeBatch, int], None]
    outcome: Callable[[], Outcome]
    describe: Callable[[Results, int], dict[str, Any]]


def choose_fitness(app: ecosim.App, name: str) -> Score:
    function = app.offers.choose("fitness", name, "evolve.fitness")
    if app.offers.is_built_in("fitness", name):
        return partial(_score, function)
    return _supervised(app, "fitness", name, partial(_score, lambda measures: function(_copied_measures(measures))))


def champion_settings(app: ecosim.App, fitness: str) -> ChampionSettings:
    """Return the function that gives the settings under which a genome scores the same alone.

    Most fitnesses need none.
    """
    if (function := app.offers.of("champion settings").get(fitness)) is None:
        return lambda measures, index: {}
    if app.offers.is_built_in("champion settings", fitness):
        return cast(ChampionSettings, function)

    def settings(measures: Mapping[str, Array], index: int) -> dict[str, Any]:
        tables: dict[str, Any] = tomlkit.loads(tomlkit.dumps(function(_copied_measures(measures), index))).unwrap()
        return tables

    return _supervised(app, "champion settings", fitness, settings)


def choose_operator(app: ecosim.App, kind: str, name: str) -> Any:
    """The selection, crossover or mutation of this name."""
    function = app.offers.choose(kind, name, f"evolve.{kind}")
    guards: dict[str, Callable[..., Any]] = {"selection": _select, "crossover": _cross, "mutation": _mutate}
    return (
        function
        if app.offers.is_built_in(kind, name)
        else _supervised(app, kind, name, partial(guards[kind], function))
    )


def choose_strategy(app: ecosim.App, name: str, task: Task) -> Strategy:
    make = app.offers.choose("strategy", name, "evolve.strategy")
    with nullcontext() if app.offers.is_built_in("strategy", name) else app.running_offer("strategy", name):
        if not isinstance(strategy := make() if callable(make) else None, Strategy):
            raise ecosim.InputError(f"the strategy '{name}' should be a class or function that gives a Strategy")
        strategy.join(task)
    return strategy


def guarded_calls(
    app: ecosim.App, strategy_name: str, strategy: Strategy, task_name: str, task: Task, population: Population | None
) -> GuardedCalls:
    ask, tell, begin, outcome, describe = strategy.ask, strategy.tell, task.begin, task.outcome, task.describe
    if not app.offers.is_built_in("task", task_name):
        as_task = partial(_supervised, app, "task", task_name)
        begin = as_task(task.begin)
        outcome = as_task(lambda: _checked_outcome(task.outcome(), task))
        describe = as_task(lambda results, index: dict(task.describe(_copied_results(results), index)))
    recommended = partial(_checked_recommendation, strategy)
    if app.offers.is_built_in("strategy", strategy_name):
        return GuardedCalls(ask, tell, lambda count: strategy.parent_ids, recommended, begin, outcome, describe)
    as_strategy = partial(_supervised, app, "strategy", strategy_name)
    ask = as_strategy(lambda count, random: _checked_genomes(strategy.ask(count, random), task.kind, count))
    tell = as_strategy(lambda results: strategy.tell(_copied_results(results)))
    parent_ids = as_strategy(partial(_checked_parent_ids, app, strategy_name, strategy, population))
    # The strategy may keep the arrays that it gave, and change them later.
    return GuardedCalls(
        ask,
        tell,
        parent_ids,
        as_strategy(recommended),
        lambda genomes, elites: begin(_copied(genomes), elites),
        outcome,
        describe,
    )


def _supervised(app: ecosim.App, kind: str, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        with app.running_offer(kind, name):
            return function(*arguments)

    return call


def _copied(genomes: GenomeBatch) -> GenomeBatch:
    return GenomeBatch(genomes.genes.copy(), genomes.lengths.copy(), genomes.key)


def _copied_measures(measures: Mapping[str, Array]) -> dict[str, Array]:
    return {name: column.copy() for name, column in measures.items()}


def _copied_results(results: Results) -> Results:
    """The trails are not copied, because they are large and nothing reads them after the strategy has."""
    measures = _copied_measures(results.measures)
    return Results(_copied(results.brood), results.fitness.copy(), measures, results.trails, results.ids.copy())


def _score(score: Callable[..., Any], measures: Mapping[str, Array], count: int) -> Array:
    fitness = _numbers(score(measures), "the fitness", (count,)).astype(float)
    if "lost" in measures:
        fitness[measures["lost"]] = -np.inf
    if np.count_nonzero(undefined := np.isnan(fitness)):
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
    cross: Callable[..., Any], first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator
) -> GenomeBatch:
    return _copied(_checked_genomes(cross(first, second, spec, random), spec, len(first.lengths)))


def _mutate(
    mutate: Callable[..., Any], genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator
) -> GenomeBatch:
    return _copied(_checked_genomes(mutate(genomes, spec, random), spec, len(genomes.lengths)))


def _numbers(given: Any, what: str, shape: tuple[int, ...] | None = None) -> Array:
    values = np.asarray(given)
    if values.dtype == object and all(hasattr(value, "__float__") for value in values.flat):
        values = values.astype(float)
    if values.dtype.kind not in "biuf":
        raise RunError(f"it gave {reprlib.repr(given)} for {what}, which should be real numbers")
    if shape is not None and values.shape != shape:
        raise RunError(f"it gave the shape {values.shape} for {what}, which should have the shape {shape}")
    return values


def _checked_genomes(genomes: Any, spec: GenomeSpec, count: int) -> GenomeBatch:
    """Check that a mod gave `count` genomes of this spec, and return them in the types that kernels take.

    The result may share memory with the mod's arrays.
    """
    if not isinstance(genomes, GenomeBatch):
        found = "an array" if isinstance(genomes, np.ndarray) else reprlib.repr(genomes)
        raise RunError(f"it gave {found}, but should give an ecosim.genetics.GenomeBatch(genes, lengths)")
    genes, lengths = _numbers(genomes.genes, "the genes"), _numbers(genomes.lengths, "the lengths", (count,))
    if genes.ndim != 2 or len(genes) != count:
        raise RunError(f"it gave the shape {genes.shape} for the genes, which should have {count:,} rows")
    if len(wrong := lengths[~((lengths >= spec.shortest) & (lengths <= spec.longest) & (lengths == np.rint(lengths)))]):
        allowed = f"{spec.longest:,}" if spec.shortest == spec.longest else f"{spec.shortest:,} to {spec.longest:,}"
        raise RunError(
            f"it gave a genome a length of {wrong[0]}, which is shorter or longer than {allowed} whole genes"
        )
    if lengths.max(initial=0) > genes.shape[1]:
        raise RunError(
            f"it gave a genome a length of {lengths.max()}, which is longer than its row of {genes.shape[1]}"
        )
    if not (valid := _valid_genes(genes, spec)).all():
        if len(invalid := np.argwhere(~valid & (np.arange(genes.shape[1]) < lengths[:, None]))):
            (genome, place), (symbols, low, high) = invalid[0], spec.bounds
            wanted = f"outside {low:g} to {high:g}{', or is not whole' if symbols else ''}"
            raise RunError(f"it gave {genes[genome, place]} as gene {place} of genome {genome}, which is {wanted}")
        genes = np.where(valid, genes, 0)  # what lies beyond a genome's length means nothing
    return GenomeBatch(
        np.require(genes, spec.dtype, ("C", "W")), np.require(lengths, np.int64, ("C", "W")), genomes.key
    )


def _checked_parent_ids(
    app: ecosim.App, name: str, strategy: Strategy, population: Population | None, count: int
) -> Array | None:
    if population is None:
        return None
    if strategy.parent_ids is None:
        if app.world.generations == 1 and app.world.genes(prefab := population.prefab):
            problem = f"the strategy '{name}' sets no parent_ids, so the named genes of '{prefab}' are not inherited."
            warnings.warn(problem, ecosim.EcosimWarning, stacklevel=1)
        return None
    ids, newest = _numbers(strategy.parent_ids, "parent_ids", (count, 2)), population.ids.max(initial=0)
    if len(wrong := ids[~((ids >= 0) & (ids <= newest) & (ids == np.rint(ids)))]):
        raise RunError(f"it gave {wrong[0]} in parent_ids, which should hold ids from results.ids, or 0")
    return ids.astype(np.int64)


def _checked_recommendation(strategy: Strategy, count: int) -> int | None:
    if (index := strategy.recommended) is not None and not (isinstance(index, int | np.integer) and 0 <= index < count):
        raise RunError(f"it recommended {reprlib.repr(index)}, but the genomes are numbered from 0 to {count - 1}")
    return index


def _valid_genes(genes: Array, spec: GenomeSpec) -> Array:
    if isinstance(spec, PeriodicGenome):
        return np.isfinite(genes)  # its task clamps each gene to its own limits
    if networks.is_growing_network(spec):
        return np.isfinite(genes)  # two of every three genes are the numbers of neurons, and not weights
    symbols, low, high = spec.bounds
    within = (genes >= low) & (genes <= high)
    return within & (genes == np.rint(genes)) if symbols and genes.dtype.kind == "f" else within


def _checked_outcome(outcome: Any, task: Task) -> Outcome:
    if not (isinstance(outcome, tuple) and len(outcome) == 3 and isinstance(outcome[1], Mapping)):
        raise RunError("its outcome should be a GenomeBatch, a dict of measures, and the trails or None")
    given, measured, trails = outcome
    # After a change of the population, the generation under way keeps its size.
    genomes = _checked_genomes(given, task.kind, len(given.lengths) if isinstance(given, GenomeBatch) else 0)
    measures = {name: np.asarray(column) for name, column in measured.items()}
    if (task.has_goal or "reached" in measures) and not measures.keys() >= {"reached", "steps"}:
        raise RunError("a task with a goal should measure both 'reached' and 'steps'")
    if task.kind.grows and "steps" not in measures:
        raise RunError("a task whose genomes grow should measure 'steps', the number of genes that each one used")
    if task.behaviour:
        shape = len(genomes.lengths), len(task.behaviour.names)
        measures["behaviour"] = _numbers(measures.get("behaviour"), "the measure 'behaviour'", shape)
    for name, column in [*measures.items(), *([] if trails is None else [("trails", np.asarray(trails))])]:
        if column.shape[:1] != genomes.lengths.shape:
            raise RunError(f"it gave the shape {column.shape} for '{name}', which should have a row for each genome")
        if name in ("lost", "reached") and (column.dtype != bool or column.ndim != 1):
            raise RunError(f"it gave {column.dtype} values for '{name}', which should be one bool for each genome")
    return genomes, measures, trails
