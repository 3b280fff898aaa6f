"""Which settings of `[evolve]` have no effect in a given world, and so get no slider, and a warning if they are set."""

from collections.abc import Iterator, Mapping
from typing import Any

import ecosim
from ecosim import genetics
from ecosim.genetics import Task

SEGMENT_MUTATIONS = ("regrow", "straighten", "bend")
# The built-in offers that use each group of settings.
_USED_BY = {
    ("strategy", "classic", "novelty"): ("elites",),
    ("strategy", "classic", "neat", "novelty", "map_elites"): ("immigrants",),
    ("strategy", "archive"): ("polish", "reach"),
    ("strategy", "cma"): ("cma",),
    ("strategy", "neat", "novelty"): ("neat",),
    ("strategy", "novelty"): ("novelty",),
    ("strategy", "map_elites"): ("map_elites",),
    ("selection", "truncation"): ("pool",),
    ("selection", "tournament"): ("tournament",),
    ("mutation", "redraw", "add"): ("mutation_chance",),
    ("mutation", "add"): ("mutation_step", "mutation_distribution"),
    ("mutation", *SEGMENT_MUTATIONS): ("segment_chance",),
}
_OPERATORS = ("selection", "crossover", "mutation")


def report_unused_settings(app: ecosim.App, task: Task, built_in: Mapping[str, Mapping[str, Any]]) -> None:
    """Call this once the strategy has chosen its operators. `built_in` has the plugin's offers, by kind and name."""
    settings, unused = app.settings["evolve"], dict(_unused(app, task, built_in))
    unfit = [f"mutation={name}" for name in SEGMENT_MUTATIONS if genetics.segments.problem(name, task.kind)]
    unfit += [] if task.behaviour else ["strategy=novelty", "strategy=map_elites"]
    app.without_dials(
        *unused, *(f"{name}.*" for name in unused), *unfit, "cma.step", *(() if task.has_goal else ("strategy",))
    )
    if genetics.cma.problem(task.kind):
        app.without_dials("strategy=cma")
    if settings["population"] == 1 and settings["founders"]:
        # It tries one given genome, as champion.toml does, so how the others were bred is beside the point.
        for kind in ("strategy", *_OPERATORS):
            app.offers.of(kind)  # they then count as used
        return
    for reason in dict.fromkeys(unused.values()):
        app.warn_if_set(*(name for name in unused if unused[name] == reason), because=reason)
    app.add_warnings(lambda world: _idle_operator_warnings(settings, task, unused))


def _unused(app: ecosim.App, task: Task, built_in: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """Yield each setting that has no effect, and the reason."""
    strategy = f"the strategy is '{app.settings['evolve']['strategy']}'"
    for kind in _OPERATORS:
        if not app.offers.chosen(kind):
            yield kind, strategy
    for (kind, *names), settings in _USED_BY.items():
        chosen = app.offers.chosen(kind)
        if not any(chosen.get(name) is built_in[kind][name] for name in names):
            reason = f"the {kind} is {' and '.join(map(repr, chosen))}" if chosen else strategy
            yield from ((setting, reason) for setting in settings)
    is_growing = genetics.networks.is_growing_network(task.kind)
    if app.offers.chosen("strategy").get("novelty") is built_in["strategy"]["novelty"]:
        breeder, unused = ("neat", "elites") if is_growing else ("classic", "neat")
        yield unused, f"novelty search breeds these genomes as the strategy '{breeder}' does"
    if is_growing and app.offers.chosen("mutation"):
        sizes = "mutation_chance", "mutation_step", "mutation_distribution"
        has_own = any(not app.offers.is_built_in("mutation", name) for name in app.offers.chosen("mutation"))
        for setting in sizes if has_own else ("mutation", *sizes):
            yield setting, "a brain that grows mutates as [brains] says"
    if not task.has_goal:
        yield "stop_on_arrival", "the task has no goal"


def _idle_operator_warnings(settings: Mapping[str, Any], task: Task, unused: Mapping[str, str]) -> Iterator[str]:
    """Warn of values at which an operator that is in use does nothing."""
    population, step = settings["population"], settings["mutation_step"]
    if "elites" not in unused and settings["elites"] + settings["immigrants"] >= population:
        yield f"evolve.elites and evolve.immigrants fill the population of {population:,}, so nothing is bred."
    elif "immigrants" not in unused and settings["immigrants"] >= population:
        yield f"evolve.immigrants fill the population of {population:,}, so nothing is bred."
    elif "pool" not in unused and settings["pool"] >= population > 1:
        yield f"evolve.pool holds the whole population of {population:,}, so nothing is selected."
    if "cma" not in unused and population < genetics.cma.SMALLEST_POPULATION:
        yield f"evolve.population is {population}, so the strategy 'cma' has no genomes to choose between."
    is_uniform = "mutation_step" not in unused and settings["mutation_distribution"] == "uniform"
    if is_uniform and task.kind.symbols and 0 < step < 1:
        yield f"evolve.mutation_step is {step:g}, but the genes are whole numbers, so the mutation 'add' does nothing."
