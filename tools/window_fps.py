"""Measure the real window, on whatever display it is given: every shipped world, or those that are named.

xvfb-run -s "-screen 0 1280x900x24" python tools/window_fps.py forage_10k forage_100k

For each tab it gives the frames a second at normal speed, with an organism selected. Then it runs flat out while
keys, clicks and turns of the wheel arrive at random moments, and gives the time from each to the end of the frame
that answers it.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

import ecosim
from ecosim import view
from ecosim.files import shipped
from ecosim.kernels.compiler import compilation
from ecosim.run.limits import Limit
from ecosim.steering import steer
from ecosim.view.display import open_window
from ecosim.view.edition import pygame
from ecosim.view.playback import SPEEDS, Steered
from ecosim.view.screens import show
from ecosim.view.shell import Shell

Clock = Callable[[], float]

WARM_UP_FRAMES = 10
MOST_ROUNDS = 4
SECONDS_BETWEEN_INPUTS = 0.1  # on average


def inputs(shell: Shell) -> Iterator[list[pygame.Event]]:
    def key(code: int) -> list[pygame.Event]:
        return [pygame.Event(pygame.KEYDOWN, key=code, mod=0)]

    for notches in itertools.cycle((1, -1)):
        yield key(pygame.K_c)
        yield key(pygame.K_RIGHTBRACKET)
        at = shell.picture.layout.field.center
        yield [pygame.Event(pygame.MOUSEMOTION, pos=at), pygame.Event(pygame.MOUSEWHEEL, x=0, y=notches)]
        yield [pygame.Event(kind, pos=at, button=1) for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)]
        yield key(pygame.K_RIGHTBRACKET)


def select_an_organism(shell: Shell) -> None:
    entities = shell.playback.source.frame().entities
    for look in shell.picture.stage.looks:
        if look.organism and len(ids := entities[look.prefab]["ids"]):
            shell.picture.selection.entity = int(ids.max())


def frame_rates(shell: Shell, clock: Clock, seconds: float, rates: dict[str, float]) -> Iterator[None]:
    for panel in shell.side.panels:
        shell.side.open(panel)
        select_an_organism(shell)
        yield from itertools.repeat(None, WARM_UP_FRAMES)
        began, frames = clock(), 0
        while clock() < began + seconds:
            frames += 1
            yield
        rates[panel.title] = frames / (clock() - began)


def answers(shell: Shell, clock: Clock, seconds: float, waits: list[float]) -> Iterator[None]:
    """An input that falls due during a frame is posted after it, which is when the window would have seen it."""
    shell.playback.speed = SPEEDS[-1]
    chance, coming, due = np.random.default_rng(1), inputs(shell), clock()
    end = due + seconds
    while due < end and not shell.playback.ended:
        arrived = due <= clock()
        for event in next(coming) if arrived else ():
            pygame.event.post(event)
        yield
        if arrived:
            waits.append(clock() - due)
            due = clock() + chance.uniform(0, 2 * SECONDS_BETWEEN_INPUTS)


def measure(world: str, options: argparse.Namespace) -> str:
    clock: Clock = time.process_time if options.cpu else time.perf_counter
    rates: dict[str, float] = {}
    waits: list[float] = []
    # A round in which a kernel is loaded or compiled does not count. The first is short, since it surely is one.
    for seconds in (0.2, *[options.seconds] * MOST_ROUNDS):
        simulation = ecosim.load(world, seed=options.seed, threads=1 if options.cpu else None)
        waits.clear()
        compiling = compilation.seconds
        with steer(simulation, Limit()) as bench:
            shell = Shell(Steered(bench))
            script = itertools.chain(
                frame_rates(shell, clock, seconds, rates), answers(shell, clock, 3 * seconds, waits)
            )
            show(shell, lambda script=script: next(script, True) is True)
        if seconds == options.seconds and compilation.seconds == compiling:
            break
    tabs = "  ".join(f"{title} {rate:.0f}" for title, rate in rates.items())
    most, worst = 1000 * np.percentile(waits or [np.nan], [99, 100])
    return f"{world:16} {len(waits):6} {most:7.0f} {worst:8.0f}   {tabs}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("worlds", nargs="*", default=list(shipped.worlds()))
    parser.add_argument("--seconds", type=float, default=3, help="for each tab, and three times that for input")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="count one thread's CPU time, as on a busy machine")
    options = parser.parse_args()
    if problem := view.display_problem():
        sys.exit(f"No window can open: {problem}.")
    print(f"{'world':16} inputs  99% ms worst ms   frames a second")
    with open_window("ecosim"):
        for world in options.worlds:
            print(measure(world, options), flush=True)


if __name__ == "__main__":
    main()
