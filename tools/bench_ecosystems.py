"""What an organism-tick costs in `predators` and `brains` with 10,000 organisms, beside `forage_10k`.

    python tools/bench_ecosystems.py [THREADS]

Each world first evolves at its own size. Its field, food and survivors are then multiplied up to 10,000 organisms,
which keeps their density. The three take turns. Each large world is also recorded and resumed. The exit
code is 1 if a world costs more than twice as much as `forage_10k`, or resumes to another state.
"""

import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import ecosim

ORGANISMS = 10_000
EVOLVING, SETTLING, TURN, TURNS = 6_000, 400, 128, 9


def enlarged(world: str, threads: int | None) -> ecosim.Simulation:
    small = ecosim.load(world, seed=1).run(EVOLVING)
    counts, food = small.summary()["population"], small.resolved()["food"]
    times = ORGANISMS / sum(counts.values())
    changes = {
        "size": [round(side * math.sqrt(times)) for side in small.world.size],
        "food": {"count": round(times * len(small.columns(ecosim.Food)[0].ids)), "rate": times * food["rate"]},
        "spawn": dict.fromkeys(counts, 0),
    }
    large, random = ecosim.load(world, seed=1, overrides=changes, threads=threads), np.random.default_rng(1)
    for genome, energy, life in small.columns(ecosim.Genome, ecosim.Energy, ecosim.Life):
        rows = random.integers(len(genome.ids), size=round(times * len(genome.ids)))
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


def main() -> int:
    threads = int(sys.argv[1]) if len(sys.argv) > 1 else None
    worlds = {"forage_10k": ecosim.load("forage_10k", seed=1, threads=threads)}
    worlds |= {name: enlarged(name, threads) for name in ("predators", "brains")}
    for simulation in worlds.values():
        simulation.run(SETTLING)
    turns = [{name: nanoseconds(simulation) for name, simulation in worlds.items()} for _ in range(TURNS)]
    print(f"{'':12}{'organisms':>10}{'ns':>7}{'times':>7}  resumes")
    missed = False
    for name, simulation in worlds.items():
        cost = statistics.median(turn[name] for turn in turns)
        ratio = statistics.median(turn[name] / turn["forage_10k"] for turn in turns)
        living, exact = simulation.organism_ticks / simulation.tick, resumes_exactly(simulation)
        print(f"{name:12}{living:10,.0f}{cost:7.0f}{ratio:7.2f}  {'exactly' if exact else 'DIFFERENTLY'}")
        missed |= ratio > 2 or not exact
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
