"""The wording of a report's findings, on the page and in the terminal: what happened to each species, what a key
changed, and whether a trait was selected.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ecosim.common.wording import counted
from ecosim.experiments.analysis.drift import MIN_SEEDS, SelectionVerdict
from ecosim.experiments.analysis.effect_sizes import LevelComparison
from ecosim.experiments.analysis.effect_tests import Effect
from ecosim.experiments.analysis.number_format import format_key_value, format_number
from ecosim.experiments.analysis.overview import Analysis
from ecosim.experiments.analysis.species_outcomes import SpeciesOutcome
from ecosim.experiments.planning.neutral_genes import CONTROL
from ecosim.kernels import Array
from ecosim.run.loop import EXTINCT

MAX_ENDINGS = 10


def join_words(parts: Sequence[str], conjunction: str = "and") -> str:
    """The parts as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _describe_range(values: Array | Sequence[float], whole: bool = False) -> str:
    """The values as "between 3 and 5", or as one number if they all round to it."""
    low, high = (f"{end:,.0f}" if whole else format_number(end) for end in (np.nanmin(values), np.nanmax(values)))
    return low if low == high else f"between {low} and {high}"


def what_happened(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Pairs of a subject, such as a species, and sentences about it. Species that died out most often come first."""
    results, is_single_run = analysis.results, analysis.manifest.runs == 1
    for species in sorted(analysis.species, key=lambda each: -np.nansum(each.extinct)):
        yield (
            species.prefab,
            " ".join(_outcome_in_one_run(species) if is_single_run else _outcome_in_many_runs(species)),
        )
    if results.clock == "generation" and (results.metric("generations") == 0).all():
        yield "Evolution", "No generation was finished, so nothing has been scored."
    elif results.clock == "generation" and "first_arrival" in results.metrics:
        arrivals = results.metric("first_arrival")
        count, runs = int(np.isfinite(arrivals).sum()), int(results.finished.sum())
        text = f"It was reached in {count:,} of {counted(runs, 'run')}" if runs > 1 else "It was reached"
        if count:
            yield "The goal", f"{text}. The first arrival took {_describe_range(arrivals, True)} evaluations."
        else:
            yield "The goal", "It was never reached." if is_single_run else "It was not reached in any run."
    if results.clock == "generation" and np.isfinite(fitness := results.metric("best.fitness")).any():
        yield "The champion", f"Its fitness was {_describe_range(fitness)}."
    endings = Counter(row["ending"] for row in results.rows if row["ending"] not in (None, EXTINCT))
    for ending, count in () if is_single_run else endings.most_common(MAX_ENDINGS):
        yield "Ended early", f"{counted(count, 'run')} ended because {ending}."
    if (start := analysis.manifest.start) and start["tick"]:
        before = counted(start["tick"], "tick")
        yield "Before the fork", f"Totals, such as births, deaths and generations, include the {before} of the replay."


def _outcome_in_one_run(species: SpeciesOutcome) -> Iterator[str]:
    founders, population, last = (
        int(each[0, 0]) for each in (species.founders, species.population, species.last_birth)
    )
    yield f"It went from {founders:,} alive to {population:,}." if population else "It died out."
    if species.births_stopped.any():
        yield f"Births stopped: there was none after tick {last:,}." if last else "There were no births."
    if species.generations[0, 0] > 0:
        yield f"About {format_number(species.generations[0, 0])} generations elapsed."


def _outcome_in_many_runs(species: SpeciesOutcome) -> Iterator[str]:
    runs = int(np.isfinite(species.extinct).sum())
    extinct, stopped = (int(np.nansum(each)) for each in (species.extinct, species.births_stopped))
    if extinct:
        yield f"It died out in {extinct:,} of {counted(runs, 'run')}."
    if stopped:
        last = int(species.last_birth[species.births_stopped == 1].max())
        more = "more " * bool(extinct)
        where = counted(stopped, f"{more}run") if extinct else f"{stopped:,} of {counted(runs, 'run')}"
        yield (
            f"Births stopped in {where}: there was none after tick {last:,}."
            if last
            else f"There were no births in {where}."
        )
    if (alive := species.extinct == 0).any():
        every = {1: "its one run", 2: "both runs"}.get(runs, f"all {runs:,} runs")
        where = "Where it survived, it" if extinct else f"It survived in {every}, and"
        yield f"{where} numbered {_describe_range(species.population[alive], True)} at the end."
        if (species.generations[alive] > 0).any():
            yield f"{_describe_range(species.generations[alive]).capitalize()} generations elapsed."


def describe_effect(analysis: Analysis, effect: Effect) -> str:
    """The size of an effect that was found, between the two values of the key at which the measure differs most."""
    measure = effect.measure
    if effect.key in analysis.manifest.sampled:
        curve = analysis.samples.curve(effect.key, measure.values)
        fitted = np.clip(curve.fitted, 0, 1) if measure.is_binary else curve.fitted
        high, low = (
            f"when it is near {format_key_value(curve.values[end])}"
            for end in (curve.fitted.argmax(), curve.fitted.argmin())
        )
        gap = float(np.ptp(fitted))
    else:
        higher, lower, gap = LevelComparison(analysis.manifest, effect.key).clearest_difference(measure.values)
        high, low = f"with {higher.label}", f"with {lower.label}"
    size = f"{100 * gap:.0f} percentage points" if measure.is_binary else format_number(gap)
    count, runs = measure.runs, int(analysis.results.finished.sum())
    among = f" (only {count:,} of {runs:,} runs have a value)" * (count < runs)
    return f"{measure.title}: about {size} higher {high} than {low}{among}."


def trait_name(analysis: Analysis, verdict: SelectionVerdict) -> str:
    gene = "The control gene" if verdict.gene == CONTROL else verdict.gene[0].upper() + verdict.gene[1:]
    return gene + analysis.catalogue.species_suffix(verdict.prefab)


def describe_trait(analysis: Analysis, verdicts: Sequence[SelectionVerdict]) -> list[str]:
    """Paragraphs that say what a trait did, what mutation and drift did to its neutral gene, and the verdict.

    Groups with the same verdict share a paragraph, and those with selection come first.
    """
    name = trait_name(analysis, verdicts[0])
    parts: list[str] = []
    alike: dict[tuple[str, int], list[SelectionVerdict]] = {}
    for each in sorted(verdicts, key=lambda each: not each.selected):
        alike.setdefault((_conclusion(each), each.direction * each.selected), []).append(each)
    for (conclusion, direction), members in alike.items():
        subject = name
        if len(members) < len(analysis.groups):
            subject = f"{_name_groups(analysis, members)}, {'it' if parts else name[0].lower() + name[1:]}"
        sentences = [f"{subject} {_movement(members, direction)}."]
        if members[0].moved and members[0].gap.seeds and not members[0].treated_differently:
            neutral_ends = _describe_range([each.first + each.neutral_change for each in members])
            causes = "Mutation and drift" if any(each.mutated for each in members) else "Drift"
            sentences.append(f"{causes} alone took its neutral gene to {neutral_ends}.")
        levels = {format_number(each.last, like=10 * each.last) for each in members}
        sentences.append(conclusion.format(near=f"near {levels.pop()}" if len(levels) == 1 else "there"))
        parts.append(" ".join(sentences))
    mean = f"{verdicts[0].prefab}.{verdicts[0].gene}.mean"
    effects = (each for key_effects in analysis.effects.values() for each in key_effects)
    found = [each.key for each in effects if each.found and each.measure.name == mean]
    return parts + ([f"Where it ends depends on {join_words(found)}."] if found else [])


def _name_groups(analysis: Analysis, verdicts: Sequence[SelectionVerdict]) -> str:
    labels = [each.group for each in verdicts]
    if analysis.grouped_by:
        return f"With {analysis.grouped_by} = {join_words(labels, 'or')}"
    return f"With {labels[0]}" if len(labels) == 1 else f"In {len(labels)} of the {len(analysis.groups)} combinations"


def _movement(alike: Sequence[SelectionVerdict], direction: int) -> str:
    start, end = _describe_range([each.first for each in alike]), _describe_range([each.last for each in alike])
    verb = ("fell", "went", "rose")[direction + 1]
    if start != end:
        return f"{verb} from {start} to {end}"
    if direction:
        return f"{verb} from {start} by {_describe_range([abs(float(each.change.mean)) for each in alike])}"
    verb = "began and ended" if any(each.moved for each in alike) else "stayed"
    return f"{verb} {start}" if start.startswith("between") else f"{verb} at {start}"


def _conclusion(verdict: SelectionVerdict) -> str:
    """The verdict as a sentence. It may hold `{near}`, where the caller puts the level at which the trait is held."""
    if not verdict.moved and not verdict.spread:
        return "All organisms had the same value, so there is nothing to test."
    if not verdict.gap.seeds:
        return "Only a sweep of several seeds, with its neutral genes, can tell selection from drift."
    if verdict.treated_differently:
        return (
            "A mod changes it or passes it on by rules that its neutral gene does not follow, so it cannot be tested."
        )
    if not verdict.moved:
        return "Its mean never changed, so there is nothing to test."
    if not verdict.mutates:
        return "It has step = 0, and a gene that does not mutate gets no verdict."
    holds = ", and holds it {near}." if verdict.settled else "."
    side = "higher" if verdict.gap.mean > 0 else "lower"
    return {
        "selected upwards": f"Selection raised it{holds}",
        "selected downwards": f"Selection lowered it{holds}",
        "held by selection": "Selection holds it {near}."
        if verdict.settled
        else f"Selection has kept it {side} than its neutral gene.",
        "selected on the way": "Selection moved it during the run, but drift could explain where it ended.",
        "kept narrow": f"Selection keeps it less varied than its neutral gene{holds}",
        "kept varied": "Selection keeps it more varied than its neutral gene.",
        "within drift": "Drift could explain the difference.",
        "no verdict": f"It takes at least {MIN_SEEDS} seeds to tell selection from drift.",
    }[verdict.label]
