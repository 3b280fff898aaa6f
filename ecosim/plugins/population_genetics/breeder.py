"""The breeder's equation: how a trait that is only partly heritable responds to selection, generation by generation.

The trait is the number of 1s in a genome, plus a random effect of the environment, its *luck*, which is not inherited.
"""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import setting
from ecosim.kernels import Array

# The sum of twelve uniform draws is near normal with a variance of 1, and has the same bits on every machine.
DRAWS = 12
CHARTS = {
    "trait": "trait",
    "selection_differential": "S and R",
    "response": "S and R",
    "realised_heritability": "realised heritability",
}


class Breeder(ecosim.System):
    """This system gives each genome its trait, and tracks the selection differential S and the response R."""

    leaps = True
    transient = ("latest_luck",)

    def __init__(self, spread: float, luck: float | None) -> None:
        self.spread, self.luck = spread, luck
        self.latest_luck = np.empty(0)
        self.latest: dict[str, float] = {}
        self.selected = self.gained = 0.0

    def trait(self, measures: Mapping[str, Array]) -> Array:
        genes = measures["genes"]
        drawn = self.spread * (sum(self.random.random(len(genes)) for _ in range(DRAWS)) - DRAWS / 2)
        self.latest_luck = np.full(len(genes), drawn if self.luck is None else self.luck)
        trait: Array = genes.sum(axis=1) + self.latest_luck
        mean = float(trait.mean())
        if "selection_differential" in self.latest:
            self.latest["response"] = mean - self.latest["trait"]
            self.selected += self.latest["selection_differential"]
            self.gained += self.latest["response"]
            if self.selected:
                self.latest["realised_heritability"] = self.gained / self.selected
        self.latest["trait"] = mean
        return trait

    def champion_settings(self, measures: Mapping[str, Array], index: int) -> dict[str, dict[str, float]]:
        return {"breeder": {"luck": float(self.latest_luck[index])}}

    def note_parents(self, trait: Array, chosen: Array) -> None:
        self.latest["selection_differential"] = float(trait[chosen].mean() - trait.mean())

    def measure(self, name: str, world: ecosim.World) -> float:
        return self.latest.get(name, math.nan)

    def report(self, world: ecosim.World) -> dict[str, Any]:
        return {"breeder": dict(self.latest)}


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if known := {name: value for name, value in summary["breeder"].items() if value is not None}:
        yield ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in known.items())


def plugin(
    app: ecosim.App,
    heritability: Annotated[
        float, setting("Share of the trait's variance that is due to genes, among random founders", above=0, max=1)
    ] = 0.5,
    luck: Annotated[
        float | None, setting("A fixed effect of the environment on the trait. If unset, each genome gets a random one")
    ] = None,
) -> None:
    app.require("alleles")
    genetic_variance = app.offers.of("task")["vectors"].kind.length / 4
    breeder = Breeder(math.sqrt(genetic_variance * (1 - heritability) / heritability), luck)
    app.add_system(breeder, phase="record", reseed=False)
    app.offer("fitness", "trait", breeder.trait)
    app.offer("champion settings", "trait", breeder.champion_settings)
    if app.settings["evolve"].get("fitness") != "trait":
        app.add_warnings(lambda world: ["[breeder] has no effect, because evolve.fitness is not 'trait'."])
    app.offer("parents", "breeder", breeder.note_parents)
    for name, chart in CHARTS.items():
        app.add_metric(
            name,
            partial(breeder.measure, name),
            chart,
            unit="R/S" if name == "realised_heritability" else "trait units",
        )
    app.add_report(breeder.report)
    app.add_summary_lines(summary_lines)
