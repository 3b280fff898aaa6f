"""What goes on report.html, and the most charts, keys, heat maps, table rows and errors that it shows. Its layout,
headings and styles are in the template report.html.jinja.

The report on a sweep or a run is this one HTML page.
"""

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
from ecosim.experiments.analysis.effect_sizes import LevelComparison, LevelRow, heat_map_means
from ecosim.experiments.analysis.effect_tests import Effect
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.measures import Measure
from ecosim.experiments.analysis.number_format import format_key_value, format_number
from ecosim.experiments.analysis.overview import MAX_TESTED, Analysis
from ecosim.experiments.analysis.results import SweepResults, check_results_folder, read_results
from ecosim.experiments.analysis.sensitivity import Sensitivity
from ecosim.experiments.analysis.statistics import ERROR_RATE, Estimate, average, rate
from ecosim.experiments.analysis.time_series import mean_time_series
from ecosim.experiments.planning.variation import describe_values
from ecosim.experiments.report import events, figures, sentences
from ecosim.files.results.folder import claim_folder
from ecosim.files.results.tables import REPORT

MAX_TIME_CHARTS = 24
MAX_KEYS = 6
MAX_HEAT_MAPS = 3
MAX_ERRORS = 10
MAX_ROWS = 64


@dataclass(frozen=True)
class ReportChart:
    """One chart on the page. A chart by a varied key also has the test of that key, and the rows of a table."""

    title: str
    metric: str
    image: str
    effect: Effect | None = None
    rows: Sequence[LevelRow] = ()

    @property
    def largest(self) -> float:
        """The largest mean in the table, which sets the decimals of all its numbers."""
        return float(np.fmax.reduce([abs(row.value.mean) for row in self.rows]))


def write_report(folder: Path) -> Path:
    """Write report.html into a folder of results. It replaces an earlier report, but never a file of the user's."""
    check_results_folder(folder)
    with claim_folder(folder, may_hold_files=True) as claimed:
        claimed.check_free(REPORT)
        claimed.write(REPORT, report_page(read_results(folder)))
    return folder / REPORT


