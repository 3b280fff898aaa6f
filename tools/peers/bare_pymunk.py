"""The time of one bare pymunk `space.step` on as many moving circles as a forage world has organisms.

The spatial hash has the settings that were fastest for 100,000 bodies on 800 x 800. The optimum is broad:
cells of 1 to 2 units with 1 or 2 buckets a body are within about a tenth of it. Creating the bodies in
spatial order (`--sorted`) saves up to about another tenth.
"""

import argparse
import json
import math
import os
import random
import statistics
import time

import pymunk

DT = 0.1  # seconds a step
RADIUS_PER_SIZE = 0.05
SIZES = (1.0, 4.0)
SPEEDS = (0.5, 2.5)  # units a second
WARM_UP_STEPS = 5
HASH_CELL = 1.5  # units; six mean diameters
BUCKETS_PER_BODY = 2


def build_space(bodies: int, width: float, height: float, seed: int, spatial_order: bool) -> pymunk.Space:
    rng = random.Random(seed)
    positions = [(rng.uniform(0.0, width), rng.uniform(0.0, height)) for _ in range(bodies)]
    if spatial_order:
        positions.sort(key=lambda position: (position[1] // HASH_CELL, position[0]))

    space = pymunk.Space()
    space.use_spatial_hash(HASH_CELL, BUCKETS_PER_BODY * bodies)
    for position in positions:
        size = rng.uniform(*SIZES)
        # Foragers do not spin, hence the infinite moment.
        body = pymunk.Body(mass=size, moment=math.inf)
        body.position = position
        body.velocity = pymunk.Vec2d.from_polar(rng.uniform(*SPEEDS), rng.uniform(0.0, math.tau))
        space.add(body, pymunk.Circle(body, RADIUS_PER_SIZE * size))
    return space


def median_step_seconds(space: pymunk.Space, steps: int) -> float:
    for _ in range(WARM_UP_STEPS):
        space.step(DT)
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        space.step(DT)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time one bare pymunk step.")
    parser.add_argument("--bodies", type=int, default=100_000)
    parser.add_argument("--size", type=float, nargs=2, default=(800.0, 800.0), metavar=("W", "H"))
    parser.add_argument("--steps", type=int, default=30, help="there are no walls, so long runs thin out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sorted", action="store_true", help="create the bodies in spatial order")
    args = parser.parse_args()
    if not all(0 < value < math.inf for value in (args.bodies, args.steps, *args.size)):
        parser.error("--bodies, --size and --steps must be positive and finite")

    space = build_space(args.bodies, *args.size, args.seed, args.sorted)
    result = {"seconds_per_step": median_step_seconds(space, args.steps), "bodies": args.bodies}
    print(json.dumps(result), flush=True)
    # Freeing a Space removes its bodies one by one, each in O(n), so leave without tearing it down.
    os._exit(0)


if __name__ == "__main__":
    main()
