"""An analysis in words, for the report and the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ecosim.common.wording import counted
from ecosim.experiments.analysis.drift import FEWEST_SEEDS, Verdict
from ecosim.experiments.analysis.effects import Comparison, Effect
from ecosim.experiments.analysis.overview import Analysis
from ecosim.experiments.analysis.species_outcomes import SpeciesOutcome
from ecosim.experiments.analysis.statistics import figure, rounded
from ecosim.experiments.planning.neutral_genes import CONTROL
from ecosim.kernels import Array
from ecosim.run.loop import EXTINCT

MOST_ENDINGS = 10


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _span(values: Array | Sequence[float], whole: bool = False) -> str:
    low, high = (f"{end:,.0f}" if whole else figure(end) for end in (np.nanmin(values), np.nanmax(values)))
    return low if low == high else f"between {low} and {high}"


def what_happened(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """A subject, and sentences about it. Species that died out most often come first."""
    results, alone = analysis.results, analysis.manifest.runs == 1
    for species in sorted(analysis.species, key=lambda each: -np.nansum(each.extinct)):
        yield species.prefab, " ".join(_fate_in_one_run(species) if alone else _fate(species))
    if results.clock == "generation" and (results.metric("generations") == 0).all():
        yield "Evolution", "No generation was finished, so nothing has been scored."
    elif results.clock == "generation" and "first_arrival" in results.metrics:
        arrivals = results.metric("first_arrival")
        count, runs = int(np.isfinite(arrivals).sum()), int(results.finished.sum())
        text = f"It was reached in {count:,} of {counted(runs, 'run')}" if runs > 1 else "It was reached"
        if count:
            yield "The goal", f"{text}. The first arrival took {_span(arrivals, True)} evaluations."
        else:
            yield "The goal", "It was never reached." if alone else "It was not reached in any run."
    if results.clock == "generation" and np.isfinite(fitness := results.metric("best.fitness")).any():
        yield "The champion", f"Its fitness was {_span(fitness)}."
    endings = Counter(row["ending"] for row in results.rows if row["ending"] not in (None, EXTINCT))
    for ending, count in () if alone else endings.most_common(MOST_ENDINGS):
        yield "Ended early", f"{counted(count, 'run')} ended because {ending}."
    if (start := analysis.manifest.start) and start["tick"]:
        before = counted(start["tick"], "tick")
        yield "Before the fork", f"Totals, such as births, deaths and generations, include the {before} of the replay."


def _fate_in_one_run(species: SpeciesOutcome) -> Iterator[str]:
    founders, population, last = (
        int(each[0, 0]) for each in (species.founders, species.population, species.last_birth)
    )
    yield f"It went from {founders:,} alive to {population:,}." if population else "It died out."
    if species.births_stopped.any():
        yield f"Births stopped: there was none after tick {last:,}." if last else "There were no births."
    if species.generations[0, 0] > 0:
        yield f"About {figure(species.generations[0, 0])} generations elapsed."


def _fate(species: SpeciesOutcome) -> Iterator[str]:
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
        yield f"{where} numbered {_span(species.population[alive], True)} at the end."
        if (species.generations[alive] > 0).any():
            yield f"{_span(species.generations[alive]).capitalize()} generations elapsed."


def effect_size(analysis: Analysis, effect: Effect) -> str:
    """For an effect that was found: the two values of the key between which the measure differs most."""
    measure = effect.measure
    if effect.key in analysis.manifest.sampled:
        curve = analysis.samples.curve(effect.key, measure.values)
        fitted = np.clip(curve.fitted, 0, 1) if measure.yes_or_no else curve.fitted
        high, low = (
            f"when it is near {rounded(curve.values[end])}" for end in (curve.fitted.argmax(), curve.fitted.argmin())
        )
        gap = float(np.ptp(fitted))
    else:
        higher, lower, gap = Comparison(analysis.manifest, effect.key).widest(measure.values)
        high, low = f"with {higher.label}", f"with {lower.label}"
    size = f"{100 * gap:.0f} percentage points" if measure.yes_or_no else figure(gap)
    count, runs = measure.runs, int(analysis.results.finished.sum())
    among = f" (only {count:,} of {runs:,} runs have a value)" * (count < runs)
    return f"{measure.title}: about {size} higher {high} than {low}{among}."


def trait_name(analysis: Analysis, verdict: Verdict) -> str:
    gene = "The control gene" if verdict.gene == CONTROL else verdict.gene[0].upper() + verdict.gene[1:]
    return gene + analysis.catalogue.of(verdict.prefab)


def about_trait(analysis: Analysis, of_trait: Sequence[Verdict]) -> list[str]:
    """What a trait did, what mutation and drift did to its twin, and then the verdict.

    Groups with the same verdict share their sentences, and those with selection come first.
    """
    name = trait_name(analysis, of_trait[0])
    parts: list[str] = []
    alike: dict[tuple[str, int], list[Verdict]] = {}
    for each in sorted(of_trait, key=lambda each: not each.selected):
        alike.setdefault((_conclusion(each), each.direction * each.selected), []).append(each)
    for (conclusion, direction), members in alike.items():
        subject = name
        if len(members) < len(analysis.groups):
            subject = f"{_where(analysis, members)}, {'it' if parts else name[0].lower() + name[1:]}"
        sentences = [f"{subject} {_movement(members, direction)}."]
        if members[0].moved and members[0].gap.seeds and not members[0].twin_differs:
            twins = _span([each.first + each.twin_change for each in members])
            causes = "Mutation and drift" if any(each.mutated for each in members) else "Drift"
            sentences.append(f"{causes} alone took its twin to {twins}.")
        levels = {figure(each.last, like=10 * each.last) for each in members}
        sentences.append(conclusion.format(near=f"near {levels.pop()}" if len(levels) == 1 else "there"))
        parts.append(" ".join(sentences))
    mean = f"{of_trait[0].prefab}.{of_trait[0].gene}.mean"
    effects = (each for of_key in analysis.effects.values() for each in of_key)
    found = [each.key for each in effects if each.found and each.measure.name == mean]
    return parts + ([f"Where it ends depends on {listed(found)}."] if found else [])


def _where(analysis: Analysis, verdicts: Sequence[Verdict]) -> str:
    labels = [each.group for each in verdicts]
    if analysis.grouped_by:
        return f"With {analysis.grouped_by} = {listed(labels, 'or')}"
    return f"With {labels[0]}" if len(labels) == 1 else f"In {len(labels)} of the {len(analysis.groups)} settings"


def _movement(alike: Sequence[Verdict], direction: int) -> str:
    start, end = _span([each.first for each in alike]), _span([each.last for each in alike])
    verb = ("fell", "went", "rose")[direction + 1]
    if start != end:
        return f"{verb} from {start} to {end}"
    if direction:
        return f"{verb} from {start} by {_span([abs(float(each.change.mean)) for each in alike])}"
    verb = "began and ended" if any(each.moved for each in alike) else "stayed"
    return f"{verb} {start}" if start.startswith("between") else f"{verb} at {start}"


def _conclusion(verdict: Verdict) -> str:
    """With a place for the level at which the trait is held."""
    if not verdict.moved and not verdict.spread:
        return "All had the same value, so there is nothing to test."
    if not verdict.gap.seeds:
        return "Only a sweep of several seeds, with its neutral genes, can tell selection from drift."
    if verdict.twin_differs:
        return "A mod changes it or passes it on by rules that its twin does not follow, so it cannot be tested."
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
        else f"Selection has kept it {side} than that.",
        "selected on the way": "Selection moved it on the way, but chance could explain where it ended.",
        "kept narrow": f"Selection keeps it less varied than its twin{holds}",
        "kept varied": "Selection keeps it more varied than its twin.",
        "within drift": "Chance could explain the difference.",
        "no verdict": f"It takes at least {FEWEST_SEEDS} seeds to tell selection from drift.",
    }[verdict.word]
