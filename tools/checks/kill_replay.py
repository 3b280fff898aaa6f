"""Kill recording runs at random moments, and check that each file plays and resumes.

python -m tools.checks.kill_replay [--kills 20] [--world forage] [--seed 1]

Runs take turns at being headless, in a window, and in a window that has paused. It exits with 1 if any check fails.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import ecosim

MAX_LOST = 2.0
PAUSE_AT = 45
OPTIONS = {
    "headless": ["--headless", "--ticks", "100000000"],
    "window": ["--ticks", "100000000"],
    "paused": ["--set", f"ticks={PAUSE_AT}"],
}
# The command line as it is, but that it notes when each tick ends.
NOTING = """
import sys, time, ecosim, ecosim.cli
notes, load = open(sys.argv.pop(1), "w", buffering=1), ecosim.load
def noting(*arguments, **options):
    simulation = load(*arguments, **options)
    simulation.on_tick.append(lambda: print(time.time(), file=notes))
    return simulation
ecosim.load = noting
ecosim.cli.main()
"""


class Kill(NamedTuple):
    ran: int
    kept: int
    seconds_lost: float
    resumes: bool


def kill(folder: Path, world: str, mode: str, after: float) -> Kill:
    """Kill a run `after` seconds from when its replay appears, or from when it pauses."""
    file, notes = folder / "killed.ecosim", folder / "ticks.txt"
    file.unlink(missing_ok=True)
    command = [sys.executable, "-c", NOTING, notes, world, "--seed", "1", "--record", file, *OPTIONS[mode]]
    with subprocess.Popen(command, env=os.environ | {"SDL_VIDEODRIVER": "dummy"}) as process:
        try:
            while not file.exists() or (mode == "paused" and len(notes.read_text().split()) < PAUSE_AT):
                if process.poll() is not None:
                    raise RuntimeError("the run ended before it could be killed")
                time.sleep(0.005)
            time.sleep(after)
        finally:
            process.kill()
        killed = time.time()
    ends = [float(line) for line in notes.read_text().splitlines()]
    with ecosim.open_replay(file, warn=lambda _: None) as replay:
        kept = replay.span[1]
        for tick in range(kept + 1):
            replay.seek(tick)
            replay.frame()
        assert replay.tick == kept
    resumed = ecosim.resume(file, warn=lambda _: None).run(20)
    same = resumed.state_hash() == ecosim.load(world, seed=1).run(kept + 20).state_hash()
    return Kill(len(ends), kept, killed - ends[kept] if kept < len(ends) else 0.0, same)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--world", default="forage")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, kills = random.Random(arguments.seed), []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(arguments.kills):
            mode, after = [*OPTIONS][number % len(OPTIONS)], rng.uniform(0, 3)
            kills.append(kill(Path(folder), arguments.world, mode, after))
            print(f"{mode:8} after {after:.2f} s: {kills[-1]}", flush=True)
    good = sum(each.resumes and each.seconds_lost <= MAX_LOST for each in kills)
    print(f"{good} of {len(kills)} play and resume; at most {max(each.seconds_lost for each in kills):.2f} s was lost")
    return good < len(kills)


if __name__ == "__main__":
    sys.exit(main())
