"""The commands `sweep`, `report` and `rerun`: their options and help, a sweep's progress line, and the counts, errors
and findings that it prints at the end.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from functools import cache
from pathlib import Path

from ecosim.cli.options import Count, Mods, NoCompile, RunOptions, plain_python
from ecosim.cli.runs import run_simulation
from ecosim.cli.terminal import catching_interrupts, notify, progress_bar
from ecosim.common.console import INTERRUPTED
from ecosim.common.errors import InputError
from ecosim.common.shell_quoting import command_line
from ecosim.common.wording import counted
from ecosim.files.results.provenance import OriginCommand

SECONDS_BETWEEN_LOG_LINES = 10
MAX_ERRORS_SHOWN = 5


def sweep(
    experiment: str,
    /,
    *,
    out: Path,
    workers: int | None = None,
    scheduler: str | None = None,
    mod: Mods | None = None,
    no_compile: NoCompile = False,
    csv: bool = False,
    force: bool = False,
) -> int:
    """Run an experiment: one world, many times, with different settings and seeds.

    Parameters
    ----------
    experiment
        An experiment file, or the name of a shipped experiment. `ecosim list` shows the names.
    out
        The folder for the results. If the sweep is interrupted, the same command continues it.
    workers
        The number of processes to use. The default is one for each core.
    scheduler
        Run on the Dask cluster at this address, instead of on this machine.
    csv
        Write the tables as CSV files as well as Parquet files.
    force
        Replace ecosim's earlier results in the folder. If they are from an unfinished sweep of this same experiment,
        its finished runs are kept.
    """
    from ecosim.experiments.planning.experiment_file import read_experiment
    from ecosim.experiments.planning.plan import plan_sweep
    from ecosim.experiments.running.cluster import dask_workers
    from ecosim.experiments.running.process_pool import local_workers

    if scheduler is not None and workers is not None:
        raise InputError("--workers counts processes on this machine, so it cannot be used with --scheduler")
    given = read_experiment(experiment)
    runs = given.variation.count * len(given.seeds)
    starting_pool = (
        local_workers(workers, runs, has_mods=bool(mod)) if scheduler is None else dask_workers(scheduler, notify)
    )
    with plain_python(no_compile), starting_pool as pool:
        from ecosim.experiments.running.sweep import run_sweep

        with redirect_stdout(sys.stderr), progress_bar("checking") as show:
            planned = plan_sweep(given, mod or (), show, notify)
        with catching_interrupts() as interrupted, _sweep_progress() as show:
            swept = run_sweep(planned, out, pool, progress=show, interrupted=interrupted, as_csv=csv, force=force)
    total, done = planned.manifest.runs, len(swept.results)
    errors = Counter(each.error for each in swept.results if each.error)
    there = "was there already" if swept.already_done == 1 else "were there already"
    counts = {there: swept.already_done, "failed": errors.total()}
    notes = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    print(f"{done:,} of {counted(total, 'run')} {'is' if done == 1 else 'are'} in {out}{notes}.")
    for error, count in errors.most_common(MAX_ERRORS_SHOWN):
        example = next(each.run for each in swept.results if each.error == error)
        notify(f"ecosim: {count:,} failed, such as run {example}: {error}")
    if done < total:
        notify("ecosim: interrupted. The same command continues the sweep.")
        return INTERRUPTED
    _print_findings(out)
    print(f"For the report: {command_line('ecosim', 'report', out)}")
    return 1 if errors else 0


def _print_findings(folder: Path) -> None:
    from ecosim.experiments.analysis.overview import Analysis
    from ecosim.experiments.analysis.results import read_results
    from ecosim.experiments.report.sentences import what_happened

    analysis = Analysis(read_results(folder))
    for subject, text in what_happened(analysis):
        print(f"{subject}: {text}")
    for claim in analysis.claim_results:
        print(f"{claim.verdict}: {claim.says} ({claim.evidence})")


def report(source: Path, /, *, force: bool = False) -> None:
    """Write a report with charts on a run, a replay or a sweep, as one HTML page.

    Parameters
    ----------
    source
        A folder that --out wrote, or a replay file.
    force
        For a replay, overwrite an earlier report of the same name, such as run-report.html.
    """
    from ecosim.experiments.report.page import write_report
    from ecosim.experiments.report.replay_report import write_replay_report

    print(f"Wrote {write_replay_report(source, force, notify) if source.is_file() else write_report(source)}")


def rerun(folder: Path, run: Count, /, *, options: RunOptions | None = None) -> int:
    """Repeat one run of a sweep, for example to watch it.

    Parameters
    ----------
    folder
        The folder that holds the sweep's results.
    run
        The number of the run, from the column `run` of the sweep's tables.
    """
    from ecosim.experiments.running.single_row import check_rerun, load_run

    given = options or RunOptions()
    prepare = cache(lambda: load_run(folder, run, given.mod, given.seed, given.overrides, given.threads))
    code = run_simulation(
        prepare, given, begun_by=OriginCommand("rerun", folder, [str(run), *given.as_arguments, "--headless"])
    )
    if given.headless and given.seed is None and not given.set:
        check_rerun(folder, run, prepare())
    return code


@contextmanager
def _sweep_progress() -> Iterator[Callable[[float, float], None]]:
    """A function that shows the runs done and their total, on a line that a terminal rewrites and a log repeats."""
    is_terminal, due, last = sys.stderr.isatty(), 0.0, ""
    done_before: float | None = None
    # The pace is taken from the first finished run on, since that one also waits for a worker to start. But
    # workers finish their first runs together, so until as long has passed again, it is taken from the beginning.
    began = time.monotonic()
    first: tuple[float, float] | None = None

    def show(done: float, total: float) -> None:
        nonlocal done_before, first, due, last
        now, done_before = time.monotonic(), done if done_before is None else done_before
        line = f"{done:,} of {counted(total, 'run')} ({done / total:.0%})"
        if first is None and done > done_before:
            first = now, done
        elif first and first[1] < done < total:
            since, done_then = first if now - first[0] >= first[0] - began else (began, done_before)
            seconds = (now - since) * (total - done) / (done - done_then)
            line += f", about {timedelta(seconds=round(seconds))} remaining"
        if line != last and (now >= due or done == total):
            print(f"\r{line:70}" if is_terminal else line, end="" if is_terminal else "\n", file=sys.stderr, flush=True)
            due, last = now + (0.2 if is_terminal else SECONDS_BETWEEN_LOG_LINES if "remaining" in line else 0), line

    try:
        yield show
    finally:
        if is_terminal:
            notify("")
