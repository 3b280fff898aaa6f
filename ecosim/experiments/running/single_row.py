"""One row of a sweep, set up to be run again alone."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ecosim.common.errors import InputError, RunError, warn
from ecosim.common.shell_quoting import command_line
from ecosim.experiments.analysis.results import open_parquet, read_manifest
from ecosim.experiments.running.job import ResolvedWorld
from ecosim.experiments.running.mod_bundle import START
from ecosim.experiments.running.tables import RUNS, WORLDS
from ecosim.files.mods.discovery import read_mods
from ecosim.files.world_file import stored_world_file
from ecosim.run.loading import with_files_read
from ecosim.run.simulation import Simulation
from ecosim.version import __version__


def load_run(
    folder: Path, run: int, mods: Sequence[str], seed: int | None, overrides: Mapping[str, Any], threads: int | None
) -> Simulation:
    """The run at its first tick, with the sweep's limit as its own. A folder never supplies the mods' code."""
    manifest = read_manifest(folder)
    if not 0 <= run < manifest.runs:
        raise InputError(f"{folder}: there is no run {run}; its runs are 0 to {manifest.runs - 1}")
    given = read_mods(mods)
    if missing := [name for name in manifest.mods if Path(name).stem not in given]:
        flags = " ".join(command_line("--mod", name) for name in missing)
        raise InputError(f"{folder}: its runs had mods; add {flags}")
    for name, fingerprint in manifest.mod_fingerprints.items():
        if name in given and given[name].fingerprint != fingerprint:
            raise InputError(
                f"{given[name].label}: this mod, or a module that it imports, has been edited since the sweep in "
                f"{folder}, so it would not give run {run}. Use the mod as it was, or sweep again."
            )
    if (version := manifest.versions.get("ecosim", __version__)) != __version__:
        warn(f"the sweep was run with ecosim {version} and this is {__version__}, so the run may come out differently.")
    combination, place = divmod(run, len(manifest.seeds))
    with open_parquet(folder / WORLDS) as file:
        [row] = file.read(columns=["world", "limit"]).slice(combination, 1).to_pylist()
        world, further = json.loads(row["world"]), json.loads(row["limit"])
        file = stored_world_file(manifest.world, str(folder), world)
    file.override(overrides)
    setting = ResolvedWorld(manifest.world, with_files_read(file, given), further)
    replay = folder / START if manifest.start else None
    return setting.start(manifest.seeds[place] if seed is None else seed, mods, replay, threads)


def check_rerun(folder: Path, run: int, simulation: Simulation) -> None:
    """If it has gone as far as the row's own run, with the same mods, it must have the row's state."""
    manifest = read_manifest(folder)
    mods = sum(plugin.is_mod for plugin in simulation.app.plugins.values())
    if mods != len(manifest.mods) or not (folder / RUNS).is_file():
        return
    with open_parquet(folder / RUNS) as file:
        rows = file.read(columns=["run", "state_hash", ticks := manifest.column("ticks")]).to_pylist()
    for row in rows:
        if (row["run"], row.get(ticks)) == (run, simulation.tick) and row["state_hash"] != simulation.state_hash():
            if (version := manifest.versions.get("ecosim", __version__)) != __version__:
                warn(f"this is not the sweep's run {run}, whose state hash differs. It needs ecosim {version}.")
                return
            cause = (
                f"{' or '.join(manifest.mods)} may read a file that has changed" if mods else "a library has changed"
            )
            raise RunError(f"{folder}: this is not the sweep's run {run}, whose state hash differs; {cause}")
