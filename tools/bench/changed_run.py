"""Prints as JSON the seconds that `ecosim.change` takes in a running world, for each of some settings.

python tools/bench/changed_run.py WORLD KEY...
"""

import json
import sys
import time

import ecosim

CHANGES = 9


def main() -> None:
    world, *keys = sys.argv[1:]
    simulation, seconds = ecosim.load(world, seed=1, mods=["seasons"] * ("seasons.year" in keys)).run(2), {}
    for key in keys:
        plugin, name = key.split(".")
        first, taken = simulation.resolved()[plugin][name], []
        for change in range(1, CHANGES + 1):
            began = time.process_time()
            ecosim.change(simulation, {key: first + change})
            taken.append(time.process_time() - began)
            simulation.run(1)
        seconds[key] = sorted(taken)[CHANGES // 2]
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
