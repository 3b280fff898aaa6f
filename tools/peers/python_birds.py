"""The rules of birds_classic as a plain Python loop, with no drawing.

Each curve is turned into radians once a flight, and the loop over frames calls nothing but the maths library, so
no time goes on work that a careful author would avoid.
"""

import argparse
import json
import random
import time
from math import cos, pi, radians, sin

FRAMES, START, LIMB = 300, 200.0, 100.0
MUTANTS, NEWCOMERS = 7, 2
SHORTEST_PERIOD, RESIZE_CHANCE = 20, 0.2

Dna = list[list[int]]


def peak_height(dna: Dna) -> float:
    shoulder, elbow = ([radians(point) for point in curve[2:]] for curve in dna)
    (shoulder_count, shoulder_period), (elbow_count, elbow_period) = dna[0][:2], dna[1][:2]
    height = peak = START
    previous = LIMB * (cos(shoulder[0]) + cos(shoulder[0] + pi - elbow[0]))
    for frame in range(1, FRAMES + 1):
        along = frame % shoulder_period * shoulder_count / shoulder_period
        point = int(along)
        arm = shoulder[point] + (shoulder[point + 1] - shoulder[point]) * (along - point)
        along = frame % elbow_period * elbow_count / elbow_period
        point = int(along)
        forearm = arm + pi - elbow[point] - (elbow[point + 1] - elbow[point]) * (along - point)
        out, down = LIMB * (sin(arm) + sin(forearm)), LIMB * (cos(arm) + cos(forearm))
        height = max(height + (down - previous) * abs(out) / 200 - 1, down, 0.0)
        previous = down
        if height > peak:
            peak = height
    return peak


def curve_of(period: int, points: list[int]) -> list[int]:
    return [len(points), period, *points, points[0]]


def newcomer() -> Dna:
    return [
        curve_of(random.randint(30, 180), [random.randint(0, 180) for _ in range(random.randint(2, 10))])
        for _ in range(2)
    ]


def mutant(parent: Dna) -> Dna:
    shared, child = random.randint(-10, 10), []
    for _, period, *points, _ in parent:
        if random.random() < RESIZE_CHANCE:
            place = random.randrange(len(points))
            if random.random() < 0.5:
                points.insert(place + 1, (points[place] + points[(place + 1) % len(points)]) // 2)
            elif len(points) > 2:
                del points[place]
        points = [min(max(point + random.randint(-10, 10), 0), 180) for point in points]
        child.append(curve_of(max(period + shared + random.randint(-1, 1), SHORTEST_PERIOD), points))
    return child


def evolve(seed: int, evaluations: int) -> dict[str, float]:
    random.seed(seed)
    began, flock = time.perf_counter(), [newcomer() for _ in range(1 + MUTANTS + NEWCOMERS)]
    generations, peak = evaluations // len(flock), START
    for _ in range(generations):
        peak, best = max((peak_height(dna), dna) for dna in flock)
        flock = [best, *(mutant(best) for _ in range(MUTANTS)), *(newcomer() for _ in range(NEWCOMERS))]
    return {"seconds": time.perf_counter() - began, "evaluations": generations * len(flock), "peak": peak}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time birds_classic in plain Python.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--evaluations", type=int, default=5_000)
    print(json.dumps(evolve(**vars(parser.parse_args()))))
