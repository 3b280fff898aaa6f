"""Running a world, or going on from a replay."""

import itertools
import json
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from pathlib import Path

import ecosim
from ecosim.cli.options import Count, RunOptions, check_picture
from ecosim.cli.terminal import interruptions, progress_bar, say
from ecosim.errors import InputError
from ecosim.files.results import check_folder
from ecosim.limits import Limit
from ecosim.output import results_in
from ecosim.replay.log import check_new
from ecosim.simulation import Simulation
from ecosim.summary import describe_run
from ecosim.watching import LiveRun

# How often a headless run looks up from its work, in seconds.
GLANCE = 0.1


def run(world: str, /, *, options: RunOptions | None = None) -> int:
    """Run a world: a TOML file, or a shipped world by name."""
    given = options or RunOptions()
    return conduct(
        lambda: ecosim.load(world, seed=given.seed, overrides=given.overrides, mods=given.mod, threads=given.threads),
        given,
    )


def resume(file: Path, /, *, from_tick: Count | None = None, options: RunOptions | None = None) -> int:
    """Go on from a replay. With --from-tick, --set or --seed it is a fork, which is recorded to a new file.

    Parameters
    ----------
    from_tick
        Go on from this tick instead of the last.
    """
    given = options or RunOptions()
    if given.record and given.record.exists() and file.exists() and given.record.samefile(file):
        raise InputError(f"{file}: a replay is never changed; give --record a new name")
    if not given.record and (from_tick is not None or given.set or given.seed is not None):
        names = (file.with_stem(f"{file.stem}-fork{number}") for number in itertools.count(1))
        given = replace(given, record=next(name for name in names if not name.exists()))

    def restore() -> Simulation:
        simulation = ecosim.resume(
            file, from_tick, seed=given.seed, overrides=given.overrides, mods=given.mod, threads=given.threads, warn=say
        )
        if given.record:
            say(f"Going on from tick {simulation.tick:,}, and recording to {given.record}.")
        return simulation

    return conduct(restore, given)


def conduct(prepare: Callable[[], Simulation], options: RunOptions) -> int:
    if options.record:
        check_new(options.record, options.force)
    with ExitStack() as stack:
        if options.json:
            stack.enter_context(redirect_stdout(sys.stderr))  # a mod may print
        simulation = prepare()
        given = Limit.further(simulation.world, options.ticks, options.generations, options.evaluations)
        limit = simulation.limit if given == Limit() else given
        if limit.is_reached(simulation.world) and options.ticks != 0:
            say(f"There is nothing to run within the limit of {limit}. Give a higher one, as with --ticks N.")
        if options.out:
            check_folder(options.out, options.force)
        check_picture(options.screenshot, ".png")
        windowed = not options.headless and _has_display()
        interrupted = stack.enter_context(interruptions())
        if options.record:
            stack.enter_context(ecosim.record(simulation, options.record, overwrite=options.force))
        if options.out:
            stack.enter_context(results_in(options.out, simulation))
        if windowed:
            from ecosim.view import watch

            source = LiveRun(simulation, limit)
            watch(source, close_at_limit=limit is given, screenshot=options.screenshot, interrupted=interrupted)
        else:
            _run_headless(simulation, limit, interrupted)
            if options.screenshot:
                from ecosim.view import save_screenshot

                save_screenshot(LiveRun(simulation), options.screenshot)
        if interrupted():
            simulation.interrupted = True
    print(json.dumps(simulation.summary()) if options.json else describe_run(simulation.summary()))
    return 130 if interrupted() else 0


def _has_display() -> bool:
    from ecosim.view import display_problem

    if problem := display_problem():
        say(f"There is no display ({problem}), so the run goes on headless.")
    return not problem


def _run_headless(simulation: Simulation, limit: Limit, interrupted: Callable[[], bool]) -> None:
    world, before = simulation.world, limit.share_done(simulation.world)
    with progress_bar(simulation.name) as show:
        while not (limit.is_reached(simulation.run_to(limit, GLANCE).world) or simulation.ending or interrupted()):
            show(limit.share_done(world) - before, 1 - before)
