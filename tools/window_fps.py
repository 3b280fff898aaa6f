"""Measure the real window's frames a second at normal speed, on whatever display it is given.

xvfb-run -s "-screen 0 1280x900x24" python tools/window_fps.py forage_10k
"""

import argparse
import sys
import time

import numpy as np

import ecosim
from ecosim import view
from ecosim.watching import LiveRun

WARM_UP_FRAMES = 30  # these load or compile the kernels


class TimedRun(LiveRun):
    """Tells the simulation's share of a frame from the window's."""

    seconds_simulating = 0.0

    def advance(self, ticks: int, seconds: float) -> None:
        start = time.thread_time()
        super().advance(ticks, seconds)
        self.seconds_simulating += time.thread_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("world")
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if problem := view.display_problem():
        sys.exit(f"No window can open: {problem}.")

    run = TimedRun(ecosim.load(options.world, seed=options.seed))
    starts: list[tuple[float, float, float, int]] = []

    def note_frame() -> bool:
        starts.append((time.perf_counter(), time.thread_time(), run.seconds_simulating, run.tick))
        return len(starts) > WARM_UP_FRAMES + int(options.frames)

    view.watch(run, interrupted=note_frame)
    if len(starts) < WARM_UP_FRAMES + 2:
        sys.exit("The window closed before any frame was measured.")
    seconds, working, simulating, ticks = np.diff(starts[WARM_UP_FRAMES:], axis=0).T
    print(f"frames a second     {1 / seconds.mean():6.1f}")
    print(f"ticks a second      {ticks.sum() / seconds.sum():6.1f}")
    print(f"simulating a frame  {1000 * simulating.mean():6.1f} ms")
    print(f"drawing a frame     {1000 * (working - simulating).mean():6.1f} ms")
    print(f"longest frame       {1000 * seconds.max():6.1f} ms")


if __name__ == "__main__":
    main()
