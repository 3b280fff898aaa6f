"""One run of an example that comes with Mesa, at the size of the field's benchmarks. Mesa keeps old models alive,
so each run needs a process of its own. `seconds` is the stepping alone.

python tools/peers/mesa_examples.py wolf_sheep|boids SEED STEPS
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from mesa.examples import BoidFlockers, WolfSheep
from mesa.examples.advanced.wolf_sheep.agents import Sheep, Wolf
from mesa.experimental.devs import ABMSimulator

# How to take a step, and how to measure the model under the names of ecosim's metrics.
Example = tuple[Callable[[], None], Callable[[], dict[str, float]]]


def wolf_sheep(seed: int) -> Example:
    simulator = ABMSimulator()
    model = WolfSheep(
        width=100,
        height=100,
        initial_sheep=1_000,
        initial_wolves=500,
        sheep_reproduce=0.4,
        wolf_reproduce=0.2,
        sheep_gain_from_food=5,
        wolf_gain_from_food=13,
        grass_regrowth_time=10,
        seed=seed,
        simulator=simulator,
    )

    def measure() -> dict[str, float]:
        kinds = model.agents_by_type
        return {"sheep.population": len(kinds[Sheep]), "wolf.population": len(kinds[Wolf])}

    # Under `model.step()` the grass would never grow back.
    return lambda: simulator.run_for(1), measure


def boids(seed: int) -> Example:
    model = BoidFlockers(population_size=400, width=150, height=150, speed=1, vision=15, separation=1, seed=seed)

    def measure() -> dict[str, float]:
        return {
            "neighbours": statistics.fmean(len(boid.neighbors) for boid in model.agents),
            "alignment": float(np.linalg.norm(np.mean([boid.direction for boid in model.agents], axis=0))),
        }

    return model.step, measure


def main(name: str, seed: str, steps: str) -> None:
    step, measure = {"wolf_sheep": wolf_sheep, "boids": boids}[name](int(seed))
    seconds = 0.0
    metrics = {}
    for tick in range(1, int(steps) + 1):
        began = time.perf_counter()
        step()
        seconds += time.perf_counter() - began
        metrics[tick] = measure()
    print(json.dumps({"ticks": int(steps), "seconds": seconds, "metrics": metrics}))


if __name__ == "__main__":
    main(*sys.argv[1:])
