"""Time one run, and print its cost as JSON. It is recorded if a file is given.

python recorded_run.py FOLDER_OF_ECOSIM WORLD TICKS [FILE]
"""

import json
import sys
import time
from contextlib import nullcontext
from pathlib import Path


def main(folder: str, world: str, ticks: str, file: str = "") -> None:
    sys.path[:0] = [folder] if folder else []
    import ecosim

    for count in (700, int(ticks)):  # the first run, of a few generations, loads the compiled code
        simulation = ecosim.load(world, seed=1, threads=1)
        began, worked = time.perf_counter(), time.process_time()
        with ecosim.record(simulation, file, overwrite=True) if file else nullcontext():
            simulation.run(count)
        cost = {"seconds": time.perf_counter() - began, "processor": time.process_time() - worked}
    if simulation.tick != count:
        sys.exit(f"{world} ended at tick {simulation.tick}")
    print(json.dumps(cost | {"size": Path(file).stat().st_size / simulation.organism_ticks if file else 0}))


if __name__ == "__main__":
    main(*sys.argv[1:])
