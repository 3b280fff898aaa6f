"""Forage beside Mesa and bare pymunk, and through each kind of mod. It needs the `bench` extra and an idle machine.

python tools/bench_forage.py [mesa | scale | mods | start]...
"""

import statistics
import sys
import tempfile
from pathlib import Path

from timing import compare, ecosim, peer, rate

WINTER = """
import ecosim, esper
class Winter({base}):
    def process(self, dt):
        for {loop}(ecosim.Body, ecosim.Energy):
            energy.level -= 0.1 * body.radius * dt
def plugin(app):
    app.add_system(Winter(), phase="live")
"""


def mesa() -> None:
    large = "--size", 290, 290, "--founders", 10_000, "--food", 780, "--wander-range", 25, "--founder-energy", 150
    for world, ticks, options in (("forage", 20_000, ()), ("forage_10k", 300, large)):
        ours: dict[int, list[dict[str, float]]] = {1: [], 2: []}
        theirs, unit = [], "organism_ticks"
        for seed in (1, 2) if world == "forage" else (1,):
            for threads in [*ours] * (1 if world == "forage" else 3):
                ours[threads].append(ecosim(world, "--seed", seed, "--ticks", ticks, "--threads", threads))
            theirs.append(peer("mesa_forage", "--seed", seed, "--ticks", ticks, *options))
        for threads, runs in ours.items():
            compare(f"{world} on {threads} and Mesa, {ticks:,} ticks", unit, rate(runs, unit), rate(theirs, unit))


def scale() -> None:
    small = [ecosim("forage_10k", "--seed", 1, "--ticks", 500, "--threads", 1) for _ in range(3)]
    one, two = (ecosim("forage_100k", "--seed", 1, "--ticks", 500, "--threads", threads) for threads in (1, 2))
    bodies = one["organism_ticks"] // one["ticks"]
    step = peer("bare_pymunk", "--bodies", bodies, "--size", 917, 917)["seconds_per_step"]
    tick, costs = one["seconds"] / one["ticks"], [1e9 / rate(runs, "organism_ticks") for runs in (small, [one])]
    print(f"forage_100k, {bodies:,} bodies: a tick {tick * 1e3:.1f} ms, a bare step {step * 1e3:.1f} ms")
    print(f"ns an organism-tick: {costs[0]:.0f} at 10k, {costs[1]:.0f} at 100k; peak memory {one['peak']:.0f} MB")
    print(
        f"two threads: {one['seconds'] / two['seconds']:.2f} times; same hash: {one['state_hash'] == two['state_hash']}"
    )


def mods() -> None:
    kinds = {
        "column": WINTER.format(base="ecosim.System", loop="body, energy in self.columns"),
        "plain": WINTER.format(base="esper.Processor", loop="_, (body, energy) in esper.get_components"),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in kinds.items():
            Path(folder, f"{name}.py").write_text(text)
        for world, ticks in (("forage", 3_000), ("forage_10k", 200)):
            for name in ("no", *kinds):
                mod = () if name == "no" else ("--mod", Path(folder, f"{name}.py"))
                cost = 1e9 / rate([ecosim(world, "--seed", 1, "--ticks", ticks, *mod)], "organism_ticks")
                print(f"{world} with {name} mod: {cost:,.0f} ns an organism-tick")


def start() -> None:
    walls = [ecosim("forage", "--ticks", 1)["wall"] for _ in range(5)]
    print(f"a warm start, one tick and the exit: {statistics.median(walls):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mesa, scale, mods, start)}
    for name in sys.argv[1:] or parts:
        parts[name]()
