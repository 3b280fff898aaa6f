"""What `predators`, `brains` and the pedigree cost with 10,000 organisms, beside `forage_10k`.

Each world first evolves at its own size. Its field, food and survivors are then multiplied up, which keeps their
density. The three take turns.
"""

import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import RELEASE, Figure, command, rate, released, times

import ecosim

COMPARED = "predators", "brains"
ORGANISMS = 10_000
EVOLVING, SETTLING, TURN, TURNS = 6_000, 400, 128, 9


def enlarged(world: str) -> ecosim.Simulation:
    small = ecosim.load(world, seed=1).run(EVOLVING)
    counts, food = small.summary()["population"], small.resolved()["food"]
    scale = ORGANISMS / sum(counts.values())
    changes = {
        "size": [round(side * math.sqrt(scale)) for side in small.world.size],
        "food": {"count": round(scale * len(small.columns(ecosim.Food)[0].ids)), "rate": scale * food["rate"]},
        "spawn": dict.fromkeys(counts, 0),
    }
    large, random = ecosim.load(world, seed=1, overrides=changes), np.random.default_rng(1)
    for genome, energy, life in small.columns(ecosim.Genome, ecosim.Energy, ecosim.Life):
        rows = random.integers(len(genome.ids), size=round(scale * len(genome.ids)))
        genes = {name: genome[name][rows] for name in small.world.genes(genome.prefab)}
        fields = {"energy.level": energy.level[rows], "life.age": life.age[rows]}
        with large.esper():
            large.world.spawn(genome.prefab, len(rows), genes=genes, fields=fields)
    return large


def nanoseconds(simulation: ecosim.Simulation) -> float:
    before, began = simulation.organism_ticks, time.perf_counter()
    simulation.run(TURN)
    return 1e9 * (time.perf_counter() - began) / (simulation.organism_ticks - before)


def resumes_exactly(simulation: ecosim.Simulation) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        with ecosim.record(simulation, path := Path(folder, "run.ecosim")):
            simulation.run(40)
        return ecosim.resume(path, simulation.tick - 15).run(85).state_hash() == simulation.run(70).state_hash()


def ecosystems() -> Iterator[Figure]:
    worlds = {"forage_10k": ecosim.load("forage_10k", seed=1)} | {name: enlarged(name) for name in COMPARED}
    for simulation in worlds.values():
        simulation.run(SETTLING)
    turns = [{name: nanoseconds(simulation) for name, simulation in worlds.items()} for _ in range(TURNS)]
    costs = {name: statistics.median(turn[name] for turn in turns) for name in worlds}
    for name in COMPARED:
        if not resumes_exactly(worlds[name]):
            sys.exit(f"{name} resumed to another state")
        ratio = statistics.median(turn[name] / turn["forage_10k"] for turn in turns)
        details = f"{costs[name]:.0f} against {costs['forage_10k']:.0f} ns"
        yield Figure(f"`{name}`: an organism's cost against `forage_10k`", ratio, "{:.2f}x", maximum=2, details=details)


def predators() -> Iterator[Figure]:
    """As it is shipped, beside the last release."""
    ours, before = [], []
    with released() as earlier:
        for seed in range(1, 6):
            ours.append(command("predators", "--ticks", 5_000, "--threads", 1, seed=seed))
            before.append(command("predators", "--ticks", 5_000, "--threads", 1, seed=seed, version=earlier))
    yield times(f"`predators` against {RELEASE}, on one thread", rate(ours), rate(before), "organism-ticks", minimum=2)


def _whole_command(pedigree: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return command("forage_10k", "--ticks", 2_000, "--out", folder, "--set", f"pedigree={pedigree}")["wall"]


def pedigree() -> Iterator[Figure]:
    added = statistics.median(_whole_command("true") / _whole_command("false") - 1 for _ in range(3))
    yield Figure("The pedigree, added to `forage_10k --out`", added, "{:.0%}", maximum=0.15, details="whole commands")
