"""The best genome of a run: the file champion.toml, how often it is saved, and the summary's lines about it.

champion.toml is a world that tries that genome alone, and gives it its logged fitness.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit

import ecosim
from ecosim.plugins.generational.evolve.loop import Scoring

# A new champion is saved no more often than this, and at the end.
SECONDS_BETWEEN_SAVES = 5.0
# These take the place of a mod's strategy, which need not cope with a population of one.
PLAIN_BREEDING = {"strategy": "classic", "selection": "tournament", "crossover": "none", "mutation": "redraw"}


def _scoring(app: ecosim.App) -> Scoring:
    scoring: Scoring = app.offers.of("scoring")["evolve"]
    return scoring


def _champion_world(app: ecosim.App, first_settings: Mapping[str, Any]) -> dict[str, Any]:
    """The file repeats each table that changed during the run, since world.toml lacks the changes that a mod makes."""
    scoring = _scoring(app)
    description = f"The champion of this run, with a fitness of {scoring.best['fitness']}."
    tables = {name: deepcopy(table) for name, table in app.settings.items() if table != first_settings.get(name)}
    evolve = {"population": 1, "founders": [scoring.breeding.task.written(scoring.champion)]}
    if not app.offers.is_built_in("strategy", app.settings["evolve"]["strategy"]):
        evolve |= PLAIN_BREEDING
    for name, table in _with_named_genes(app, scoring, scoring.champion_settings | {"evolve": evolve}).items():
        if isinstance(table, dict):
            tables[name] = tables.get(name, {}) | table
    return {"extends": "world.toml", "description": description, "generations": 1, **tables}


def _with_named_genes(app: ecosim.App, scoring: Scoring, tables: dict[str, Any]) -> dict[str, Any]:
    """A founder's trait from many loci is drawn around the given value, so its range is narrowed to that value."""
    if not ((population := scoring.breeding.population) and (values := scoring.best.get("genome"))):
        return tables
    genes = app.world.genes(population.prefab)
    drawn = {name: value for name, value in values.items() if isinstance(genes.get(name), ecosim.PolygenicGene)}
    narrowed = {name: {"min": value, "max": value} for name, value in drawn.items()}
    prefabs = {"prefabs": {population.prefab: {"genome": narrowed}}} if narrowed else {}
    return tables | prefabs | {"evolve": tables["evolve"] | {"genes": values}}


@contextmanager
def keep_champion(app: ecosim.App, world: ecosim.World, folder: Path) -> Iterator[Callable[[ecosim.App], None]]:
    """Save the champion as the run goes on. The yielded function is called with the app after a change of settings."""
    (path := folder / "champion.toml").unlink(missing_ok=True)
    first_settings = app.settings
    saved, next_save = None, time.monotonic() + SECONDS_BETWEEN_SAVES

    def save(now: bool = False) -> None:
        nonlocal saved, next_save
        if (best := _scoring(app).best) and best is not saved and (now or time.monotonic() >= next_save):
            next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
            try:
                with ecosim.whole_file(path) as file:
                    file.write(tomlkit.dumps(_champion_world(app, first_settings)).encode())
                saved = best
            except ecosim.RunError as error:
                # Windows replaces no file while somebody has it open, which need not end the run.
                if now or not isinstance(error.__context__, PermissionError):
                    raise

    def follow(changed_app: Any) -> None:
        nonlocal app
        _scoring(app).savers.remove(save)
        app = changed_app
        _scoring(app).savers.append(save)
        if not _scoring(app).best:
            path.unlink(missing_ok=True)

    _scoring(app).savers.append(save)
    try:
        yield follow
    finally:
        _scoring(app).savers.remove(save)
        save(now=True)


def describe_champion(summary: Mapping[str, Any]) -> Iterator[str]:
    """The lines of the text summary about the best genome."""
    if summary.get("first_arrival"):
        yield f"The goal was first reached within {ecosim.counted(summary['first_arrival'], 'evaluation')}."
    if best := summary.get("best"):
        line = "best genome: fitness " + ("infinite" if best["fitness"] is None else f"{best['fitness']:.7g}")
        if best.get("reached"):
            line += f"; it reached the goal in {ecosim.counted(best['steps'], 'step')}"
        elif "reached" in best:
            line += "; it did not reach the goal"
        yield line
        for name, value in best.get("genome", {}).items():
            if not isinstance(value, list):
                yield f"  {name} {value if isinstance(value, str) else format(value, '.4g')}"
        if "dna" in best:
            yield f"DNA: {best['dna']}".replace(", ", ",")
