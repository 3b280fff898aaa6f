"""Setting up one run of a sweep for `ecosim rerun`, and the messages when it may differ, or does."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ecosim.common.errors import InputError, RunError, warn
from ecosim.common.shell_quoting import command_line
from ecosim.experiments.analysis.results import open_parquet, read_manifest
from ecosim.experiments.file_names import RUNS, START_REPLAY, WORLDS
from ecosim.experiments.planning.resolved_world import ResolvedWorld
from ecosim.files.mods.discovery import read_mods
from ecosim.files.world_file import stored_world_file
from ecosim.run.loading import with_files_read
from ecosim.run.simulation import Simulation
from ecosim.version import __version__


def load_run(
    folder: Path, run: int, mods: Sequence[str], seed: int | None, overrides: Mapping[str, Any], threads: int | None
) -> Simulation:
    """The run at its first tick, with the sweep's limit. The caller gives the mods: a folder never supplies code."""
    manifest = read_manifest(folder)
    if not 0 <= run < manifest.runs:
        raise InputError(f"{folder}: there is no run {run}; its runs are 0 to {manifest.runs - 1}")
    loaded_mods = read_mods(mods)
    if missing := [name for name in manifest.mods if Path(name).stem not in loaded_mods]:
        flags = " ".join(command_line("--mod", name) for name in missing)
        raise InputError(f"{folder}: the sweep's runs had mods that are not loaded; add {flags}")
    for name, fingerprint in manifest.mod_fingerprints.items():
        if name in loaded_mods and loaded_mods[name].fingerprint != fingerprint:
            raise InputError(
                f"{loaded_mods[name].label}: this mod, or a module that it imports, has been edited since the sweep in "
                f"{folder}, so it would not give run {run}. Use the mod as it was, or sweep again."
            )
    if (version := manifest.versions.get("ecosim", __version__)) != __version__:
        warn(f"the sweep was run with ecosim {version} and this is {__version__}, so the run may come out differently.")
    combination, seed_index = divmod(run, len(manifest.seeds))
    with open_parquet(folder / WORLDS) as file:
        [row] = file.read(columns=["world", "limit"]).slice(combination, 1).to_pylist()
        world, limits = json.loads(row["world"]), json.loads(row["limit"])
        file = stored_world_file(manifest.world, str(folder), world)
    file.override(overrides)
    resolved = ResolvedWorld(manifest.world, with_files_read(file, loaded_mods), limits)
    replay = folder / START_REPLAY if manifest.start else None
    return resolved.start(manifest.seeds[seed_index] if seed is None else seed, mods, replay, threads)


def check_rerun(folder: Path, run: int, simulation: Simulation) -> None:
    """Raise an error if the rerun went as far as the sweep's run, with the same mods, but has another state hash."""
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
