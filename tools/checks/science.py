"""Run the results that the simulator must reproduce, and print what theory expects beside what is measured.

    python -m tools.checks.science [ROW]...

Each replicate is a shipped world, loaded afresh with its own seed. The exit code is 1 if any result misses.
"""

import argparse
import math
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

import ecosim
from tools.results import results_in


class Result(NamedTuple):
    name: str
    expected: float
    tolerance: float
    measured: float
    # What a wrong theory would expect. The result holds only if it rules that out.
    wrong: float = math.inf

    @property
    def holds(self) -> bool:
        return abs(self.measured - self.expected) <= self.tolerance < abs(self.measured - self.wrong)


def drift(size: int = 50, generations: int = 50, replicates: int = 2_000, tolerance: float = 0.019) -> list[Result]:
    changes = {"evolve.population": size, "evolve.copies": [size // 2, size // 2]}
    # The founders are the first generation that the engine counts.
    runs = (
        ecosim.load("drift", seed=seed, overrides=changes).run(generations=generations + 1)
        for seed in range(replicates)
    )
    measured = np.mean([run.summary()["alleles"]["heterozygosity"] for run in runs])
    return [Result("Wright-Fisher drift: heterozygosity", 0.5 * (1 - 1 / size) ** generations, tolerance, measured)]


def fixation(
    size: int = 100, advantage: float = 0.02, replicates: int = 20_000, tolerance: float = 0.0055
) -> list[Result]:
    changes = {"evolve.population": size, "evolve.copies": [size - 1, 1], "alleles.advantage": advantage}
    runs = (ecosim.load("fixation", seed=seed, overrides=changes).run() for seed in range(replicates))
    ends = Counter(run.summary()["alleles"]["frequency"] for run in runs)
    if ends.keys() - {0, 1}:
        raise RuntimeError("a replicate ended with both alleles")
    expected = math.expm1(-2 * advantage) / math.expm1(-2 * size * advantage)
    return [Result("Kimura: probability of fixation", expected, tolerance, ends[1] / replicates)]


def breeder(heritability: float = 0.5, replicates: int = 20, tolerance: float = 0.022) -> list[Result]:
    changes = {"breeder.heritability": heritability}
    runs = (ecosim.load("breeder", seed=seed, overrides=changes).run(generations=2) for seed in range(replicates))
    measured = np.mean([run.summary()["breeder"]["realised_heritability"] for run in runs])
    return [Result("Breeder's equation: R/S", heritability, tolerance, measured)]


def hawk_dove(value: float = 2, cost: float = 6, tolerance: float = 0.02) -> list[Result]:
    results = []
    for seed, hawks in enumerate((50, 950)):
        changes = {"hawk_dove.value": value, "hawk_dove.cost": cost, "evolve.copies": [1_000 - hawks, hawks]}
        metrics = ecosim.load("hawk_dove", seed=seed, overrides=changes).run().metrics()
        measured = metrics["frequency"][metrics["generation"] >= 200].mean()
        results.append(Result(f"Hawk-dove: hawks, from {hawks / 1_000:.0%}", value / cost, tolerance, measured))
    return results


def price_terms(pedigree: Path, gene: str) -> tuple[float, float]:
    """Selection and transmission as the textbook has them, from the pedigree alone and summed over the ticks."""
    born, died = defaultdict(list), defaultdict(list)
    for organism in pq.read_table(pedigree).to_pylist():
        born[organism["born"]].append(organism)
        died[organism["died"]].append(organism)
    column = f"genome.{gene}"
    living = {organism["id"]: organism[column] for organism in born[0]}
    selection = transmission = 0.0
    for tick in sorted((born.keys() | died.keys()) - {0, None}):
        fitness, bias = dict.fromkeys(living, 1.0), dict.fromkeys(living, 0.0)
        for organism in died[tick]:
            fitness[organism["id"]] -= 1
        for child in born[tick]:
            for parent in (child["first_parent"], child["second_parent"]):
                fitness[parent] += 0.5
                bias[parent] += 0.5 * (child[column] - living[parent])
        w, z = np.array([*fitness.values()]), np.array([*living.values()])
        selection += np.cov(w, z, bias=True)[0, 1] / w.mean()
        transmission += np.mean([*bias.values()]) / w.mean()
        living |= {child["id"]: child[column] for child in born[tick]}
        for organism in died[tick]:
            del living[organism["id"]]
    return selection, transmission


def price(ticks: int = 20_000) -> list[Result]:
    """The change is the living organisms' own, so a birth, a death or a gene that the pedigree has wrong shows."""
    simulation, residuals, disagreements = ecosim.load("price", seed=1), [], []
    with tempfile.TemporaryDirectory() as folder:
        with results_in(Path(folder), simulation):
            summary = simulation.run(ticks).summary()
        for gene, trait in summary["traits"]["organism"].items():
            selection, transmission = price_terms(Path(folder, "pedigree.parquet"), gene)
            reported = summary["heredity"]["organism"][gene]
            residuals.append(trait["mean"] - trait["first"] - selection - transmission)
            disagreements += [reported["selection"] - selection, reported["transmission"] - transmission]
    return [
        Result("Price: largest residual, from the pedigree", 0, 1e-9, np.abs(residuals).max()),
        Result("Price: [heredity] less the pedigree's terms", 0, 1e-9, np.abs(disagreements).max()),
    ]


def imbalance(accounts: dict[str, float]) -> float:
    """What the posted accounts leave unexplained, as a share of what the living hold."""
    gained = accounts["start"] + accounts["eaten"] + accounts["born"]
    spent = sum(accounts.get(name, 0) for name in ("living", "moving", "sensing", "mating"))
    return (
        abs(gained + spent + accounts["lost_at_cap"] + accounts["lost_at_death"] - accounts["held"]) / accounts["held"]
    )


def energy(ticks: int = 20_000) -> list[Result]:
    results = []
    for world in ("forage", "predators"):
        ledger = ecosim.load(world, seed=1).run(ticks).summary()["ledger"]
        results.append(Result(f"Energy: imbalance in {world}", 0, 1e-6, max(map(imbalance, ledger.values()))))
    return results


def check_rows(functions: Sequence[Callable[[], list[Result]]], description: str) -> int:
    """Run and print the rows that the command line names, and return the exit code."""
    rows = {row.__name__: row for row in functions}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}; all of them by default")
    names = parser.parse_args().rows or list(rows)
    if unknown := [name for name in names if name not in rows]:
        parser.error(f"unknown row '{unknown[0]}'; the choices are {', '.join(rows)}")
    print(f"{'':46}{'expected':>10}{'within':>10}{'measured':>11}")
    missed = False
    for name in names:
        began = time.process_time()
        for result in rows[name]():
            figures = f"{result.expected:10.4g}{result.tolerance:10.4g}{result.measured:11.4g}"
            rival = f"; the wrong theory expects {result.wrong:.4g}" if math.isfinite(result.wrong) else ""
            print(f"{result.name:46}{figures}  {'holds' if result.holds else 'MISSES'}{rival}", flush=True)
            missed |= not result.holds
        print(f"{name} took {time.process_time() - began:.1f} s of CPU time", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(check_rows([drift, fixation, breeder, hawk_dove, price, energy], __doc__))
