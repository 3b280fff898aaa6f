"""The report: one HTML page on a sweep or a run."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ecosim.common.settings import shown
from ecosim.common.wording import counted
from ecosim.experiments.analysis import drift, grouping
from ecosim.experiments.analysis.effects import Comparison, Effect, LevelRow, surface
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.measures import Measure
from ecosim.experiments.analysis.overview import MOST_TESTED, Analysis
from ecosim.experiments.analysis.results import SweepResults, check_results, read_results
from ecosim.experiments.analysis.sensitivity import Sensitivity
from ecosim.experiments.analysis.statistics import ERROR_RATE, Estimate, average, figure, rate, rounded
from ecosim.experiments.analysis.time_series import courses
from ecosim.experiments.planning.claims import label
from ecosim.experiments.report import figures, sentences
from ecosim.files.results.folder import claim_folder
from ecosim.files.results.tables import REPORT

MOST_COURSES = 24
MOST_KEYS = 6
MOST_MAPS = 3
MOST_ERRORS = 10
MOST_ROWS = 64


@dataclass(frozen=True)
class ReportChart:
    title: str
    metric: str
    image: str
    effect: Effect | None = None
    rows: Sequence[LevelRow] = ()

    @property
    def largest(self) -> float:
        return float(np.fmax.reduce([abs(row.value.mean) for row in self.rows]))


def write_report(folder: Path) -> Path:
    """It replaces an earlier report of the same folder, but no file of the user's."""
    check_results(folder)
    with claim_folder(folder, may_hold_files=True) as claimed:
        claimed.check_free(REPORT)
        claimed.write(REPORT, report_page(read_results(folder)))
    return folder / REPORT


def report_page(results: SweepResults) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {each.__name__: each for each in (figure, rounded, label, shown, counted, sentences.listed)}
    with figures.drawing():
        return pages.get_template("report.html.jinja").render(_Report(results).contents())


