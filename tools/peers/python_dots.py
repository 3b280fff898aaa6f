"""The rules of dots_classic as a plain Python loop over dot objects, with no drawing.

`steps` counts the moves of all dots. Headings come from a table, only living dots are visited, and the swept
wall test begins with a cheap rejection, so no time goes on work that a careful author would avoid.
"""

import argparse
import json
import math
import random
import time

SIZE = 600.0
START, GOAL, REACH = (300.0, 570.0), (300.0, 50.0), 8.0
WALLS = [(100.0, 290.0, 500.0, 310.0)]  # left, top, right, bottom
STEP, STEP_LIMIT = 5.0, 5_000
POPULATION, POOL, ELITES, MUTATION = 500, 50, 15, 0.05
MOVES = [(STEP * math.cos(math.radians(angle)), STEP * math.sin(math.radians(angle))) for angle in range(360)]


def hits_wall(x: float, y: float, dx: float, dy: float) -> bool:
    for left, top, right, bottom in WALLS:
        if top - STEP <= y <= bottom + STEP and left - STEP <= x <= right + STEP:
            if max(x, x + dx) < left or min(x, x + dx) > right or max(y, y + dy) < top or min(y, y + dy) > bottom:
                continue
            sides = [dx * (at_y - y) - dy * (at_x - x) for at_x in (left, right) for at_y in (top, bottom)]
            if min(sides) <= 0.0 <= max(sides):
                return True
    return False


class Dot:
    __slots__ = ("genes", "moving", "reached", "steps", "x", "y")

    def __init__(self, genes: list[int]) -> None:
        self.genes = genes
        self.x, self.y = START
        self.steps = 0
        self.moving, self.reached = True, False

    def move(self) -> None:
        if self.steps == len(self.genes):
            self.genes.append(random.randrange(360))
        dx, dy = MOVES[self.genes[self.steps]]
        self.steps += 1
        x, y = self.x + dx, self.y + dy
        if not (0.0 <= x <= SIZE and 0.0 <= y <= SIZE) or hits_wall(self.x, self.y, dx, dy):
            self.moving = False
            return
        self.x, self.y = x, y
        if math.hypot(x - GOAL[0], y - GOAL[1]) <= REACH:
            self.moving, self.reached = False, True

    def fitness(self) -> float:
        return (100.0 if self.reached else -math.dist((self.x, self.y), GOAL)) + 1 / self.steps


def walk(dots: list[Dot]) -> None:
    for _ in range(STEP_LIMIT):
        for dot in dots:
            dot.move()
        dots = [dot for dot in dots if dot.moving]
        if not dots:
            break


def mutant(parent: Dot) -> Dot:
    return Dot([random.randrange(360) if random.random() < MUTATION else gene for gene in parent.genes])


def next_generation(dots: list[Dot]) -> list[Dot]:
    pool = sorted(dots, key=Dot.fitness, reverse=True)[:POOL]
    return [Dot(elite.genes) for elite in pool[:ELITES]] + [
        mutant(random.choice(pool)) for _ in range(POPULATION - ELITES)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time dots_classic in plain Python.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--generations", type=int, default=10)
    args = parser.parse_args()
    if args.generations < 1:
        parser.error("--generations must be at least 1")

    random.seed(args.seed)
    steps, arrivals = 0, []
    began = time.perf_counter()
    dots = [Dot([]) for _ in range(POPULATION)]
    for generation in range(args.generations):
        if generation:
            dots = next_generation(dots)
        walk(dots)
        steps += sum(dot.steps for dot in dots)
        arrivals += [dot.steps for dot in dots if dot.reached]
    result = {
        "seconds": time.perf_counter() - began,
        "steps": steps,
        "evaluations": POPULATION * args.generations,
        "best_steps": min(arrivals, default=None),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
