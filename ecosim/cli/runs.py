"""The commands `ecosim WORLD` and `resume`: the choice of window or headless, how often a headless run updates its
progress bar, and the default name of a resumed fork's replay.
"""

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

import ecosim
from ecosim.cli.options import Count, RunOptions, WorldName, plain_python
from ecosim.cli.output_paths import check_not_the_replay, check_not_world_or_mod, check_picture
from ecosim.cli.terminal import catching_interrupts, is_compiling, notify, progress_bar
from ecosim.common.console import INTERRUPTED
from ecosim.common.errors import EcosimError, InputError, RunError, warn, warnings_to
from ecosim.common.saving import check_path_is_free, free_name
from ecosim.files.results.folder import ResultFolder, claim_folder
from ecosim.files.results.provenance import OriginCommand
from ecosim.live import Branch, control_run
from ecosim.run.event_schedule import warnings_of_late_events
from ecosim.run.limits import Limit
from ecosim.run.loading import new_seed
from ecosim.run.result_writer import RunOrigin, prepare_results, write_results
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation
from ecosim.run.text_summary import describe_run, plugin_lines

# How often a headless run updates its progress bar and checks for Ctrl-C.
PROGRESS_SECONDS = 0.1


def run(world: WorldName, /, *, options: RunOptions | None = None) -> int:
    return run_world(world, options or RunOptions())


def run_world(world: str, given: RunOptions, back: str | None = None) -> int:
    """Load a world and run it. `back` names the screen that it was opened from, if any."""

    def load(seed: int | None = given.seed) -> Simulation:
        return ecosim.load(world, seed=seed, overrides=given.overrides, mods=given.mod, threads=given.threads)

    return run_simulation(load, given, back, load)


def resume(file: Path, /, *, from_tick: Count | None = None, options: RunOptions | None = None) -> int:
    """Continue the run that a replay recorded.

    With --from-tick, --set or --seed this forks the run, and the new branch is recorded to a new file. The replay
    itself is never changed.

    Parameters
    ----------
    file
        The replay file.
    from_tick
        Continue from this tick instead of the last one.
    """
    given = options or RunOptions()
    if given.record and given.record.exists() and file.exists() and given.record.samefile(file):
        raise InputError(f"{file}: a replay is never changed; give --record a new name")
    if not given.record and (from_tick is not None or given.set or given.seed is not None):
        given = replace(given, record=free_name(file, "fork"))

    def restore() -> Simulation:
        simulation = ecosim.resume(
            file,
            from_tick,
            seed=given.seed,
            overrides=given.overrides,
            mods=given.mod,
            threads=given.threads,
            warn=notify,
        )
        if given.record:
            notify(f"Going on from tick {simulation.tick:,}, and recording to {given.record}.")
        return simulation

    start_tick = [] if from_tick is None else ["--from-tick", str(from_tick)]
    return run_simulation(
        restore, given, begun_by=OriginCommand("resume", file, [*start_tick, *given.as_arguments, "--headless"])
    )


