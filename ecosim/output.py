"""Writing a run's results to a folder as it goes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ecosim.files.results import CsvTable, write_json, write_text
from ecosim.files.world import to_toml
from ecosim.simulation import Simulation


@contextmanager
def results_in(folder: Path, simulation: Simulation) -> Iterator[None]:
    """world.toml at once, metrics.csv row by row, and summary.json if the run is not broken off."""
    write_text(folder / "world.toml", to_toml(simulation.resolved()))
    (folder / "summary.json").unlink(missing_ok=True)
    with closing(CsvTable(folder / "metrics.csv")) as table:
        if simulation.first is not None:
            table.add(simulation.sample())
        simulation.on_sample.append(table.add)
        try:
            yield
        finally:
            simulation.on_sample.remove(table.add)
        if table.last.get("tick") != simulation.tick:
            table.add(simulation.sample())
    write_text(folder / "world.toml", to_toml(simulation.resolved() | {"ticks": simulation.tick}))
    write_json(folder / "summary.json", simulation.summary())
