"""`--record` and `--out` for a run in the window: they get the branch that the user kept, and the replays of the other
branches get their names here.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ecosim.common.errors import InputError, RunError
from ecosim.common.saving import free_name, reporting_write_errors
from ecosim.files.results.folder import ResultFolder
from ecosim.live.branch import Branch
from ecosim.live.controller import LiveController
from ecosim.live.replay_export import save_with_results, write_replay
from ecosim.replay import record_kinds
from ecosim.replay.events import repeat
from ecosim.replay.results_export import verify_command
from ecosim.replay.sinks import FileSink, file_sink_for
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.intervention import external_interventions
from ecosim.run.limits import Limit
from ecosim.run.result_writer import RunOrigin, write_results
from ecosim.run.simulation import Simulation


class _UnfinishedError(Exception):
    """This is raised through `write_results`, to make it leave out the summary."""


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
    """Give a controller for the simulation, and see to the run's outputs when the `with` block ends.

    `record` is the replay to write, and `out` the folder for results. `notify` is given messages for the user. After
    the block, the controller's `branch` is the result of the run, and its `errors` have still to be reported.
    """
    start, origin, inherited_count = None, origin or RunOrigin(), len(simulation.interventions)
    if record:
        origin.replay = verify_command(record, _mod_names(simulation))
    load_extra_plugins(simulation.app, "window")
    with suppress(_UnfinishedError), ExitStack() as stack:
        if out:
            with suppress(InputError):  # a run that cannot be copied cannot fork either
                start = fork_simulation(simulation, {})
                start.interventions, start.parent = [*simulation.interventions], simulation.parent
                start.history = simulation.history.until(simulation.tick)
            stack.enter_context(write_results(out, simulation, origin))
        with _recording(simulation, limit or Limit(), record, overwrite, notify) as controller:
            yield controller
        if out and controller.branch.simulation is simulation:
            _save_replay_if_changed(controller.branch, inherited_count, out, origin)
        if controller.branch.error or controller.branch.simulation is not simulation:
            raise _UnfinishedError
    if out and controller.branch.simulation is not simulation:
        assert start
        notify(f"Running the branch that was kept again, to write its results to {out.path}.")
        _rerun_for_results(start, controller.branch, out, origin)


@contextmanager
def _recording(
    simulation: Simulation, limit: Limit, record: Path | None, overwrite: bool, notify: Callable[[str], None]
) -> Iterator[LiveController]:
    """Record each branch to a file of its own. At the end, the one that was kept takes the name `record`."""
    files: list[FileSink] = []
    with ExitStack() as stack:

        def new_file() -> FileSink | None:
            if record is None:
                return None
            file = FileSink(free_name(record, "fork"), False) if files else file_sink_for(simulation, record, overwrite)
            files.append(stack.enter_context(closing(file)))
            return file

        controller = LiveController(simulation, limit, new_file)
        try:
            yield controller
        except BaseException:
            controller.close(finished=False)
            if controller.branch.file and controller.branch.file is not files[0]:
                latest = controller.branch.file.path
                notify(f"{record} has the first branch. The latest goes on from its fork in {latest}.")
            raise
        controller.close(finished=True)
        kept = controller.branch
        if kept.file and kept.file is not files[0]:
            records = [each for each in kept.records() if each.kind != record_kinds.SUMMARY]
            write_replay(joined := free_name(files[0].path, "kept"), records, kept.closing_records())
    if kept.file and kept.file is not files[0]:
        with reporting_write_errors(name := files[0].path):
            files[0].path = name.rename(free_name(name, "first"))
            joined.rename(name)
            kept.file.path.unlink()
    if others := [str(file.path) for file in files if file is not kept.file and file.log]:
        notify(f"{record} has the branch that was kept. The others are in {', '.join(others)}.")


def _mod_names(simulation: Simulation) -> list[str]:
    return [name for name, plugin in simulation.app.plugins.items() if plugin.is_mod]


def _save_replay_if_changed(kept: Branch, inherited_count: int, out: ResultFolder, origin: RunOrigin) -> None:
    """Save a replay with the results if the user changed the run and none was recorded. Only that can repeat it."""
    if origin.replay is None and external_interventions(kept.simulation.interventions[inherited_count:]):
        origin.replay = verify_command(save_with_results(out, kept), _mod_names(kept.simulation))


def _rerun_for_results(start: Simulation, kept: Branch, out: ResultFolder, origin: RunOrigin) -> None:
    """Run the kept branch again from `start`, a copy of the run's first state, and write its results.

    This is needed after a fork, because what plugins have written cannot be taken back to an earlier tick.
    """
    with suppress(_UnfinishedError), write_results(out, start, origin):
        _save_replay_if_changed(kept, len(start.interventions), out, origin)
        for intervention in kept.simulation.interventions[len(start.interventions) :]:
            if intervention.tick > start.tick:
                start.run_to(Limit(intervention.tick), before_events=True)
            repeat(start, intervention)
        start.run_to(Limit(kept.present), before_events=True)
        if kept.error:
            raise _UnfinishedError
        if start.state_hash() != kept.simulation.state_hash():
            raise RunError(f"{out.path}: these are not the results of what was watched, as a mod is not reproducible")
        start.seconds, start.interrupted = kept.simulation.seconds, kept.simulation.interrupted
