"""neat-python evolves brains for ecosim's own compiled robot, until one arrives.

The peer is spared what it can be: a step is one compiled call, the neurons use `math.tanh` and `sum` directly, the
networks start with no hidden neuron, and novelty is worked out in NumPy. Novelty is the mean distance from a robot's
final position to the 15 nearest in the generation and an archive, as Lehman and Stanley (2011) have it.
"""

import argparse
import json
import math
import time
from pathlib import Path
from typing import Any

import neat
import numpy as np

import ecosim

NEIGHBOURS, ARCHIVED_EACH_GENERATION = 15, 4


def drive(network: Any, episode: Any) -> bool:
    """Whether the robot arrives."""
    activate, step, sensed, actions = network.activate, episode.step, episode.observe().tolist, np.zeros(2)
    while True:
        actions[0], actions[1] = activate(sensed())
        _, has_arrived, is_out_of_time = step(actions)
        if has_arrived or is_out_of_time:
            return bool(has_arrived)


def novelty(ends: np.ndarray, archive: np.ndarray) -> np.ndarray:
    distances = np.abs(ends[:, None] - np.concatenate([ends, archive]))
    return np.partition(distances, NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1].sum(axis=1) / NEIGHBOURS


def evolve(seed: int, seconds: float, objective: str, course: str | None) -> dict[str, float]:
    simulation = ecosim.load("robots", threads=1, overrides={"course.file": course} if course else {})
    task, random = simulation.app.offers.of("task")["robot"], np.random.default_rng(seed)
    task.episode(random).step(np.zeros(2))  # so that the kernels are loaded
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*parts, str(Path(__file__).with_suffix(".ini")))
    config.genome_config.activation_defs.functions["tanh"] = math.tanh
    config.genome_config.aggregation_function_defs.functions["sum"] = sum
    archive, evaluations, has_arrived = np.empty(0, complex), 0, False

    def score(genomes: list[tuple[int, Any]], config: Any) -> None:
        nonlocal archive, evaluations, has_arrived
        ends = np.empty(len(genomes), complex)
        for index, (_, genome) in enumerate(genomes):
            has_arrived |= drive(neat.nn.RecurrentNetwork.create(genome, config), episode := task.episode(random))
            ends[index] = complex(*episode.state[:2])
        scores = novelty(ends, archive) if objective == "novelty" else -np.abs(ends - complex(*task.course.goal))
        archive = np.concatenate([archive, random.choice(ends, ARCHIVED_EACH_GENERATION)])
        evaluations += len(genomes)
        for (_, genome), fitness in zip(genomes, scores.tolist(), strict=True):
            genome.fitness = fitness

    began = time.process_time()
    population = neat.Population(config, seed=seed)
    while not has_arrived and time.process_time() - began < seconds:
        population.run(score, 1)
    return {"seconds": time.process_time() - began, "evaluations": evaluations, "arrived": has_arrived}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time neat-python on the world robots.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=30, help="the CPU time after which it gives up")
    parser.add_argument("--objective", choices=("novelty", "distance"), default="novelty")
    parser.add_argument("--course", help="a wall list, in place of the world's own maze")
    print(json.dumps(evolve(**vars(parser.parse_args()))))
