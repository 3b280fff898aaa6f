"""Evolution in generations. Another plugin supplies the task: dots, a maze, birds, creatures or vectors."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import Replaces, genetics, setting
from ecosim.genetics import Archive, Classic, Selection, Strategy, Task
from ecosim.kernels import Array
from ecosim.plugins.generational.evolve import guards
from ecosim.plugins.generational.evolve.champion import describe_champion, keep_champion
from ecosim.plugins.generational.evolve.loop import Breeding, Scoring
from ecosim.plugins.generational.evolve.unused import WHOLE_GENOME, tell_of_unused

MAX_GENOME_BYTES = 2**31
MAX_TRAILS = 100_000


def plugin(
    app: ecosim.App,
    population: Annotated[int, setting("Genomes in each generation", min=1, max=2_000_000)] = 100,
    strategy: Annotated[str, setting("'classic', 'archive', or one that a plugin offers")] = "classic",
    fitness: Annotated[str | None, setting("One that the task or a mod offers; unset, the task's own")] = None,
    founders: Annotated[
        tuple[list[Any], ...], setting("Genomes to put in the first generation"), Replaces("copies")
    ] = (),
    copies: Annotated[
        tuple[Annotated[int, setting("Copies", min=0)], ...], setting("How many of each of the founders; unset, one")
    ] = (),
    stop_on_arrival: Annotated[bool, setting("Whether the run ends at the first arrival, if that is to come")] = False,
    selection: Annotated[str, setting("Classic: 'truncation', 'roulette' or 'tournament'")] = "tournament",
    pool: Annotated[int, setting("Classic: how many of the fittest breed under truncation", min=1)] = 50,
    tournament: Annotated[int, setting("Classic: entrants in a tournament", min=1, max=100)] = 3,
    elites: Annotated[int, setting("Classic: how many of the fittest carry over unchanged", min=0)] = 0,
    immigrants: Annotated[int, setting("Classic: how many of each generation are drawn afresh", min=0)] = 0,
    crossover: Annotated[str, setting("Classic: 'none', 'midpoint', 'one_point' or 'uniform'")] = "none",
    mutation: Annotated[
        str | tuple[str, ...], setting("Classic: 'redraw', 'add', 'regrow', 'straighten', 'bend', or a list of them")
    ] = "redraw",
    mutation_chance: Annotated[float, setting("Classic: for each gene, under redraw and add", min=0, max=1)] = 0.01,
    mutation_step: Annotated[float, setting("Classic: the most that add changes a gene", min=0)] = 1.0,
    segment_chance: Annotated[float, setting("Classic: for each genome, under the others", min=0, max=1)] = 0.5,
    polish: Annotated[float, setting("Archive: the share of children bred from the champion", min=0, max=1)] = 0.3,
    reach: Annotated[
        int, setting("Archive: a child's random tail is up to twice this, or half once one arrives", min=1, max=10_000)
    ] = 60,
) -> None:
    app.world.generation_size = population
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
            "add": partial(genetics.mutation.add, chance=mutation_chance, step=mutation_step),
            **{name: partial(getattr(genetics.segments, name), chance=segment_chance) for name in WHOLE_GENOME},
        },
    }

    choose = partial(guards.choose_operator, app)

    def classic() -> Strategy:
        for name in WHOLE_GENOME:
            if name in mutation_names and (problem := genetics.segments.problem(name, _the_task(app)[1].kind)):
                raise ecosim.SettingError("evolve.mutation", problem)
        mutations = [choose("mutation", name) for name in mutation_names]
        select = _watched(choose("selection", selection), list(app.offers.of("parents").values()))
        return Classic(select, choose("crossover", crossover), mutations, elites, immigrants)

    def archive() -> Strategy:
        if population > MAX_TRAILS:
            raise ecosim.SettingError(
                "evolve.population", f"found {population:,}, but the archive takes {MAX_TRAILS:,}"
            )
        app.add_painter((made := Archive(polish, reach)).paint, steady=True)
        return made

    def connect() -> None:
        task_name, task = _the_task(app)
        kind = task.kind
        genome_bytes = np.dtype(kind.dtype).itemsize * (kind.longest if kind.grows else kind.length)
        if population > (most := min(app.world.max_entities // 2, MAX_GENOME_BYTES // max(genome_bytes, 1))):
            problem = f"found {population:,}, which is too many of these genomes; the limit is {most:,}"
            raise ecosim.SettingError("evolve.population", problem)
        chosen = guards.choose_strategy(app, strategy, task)
        calls, fitness_name = guards.calls_of(app, strategy, chosen, task_name, task), fitness or task.fitness
        breeding = Breeding(task, chosen, calls, partial(_read_founders, task, founders, copies, population))
        score, conditions = guards.choose_fitness(app, fitness_name), guards.champion_settings(app, fitness_name)
        scoring = Scoring(breeding, score, conditions, stop_on_arrival)
        # What a mod offers may draw from `random`, and seeding that takes a tenth as long as a small generation.
        app.add_system(breeding, phase="decide", reseed=app.offers.any_from_mods)
        app.add_system(scoring, phase="reproduce", reseed=app.offers.any_from_mods)
        app.add_system(chosen, phase="reproduce", reseed=not app.offers.is_built_in("strategy", strategy))
        _show(app, scoring, task, is_neutral=fitness_name in app.offers.of("neutral fitness"))
        app.add_output(partial(keep_champion, app), files=["champion.toml"])
        tell_of_unused(app, task, offered)

    offered["strategy"] = {"classic": classic, "archive": archive}
    for kind, things in offered.items():
        for name, thing in things.items():
            app.offer(kind, name, thing)
    app.add_summary_lines(describe_champion)
    app.after_loading(connect)


def _the_task(app: ecosim.App) -> tuple[str, Task]:
    tasks: list[tuple[str, Task]] = list(app.offers.of("task").items())
    if len(tasks) != 1:
        raise ecosim.SettingError("evolve", f"needs one task, such as [dots] or [maze], but the world has {len(tasks)}")
    return tasks[0]


def _watched(select: Selection, watchers: list[Callable[[Array, Array], None]]) -> Selection:
    """Whatever is offered as "parents" is told each generation's fitnesses, and which were chosen to breed."""

    def watched(fitness: Array, count: int, random: np.random.Generator) -> Array:
        chosen = select(fitness, count, random)
        for watcher in watchers:
            watcher(fitness.copy(), chosen.copy())
        return chosen

    return watched


