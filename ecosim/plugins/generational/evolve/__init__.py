"""The genetic algorithm's settings, defaults and metrics: population, strategy, selection, crossover, mutation and
elites. Another plugin, such as dots or birds, supplies the task.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

import ecosim
from ecosim import Replaces, genetics, setting
from ecosim.genetics import (
    Archive,
    CMASettings,
    DiagonalCMA,
    MapElites,
    MapElitesSettings,
    NeatSettings,
    NetworkGenome,
    NoveltySettings,
    Population,
    Task,
)
from ecosim.plugins.generational.evolve import guards
from ecosim.plugins.generational.evolve.champion import describe_champion, keep_champion
from ecosim.plugins.generational.evolve.given_genomes import Founder, GenomeConverter
from ecosim.plugins.generational.evolve.loop import Breeding, Scoring
from ecosim.plugins.generational.evolve.saving import AlgorithmForSaving
from ecosim.plugins.generational.evolve.strategies import StrategyMaker, only_task
from ecosim.plugins.generational.evolve.trials import Trials
from ecosim.plugins.generational.evolve.unused_settings import SEGMENT_MUTATIONS, report_unused_settings

MAX_GENOME_BYTES = 2**31


def plugin(
    app: ecosim.App,
    population: Annotated[int, setting("Number of genomes in each generation", min=1, max=2_000_000)] = 100,
    strategy: Annotated[
        str,
        setting(
            "The genetic algorithm: 'classic', 'archive', 'cma', 'neat', 'novelty', 'map_elites', or one that a mod "
            "offers"
        ),
    ] = "classic",
    fitness: Annotated[
        str | None,
        setting("Name of the fitness function, which the task or a mod offers. If unset, the task's default"),
    ] = None,
    founders: Annotated[
        tuple[Founder, ...],
        setting("Genomes, or files of saved organisms, to put in the first generation. The rest of it is random"),
        Replaces("copies"),
    ] = (),
    copies: Annotated[
        tuple[Annotated[int, setting("Copies", min=0)], ...],
        setting("Number of copies of each of the founders. If unset, one of each"),
    ] = (),
    genes: Annotated[
        dict[str, float | str | tuple[float, ...]],
        setting('Named genes that the whole first generation has: a number, a list, or alleles such as "dark/light"'),
    ] = {},  # noqa: B006 (settings are only read)
    stop_on_arrival: Annotated[
        bool, setting("Whether the run ends when a genome first reaches the goal, if none has yet")
    ] = False,
    selection: Annotated[
        str, setting("How the classic strategy chooses parents: 'truncation', 'roulette' or 'tournament'")
    ] = "tournament",
    pool: Annotated[
        int, setting("How many of the fittest genomes become parents under truncation selection", min=1)
    ] = 50,
    tournament: Annotated[
        int, setting("How many random genomes compete to be each parent under tournament selection", min=1, max=100)
    ] = 3,
    elites: Annotated[
        int, setting("How many of the fittest genomes the classic strategy carries over unchanged", min=0)
    ] = 0,
    immigrants: Annotated[int, setting("How many new random genomes are added to each generation", min=0)] = 0,
    crossover: Annotated[
        str, setting("How two parents are combined: 'none', 'midpoint', 'one_point' or 'uniform'")
    ] = "none",
    mutation: Annotated[
        str | tuple[str, ...],
        setting(
            "How children mutate: 'redraw', 'add', 'regrow', 'straighten', 'bend', one that the task offers, or a list "
            "of them"
        ),
    ] = "redraw",
    mutation_chance: Annotated[
        float, setting("Probability that each gene mutates, under the mutations 'redraw' and 'add'", min=0, max=1)
    ] = 0.01,
    mutation_step: Annotated[float, setting("Largest change that the mutation 'add' makes to a gene", min=0)] = 1.0,
    mutation_distribution: Annotated[
        Literal["uniform", "normal"],
        setting("The distribution of what 'add' adds. If it is 'normal', mutation_step is the standard deviation"),
    ] = "uniform",
    segment_chance: Annotated[
        float,
        setting(
            "Probability that each genome mutates, under the mutations 'regrow', 'straighten' and 'bend'", min=0, max=1
        ),
    ] = 0.5,
    polish: Annotated[
        float,
        setting(
            "Share of children that the archive strategy breeds from the champion, to shorten its path", min=0, max=1
        ),
    ] = 0.3,
    reach: Annotated[
        int,
        setting(
            "Sets how many random genes the archive strategy adds to a child: up to twice this, or half of it "
            "once the goal has been reached",
            min=1,
            max=10_000,
        ),
    ] = 60,
    cma: Annotated[CMASettings, setting("The settings of the strategy 'cma'")] = CMASettings(),  # noqa: B008 (it is frozen)
    neat: Annotated[NeatSettings, setting("The settings of the strategy 'neat'")] = NeatSettings(),  # noqa: B008
    novelty: Annotated[NoveltySettings, setting("The settings of the strategy 'novelty'")] = NoveltySettings(),  # noqa: B008
    map_elites: Annotated[
        MapElitesSettings, setting("The settings of the strategy 'map_elites'")
    ] = MapElitesSettings(),  # noqa: B008
) -> None:
    app.add_counter("generations", column="generation", time_axis=True)
    app.add_counter("evaluations", column="evaluations", step=population)
    app.changes_in_place = False  # the strategy and the task hold each other
    mutation_names = (mutation,) if isinstance(mutation, str) else mutation
    offered: dict[str, dict[str, Any]] = {
        "selection": {
            "truncation": partial(genetics.selection.truncation, pool=pool),
            "roulette": genetics.selection.roulette,
            "tournament": partial(genetics.selection.tournament, size=tournament),
        },
        "crossover": {name: getattr(genetics.crossover, name) for name in ("none", "midpoint", "one_point", "uniform")},
        "mutation": {
            "redraw": partial(genetics.mutation.redraw, chance=mutation_chance),
            "add": partial(
                genetics.mutation.add, chance=mutation_chance, step=mutation_step, distribution=mutation_distribution
            ),
            **{name: partial(getattr(genetics.segments, name), chance=segment_chance) for name in SEGMENT_MUTATIONS},
        },
    }

    def add_systems() -> None:
        task_name, task = only_task(app)
        organisms: Population | None = next(iter(app.offers.of("population").values()), None)
        if not organisms:
            app.manage(ecosim.Genome)  # the task spawns whatever organisms it has by itself
        app.after_prefabs(partial(_check_named_genes, app.world, organisms, genes))
        spec = task.kind
        genome_bytes = np.dtype(spec.dtype).itemsize * (spec.longest if spec.grows else spec.length)
        if population > (limit := min(app.world.max_entities // 2, MAX_GENOME_BYTES // max(genome_bytes, 1))):
            problem = f"found {population:,}, which is too many of these genomes; the limit is {limit:,}"
            raise ecosim.SettingError("evolve.population", problem)
        chosen = guards.choose_strategy(app, strategy, task)
        calls, fitness_name = (
            guards.guarded_calls(app, strategy, chosen, task_name, task, organisms),
            fitness or task.fitness,
        )
        converter = GenomeConverter(app.world, task_name, task, organisms)
        breeding = Breeding(converter, chosen, calls, partial(converter.founders, founders, copies, population), genes)
        score, conditions = guards.choose_fitness(app, fitness_name), guards.champion_settings(app, fitness_name)
        scoring = Scoring(breeding, score, conditions, stop_on_arrival)
        # What a mod offers may draw from `random`, and seeding that takes a tenth as long as a small generation.
        app.add_system(breeding, phase="decide", reseed=app.offers.any_from_mods)
        app.add_system(scoring, phase="reproduce", reseed=app.offers.any_from_mods)
        app.add_system(chosen, phase="reproduce", reseed=not app.offers.is_built_in("strategy", strategy))
        _add_metrics_and_painters(app, scoring, task, is_neutral=fitness_name in app.offers.of("neutral fitness"))
        app.offer("trials", "evolve", Trials(scoring, is_built_in_task=app.offers.is_built_in("task", task_name)))
        app.offer("genetic algorithm", "evolve", AlgorithmForSaving(scoring))
        app.add_output(partial(keep_champion, app), files=["champion.toml"])
        report_unused_settings(app, task, offered)

    make = StrategyMaker(app, population, selection, crossover, mutation_names, elites, immigrants)
    offered["strategy"] = {
        "classic": make.classic,
        "archive": partial(make.archive, polish, reach),
        "cma": partial(DiagonalCMA, cma.step),
        "neat": partial(make.neat, neat),
        "novelty": partial(make.novelty, novelty, neat),
        "map_elites": partial(make.map_elites, map_elites),
    }
    for kind, by_name in offered.items():
        for name, offer in by_name.items():
            app.offer(kind, name, offer)
    app.add_summary_lines(describe_champion)
    app.after_loading(add_systems)


def _check_named_genes(world: ecosim.World, organisms: Population | None, genes: Mapping[str, Any]) -> None:
    for name, value in genes.items():
        if not organisms:
            raise ecosim.SettingError("evolve.genes", "the task's genomes are not organisms, and have no named genes")
        gene = world.genes(organisms.prefab).get(name)
        if gene and (gene.length or isinstance(value, tuple)):
            if np.shape(value) != (gene.length,) or not gene.min <= min(value) <= max(value) <= gene.max:
                wanted = f"a list of {ecosim.counted(gene.length, 'number')}" if gene.length else "one value"
                raise ecosim.SettingError(
                    f"evolve.genes.{name}", f"it should be {wanted} from {gene.min:g} to {gene.max:g}"
                )
        else:
            ecosim.Founders.model_construct(genes={name: value}).check(world, organisms.prefab, "evolve")


def _mean_network_size(task: Task, part: int, world: ecosim.World) -> float:
    assert isinstance(task.kind, NetworkGenome)
    return genetics.networks.mean_size(task.kind.shape, task.latest().genes)[part]


def _add_metrics_and_painters(app: ecosim.App, scoring: Scoring, task: Task, *, is_neutral: bool) -> None:
    """A neutral fitness is the same for every genome, so it is logged but not charted."""

    def latest(name: str, world: ecosim.World) -> float:
        return scoring.latest.get(name, math.nan)

    def champion_steps(world: ecosim.World) -> float:
        return scoring.best["steps"] if scoring.best.get("reached") else math.nan

    def count_generations(world: ecosim.World, canvas: ecosim.Canvas) -> None:
        canvas.counter("generation", world.generations + (not task.over))

    strategy, fitness_chart = scoring.breeding.strategy, None if is_neutral else "fitness"
    charts = {"best": fitness_chart, "median": fitness_chart, "champion": None}
    charts |= {"steps": "fewest steps", "reached": "reached"} if task.has_goal else {}
    if isinstance(strategy, Archive | MapElites):
        # These send ever more genomes exploring, so a generation's scores fall while the search improves.
        charts = dict.fromkeys(charts) | {"champion": "best fitness so far"}
    if isinstance(strategy, Archive):
        app.add_metric("champion_steps", champion_steps, "shortest way found", unit="steps")
        app.add_metric("explored", lambda world: strategy.cells_explored, unit="cells")
    for name, chart in charts.items():
        unit = {"steps": "steps", "reached": "genomes"}.get(name, "score")
        app.add_metric(name, partial(latest, name), chart, unit=unit)
    if genetics.networks.is_growing_network(task.kind):
        app.add_metric("hidden_neurons", partial(_mean_network_size, task, 0), "mean hidden neurons", unit="neurons")
        app.add_metric("links", partial(_mean_network_size, task, 1), "mean links", unit="links")
    if not is_neutral:
        app.add_painter(scoring.paint, steady=True)
    app.add_painter(count_generations, steady=True)
    app.add_report(scoring.report)
    app.offer("scoring", "evolve", scoring)  # where an output that began under earlier settings finds it
