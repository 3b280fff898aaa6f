"""A run's summary, which `--json` prints, in words."""

import textwrap
from collections.abc import Mapping
from typing import Any

from ecosim.common.wording import counted
from ecosim.run.intervention import describe_parent


def describe_run(summary: Mapping[str, Any]) -> str:
    lines = [f"{summary['world']}, seed {summary['seed']}: {counted(summary['ticks'], 'tick')}"]
    if summary.get("seconds"):
        lines[0] += f" in {summary['seconds']:.2f} s"
    if "ending" in summary:
        lines.append("The run ended because " + summary["ending"] + ".")
    if skipped := summary.get("ticks_without_frames"):
        lines.append(
            f"A time-lapse: {counted(skipped, 'tick')} went by too fast to be drawn. Any of them can be resumed."
        )
    if parent := summary.get("parent"):
        lines.append(describe_parent(parent))
    if made := summary.get("interventions"):
        lines.append(f"interventions: {len(made):,}; the last at tick {made[-1]['tick']:,}: {made[-1]['what']}")
    if "generations" in summary:
        lines.append(
            f"{counted(summary['generations'], 'generation')}, {counted(summary['evaluations'], 'evaluation')}"
        )
    if summary.get("first_arrival"):
        lines[-1] += f"; the goal was first reached within {counted(summary['first_arrival'], 'evaluation')}"
    if best := summary.get("best"):
        lines.append("best: fitness " + ("infinite" if best["fitness"] is None else f"{best['fitness']:.7g}"))
        if "reached" in best:
            lines[-1] += (
                f"; it reached the goal in {counted(best['steps'], 'step')}"
                if best["reached"]
                else "; it did not arrive"
            )
        if "dna" in best:
            lines.append(f"DNA: {best['dna']}".replace(", ", ","))
    for prefab, count in () if "generations" in summary else summary["population"].items():
        lines.append(f"{prefab}: {count:,} alive")
        if deaths := summary.get("deaths", {}).get(prefab):
            lines[-1] += f"; {summary['births'][prefab]:,} born; died: "
            lines[-1] += ", ".join(f"{number:,} {cause}" for cause, number in deaths.items())
        lines += _describe_generations(summary, prefab)
        if explanation := summary.get("explanations", {}).get(prefab):
            lines += textwrap.wrap(f"It {explanation}", 100, initial_indent="  ", subsequent_indent="  ")
        traits = summary.get("traits", {}).get(prefab, {})
        for gene, trait in traits.items():
            if trait["mean"] is not None and trait["sd"] is not None:
                first = "" if trait["first"] is None else f"{trait['first']:.2f} -> "
                lines.append(f"  {gene:{max(map(len, traits))}}  {first}{trait['mean']:.2f}  (sd {trait['sd']:.2f})")
        lines += _describe_heredity(summary.get("heredity", {}).get(prefab, {}))
    for region, species in summary.get("regions", {}).items():
        for prefab, living in species.items():
            means = "".join(f", {gene} {mean:.2f}" for gene, mean in living["traits"].items())
            lines.append(f"{region}: {living['population']:,} {prefab}{means}")
    for lesson in ("alleles", "breeder"):
        if found := summary.get(lesson):
            lines.append(", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in found.items()))
    return "\n".join([*lines, f"state hash {summary['state_hash']}"])


def _describe_generations(summary: Mapping[str, Any], prefab: str) -> list[str]:
    lines = []
    if time := summary.get("generation_time", {}).get(prefab):
        elapsed = summary["generations_elapsed"][prefab]
        lines.append(f"  {elapsed:,.1f} generations elapsed; generation time {time:,.1f} ticks (the parents' mean age)")
    if summary.get("births_stopped", {}).get(prefab):
        last = summary["last_birth"][prefab]
        lines.append(f"  Births stopped: there was none after tick {last:,}." if last else "  There were no births.")
    return lines


def _describe_heredity(genes: Mapping[str, Mapping[str, float | None]]) -> list[str]:
    if not genes:
        return []
    keys = {name: name for name in ("change", "selection", "transmission", "arrivals")}
    keys |= {"differential": "selection_differential", "heritability": "heritability"}
    if not any(terms["arrivals"] for terms in genes.values()):
        del keys["arrivals"]
    rows = {"": list(keys)} | {
        gene: ["-" if terms[key] is None else f"{terms[key]:.3f}" for key in keys.values()]
        for gene, terms in genes.items()
    }
    width = max(map(len, rows))
    return [f"  {gene:{width}}{''.join(f'{cell:>14}' for cell in cells)}" for gene, cells in rows.items()]


def check_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """One that was read from a file. It raises some error unless it has the form that `describe_run` needs."""
    describe_run(summary)
    return summary
