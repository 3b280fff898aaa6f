"""How many of 500 unseen courses the champion of `navigators` solves, over eight seeds.

python -m tools.checks.navigators [--seeds FIRST COUNT] [--courses N] [--set KEY=VALUE]

The courses come from a generator that shares no code with ecosim, and that finds the solvable ones by another method.
Each is given to champion.toml as a `course.file`, and robot_paths.py checks every path.
"""

import argparse
import math
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

import ecosim
from ecosim.files.toml_text import parse_assignment
from tools.checks.robot_paths import NAVIGATOR, Ground, check_robot_path
from tools.results import results_in

SIDE = 300
TARGET = 0.9


def is_solvable(ground: Ground, spacing: float = 0.5) -> bool:
    """Whether a flood of the grid points that are a radius from every wall leads from the start to the goal."""
    along = np.arange(0, SIDE + spacing, spacing)
    is_free, radius = np.ones((len(along), len(along)), bool), NAVIGATOR.radius
    for obstacle in ground.obstacles:
        x1, y1, x2, y2 = obstacle["segment"]
        near = [
            slice(*np.searchsorted(along, [min(ends) - radius, max(ends) + radius])) for ends in ((x1, x2), (y1, y2))
        ]
        points, wall = along[near[0], None] - x1 + 1j * (along[near[1]] - y1), complex(x2 - x1, y2 - y1)
        is_free[near[0], near[1]] &= abs(points - (points / wall).real.clip(0, 1) * wall) >= radius
    regions, _ = ndimage.label(is_free)
    start, goal = (regions[round(x / spacing), round(y / spacing)] for x, y in (ground.start, ground.goal))
    return bool(start and start == goal)


def any_courses(seed: int) -> Iterator[Ground]:
    draw = random.Random(seed).uniform
    corners = [(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE), (0, 0)]
    while True:
        walls: list[list[float]] = [[*one, *other] for one, other in pairwise(corners)]
        for _ in range(8):
            half, tilt, x, y = draw(40, 100) / 2, draw(-0.6, 0.6), draw(0, SIDE), draw(65, 235)
            dx, dy = half * math.cos(tilt), half * math.sin(tilt)
            walls.append([x - dx, y - dy, x + dx, y + dy])
        yield Ground((draw(30, 270), 280), 270, (draw(30, 270), 20), [{"segment": wall} for wall in walls])


def wall_list(ground: Ground) -> str:
    walls = [obstacle["segment"] for obstacle in ground.obstacles]
    rows = [[len(walls)], ground.start, [ground.heading], ground.goal, *walls]
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows)


def solves(champion: Path, ground: Ground) -> bool:
    (file := champion.with_name("course.txt")).write_text(wall_list(ground), encoding="utf-8")
    best = ecosim.load(champion, overrides={"course.file": str(file)}, threads=1).run().summary()["best"]
    check_robot_path(best["path"], ground, NAVIGATOR, arrives=best["reached"])
    return bool(best["reached"])


def share_solved(seed: int, overrides: dict[str, Any], courses: list[Ground]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        with results_in(
            Path(folder), simulation := ecosim.load("navigators", seed=seed, overrides=overrides, threads=1)
        ):
            simulation.run()
        seconds = time.process_time() - began
        share = statistics.mean(solves(Path(folder, "champion.toml"), ground) for ground in courses)
    print(f"seed {seed}: {seconds:.1f} s of CPU time; it solves {share:.1%} of {len(courses)} courses", flush=True)
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(101, 8), metavar=("FIRST", "COUNT"))
    parser.add_argument("--courses", type=int, default=500)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    courses = list(islice(filter(is_solvable, any_courses(seed=0)), options.courses))
    overrides, (first, count) = dict(map(parse_assignment, options.set)), options.seeds
    shares = [share_solved(seed, overrides, courses) for seed in range(first, first + count)]
    print(f"median {statistics.median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")
    if statistics.median(shares) < TARGET:
        raise SystemExit(f"that is below the target of {TARGET:.0%}")


if __name__ == "__main__":
    main()
