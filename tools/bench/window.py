"""The real window under an Xvfb of its own: its frames a second, and how soon it answers.

    python tools/bench/window.py [--cpu] [--seconds N] [WORLD]...

gives each world's figures. Every input comes at the worst moment, just after the window has looked for events, and
is answered when the frame after that one is on the screen. A frame waits for its sixtieth of a second only while
another thread is at work.
"""

import argparse
import itertools
import os
import random
import subprocess
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from unittest import mock

import numpy as np
from timing import Figure, Result, print_head, print_row

import ecosim
from ecosim.compiler.cache import KernelCache
from ecosim.files import shipped
from ecosim.live import LiveController, control_run
from ecosim.view.desktop.display import open_window
from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.desktop.main_loop import show
from ecosim.view.playback.playback import SPEEDS, LivePlayback
from ecosim.view.pygame_import import pygame
from ecosim.view.run_screen.screen import RunScreen
from ecosim.view.window import JOB_WAIT_SECONDS

Script = Iterator[None]

MIN_RATES = {"forage_10k": 60, "forage_100k": 15}
CONTROLLED = "forage", "forage_10k", "forage_100k", "walkers"
SECONDS_OF_INPUT, SECONDS_A_TAB, WARM_UP_FRAMES, REPEATS = 2.5, 1.5, 5, 3


class WindowSession:
    """One world in the window. Each `yield` of a script is a frame.

    With `cpu`, a rate is of all threads' processor time. A wait is of the window's thread's, and all of its
    patience counts whenever it is asked to steer.
    """

    def __init__(self, controller: LiveController, cpu: bool) -> None:
        self.playback, self._simulation = (
            LivePlayback(controller, max_wait=JOB_WAIT_SECONDS),
            controller.branch.simulation,
        )
        self.screen, self._cpu = RunScreen(self.playback), cpu
        self.rates: dict[str, float] = {}
        # By what the window was doing, in seconds: until an input was answered, and until the work was done.
        self.waits: dict[str, list[float]] = {}
        self.lasted: dict[str, list[float]] = {}
        self._inputs, self._rng = self._some_inputs(), random.Random(1)

    def _some_inputs(self) -> Iterator[list[pygame.Event]]:
        def key(code: int) -> list[pygame.Event]:
            return [pygame.Event(pygame.KEYDOWN, key=code, mod=0)]

        for notches in itertools.cycle((1, -1)):
            yield key(pygame.K_c)
            yield key(pygame.K_RIGHTBRACKET)
            at = self.screen.renderer.layout.arena.center
            yield [pygame.Event(pygame.MOUSEMOTION, pos=at), pygame.Event(pygame.MOUSEWHEEL, x=0, y=notches)]
            yield [pygame.Event(kind, pos=at, button=1) for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)]
            self._select_an_organism()

    def _select_an_organism(self) -> None:
        state = self.screen.renderer.panel_state()
        for look in state.source.scene_info.looks:
            if look.organism and len(ids := state.frame.entities[look.prefab]["ids"]):
                state.selection.entity = int(ids.max())

    def _now(self) -> float:
        return time.process_time() if self._cpu else time.perf_counter()

    def _rate(self, seconds: float, count: Callable[[], int]) -> Generator[None, None, float]:
        """How fast `count`, which is asked once a frame, rises. It begins again whenever a kernel is loaded."""
        loading = None
        while True:
            if loading != KernelCache.requests:
                began, loading, before = self._now(), KernelCache.requests, count()
            yield
            risen, taken = count() - before, self._now() - began
            if self.playback.ended or (taken >= seconds and loading == KernelCache.requests):
                return risen / taken

    def frame_rates(self) -> Script:
        """At normal speed. Only a frame that shows a new tick counts."""
        shown: set[int] = set()

        def count() -> int:
            shown.add(self.playback.source.tick)
            return len(shown)

        for panel in self.screen.sidebar.panels:
            self.screen.sidebar.open(panel)
            self._select_an_organism()
            yield from itertools.repeat(None, WARM_UP_FRAMES)
            self.rates[panel.title] = yield from self._rate(SECONDS_A_TAB, count)

    def left_alone(self, seconds: float) -> Script:
        self.playback.speed = SPEEDS[-1]
        self.rates["organism-ticks"] = yield from self._rate(seconds, lambda: self._simulation.organism_ticks)

    def _answer(self, doing: str, controlling: Callable[[], object] | None = None) -> Script:
        """One for which a kernel is loaded does not count: that happens once."""
        clock = time.thread_time if self._cpu else time.perf_counter
        began, loading = clock(), KernelCache.requests
        if controlling:
            controlling()
            began -= JOB_WAIT_SECONDS * self._cpu
        for events in ([], next(self._inputs)):
            for event in events:
                pygame.event.post(event)
            yield
        if KernelCache.requests == loading:
            self.waits.setdefault(doing, []).append(clock() - began)

    def at_full_speed(self, doing: str, seconds: float) -> Script:
        """A run that has ended is given inputs all the same."""
        self.playback.speed, self.playback.paused = SPEEDS[-1], False
        while sum(self.waits.get(doing, ())) < seconds:
            yield from self._answer(doing)

    def _through(self, doing: str, act: Callable[[], object]) -> Script:
        began = self._now()
        yield from self._answer(doing, act)
        while self.playback.jobs.busy:
            yield from self._answer(doing)
        self.lasted.setdefault(doing, []).append(self._now() - began)

    def controlling(self) -> Script:
        actions, playback = self.screen.actions, self.playback
        assert actions
        playback.paused = True
        setting = next(
            setting for setting in actions.live_settings() if isinstance(setting.value, float) and setting.value
        )
        for _ in range(REPEATS):
            yield from self._through(
                "slider", lambda: actions.set_value(setting.key, setting.value * self._rng.uniform(0.9, 1))
            )
            playback.step()
        for _ in range(REPEATS):
            actions.keep_branch(other=True)
            yield
            while playback.jobs.busy:
                yield
            yield from self._through("seek", lambda: playback.seek(self._rng.randrange(*playback.controller.span)))
            yield from self._through("fork", actions.fork)
            assert playback.other_branch
        yield from self.at_full_speed("two branches", 1)


