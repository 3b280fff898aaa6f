"""Time the ticks of one run of `cline`, and print its cost as JSON. With a folder, the time includes writing to that.

python -m tools.bench.cline_run SEED THREADS OVERRIDES_AS_JSON [FOLDER]
"""

import json
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import ecosim
from tools.results import results_in


def main(seed: str, threads: str, overrides: str, folder: str = "") -> None:
    for warm_up in ({"size": [30, 30], "ticks": 70}, {}):  # the first run loads the libraries and the compiled code
        simulation = ecosim.load(
            "cline", seed=int(seed), threads=int(threads), overrides=json.loads(overrides) | warm_up
        )
        began, worked = time.perf_counter(), time.process_time()
        with results_in(Path(folder), simulation) if folder else nullcontext():
            simulation.run()
        cost = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - worked}
    print(json.dumps(cost | {"organism_ticks": simulation.organism_ticks}))


if __name__ == "__main__":
    main(*sys.argv[1:])