class _Report:
    def __init__(self, results: SweepResults) -> None:
        self.analysis = Analysis(results)
        self.results, self.manifest = self.analysis.results, results.manifest
        self.levels = {key: grouping.levels(self.manifest, key) for key in self.manifest.keys}
        self.charted = [key for key in self.analysis.keys if len(self.levels[key]) <= MOST_ROWS][:MOST_KEYS]
        self.omitted = [f"the charts by {key}" for key in self.analysis.keys if key not in self.charted]

    def contents(self) -> dict[str, Any]:
        analysis, manifest, rows = self.analysis, self.manifest, self.results.rows
        traits = [list(each) for _, each in itertools.groupby(analysis.verdicts, lambda each: (each.prefab, each.gene))]
        effects = analysis.effects if analysis.tested else {}
        return {
            "manifest": manifest,
            "rows": rows,
            "errors": Counter(row["error"] for row in rows if row["error"]).most_common(MOST_ERRORS),
            "failed": sum(row["error"] is not None for row in rows),
            "ended_early": sum(bool(row["ending"]) for row in rows),
            "varied": {key: self._values_of(key) for key in manifest.keys},
            "happened": list(sentences.what_happened(analysis)),
            "findings": analysis.claim_results,
            "effects": effects,
            "sizes": {
                key: [sentences.effect_size(analysis, each) for each in of_key if each.found]
                for key, of_key in effects.items()
            },
            "unchanged": bool(analysis.keys and analysis.measures and not effects),
            "only_totals_vary": any(each.varies for each in analysis.measures),
            "most_tested": MOST_TESTED,
            "traits": [
                (sentences.trait_name(analysis, each[0]), sentences.about_trait(analysis, each), each)
                for each in traits
            ],
            "twins": any(each.gap.seeds for each in analysis.verdicts),
            "died_out": any(each.extinct for each in analysis.verdicts),
            "error_rate": ERROR_RATE,
            "fewest_seeds": drift.FEWEST_SEEDS,
            "grouped_by": analysis.grouped_by,
            "legend": list(zip(analysis.groups, figures.COLOURS, strict=False)),
            "pooled": len(analysis.groups) < len(manifest.combinations),
            "samples": len(analysis.samples),
            "extinctions": list(self._extinctions()),
            "courses": self._courses(),
            "charts": {key: list(self._charts(key)) for key in self.charted if effects},
            "sensitivities": list(self._sensitivities()),
            "maps": list(self._maps()),
            "finals": [
                (each, each.estimate(average(each.values))) for each in analysis.measures if each not in analysis.tested
            ],
            "omitted": self.omitted,
        }

    def _values_of(self, key: str) -> str:
        if key in self.manifest.sampled:
            values = self.analysis.samples.values[key]
            return f"{counted(len(values), 'random sample')}, from {rounded(values.min())} to {rounded(values.max())}"
        labels = [each.label for each in grouping.distinct(self.manifest, key)]
        if len(labels) > grouping.MOST_LEVELS:
            return f"{counted(len(labels), 'value')}, from {labels[0]} to {labels[-1]}"
        return ", ".join(labels)

    def _courses(self) -> list[ReportChart]:
        if not self.results.finished.any():
            return []
        known, catalogue = self.results.series_names, self.analysis.catalogue
        names = catalogue.ordered(known)
        if left_out := names[MOST_COURSES:]:
            self.omitted.append(f"the course of {', '.join(left_out[:5])}{' and more' * (len(left_out) > 5)}")
        names = names[:MOST_COURSES]
        twins = {name: twin for name in names if (twin := name.removesuffix("mean") + "twin") in known}
        times, lines = courses(self.results, self.analysis.groups, [*names, *twins.values()])
        lines = {name: [line.within(*catalogue.bounds(name)) for line in own] for name, own in lines.items()}
        if {"best", "champion"} <= lines.keys() and all(
            np.array_equal(one.mean, other.mean) for one, other in zip(lines["best"], lines["champion"], strict=True)
        ):
            names.remove("champion")
        return [
            ReportChart(
                catalogue.title(name),
                name,
                figures.over_time(self.results.clock, times, lines[name], lines.get(twins.get(name, ""), [])),
            )
            for name in names
            if any(line.seeds.any() for line in lines[name])
        ]

    def _charts(self, key: str) -> Iterator[ReportChart]:
        samples = self.analysis.samples
        comparison = None if key in self.manifest.sampled else Comparison(self.manifest, key)
        for effect in self.analysis.effects[key]:
            measure, rows = effect.measure, comparison.rows(effect) if comparison else []
            if comparison:
                image = figures.by_level(key, rows, joined=effect.found)
            else:
                means = samples.means(measure.values)
                reach = np.nanmin(means), np.nanmax(means)
                image = figures.by_sample(key, samples.curve(key, measure.values), effect.found, reach)
            yield ReportChart(measure.title, measure.name, image, effect, rows)

    def _sensitivities(self) -> Iterator[tuple[Measure, Sensitivity]]:
        """Only of the measures that some drawn key was found to change."""
        drawn = [effects for key, effects in self.analysis.effects.items() if key in self.manifest.sampled]
        for number, measure in enumerate(self.analysis.tested):
            changed = any(effects[number].found for effects in drawn)
            if changed and (indices := self.analysis.samples.sensitivity(measure.values)):
                yield measure, indices

    def _maps(self) -> Iterator[tuple[tuple[str, str], list[ReportChart]]]:
        """Not for drawn keys, since the samples in one bin of a key also differ in their values of the other."""
        listed = [key for key in self.charted if key not in self.manifest.sampled]
        for keys in itertools.islice(itertools.combinations(listed, 2), MOST_MAPS if self.analysis.tested else 0):
            across, down = (self.levels[key] for key in keys)
            means = {each: surface(across, down, each.values) for each in self.analysis.tested}
            yield keys, [ReportChart(m.title, m.name, figures.heat_map(keys, across, down, means[m])) for m in means]

    def _extinctions(self) -> Iterator[tuple[str, CombinationGroup, Sequence[int], Estimate]]:
        """The runs in which a species died out, stopped breeding, and ever lived."""
        for species in self.analysis.species:
            for group in self.analysis.groups:
                extinct, stopped = species.extinct[group.combinations], species.births_stopped[group.combinations]
                if runs := int(np.isfinite(extinct).sum()):
                    counts = int(np.nansum(extinct)), int(np.nansum(stopped)), runs
                    yield species.prefab, group, counts, rate(average(extinct))