def _open_session(world: str, script_of: Callable[[WindowSession], Script], cpu: bool = False) -> WindowSession:
    with control_run(ecosim.load(world, seed=1, threads=1 if cpu else None)) as controller:
        session, wait = WindowSession(controller, cpu), FrameTimer.wait
        script = itertools.chain(itertools.repeat(None, WARM_UP_FRAMES), script_of(session))
        try:
            with mock.patch.object(FrameTimer, "wait", lambda pace: wait(pace) if session.playback.jobs.busy else None):
                show(session.screen, lambda: next(script, True) is True)
        finally:
            session.screen.finish()
        assert not controller.failure
    return session


def rate_at_full_speed(world: str, seconds: float) -> float:
    """Organism-ticks a second."""
    return _open_session(world, lambda session: session.left_alone(seconds)).rates["organism-ticks"]


@contextmanager
def own_window() -> Iterator[None]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            display = {"DISPLAY": f":{int(server.stdout.readline())}", "SDL_VIDEODRIVER": "x11"}
            with (
                mock.patch.dict(os.environ, display),
                open_window("ecosim"),
            ):
                yield
        finally:
            server.terminate()


def _figures(world: str, seconds: float, cpu: bool = False) -> Result:
    def script(session: WindowSession) -> Script:
        yield from session.frame_rates() if world in MIN_RATES else ()
        yield from session.at_full_speed("at full speed", seconds)
        yield from session.controlling() if world in CONTROLLED else ()

    session = _open_session(world, script, cpu)
    return {"rates": session.rates, "waits": session.waits, "lasted": session.lasted}


def window() -> Iterator[Figure]:
    with own_window():
        found = {world: _figures(world, SECONDS_OF_INPUT) for world in shipped.worlds()}
    for world, minimum in MIN_RATES.items():
        tab, rate = min(found[world]["rates"].items(), key=lambda each: each[1])
        yield Figure(f"Frames a second in `{world}`", rate, "{:.0f}", minimum, details=f"with the slowest tab, {tab}")
    for doing, words in {
        "at full speed": "at full speed",
        "slider": "while a slider is applied",
        "seek": "during a seek",
        "fork": "during a fork in the past",
        "two branches": "with two branches at full speed",
    }.items():
        waits = {world: each["waits"][doing] for world, each in found.items() if doing in each["waits"]}
        world = max(waits, key=lambda world: max(waits[world]))
        details = f"in `{world}`; {sum(map(len, waits.values())):,} inputs in {len(waits)} worlds"
        if lasted := [seconds for each in found.values() for seconds in each["lasted"].get(doing, ())]:
            details += f"; done within {max(lasted):.1f} s"
        yield Figure(
            f"The slowest answer to input, {words}", 1e3 * max(waits[world]), "{:.0f} ms", maximum=100, details=details
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", default=list(shipped.worlds()))
    parser.add_argument("--seconds", type=float, default=10, help="of input, at full speed")
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    options = parser.parse_args()
    print_head("World", "Doing", "Inputs", "Median ms", "99% ms", "Worst ms", "Done within ms", "Frames a second")
    with own_window():
        for world in options.worlds:
            found = _figures(world, options.seconds, options.cpu)
            rates = ", ".join(f"{tab} {rate:.0f}" for tab, rate in found["rates"].items())
            for doing, waits in found["waits"].items():
                times = (f"{1e3 * each:.0f}" for each in np.percentile(waits, [50, 99, 100]))
                lasted = f"{1e3 * max(found['lasted'][doing]):.0f}" if doing in found["lasted"] else ""
                print_row([world, doing, str(len(waits)), *times, lasted, rates if doing == "at full speed" else ""])


if __name__ == "__main__":
    main()
