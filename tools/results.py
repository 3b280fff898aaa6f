"""Writing a run's results from Python, for the tools and the tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecosim.files.results.folder import claim_folder
from ecosim.run.result_writer import RunOrigin, write_results
from ecosim.run.simulation import Simulation


@contextmanager
def results_in(path: Path, simulation: Simulation) -> Iterator[None]:
    """Claim a folder and write the run's results there, as `--out PATH --force` does."""
    with claim_folder(path, may_hold_files=True) as folder, write_results(folder, simulation, RunOrigin()):
        yield
