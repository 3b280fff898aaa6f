"""The wording and number formats of the summary that is printed at the end of a run.

It says in words what `--json` prints as data.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ecosim.common.wording import counted
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.run.intervention import describe_parent
from ecosim.run.loop import RunLoop

# Playing a replay runs no plugin, so the summary that it stores holds their lines under this key.
PLUGIN_LINES_KEY = "summary_lines"


def plugin_lines(simulation: RunLoop, summary: Mapping[str, Any]) -> list[str]:
    """The lines that plugins have added with `app.add_summary_lines`."""
    lines: list[str] = []
    with simulation.observing():
        for plugin, describe in simulation.app.summary_lines:
            simulation.app.enter(plugin, "summary lines")
            given = describe(copy.deepcopy(summary))
            lines += [given] if isinstance(given, str) else map(str, given or ())
    return [part for line in lines for part in line.split("\n")]


def describe_run(summary: Mapping[str, Any], from_plugins: Iterable[str] = ()) -> str:
    """The whole text, in which the lines `from_plugins` come after ecosim's own."""
    lines = [*_describe_course_of_run(summary)]
    if counts := [counted(summary[key], key[:-1]) for key in LIMIT_KEYS if key != "ticks" and key in summary]:
        lines.append(", ".join(counts))
    for prefab in summary["population"]:
        if not counts or prefab in summary.get("births", ()):
            lines += _describe_species(summary, prefab)
        lines += _describe_traits(summary, prefab)
    lines += [*from_plugins, f"state hash {summary['state_hash']}"]
    # A replay may be somebody else's, and its text must not control the terminal.
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)


def _describe_course_of_run(summary: Mapping[str, Any]) -> Iterator[str]:
    duration = f" in {summary['seconds']:.2f} s" if summary.get("seconds") else ""
    yield f"{summary['world']}, seed {summary['seed']}: {counted(summary['ticks'], 'tick')}{duration}"
    if "ending" in summary:
        yield "The run ended because " + summary["ending"] + "."
    if skipped := summary.get("ticks_without_frames"):
        yield (
            f"This replay is a time-lapse: {counted(skipped, 'tick')} went by too fast to be drawn. "
            "You can still resume from any tick."
        )
    if parent := summary.get("parent"):
        yield describe_parent(parent)
    if made := summary.get("interventions"):
        yield f"interventions: {len(made):,}; the last at tick {made[-1]['tick']:,}: {made[-1]['what']}"


def _describe_species(summary: Mapping[str, Any], prefab: str) -> Iterator[str]:
    """The summary of a replay that was cut short has nothing but the population."""
    counts = f"{prefab}: {summary['population'][prefab]:,} alive"
    births, deaths = (summary.get(key, {}).get(prefab) for key in ("births", "deaths"))
    if births or deaths:
        counts += f"; {births:,} born"
    if deaths:
        counts += "; died: " + ", ".join(f"{number:,} {cause}" for cause, number in deaths.items())
    yield counts
    if time := summary.get("generation_time", {}).get(prefab):
        elapsed = summary["generations_elapsed"][prefab]
        yield f"  {elapsed:,.1f} generations elapsed; generation time {time:,.1f} ticks (the parents' mean age)"
    if summary.get("births_stopped", {}).get(prefab):
        last = summary["last_birth"][prefab]
        yield f"  Births stopped: there was none after tick {last:,}." if last else "  There were no births."


def _describe_traits(summary: Mapping[str, Any], prefab: str) -> Iterator[str]:
    traits = summary.get("traits", {}).get(prefab, {})
    if measured := {gene: each for gene, each in traits.items() if None not in (each["mean"], each["sd"])}:
        yield "  The mean of each gene, at the start -> at the end (and its standard deviation):"
    for gene, trait in measured.items():
        first = "" if trait["first"] is None else f"{trait['first']:.2f} -> "
        yield f"  {gene:{max(map(len, measured))}}  {first}{trait['mean']:.2f}  (sd {trait['sd']:.2f})"


def check_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """Return a summary that was read from a file. Raise some exception if `describe_run` could not print it."""
    describe_run(summary, summary.get(PLUGIN_LINES_KEY, ()))
    return summary
