"""Writing a run's results to a folder as it goes."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ecosim.files.mods import find_plugin
from ecosim.files.results import PEDIGREE, UNFINISHED_PEDIGREE, CsvTable, write_json, write_text
from ecosim.files.world import to_toml
from ecosim.limits import LIMITS
from ecosim.saving import writing
from ecosim.simulation import Simulation


@contextmanager
def results_in(folder: Path, simulation: Simulation) -> Iterator[None]:
    """world.toml at once, metrics.csv and the pedigree as they grow, and summary.json if the run is not broken off."""
    world, by_ticks = simulation.world, not simulation.world.generation_size
    if by_ticks and (pedigree := find_plugin("pedigree")):
        simulation.app.include(pedigree)
    write_text(folder / "world.toml", to_toml(simulation.resolved()))
    for stale in ("summary.json", PEDIGREE, UNFINISHED_PEDIGREE):
        (folder / stale).unlink(missing_ok=True)
    with ExitStack() as stack:
        table = stack.enter_context(closing(CsvTable(folder / "metrics.csv")))
        stack.enter_context(writing(folder))
        for _, output in simulation.app.outputs:
            stack.enter_context(output(world, folder))
        if by_ticks and simulation.first is not None:
            table.add(simulation.sample())
        simulation.on_sample.append(table.add)
        stack.callback(simulation.on_sample.remove, table.add)
        yield
        if by_ticks and table.last.get("tick") != simulation.tick:
            table.add(simulation.sample())
    as_run = {key: value for key, value in simulation.resolved().items() if key not in LIMITS}
    write_text(folder / "world.toml", to_toml({"ticks": simulation.tick} | as_run))
    write_json(folder / "summary.json", simulation.summary())
