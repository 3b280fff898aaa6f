"""How many evaluations robots need to arrive in the two mazes of Lehman and Stanley (2011), and in their mirror images.

    python -m tools.checks.robots FOLDER [--methods robots neat novelty] [--seeds 40]

FOLDER holds medium_maze.txt and hard_maze.txt as wall lists. Each champion's path is checked by robot_paths.py, whether
or not it arrives. Every run gives the same figures. The exit status is 1 if the world `robots` misses a target.
"""

import argparse
import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import ecosim
from tools.checks.robot_paths import LEHMAN, Ground, check_robot_path, read_wall_list

# The greatest mean number of evaluations, which is half of what was published for novelty search.
TARGETS = {"medium": 9_000, "hard": 17_500}
METHODS = {
    "robots": ("robots", {}),
    "neat": ("robots_neat", {"evolve.strategy": "neat"}),
    "novelty": ("robots_neat", {"evolve.strategy": "novelty"}),
}


def mirrored(ground: Ground) -> str:
    """The wall list of the same maze with left and right exchanged."""
    walls = [obstacle["segment"] for obstacle in ground.obstacles]
    across = [x for wall in walls for x in wall[::2]]

    def flipped(points: list[float]) -> str:
        pairs = zip(points[::2], points[1::2], strict=True)
        return " ".join(f"{min(across) + max(across) - x:g} {y:g}" for x, y in pairs)

    head = str(len(walls)), flipped(ground.start), f"{(180 - ground.heading) % 360:g}", flipped(ground.goal)
    return "\n".join([*head, *map(flipped, walls)]) + "\n"


def evaluations_to_arrive(method: str, maze: Path, seed: int, cut_off: int) -> int | None:
    """The whole generation in which a robot first arrives is counted. None stands for no arrival."""
    world, overrides = METHODS[method]
    overrides = overrides | {"course.file": str(maze), "evolve.stop_on_arrival": True}
    summary = ecosim.load(world, seed=seed, threads=1, overrides=overrides).run(evaluations=cut_off).summary()
    arrival: int | None = summary["first_arrival"]
    check_robot_path(summary["best"]["path"], read_wall_list(maze.read_text()), LEHMAN, arrives=arrival is not None)
    return arrival


def report(method: str, maze: Path, seeds: range, cut_off: int) -> float:
    """Print a line, and return the mean. That is infinite if some run did not arrive, since it is then unknown."""
    began = time.process_time()
    arrivals = [evaluations_to_arrive(method, maze, seed, cut_off) for seed in seeds]
    seconds, missed = (time.process_time() - began) / len(seeds), arrivals.count(None)
    spent = [arrival or cut_off for arrival in arrivals]
    mean, median = statistics.mean(spent), statistics.median(arrival or math.inf for arrival in arrivals)
    error = 1.96 * statistics.stdev(spent) / math.sqrt(len(spent))
    print(
        f"{method:8}{maze.stem:17}{len(seeds) - missed} of {len(seeds)} arrived;",
        f"mean over {mean:,.0f};" if missed else f"mean {mean:,.0f} +- {error:,.0f} (95%); most {max(spent):,};",
        f"median {median:,.0f};" if median < math.inf else f"median over {cut_off:,};",
        f"{seconds:.2f} s of CPU a run",
        flush=True,
    )
    return math.inf if missed else mean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=40, help="how many seeds to run, from 1 on")
    parser.add_argument("--cut-off", type=int, default=100_000, help="evaluations after which a run is given up")
    given = parser.parse_args()
    seeds, misses = range(1, given.seeds + 1), []
    with tempfile.TemporaryDirectory() as folder:
        for method in given.methods:
            for name, target in TARGETS.items():
                maze = given.folder.resolve() / f"{name}_maze.txt"
                (mirror := Path(folder, f"{name}_mirrored.txt")).write_text(mirrored(read_wall_list(maze.read_text())))
                for each in (maze, mirror) if method == "robots" else (maze,):
                    if report(method, each, seeds, given.cut_off) > target and method == "robots":
                        misses.append(f"MISSED in {each.stem}: all should arrive, after a mean of at most {target:,}")
    print(*misses or ["Every path passed the check."], sep="\n")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
