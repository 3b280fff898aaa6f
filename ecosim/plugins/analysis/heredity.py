"""Why each gene's mean has moved: the metrics and summary table of Price's equation, the selection differential and
heritability in an ecosystem.

The equation is applied to each tick, and its terms are summed. An organism's fitness in a tick is 1 if it survives,
plus a half for each child, or a whole for a child that has no other parent. So the covariance of fitness and gene
falls into one sum over the deaths and one over the births, and needs no pass over the living.
"""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

import ecosim
from ecosim import Genome, Life
from ecosim.kernels import Array

TERMS = ("survival", "reproduction", "transmission", "arrivals")
# Over all children: x is the mean of a child's parents and y is the child, both less the population's mean.
SUMS = ("children", "x", "y", "xx", "xy")
CHARTED = ("selection", "transmission")
LOGGED = (*CHARTED, "selection_differential", "heritability")

Sums = dict[str, float]


class Heredity(ecosim.System):
    """This system adds up the terms of Price's equation for each prefab and gene, from the births and deaths."""

    def __init__(self) -> None:
        # By prefab and gene: since the start, and since the last tick ended.
        self.totals: dict[str, dict[str, Sums]] = {}
        self.latest: dict[str, dict[str, Sums]] = {}

    def start(self) -> None:
        self.process(0.0)

    def process(self, dt: float) -> None:
        for genome in self.columns(Genome):
            totals, latest = self.totals.setdefault(genome.prefab, {}), self.latest.setdefault(genome.prefab, {})
            count = len(genome.ids)
            for name in self.world.traits(genome.prefab):
                if count:
                    mean = float(genome[name].sum()) / count
                    if name not in totals:
                        totals[name] = dict.fromkeys((*TERMS, *SUMS), 0.0) | {"first": mean}
                    totals[name]["mean"] = mean
                    for term, amount in latest.get(name, {}).items():
                        totals[name][term] += amount / count
                latest[name] = dict.fromkeys(TERMS, 0.0)

    def genes_and_sums(self, prefab: str) -> list[tuple[Array, Sums, Sums]]:
        genome = self.world.columns_of(prefab, Genome)
        totals = self.totals.get(prefab, {})
        names = [name for name in self.world.traits(prefab) if name in totals]
        return [(genome[name], totals[name], self.latest[prefab][name]) for name in names]

    def note_deaths(self, prefab: str, rows: Array, cause: str) -> None:
        for values, total, latest in self.genes_and_sums(prefab):
            latest["survival"] -= float((values[rows] - total["mean"]).sum())

    def note_births(self, prefab: str, rows: Array) -> None:
        first, second = self.parents(prefab, rows)
        bred = first >= 0
        children, arrivals, first, second = rows[bred], rows[~bred], first[bred], second[bred]
        for values, total, latest in self.genes_and_sums(prefab):
            x, y = (values[first] + values[second]) / 2 - total["mean"], values[children] - total["mean"]
            sums = len(x), float(x.sum()), float(y.sum()), float((x * x).sum()), float((x * y).sum())
            for name, amount in zip(SUMS, sums, strict=True):
                total[name] += amount
            latest["reproduction"] += sums[1]
            latest["transmission"] += sums[2] - sums[1]
            latest["arrivals"] += float((values[arrivals] - total["mean"]).sum())

    def parents(self, prefab: str, rows: Array) -> tuple[Array, Array]:
        """The rows of each newborn's living parents: the same row twice if it has one, and -1 if it has none."""
        for life in self.columns(Life):
            if life.prefab == prefab:
                first, second = life.rows_of(life.first_parent[rows]), life.rows_of(life.second_parent[rows])
                return np.where(first < 0, second, first), np.where(second < 0, first, second)
        return np.full(len(rows), -1), np.full(len(rows), -1)

    def measure(self, prefab: str, gene: str, name: str, world: ecosim.World) -> float:
        total = self.totals.get(prefab, {}).get(gene)
        value = price_terms(total)[name] if total else None
        return math.nan if value is None else value

    def report(self, world: ecosim.World) -> dict[str, Any]:
        found = {
            prefab: {gene: price_terms(total) for gene, total in totals.items()}
            for prefab, totals in self.totals.items()
        }
        return {"heredity": found}


def price_terms(total: Sums) -> dict[str, float | None]:
    change, children = total["mean"] - total["first"], total["children"]
    variance = children * total["xx"] - total["x"] * total["x"]
    covariance = children * total["xy"] - total["x"] * total["y"]
    # Parents that are all alike leave only rounding errors to regress on.
    varied = variance > 1e-12 * children * (total["xx"] + children * 1e-12 * total["mean"] * total["mean"])
    return {
        "change": change,
        "selection": total["survival"] + total["reproduction"],
        **{term: total[term] for term in TERMS},
        "residual": change - sum(total[term] for term in TERMS),
        "selection_differential": total["x"] / children if children else None,
        "response": total["y"] / children if children else None,
        "heritability": covariance / variance if varied else None,
    }


def summary_table(summary: Mapping[str, Any]) -> Iterator[str]:
    """The lines of the text summary: for each prefab, a table with a row for each gene."""
    for prefab, genes in summary["heredity"].items():
        if not genes:
            continue
        keys = {name: name for name in ("change", "selection", "transmission", "arrivals")}
        keys |= {"differential": "selection_differential", "heritability": "heritability"}
        if not any(terms["arrivals"] for terms in genes.values()):
            del keys["arrivals"]
        rows = {"": list(keys)} | {
            gene: ["-" if terms[key] is None else f"{terms[key]:.3f}" for key in keys.values()]
            for gene, terms in genes.items()
        }
        width = max(map(len, rows))
        yield f"{prefab}: why the mean of each gene changed"
        yield from (f"  {gene:{width}}{''.join(f'{cell:>14}' for cell in cells)}" for gene, cells in rows.items())


def plugin(app: ecosim.App) -> None:
    heredity = Heredity()

    def add_metrics() -> None:
        if app.world.generation_size:
            raise ecosim.SettingError("heredity", "it follows only ecosystems, and not a genetic algorithm")
        for genome in app.world.columns(Genome):
            for gene in app.world.traits(genome.prefab):
                for name in LOGGED:
                    measure = partial(heredity.measure, genome.prefab, gene, name)
                    chart = f"why {gene} moved" if name in CHARTED else None
                    unit = "" if name == "heritability" else app.world.unit(genome.prefab, f"genome.{gene}")
                    # The term comes first, since a narrow chart cuts off the end of a name.
                    app.add_metric(f"{name}.{genome.prefab}.{gene}", measure, chart, unit=unit)

    app.add_system(heredity, phase="record", reseed=False)
    app.on_birth(heredity.note_births)
    app.on_death(heredity.note_deaths)
    app.add_report(heredity.report)
    app.add_summary_lines(summary_table)
    app.after_prefabs(add_metrics)
