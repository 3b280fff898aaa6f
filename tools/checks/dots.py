"""How well the genetic algorithms do on dots and mazes, over ten seeds. Every path is checked by oracles.py.

python -m tools.checks.dots courses | drawn | classic | mazes FOLDER
"""

import argparse
import math
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ecosim
from ecosim import mazes
from tools.checks import oracles

COURSES = ("dots", "dots_two_walls", "dots_zigzag", "dots_slalom", "dots_trap", "dots_sieve")


def evolve(world: str, seed: int, overrides: dict[str, Any], **limit: int) -> ecosim.Simulation:
    return ecosim.load(world, seed=seed, overrides=overrides).run(**limit)


def spread(values: list[float | None]) -> str:
    numbers = [math.inf if value is None else value for value in values]
    return f"{statistics.median(numbers):,.0f} ({min(numbers):,.0f} to {max(numbers):,.0f})"


def steps_of(summary: dict[str, Any]) -> int | None:
    return summary["best"]["steps"] if summary["best"]["reached"] else None


def course(name: str, world: str, overrides: dict[str, Any], seeds: range, walls: Any = None) -> None:
    early, late, arrivals = [], [], []
    for seed in seeds:
        simulation = evolve(world, seed, overrides, evaluations=25_000)
        early.append(steps_of(simulation.summary()))
        summary, given = simulation.run(evaluations=75_000).summary(), simulation.resolved()["course"]
        shapes = [{kind: shape[kind]} for shape in given["obstacles"] for kind in shape if kind != "anchor"]
        oracles.check_dot_path(simulation.world.size, 5, walls or shapes, summary["best"]["path"])
        late.append(steps_of(summary))
        arrivals.append(summary["first_arrival"])
    line = f"{name:16} arrives {spread(arrivals)}; steps at 25,000 {spread(early)}; at 100,000 {spread(late)}"
    if not walls:
        bound = oracles.fewest_steps(simulation.world.size, given["start"], given["goal"], 8, 5, shapes)
        line += (
            f"; bound {bound}; median over it {statistics.median(each or math.inf for each in late) / bound - 1:.1%}"
        )
    print(line, flush=True)


def drawn_courses(first: int, count: int) -> Iterator[tuple[str, list[dict[str, list[float]]]]]:
    """Random courses of four kinds, leaving out those with no way through or the start or goal in an obstacle."""
    for number in range(first, first + 100 * count):
        draw = random.Random(number).uniform
        kind = ("blocks", "bars", "circles", "sticks")[number % 4]
        obstacles: list[dict[str, list[float]]] = []
        for row in range(5 if kind == "bars" else 28):
            x, y = draw(-30, 600), draw(80, 470)
            if kind == "blocks":
                obstacles.append({"rect": [x, y, draw(10, 150), draw(10, 70)]})
            elif kind == "bars":
                x, y, gap = draw(0, 570), 100 + 90 * row + draw(0, 30), draw(12, 40)
                obstacles += [{"rect": [0, y, x, 14]}, {"rect": [x + gap, y, 600, 14]}]
            elif kind == "circles":
                obstacles.append({"circle": [x, y + 20, draw(12, 48)]})
            else:
                obstacles.append({"segment": [x, y + 20, x + draw(-170, 170), y + 20 + draw(-50, 50)]})
        if (oracles.fewest_steps((600, 600), (300, 570), (300, 50), 8, 5, obstacles) or 0) > 105:
            yield f"{kind} {number}", obstacles
            if not (count := count - 1):
                return


def maze(path: Path, overrides: dict[str, Any], seeds: range) -> None:
    found = mazes.parse(path.read_text(encoding="utf-8-sig"), path.name)
    start, goals = overrides.get("maze.start", found.start), found.goals or [overrides["maze.goal"]]
    fewest = oracles.fewest_moves(found.exits, start, goals)
    arrivals, solved = [], []
    for seed in seeds if fewest else seeds[:1]:
        simulation = ecosim.load("maze", seed=seed, overrides={"maze.file": path, **overrides})
        while simulation.world.evaluations < 200_000:
            summary = simulation.run(evaluations=1_000).summary()
            if fewest and steps_of(summary) == fewest:
                break
        oracles.check_maze_path(found.exits, summary["best"]["path"])
        arrivals.append(summary["first_arrival"])
        solved.append(summary["evaluations"] if fewest and steps_of(summary) == fewest else None)
    print(f"{path.stem:28} fewest {fewest}; arrives {spread(arrivals)}; shortest by {spread(solved)}", flush=True)


def public_mazes(folder: Path, seeds: range) -> None:
    for path in sorted(folder.glob("micromouse/*.txt")):
        maze(path, {}, seeds)
    for path in sorted(folder.glob("movingai/*.map")):
        rows, columns = (~mazes.parse(path.read_text(), path.name).solid).nonzero()
        ends = [[int(columns[end]), int(rows[end])] for end in (0, -1)]
        maze(path, {"maze.start": ends[0], "maze.goal": ends[1]}, seeds)
    for path in sorted(folder.glob("lehman/*.txt")):
        walls = [{"segment": segment} for segment in mazes.parse(path.read_text(), path.name).segments.tolist()]
        course(path.stem, "dots", {"course.file": path}, seeds, walls)


def classic(seeds: range) -> None:
    for world in ("dots_classic", "dots_inertia", "dots_inertia_2", "dots_inertia_3"):
        simulations = [evolve(world, seed, {}, generations=100) for seed in seeds]
        summaries = [simulation.summary() for simulation in simulations]
        for simulation, summary in zip(simulations, summaries, strict=True):
            shapes = [{"rect": shape["rect"]} for shape in simulation.resolved()["course"]["obstacles"]]
            step = 5 if world == "dots_classic" else None
            oracles.check_dot_path(simulation.world.size, step, shapes, summary["best"]["path"])
        arrivals = [summary["first_arrival"] and summary["first_arrival"] / 500 for summary in summaries]
        print(f"{world:16} arrives in generation {spread(arrivals)}; steps {spread([*map(steps_of, summaries)])}")
    serpentine = ["SOOOOOOOOO", *["XXXXXXXXXO", "OOOOOOOOOO", "OXXXXXXXXX", "OOOOOOOOOO"] * 2, "XXXXXXXXXF"]
    for name, overrides in {"its own maze": {}, "a serpentine": {"maze.rows": serpentine}}.items():
        summaries = [evolve("maze_classic", seed, overrides).summary() for seed in seeds]
        solved = [summary["generations"] for summary in summaries if summary["best"]["reached"]]
        print(f"maze_classic solves {name} in {len(solved)} of {len(seeds)} runs, in generations {solved}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("courses", "drawn", "classic", "mazes"))
    parser.add_argument("folder", nargs="?", type=Path, help="holds micromouse/, movingai/ and lehman/")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0, help="the number of the first drawn course")
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    if options.part == "courses":
        for world in COURSES:
            course(world, world, {}, seeds)
    elif options.part == "drawn":
        for name, obstacles in drawn_courses(options.first, 12):
            course(name, "dots", {"course.obstacles": obstacles}, seeds)
    elif options.part == "classic":
        classic(seeds)
    else:
        public_mazes(options.folder, seeds)


if __name__ == "__main__":
    main()
