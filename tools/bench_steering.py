"""How long the calls take that the window makes of a live run, and how fast a watched world runs flat out.

python tools/bench_steering.py [WORLD]...
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ecosim
from ecosim.protocols.workbench import Set, Stroke, Use
from ecosim.steering import Bench, steer

WORLDS = "forage", "forage_10k", "forage_100k", "dots", "birds", "walkers"
FLAT_OUT_SECONDS, SECONDS_A_FRAME, REPEATS, WARM_UP_TICKS = 4.0, 0.035, 9, 250


def milliseconds(call: Callable[[], object]) -> float:
    """Of this thread's processor time. Compressing and writing have a thread of their own."""
    began = time.thread_time()
    call()
    return 1e3 * (time.thread_time() - began)


def report(name: str, times: list[float]) -> None:
    print(f"  {name:18} median {statistics.median(times):7.1f} ms, longest {max(times):7.1f} ms")


def flat_out(bench: Bench) -> None:
    world, times = bench.kept.simulation.world, []
    tick, generations, began = bench.tick, world.generations, time.process_time()
    while time.process_time() - began < FLAT_OUT_SECONDS and not bench.ending:
        times.append(milliseconds(lambda: (bench.advance(10**6, SECONDS_A_FRAME), bench.frame())))
    seconds, size = time.process_time() - began, sum(record.stored for record in bench.kept.records())
    report("flat out", times)
    ticks, generations = (bench.tick - tick) / seconds, (world.generations - generations) / seconds
    kept = size / (bench.span[1] - bench.span[0])
    print(f"  {ticks:,.0f} ticks and {generations:,.1f} generations a second; {kept:,.0f} bytes a tick")


def measure(world: str, folder: Path) -> None:
    print(world)
    chance = random.Random(1)
    with steer(ecosim.load(world, seed=1, threads=1)) as bench:

        def do(command: Set | Use) -> None:
            bench.submit(command)
            assert not bench.settle()
            bench.dials()

        def each(name: str, call: Callable[[], object], before: Callable[[], object]) -> None:
            report(name, [(before(), milliseconds(call))[1] for _ in range(REPEATS + 1)][1:])

        def tick() -> None:
            bench.advance(1, SECONDS_A_FRAME)
            bench.frame()

        def rewind() -> None:
            bench.seek(chance.randint(*bench.span))
            bench.frame()

        for _ in range(3):  # kernels are loaded when they are first needed
            bench.advance(WARM_UP_TICKS, 60)
        report("tick and frame", [milliseconds(tick) for _ in range(200)])
        flat_out(bench)
        dial = next(dial for dial in bench.dials() if isinstance(dial.value, float) and dial.value)
        each("slider", lambda: do(Set(dial.key, dial.value * chance.uniform(0.9, 1))), tick)
        each("tick after it", tick, lambda: do(Set(dial.key, dial.value * chance.uniform(0.9, 1))))
        if "add organism" in [tool.name for tool in bench.tools()]:
            each("add an organism", lambda: do(Use("add organism", Stroke((5, 5), (5, 5), 0.1))), tick)
        each("seek and frame", rewind, lambda: bench.seek(bench.span[1]))
        each("fork", bench.fork, lambda: (bench.choose(other=True), rewind()))
        print("  two futures:")
        bench.seek(bench.span[1])
        bench.fork()
        flat_out(bench)
        report("save", [milliseconds(lambda: bench.save(folder / f"{world}.ecosim"))])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for world in sys.argv[1:] or WORLDS:
            measure(world, Path(folder))
