"""Sweeping an experiment, reporting on it, and running one of its rows again."""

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
from ecosim.common.errors import InputError
from ecosim.common.shell_quoting import command_line
from ecosim.common.wording import counted
from ecosim.files.results.provenance import OriginCommand

# Between two lines of progress in a log.
LOG_SECONDS = 10
MOST_ERRORS = 5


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
    """Do every run of an experiment: a TOML file, or a shipped one by name.

    Parameters
    ----------
    out
        The folder for the results. A sweep that was interrupted continues in it.
    workers
        How many processes to use. Without it, one for each core.
    scheduler
        Run on the Dask cluster at this address instead.
    csv
        Write the tables as CSV too.
    force
        Replace the results that the folder holds. The finished runs of this same sweep are kept, if it is unfinished.
    """
    from ecosim.experiments.planning.experiment_file import read_experiment
    from ecosim.experiments.planning.plan import plan_sweep
    from ecosim.experiments.running.cluster import dask_workers
    from ecosim.experiments.running.process_pool import local_workers

    if scheduler is not None and workers is not None:
        raise InputError("--workers counts processes on this machine, so it cannot go with --scheduler")
    given = read_experiment(experiment)
    runs = given.variation.count * len(given.seeds)
    workforce = (
        local_workers(workers, runs, has_mods=bool(mod)) if scheduler is None else dask_workers(scheduler, notify)
    )
    with plain_python(no_compile), workforce as pool:
        from ecosim.experiments.running.sweep import run_sweep

        with redirect_stdout(sys.stderr), progress_bar("checking") as show:
            planned = plan_sweep(given, mod or (), show, notify)
        with catching_interrupts() as interrupted, _progress() as show:
            tally = run_sweep(planned, out, pool, progress=show, interrupted=interrupted, as_csv=csv, force=force)
    total, done = planned.manifest.runs, len(tally.results)
    errors = Counter(each.error for each in tally.results if each.error)
    there = "was there already" if tally.already_done == 1 else "were there already"
    counts = {there: tally.already_done, "failed": errors.total()}
    notes = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    print(f"{done:,} of {counted(total, 'run')} {'is' if done == 1 else 'are'} in {out}{notes}.")
    for error, count in errors.most_common(MOST_ERRORS):
        notify(
            f"ecosim: {count:,} failed, such as run {next(o.run for o in tally.results if o.error == error)}: {error}"
        )
    if done < total:
        notify("ecosim: interrupted. The same command continues the sweep.")
        return 130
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
    for finding in analysis.claim_results:
        print(f"{finding.verdict}: {finding.says} ({finding.evidence})")


def report(source: Path, /, *, force: bool = False) -> None:
    """Write a report, one page that needs no other file, on the folder of a sweep or a run, or on a replay.

    Parameters
    ----------
    force
        For a replay, replace an earlier report that differs, such as run-report.html.
    """
    from ecosim.experiments.report.page import write_report
    from ecosim.experiments.report.replay_report import write_replay_report

    print(f"Wrote {write_replay_report(source, force, notify) if source.is_file() else write_report(source)}")


def rerun(folder: Path, run: Count, /, *, options: RunOptions | None = None) -> int:
    """Run one row of a sweep again alone, given its number in the column `run`."""
    from ecosim.experiments.running.single_row import check_rerun, load_run

    given = options or RunOptions()
    prepare = cache(lambda: load_run(folder, run, given.mod, given.seed, given.overrides, given.threads))
    code = run_simulation(
        prepare, given, begun_by=OriginCommand("rerun", folder, [str(run), *given.words, "--headless"])
    )
    if given.headless and given.seed is None and not given.set:
        check_rerun(folder, run, prepare())
    return code


@contextmanager
def _progress() -> Iterator[Callable[[float, float], None]]:
    """A line that is rewritten on a terminal, and repeated now and then in a log."""
    live, due, last = sys.stderr.isatty(), 0.0, ""
    kept: float | None = None
    # The pace is taken from the first finished run on, since that one also waits for a worker to start. But
    # workers finish their first runs together, so until as long has passed again, it is taken from the beginning.
    began = time.monotonic()
    first: tuple[float, float] | None = None

    def show(done: float, total: float) -> None:
        nonlocal kept, first, due, last
        now, kept = time.monotonic(), done if kept is None else kept
        line = f"{done:,} of {counted(total, 'run')} ({done / total:.0%})"
        if first is None and done > kept:
            first = now, done
        elif first and first[1] < done < total:
            since, done_then = first if now - first[0] >= first[0] - began else (began, kept)
            seconds = (now - since) * (total - done) / (done - done_then)
            line += f", about {timedelta(seconds=round(seconds))} remaining"
        if line != last and (now >= due or done == total):
            print(f"\r{line:70}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)
            due, last = now + (0.2 if live else LOG_SECONDS if "remaining" in line else 0), line

    try:
        yield show
    finally:
        if live:
            notify("")
