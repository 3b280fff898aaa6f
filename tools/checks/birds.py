"""How well the birds and the jointed creatures evolve, over the seeds 1 to 10. Every run gives the same figures."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterable
from typing import Any

import ecosim
from tools.peers import python_birds

EXAMPLE = [[6, 229, 164, 32, 64, 112, 70, 171, 164], [3, 95, 18, 76, 140, 18]]


def show(name: str, values: Iterable[float], form: str = ",.2f") -> float:
    values = list(values)
    middle = statistics.median(values)
    print(f"{name}: median {middle:{form}} ({min(values):{form}} to {max(values):{form}})", flush=True)
    return middle


def best_of(simulation: ecosim.Simulation) -> dict[str, Any]:
    return simulation.summary()["best"]


def alone(world: str, dna: list[Any], **creatures: Any) -> dict[str, Any]:
    overrides = {"evolve.population": 1, "evolve.founders": [dna]}
    overrides |= {f"creatures.{key}": value for key, value in creatures.items()}
    return best_of(ecosim.load(world, overrides=overrides).run(generations=1))


def flight(seeds: range) -> None:
    """How high the birds get, beside the plain loop's own classic birds."""
    print(f"the example DNA: {alone('birds_classic', EXAMPLE)['fitness']:.2f}")
    medians = {}
    for world, stops in (("birds_classic", (500, 5_000)), ("birds", (500, 5_000, 50_000))):
        runs = [ecosim.load(world, seed=seed) for seed in seeds]
        for stop in stops:
            peaks = [best_of(run.run(evaluations=stop - run.world.evaluations))["fitness"] for run in runs]
            medians[world, stop] = show(f"{world} after {stop:,}", peaks, ",.0f")
    print(f"birds over birds_classic after 500: {medians['birds', 500] / medians['birds_classic', 500]:.2f}")
    show("the plain loop after 500", (python_birds.evolve(seed, 500)["peak"] for seed in seeds), ",.0f")


def _evolve(world: str, seeds: range, **tests: dict[str, Any]) -> list[dict[str, Any]]:
    """Each seed's champion, with its fitness at half the time step and under each of the tests."""
    champions = []
    for seed in seeds:
        run = ecosim.load(world, seed=seed).run()
        best, halved = best_of(run), {"substeps": 2 * run.resolved()["creatures"]["substeps"]}
        best |= {
            name: alone(world, best["dna"], **test)["fitness"] for name, test in (tests | {"half": halved}).items()
        }
        champions.append(best | {"first": run.metrics()["best"][0]})
        print(json.dumps({"seed": seed} | champions[-1]), file=sys.stderr, flush=True)
    show("the first generation's best, m", (each["first"] for each in champions))
    show("the champion, m", (each["fitness"] for each in champions))
    show("share kept at half the time step", (each["half"] / each["fitness"] for each in champions))
    for name in tests:
        show(f"with {name.replace('_', ' ')}, m", (each[name] for each in champions))
    return champions


def walkers(seeds: range) -> None:
    """The gaits at the world's own limit."""
    champions = _evolve("walkers", seeds, motors_off={"strength": 0})
    show("body lengths", (each["body_lengths"] for each in champions))
    show("times the first generation's best", (each["fitness"] / each["first"] for each in champions))


def flyers(seeds: range) -> None:
    """The climbs at the world's own limit."""
    champions = _evolve("flyers", seeds, no_air={"air": 0}, motors_off={"strength": 0})
    still = ([[1, 1, 0, 0], [1, 1, 0, 0], each["dna"][-1]] for each in champions)
    show("with its wings held out still, m", (alone("flyers", dna)["fitness"] for dna in still))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (flight, walkers, flyers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](range(1, options.seeds + 1))