def report_page(results: SweepResults) -> str:
    """The report's HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        each.__name__: each
        for each in (format_number, format_key_value, describe_values, shown, counted, sentences.join_words)
    }
    with figures.chart_style():
        return environment.get_template("report.html.jinja").render(_Report(results).template_variables())


class _Report:
    """Collects the values and charts that the template shows."""

    def __init__(self, results: SweepResults) -> None:
        self.analysis = Analysis(results)
        self.results, self.manifest = self.analysis.results, results.manifest
        self.levels = {key: grouping.levels(self.manifest, key) for key in self.manifest.keys}
        self.charted = [key for key in self.analysis.keys if len(self.levels[key]) <= MAX_ROWS][:MAX_KEYS]
        # What the page has no room for, in words.
        self.omitted = [f"the charts by {key}" for key in self.analysis.keys if key not in self.charted]

    def template_variables(self) -> dict[str, Any]:
        analysis, manifest, rows = self.analysis, self.manifest, self.results.rows
        traits = [list(each) for _, each in itertools.groupby(analysis.verdicts, lambda each: (each.prefab, each.gene))]
        effects = analysis.effects if analysis.tested else {}
        return {
            "manifest": manifest,
            "rows": rows,
            "errors": Counter(row["error"] for row in rows if row["error"]).most_common(MAX_ERRORS),
            "failed": sum(row["error"] is not None for row in rows),
            "ended_early": sum(bool(row["ending"]) for row in rows),
            "varied": {key: self._describe_key(key) for key in manifest.keys},
            "varied_events": {
                key: events.event_of_key(key, next(iter(self.results.events), [])) for key in manifest.keys
            },
            "events": events.describe_events(self.results.events)[:MAX_ROWS],
            "happened": list(sentences.what_happened(analysis)),
            "claim_results": analysis.claim_results,
            "effects": effects,
            "sizes": {
                key: [sentences.describe_effect(analysis, each) for each in key_effects if each.found]
                for key, key_effects in effects.items()
            },
            "unchanged": bool(analysis.keys and analysis.measures and not effects),
            "only_totals_vary": any(each.varies for each in analysis.measures),
            "max_tested": MAX_TESTED,
            "traits": [
                (sentences.trait_name(analysis, each[0]), sentences.describe_trait(analysis, each), each)
                for each in traits
            ],
            "has_neutral_genes": any(each.gap.seeds for each in analysis.verdicts),
            "died_out": any(each.extinct for each in analysis.verdicts),
            "error_rate": ERROR_RATE,
            "min_seeds": drift.MIN_SEEDS,
            "grouped_by": analysis.grouped_by,
            "legend": list(zip(analysis.groups, figures.COLOURS, strict=False)),
            "pooled": len(analysis.groups) < len(manifest.combinations),
            "samples": len(analysis.samples),
            "extinctions": list(self._extinctions()),
            "time_charts": self._time_charts(),
            "effect_charts": {key: list(self._effect_charts(key)) for key in self.charted if effects},
            "sensitivities": list(self._sensitivities()),
            "heat_maps": list(self._heat_maps()),
            "finals": [
                (each, each.estimate(average(each.values))) for each in analysis.measures if each not in analysis.tested
            ],
            "omitted": self.omitted,
        }

    def _describe_key(self, key: str) -> str:
        if key in self.manifest.sampled:
            values = self.analysis.samples.values[key]
            low, high = format_key_value(values.min()), format_key_value(values.max())
            return f"{counted(len(values), 'random sample')}, from {low} to {high}"
        labels = [each.label for each in grouping.single_values(self.manifest, key)]
        if len(labels) > grouping.MAX_LEVELS:
            return f"{counted(len(labels), 'value')}, from {labels[0]} to {labels[-1]}"
        return ", ".join(labels)

    def _time_charts(self) -> list[ReportChart]:
        if not self.results.finished.any():
            return []
        known, catalogue = self.results.series_names, self.analysis.catalogue
        names = catalogue.ordered(known)
        if left_out := names[MAX_TIME_CHARTS:]:
            self.omitted.append(f"the charts over time of {', '.join(left_out[:5])}{' and more' * (len(left_out) > 5)}")
        names = names[:MAX_TIME_CHARTS]
        neutral_columns = {name: neutral for name in names if (neutral := name.removesuffix("mean") + "twin") in known}
        times, lines = mean_time_series(self.results, self.analysis.groups, [*names, *neutral_columns.values()])
        lines = {name: [line.clipped(*catalogue.bounds(name)) for line in own] for name, own in lines.items()}
        if {"best", "champion"} <= lines.keys() and all(
            np.array_equal(one.mean, other.mean) for one, other in zip(lines["best"], lines["champion"], strict=True)
        ):
            names.remove("champion")
        clock = self.results.clock
        periods = events.periods_by_group(self.results.events, self.analysis.groups, clock, times.max(initial=0))
        return [
            ReportChart(
                catalogue.title(name),
                name,
                figures.over_time(clock, times, lines[name], lines.get(neutral_columns.get(name, ""), []), periods),
            )
            for name in names
            if any(line.seeds.any() for line in lines[name])
        ]

    def _effect_charts(self, key: str) -> Iterator[ReportChart]:
        samples = self.analysis.samples
        comparison = None if key in self.manifest.sampled else LevelComparison(self.manifest, key)
        for effect in self.analysis.effects[key]:
            measure, rows = effect.measure, comparison.rows(effect) if comparison else []
            if comparison:
                image = figures.by_level(key, rows, joined=effect.found)
            else:
                means = samples.means(measure.values)
                y_range = np.nanmin(means), np.nanmax(means)
                image = figures.by_sample(key, samples.curve(key, measure.values), effect.found, y_range)
            yield ReportChart(measure.title, measure.name, image, effect, rows)

    def _sensitivities(self) -> Iterator[tuple[Measure, Sensitivity]]:
        """Sobol's indices of each measure that some random key was found to change."""
        drawn = [effects for key, effects in self.analysis.effects.items() if key in self.manifest.sampled]
        for index, measure in enumerate(self.analysis.tested):
            changed = any(effects[index].found for effects in drawn)
            if changed and (indices := self.analysis.samples.sensitivity(measure.values)):
                yield measure, indices

    def _heat_maps(self) -> Iterator[tuple[tuple[str, str], list[ReportChart]]]:
        """Heat maps for pairs of listed keys.

        Random keys get none, since the samples in one bin of a key also differ in their values of the other.
        """
        listed = [key for key in self.charted if key not in self.manifest.sampled]
        for keys in itertools.islice(itertools.combinations(listed, 2), MAX_HEAT_MAPS if self.analysis.tested else 0):
            across, down = (self.levels[key] for key in keys)
            means = {each: heat_map_means(across, down, each.values) for each in self.analysis.tested}
            yield keys, [ReportChart(m.title, m.name, figures.heat_map(keys, across, down, means[m])) for m in means]

    def _extinctions(self) -> Iterator[tuple[str, CombinationGroup, Sequence[int], Estimate]]:
        """For each species and group: in how many runs it died out, stopped breeding and ever lived, and the rate."""
        for species in self.analysis.species:
            for group in self.analysis.groups:
                extinct, stopped = species.extinct[group.combinations], species.births_stopped[group.combinations]
                if runs := int(np.isfinite(extinct).sum()):
                    counts = int(np.nansum(extinct)), int(np.nansum(stopped)), runs
                    yield species.prefab, group, counts, rate(average(extinct))