def run_simulation(
    prepare: Callable[[], Simulation],
    options: RunOptions,
    back: str | None = None,
    reseed: Callable[[int], Simulation] | None = None,
    *,
    begun_by: OriginCommand | None = None,
) -> int:
    """Run the simulation that `prepare` gives, in the window or headless. Print its summary, and return the exit code.

    `back` names the screen that it was opened from. `reseed` loads the world again with another seed. `begun_by` is the
    command of a run that comes from a replay or a sweep.
    """
    sources, origin = [begun_by.path] if begun_by else [], RunOrigin(begun_by)
    for other in (*sources, options.record):
        check_not_the_replay(options.screenshot, other)
    if options.record:
        check_not_world_or_mod(options.record)
        check_path_is_free(options.record, options.force)
    with plain_python(options.no_compile), ExitStack() as stack:
        if options.json:
            stack.enter_context(redirect_stdout(sys.stderr))  # a mod may print
        no_display = None if options.headless else _prepare_display(stack)
        warnings = None if options.headless or no_display else stack.enter_context(_warnings_for_window())
        simulation = prepare()
        limit = simulation.limit_after(options.ticks, options.generations, options.evaluations)
        if limit.is_reached(simulation.world) and options.ticks != 0:
            notify(
                f"There is nothing to run within the limit of {limit}. Give a higher limit, for example with --ticks N."
            )
        for warning in warnings_of_late_events(simulation.events, limit) if limit != simulation.limit else ():
            warn(warning)
        out = None
        if options.out:
            out = stack.enter_context(
                claim_folder(options.out, may_hold_files=options.force, sources=sources, notify=notify)
            )
            prepare_results(out, simulation)
            if options.record:  # the old replay is replaced first, so find out now whether clearing will fail
                out.check_clearable()
        check_picture(options.screenshot, options.force, ".png")
        if no_display:
            notify(f"There is no display ({no_display}), so it runs headless, with no window.")
        # The first tick may compile for many seconds, and until it is over there are no results to wait for.
        first_tick = simulation.tick + 1
        interrupted = stack.enter_context(catching_interrupts(lambda: is_compiling() and simulation.tick <= first_tick))
        errors: list[EcosimError] = []
        if not (options.headless or no_display):
            branch, errors = _run_in_window(
                simulation, limit, options, out, origin, interrupted, back, reseed, warnings
            )
            if branch.error and interrupted():
                notify(f"ecosim: {branch.error}")
                raise KeyboardInterrupt
            if branch.error:
                raise branch.error
            simulation = branch.simulation
        else:
            if options.record:
                stack.enter_context(ecosim.record(simulation, options.record, overwrite=options.force))
            if out:
                stack.enter_context(write_results(out, simulation, origin))
            simulation.history.keep_only_overview()
            _run_headless(simulation, limit, interrupted)
            if options.screenshot:
                from ecosim.view import save_screenshot

                save_screenshot(SimulationScene(simulation), options.screenshot)
            simulation.interrupted = interrupted()
    if options.screenshot:
        notify(f"Wrote {options.screenshot}")
    summary = simulation.summary()
    print(json.dumps(summary) if options.json else describe_run(summary, plugin_lines(simulation, summary)))
    if errors:
        raise RunError(f"in a branch that was not kept, {errors[0]}")
    return INTERRUPTED if interrupted() else 0


def _run_in_window(
    simulation: Simulation,
    limit: Limit,
    options: RunOptions,
    out: ResultFolder | None,
    origin: RunOrigin,
    interrupted: Callable[[], bool],
    back: str | None,
    reseed: Callable[[int], Simulation] | None,
    warnings: deque[str] | None,
) -> tuple[Branch, list[EcosimError]]:
    """Return the branch that the user kept, and the errors of the branches that were discarded."""
    from ecosim.view import open_window, watch

    errors: list[EcosimError] = []
    close_at_limit = limit is not simulation.limit
    # Files and limits that were asked for belong to one run.
    again = reseed is not None and not (options.record or options.out or close_at_limit)
    with open_window("ecosim"):
        while True:
            with control_run(
                simulation, limit, record=options.record, overwrite=options.force, out=out, origin=origin, notify=notify
            ) as controller:
                outcome = watch(
                    controller,
                    close_at_limit=close_at_limit,
                    recorded=options.record is not None,
                    export=controller.export,
                    back=back,
                    again=again,
                    warnings=warnings,
                    screenshot=options.screenshot,
                    interrupted=interrupted,
                )
                controller.branch.simulation.interrupted = interrupted()
            errors += controller.errors
            if outcome != "again" or not reseed:
                return controller.branch, errors
            simulation = reseed(new_seed())


@contextmanager
def _warnings_for_window() -> Iterator[deque[str]]:
    """Print warnings and also collect them for the window, since a user of the gallery may not see the terminal."""
    waiting: deque[str] = deque()

    def note(warning: str) -> None:
        notify(f"Warning: {warning}")
        waiting.append(warning)

    with warnings_to(note):
        yield waiting


def _prepare_display(stack: ExitStack) -> str | None:
    """Return why no window can open, or None. If one can, it opens as soon as loading has to compile, to say so."""
    from ecosim.view import alive_while_compiling, display_problem

    if not (no_display := display_problem()):
        stack.enter_context(alive_while_compiling())
    return no_display


def _run_headless(simulation: Simulation, limit: Limit, interrupted: Callable[[], bool]) -> None:
    before = limit.fraction_done(simulation.world)
    # A bar would draw over what a mod prints, and over the prompt of a debugger.
    with progress_bar(simulation.name, is_wanted=simulation.world.compiles) as show:
        while True:
            simulation.run_to(limit, PROGRESS_SECONDS)
            if limit.is_reached(simulation.world) or simulation.ending or interrupted():
                break
            show(limit.fraction_done(simulation.world) - before, 1 - before)
    simulation.warn_of_unused_parts()
