"""`ecosim.evaluate` beside the engine's own generations, and Gymnasium's steps beside its CartPole."""

import math
import statistics
import time
import warnings
from collections.abc import Callable, Iterator

import gymnasium
from timing import Figure

import ecosim

BATCH, STEPS = 100, 1_000
SECONDS_A_TURN, SECONDS_A_FIGURE, FEWEST_TURNS = 0.05, 3.0, 3


def _median_seconds(*calls: Callable[[], object]) -> list[float]:
    """The time of one call of each. They take turns, so that a slow spell of the machine falls on all of them."""
    seconds: list[list[float]] = [[] for _ in calls]
    for call in calls:
        call()
    end = time.perf_counter() + SECONDS_A_FIGURE
    while time.perf_counter() < end or len(seconds[0]) < FEWEST_TURNS:
        for call, spent in zip(calls, seconds, strict=True):
            began, count = time.perf_counter(), 0
            while (now := time.perf_counter()) < began + SECONDS_A_TURN:
                call()
                count += 1
            spent.append((now - began) / count)
    return [statistics.median(spent) for spent in seconds]


def _beside_the_engine(world: str, generations: int, *, written: bool = False) -> Figure:
    """The engine runs `generations` in a call. `evaluate` gets the same genomes, which a second run has bred."""
    overrides, space = {"evolve.population": BATCH}, ecosim.search_space(world)
    timed, copy = (ecosim.load(world, seed=1, overrides=overrides).run(generations=1) for _ in range(2))
    (task,) = copy.app.offers.of("task").values()
    engine, outside = [], []
    end = time.perf_counter() + SECONDS_A_FIGURE
    while time.perf_counter() < end or len(engine) <= FEWEST_TURNS:
        batches = []
        for _ in range(generations):
            copy.run(generations=1)
            genes, lengths, _ = task.latest()
            rows = [row[:length].copy() for row, length in zip(genes, lengths, strict=True)]
            is_even = lengths.min() == genes.shape[1]
            batches.append([*map(space.written, rows)] if written else genes.copy() if is_even else rows)
        began = time.perf_counter()
        timed.run(generations=generations)
        between = time.perf_counter()
        for batch in batches:
            ecosim.evaluate(world, batch, overrides=overrides, seed=len(engine) if space.is_noisy else 1)
        outside.append((time.perf_counter() - between) / generations)
        engine.append((between - began) / generations)
    ratio = statistics.median(ours / theirs for ours, theirs in zip(engine[1:], outside[1:], strict=True))
    ours, theirs = (f"{float(f'{BATCH / statistics.median(each[1:]):.3g}'):,.0f}" for each in (outside, engine))
    what = f"`evaluate` on `{world}`, given {'lists' if written else 'arrays'}, as a share of the engine's speed"
    return Figure(what, ratio, "{:.0%}", minimum=0.8, details=f"{ours} against {theirs} evaluations a second")


def evaluate() -> Iterator[Figure]:
    warnings.simplefilter("ignore", ecosim.EcosimWarning)
    for world in ("birds", "dots", "maze", "onemax"):
        yield _beside_the_engine(world, 20)
        yield _beside_the_engine(world, 20, written=True)
    for world in ("robots", "walkers"):
        yield _beside_the_engine(world, 2)


def _stepping(name: str) -> Callable[[], None]:
    """A function that takes `STEPS` random actions, through the usual wrappers, and resets as often as it must."""
    environment = gymnasium.make(name)
    environment.reset(seed=1)
    environment.action_space.seed(1)
    actions = [environment.action_space.sample() for _ in range(STEPS)]

    def take_steps() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = environment.step(action)
            if terminated or truncated:
                environment.reset()

    return take_steps


def gym() -> Iterator[Figure]:
    names = [f"ecosim.gym:ecosim/{name}-v0" for name in ("Robot", "Walker", "Forager")]
    cart_pole, *rates = (STEPS / seconds for seconds in _median_seconds(*map(_stepping, ["CartPole-v1", *names])))
    for name, rate, minimum in zip(names, rates, (30_000, -math.inf, -math.inf), strict=True):
        what, details = f"Steps a second in `{name.partition('/')[2]}`", f"CartPole makes {round(cart_pole, -3):,.0f}"
        yield Figure(what, float(f"{rate:.3g}"), "{:,.0f}", minimum, details=details)
