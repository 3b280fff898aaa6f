"""The command `replay`: its options for watching, exporting and verifying, and what it prints for each."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from json import dumps
from pathlib import Path

import ecosim
from ecosim.cli.options import Count, Mods, NoCompile, plain_python
from ecosim.cli.output_paths import check_not_the_replay, check_picture
from ecosim.cli.terminal import catching_interrupts, notify, progress_bar
from ecosim.common.errors import InputError, warn
from ecosim.files.mods.discovery import read_mods
from ecosim.files.organism_file import organism_bytes
from ecosim.files.results.folder import claim_folder
from ecosim.files.results.tables import METRICS, SUMMARY, WORLD
from ecosim.replay import Replay
from ecosim.replay.record_index import damage_as_input_error
from ecosim.replay.resimulation import SimulationSpec
from ecosim.replay.results_export import export_tables, write_simulated_outputs, write_tables
from ecosim.run.saved_organisms import saved_from
from ecosim.run.text_summary import describe_run


def replay(
    file: Path,
    /,
    *,
    tick: Count | None = None,
    screenshot: Path | None = None,
    export: Path | None = None,
    until: Count | None = None,
    every: Count | None = None,
    width: Count | None = None,
    out: Path | None = None,
    json: bool = False,
    verify: bool = False,
    mod: Mods | None = None,
    no_compile: NoCompile = False,
    force: bool = False,
) -> int:
    """Watch a replay that --record saved, or get pictures, films or tables from it.

    With --out, --screenshot, --export, --json or --verify, no window opens.

    Parameters
    ----------
    file
        The replay file.
    tick
        The tick to show first, to take the screenshot of, or to begin the film at.
    screenshot
        Save a picture to this PNG file. It shows the last tick, unless you give --tick.
    export
        Save a film to this .gif or .mp4 file. An .mp4 needs ecosim's `video` extra.
    until
        The tick at which the film ends.
    every
        The number of ticks from one frame of the film to the next.
    width
        The film's width in pixels.
    out
        Write the results of the run as it happened, with its interventions, to this folder.
    json
        Print the run's summary as JSON.
    verify
        Simulate the run again, and report the first tick that differs from the replay. Give the run's mods with --mod.
    force
        Overwrite the files of --screenshot and --export, and ecosim's earlier results in the --out folder.
    """
    if out and (tick is not None or until is not None) and not (screenshot or export or json):
        raise InputError("--out writes the whole run, so it cannot go with --tick or --until")
    for option, value in {"--until": until, "--every": every, "--width": width}.items():
        if value is not None and not export:
            warn(f"{option} is for a film, so it does nothing without --export.")
    if mod and (screenshot or export or json) and not (verify or out):
        warn("playing a replay runs no mod, so --mod does nothing without --verify or --out.")
    for picture, suffixes in ((screenshot, [".png"]), (export, [".gif", ".mp4"])):
        check_not_the_replay(picture, file)
        check_picture(picture, force, *suffixes)
    with plain_python(no_compile), ecosim.open_replay(file, warn=notify, for_charts=True) as recording:
        if verify or export or ((json or screenshot) and tick is None):
            recording.check_whole()
        if tick is not None:
            recording.check_tick(tick)
        if out:
            _write_results(recording, out, mod or [], force)
        if screenshot:
            from ecosim.view import save_screenshot

            recording.seek(recording.span[1] if tick is None else tick)
            save_screenshot(recording, screenshot)
            notify(f"Wrote {screenshot}")
        if export:
            from ecosim import view

            with progress_bar(export.name) as show:
                view.export(recording, export, first=tick, last=until, every=every, width=width, progress=show)
            notify(f"Wrote {export}")
        if not (out or screenshot or export or json or verify) and _has_display():
            show_in_window(recording, file, tick, mods=mod or ())
            return 0
        summary, problem = recording.summary(tick), None
        if verify:
            with redirect_stdout(sys.stderr), progress_bar("verifying") as show:
                problem = ecosim.verify(file, mods=mod or (), progress=show)
            summary |= {"verified": not problem} | ({"first_difference": problem.tick} if problem else {})
            notify(f"{file}: {problem or 'verified: the simulation gives every recorded tick again'}")
        print(dumps(summary) if json else describe_run(summary, recording.plugin_lines()))
        return 1 if problem else 0


def _write_results(recording: Replay, out: Path, mods: list[str], force: bool) -> None:
    with (
        redirect_stdout(sys.stderr),
        claim_folder(out, may_hold_files=force, sources=[recording.path], notify=notify) as folder,
    ):
        if added := [name for name in read_mods(mods) if name not in recording.header.mods]:
            raise InputError(f"{recording.path}: it was recorded without the mod {', '.join(added)}")
        folder.check_free(WORLD, METRICS, SUMMARY)
        folder.clear()
        write_tables(recording, folder, notify, mods)
        with progress_bar("simulating") as show:
            write_simulated_outputs(recording, folder, mods, notify, show)
    notify(f"Wrote {', '.join(sorted(filter(folder.owns, folder.names())))} in {out}")


def _export(file: Path, out: Path) -> None:
    with claim_folder(out, may_hold_files=False) as folder:
        export_tables(file, folder)


def _organism_file(file: Path, mods: Sequence[str], tick: int, entity: int | None) -> bytes:
    """A frame has only rounded traits, so the run is simulated from the last keyframe to the tick that is shown."""
    with ecosim.open_replay(file, warn=notify) as recording, damage_as_input_error(file):
        resimulation = SimulationSpec(recording, read_mods(mods), None).start_near(tick, after_interventions=False)
        return organism_bytes(saved_from(resimulation.run_to(tick, after_interventions=False), entity))


def _has_display() -> bool:
    from ecosim.view import display_problem

    if problem := display_problem():
        notify(f"There is no display ({problem}). --screenshot and --export work without one.")
    return not problem


def show_in_window(
    recording: Replay, file: Path, tick: int | None = None, back: str | None = None, mods: Sequence[str] = ()
) -> bool:
    """Play a replay, and return whether it was interrupted. `back` names the screen that it was opened from.

    The `mods` are run only if the user saves an organism.
    """
    from ecosim.view import play

    recording.seek(recording.span[0] if tick is None else tick)
    with catching_interrupts() as interrupted:
        play(
            recording,
            reopen=lambda: ecosim.open_replay(file, warn=notify, for_charts=True),
            export=partial(_export, file),
            recorded_organism=partial(_organism_file, file, mods),
            back=back,
            interrupted=interrupted,
        )
    return interrupted()
