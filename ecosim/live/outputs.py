"""Seeing to it that what `--record` and `--out` name is of the future that was kept."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ecosim.common.errors import InputError, RunError
from ecosim.common.saving import free_name, reporting_write_errors
from ecosim.files.results.folder import ResultFolder
from ecosim.live.branch import Branch
from ecosim.live.controller import LiveController
from ecosim.live.replay_export import save_in, write_new
from ecosim.replay import record_kinds
from ecosim.replay.interventions import intervene
from ecosim.replay.recorder import FileSink, file_for
from ecosim.replay.results_export import verifying
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.intervention import external_interventions
from ecosim.run.limits import Limit
from ecosim.run.result_writer import RunOrigin, write_results
from ecosim.run.simulation import Simulation


class _UnfinishedError(Exception):
    """Makes `write_results` leave out the summary."""


@contextmanager
def control_run(
    simulation: Simulation,
    limit: Limit | None = None,
    *,
    record: Path | None = None,
    overwrite: bool = False,
    out: ResultFolder | None = None,
    origin: RunOrigin | None = None,
    notify: Callable[[str], None] = lambda message: None,
) -> Iterator[LiveController]:
    """Afterwards, the bench's `kept` future is the result, and its `errors` are still to be reported."""
    start, origin, inherited = None, origin or RunOrigin(), len(simulation.interventions)
    if record:
        origin.replay = verifying(record, _mod_names(simulation))
    load_extra_plugins(simulation.app, "window")
    with suppress(_UnfinishedError), ExitStack() as stack:
        if out:
            with suppress(InputError):  # a run that cannot be copied cannot fork either
                start = fork_simulation(simulation, {})
                start.interventions, start.parent = [*simulation.interventions], simulation.parent
                start.history = simulation.history.until(simulation.tick)
            stack.enter_context(write_results(out, simulation, origin))
        with _recorded(simulation, limit or Limit(), record, overwrite, notify) as bench:
            yield bench
        if out and bench.branch.simulation is simulation:
            _keep_changes(bench.branch, inherited, out, origin)
        if bench.branch.error or bench.branch.simulation is not simulation:
            raise _UnfinishedError
    if out and bench.branch.simulation is not simulation:
        assert start
        notify(f"Running the future that was kept again, to write its results to {out.path}.")
        _write_again(start, bench.branch, out, origin)


@contextmanager
def _recorded(
    simulation: Simulation, limit: Limit, record: Path | None, overwrite: bool, notify: Callable[[str], None]
) -> Iterator[LiveController]:
    """Each future goes to a file of its own as it runs. At the end, the one that was kept takes the name `record`."""
    files: list[FileSink] = []
    with ExitStack() as stack:

        def new_file() -> FileSink | None:
            if record is None:
                return None
            file = FileSink(free_name(record, "fork"), False) if files else file_for(simulation, record, overwrite)
            files.append(stack.enter_context(closing(file)))
            return file

        bench = LiveController(simulation, limit, new_file)
        try:
            yield bench
        except BaseException:
            bench.close(finished=False)
            if bench.branch.file and bench.branch.file is not files[0]:
                notify(f"{record} has the first future. The latest goes on from its fork in {bench.branch.file.path}.")
            raise
        bench.close(finished=True)
        kept = bench.branch
        if kept.file and kept.file is not files[0]:
            whole = [each for each in kept.records() if each.kind != record_kinds.SUMMARY]
            write_new(draft := free_name(files[0].path, "kept"), whole, kept.ending_records())
    if kept.file and kept.file is not files[0]:
        with reporting_write_errors(name := files[0].path):
            files[0].path = name.rename(free_name(name, "first"))
            draft.rename(name)
            kept.file.path.unlink()
    if left := [str(file.path) for file in files if file is not kept.file and file.log]:
        notify(f"{record} has the future that was kept. The others are in {', '.join(left)}.")


def _mod_names(simulation: Simulation) -> list[str]:
    return [name for name, plugin in simulation.app.plugins.items() if plugin.is_mod]


def _keep_changes(kept: Branch, inherited: int, out: ResultFolder, origin: RunOrigin) -> None:
    """Only a replay gives a changed run again, so one that is not being recorded is saved with its results."""
    if origin.replay is None and external_interventions(kept.simulation.interventions[inherited:]):
        origin.replay = verifying(save_in(out, kept), _mod_names(kept.simulation))


def _write_again(start: Simulation, kept: Branch, out: ResultFolder, origin: RunOrigin) -> None:
    """What plugins write cannot be taken back to the tick of a fork."""
    with suppress(_UnfinishedError), write_results(out, start, origin):
        _keep_changes(kept, len(start.interventions), out, origin)
        for intervention in kept.simulation.interventions[len(start.interventions) :]:
            if intervention.tick > start.tick:
                start.run(intervention.tick - start.tick)
            intervene(start, intervention)
        start.run(kept.present - start.tick)
        if kept.error:
            raise _UnfinishedError
        if start.state_hash() != kept.simulation.state_hash():
            raise RunError(f"{out.path}: these are not the results of what was watched, as a mod is not reproducible")
        start.seconds, start.interrupted = kept.simulation.seconds, kept.simulation.interrupted
