"""Forage beside Mesa and bare pymunk, from 80 organisms to a million."""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from timing import Figure, command, peer, rate, times

import ecosim

FORAGE_10K = "--size", 290, 290, "--founders", 10_000, "--food", 780, "--wander-range", 25, "--founder-energy", 150
# A hundred times the area, founders and food of forage_10k.
MILLION = "--set", "size=[2900, 2900]", "--set", "spawn.organism=1000000", "--set", "food.count=78000"
CHILL = """
import ecosim
from ecosim import Body, Energy


@ecosim.system
def chill(body: Body, energy: Energy, ctx: ecosim.Context, cold: float) -> None:
    if body.position[0] < 25:
        energy.level -= cold * body.radius * ctx.dt
        if ctx.random() < 0.001:
            ctx.despawn(body.id, "frozen")


def plugin(app: ecosim.App, cold: float = 3.0) -> None:
    app.add_system(chill.bind(cold=cold), phase="live")
"""


def mesa() -> Iterator[Figure]:
    ours, theirs = [], []
    for seed in (1, 2):
        ours.append(command("forage", "--ticks", 20_000, seed=seed))
        theirs.append(peer("mesa_forage", "--seed", seed, "--ticks", 20_000))
    yield times("`forage` against Mesa, 20,000 ticks", rate(ours), rate(theirs), "organism-ticks", minimum=25)
    one, two = ([command("forage_10k", "--ticks", 300, "--threads", count) for _ in range(5)] for count in (1, 2))
    other = rate([peer("mesa_forage", "--seed", 1, "--ticks", 300, *FORAGE_10K)])
    yield times("`forage_10k` against Mesa, 300 ticks", rate(two), other, "organism-ticks", minimum=80)
    yield times("The same on one thread", rate(one), other, "organism-ticks")


def _against_10k(what: str, large: dict, maximum: float) -> Figure:
    small = rate(command("forage_10k", "--ticks", large["ticks"], "--threads", 1) for _ in range(3))
    details = f"{1e9 / rate([large]):.0f} against {1e9 / small:.0f} ns, one thread"
    return Figure(
        f"{what}: an organism's cost against `forage_10k`",
        small / rate([large]),
        "{:.2f}x",
        maximum=maximum,
        details=details,
    )


def scale() -> Iterator[Figure]:
    large = command("forage_100k", "--ticks", 500, "--threads", 1)
    bodies, tick = large["organism_ticks"] // large["ticks"], large["seconds"] / large["ticks"]
    step = peer("bare_pymunk", "--bodies", bodies, "--size", 917, 917)["seconds_per_step"]
    details = f"{tick * 1e3:.1f} against {step * 1e3:.1f} ms, {bodies:,} bodies"
    yield Figure(
        "`forage_100k`: a whole tick against a bare pymunk step", tick / step, "{:.2f}x", maximum=1, details=details
    )
    yield _against_10k("`forage_100k`", large, maximum=1.5)
    yield Figure("`forage_100k`: peak memory", large["peak"], "{:,.0f} MB", maximum=600)


def million() -> Iterator[Figure]:
    one, two = (command("forage_10k", *MILLION, "--ticks", 300, "--threads", count) for count in (1, 2))
    if one["state_hash"] != two["state_hash"]:
        sys.exit("two threads gave another run than one")
    details = f"300 ticks, ending with {one['population']['organism']:,}"
    yield Figure(
        "A million foragers: peak memory", max(one["peak"], two["peak"]), "{:,.0f} MB", maximum=2500, details=details
    )
    yield _against_10k("A million foragers", one, maximum=2)
    yield times("A million foragers: two threads against one", rate([two]), rate([one]), "organism-ticks", minimum=1.3)


def start() -> Iterator[Figure]:
    """Whole commands, with a cache of their own that is empty at first."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        yield Figure(
            "A first run of `forage`, with an empty cache",
            command("forage", "--ticks", 1)["wall"],
            "{:.1f} s",
            maximum=22,
        )
        walls = [command("forage", "--ticks", 1)["wall"] for _ in range(5)]
        yield Figure("A warm start, one tick and the exit", statistics.median(walls), "{:.2f} s", maximum=1)
        walls, mod = [], Path(folder, "chill.py")
        for edit in range(5):
            mod.write_text(CHILL.replace("0.001", f"0.00{edit + 1}"))
            walls.append(command("forage", "--ticks", 1, "--mod", mod)["wall"])
        yield Figure(
            "The same with a mod that has just been edited",
            max(walls),
            "{:.2f} s",
            maximum=2,
            details="the slowest of 5",
        )


def mod_cost() -> Iterator[Figure]:
    """Two copies of one run take turns, so that a slow spell of the machine falls on both."""
    with tempfile.TemporaryDirectory() as folder:
        # It does all of its work, but with no cold and no frost the two runs stay the same.
        (mod := Path(folder, "chill.py")).write_text(CHILL.replace("0.001", "cold"))
        for world, ticks in (("forage", 500), ("forage_10k", 10)):
            plain = ecosim.load(world, seed=1, threads=1).run(ticks)
            modded = ecosim.load(world, seed=1, threads=1, mods=[mod], overrides={"chill.cold": 0}).run(ticks)
            ratios = []
            for turn in range(60):
                plain.seconds = modded.seconds = 0.0
                for simulation in (plain, modded)[:: 1 if turn % 2 else -1]:
                    simulation.run(ticks)
                ratios.append(modded.seconds / plain.seconds)
            assert plain.state_hash() == modded.state_hash() and not plain.ending
            yield Figure(
                f"A simple system function, added to `{world}`", statistics.median(ratios) - 1, "{:.1%}", maximum=0.05
            )
