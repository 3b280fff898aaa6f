"""Recognising ecosim's results in a folder that has no listing: one from 0.1.0, or a copy without its hidden files."""

import re
from pathlib import Path

_PARQUET = rb"PAR1"
_SWEEP_TABLE = rb'"run","combination","seed",'
# Every default is written out, and there is no comment but ecosim's own.
_RESOLVED_WORLD = rb"(# As it ended[^\n]*\n)?(?!.*\n#)\w+ = .*\nmax_entities = .*\n\[prefabs"
# How each file begins.
_BEGINNINGS = {
    "world.toml": _RESOLVED_WORLD,
    "start.toml": _RESOLVED_WORLD,
    "metrics.csv": rb"tick,[^\n]*\r\n|\Z",
    "interventions.csv": rb"tick,what,settings,added,removed\r\n",
    "summary.json": rb'\{\n  "world": [^\n]*\n  "seed": \d+,\n  "ticks": \d+,\n  "state_hash": ',
    "champion.toml": rb'extends = "world.toml"\ndescription = "The champion of this run',
    "pedigree.parquet": _PARQUET,
    "pedigree.arrows": rb"\xff\xff\xff\xff|\Z",
    "phylogeny.csv": rb"id,ancestor_list,origin_time,destruction_time,cause,",
    "tree.nwk": rb"\(+id\d+:",
    "report.html": rb'<!DOCTYPE html>\n<html lang="en-GB">\n<head>\n<meta charset="utf-8">\n<meta name="viewport"',
    "sweep.json": rb'\{\n "title": .*\n "combinations": ',
    "journal.sqlite": rb"SQLite format 3\0",
    "journal.sqlite-wal": rb"\x37\x7f\x06|\Z",
    "start.replay": rb"\x89ecosim\n",
    "worlds.parquet": _PARQUET,
    "runs.parquet": _PARQUET,
    "series.parquet": _PARQUET,
    "runs.csv": _SWEEP_TABLE,
    "series.csv": _SWEEP_TABLE,
}
_ONLY_IN_A_SWEEP = ("journal.", "start.replay", "worlds.", "runs.", "series.")
_MAX_BYTES_READ = 2**24


def recognise_results(folder: Path) -> list[str]:
    """The names of the files that ecosim wrote, judged by how they begin.

    Nothing tells a mod's files from the user's, so they are left out, except in from-tick-N folders.
    """
    found = {name for name in _BEGINNINGS if looks_like(name, folder / name)}
    if "sweep.json" not in found:
        if not {"world.toml", "metrics.csv"} <= found:
            return []
        found = {name for name in found if not name.startswith(_ONLY_IN_A_SWEEP)}
    if "interventions.csv" not in found:
        return sorted(found - {"start.toml"})
    for tick in re.findall(rb"^\d+(?=,)", (folder / "interventions.csv").read_bytes(), re.MULTILINE):
        if not (later := folder / f"from-tick-{int(tick)}").is_symlink():
            found |= {path.relative_to(folder).as_posix() for path in later.rglob("*") if path.is_file()}
    return sorted(found)


def looks_like(name: str, path: Path) -> bool:
    """Whether the file begins as ecosim's result of that name does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(_BEGINNINGS[name], file.read(_MAX_BYTES_READ), re.DOTALL))