def _read_founders(
    task: Task, founders: tuple[list[Any], ...], copies: tuple[int, ...], population: int
) -> list[Array]:
    if copies and len(copies) != len(founders):
        raise ecosim.SettingError(
            "evolve.copies",
            f"found {ecosim.counted(len(copies), 'number')} for {ecosim.counted(len(founders), 'founder')}",
        )
    if (count := sum(copies) if copies else len(founders)) > population:
        key = "evolve.copies" if copies else "evolve.founders"
        raise ecosim.SettingError(key, f"found {count:,}, but the population is {population:,}")
    genomes = []
    for index, written in enumerate(founders):
        try:
            genomes += [task.read(written)] * (copies[index] if copies else 1)
        except ValueError as error:
            raise ecosim.SettingError(f"evolve.founders[{index}]", str(error)) from None
    return genomes


def _show(app: ecosim.App, scoring: Scoring, task: Task, *, is_neutral: bool) -> None:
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
    if isinstance(strategy, Archive):
        # It sends ever more of each generation exploring, so a generation's scores fall while the search gains.
        charts = dict.fromkeys(charts)
        app.add_metric("champion_steps", champion_steps, "shortest way found", unit="steps")
        app.add_metric("explored", lambda world: strategy.cells_explored, unit="cells")
        charts["champion"] = "best fitness so far"
    for name, chart in charts.items():
        unit = {"steps": "steps", "reached": "genomes"}.get(name, "score")
        app.add_metric(name, partial(latest, name), chart, unit=unit)
    if not is_neutral:
        app.add_painter(scoring.paint, steady=True)
    app.add_painter(count_generations, steady=True)
    app.add_report(scoring.report)
    app.offer("scoring", "evolve", scoring)  # where an output that began under earlier settings finds it
