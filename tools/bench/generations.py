"""What a mod that runs in every tick costs a generational world, which can then no longer leap."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import Figure

import ecosim

TALLY = """
import ecosim


@ecosim.component
class Tally:
    count: int = 0


@ecosim.system
def tally_up(body: ecosim.Body, tally: Tally, ctx: ecosim.Context) -> None:
    if body.position.y < 400 and ctx.random() < 0.1:
        tally.count += 1


def plugin(app: ecosim.App) -> None:
    app.add_component(Tally)
    app.add_system(tally_up, phase="live")
"""
TURNS, GENERATIONS_A_TURN = 30, 10


def _cpu_seconds(simulation: ecosim.Simulation) -> float:
    began = time.process_time()
    simulation.run(generations=GENERATIONS_A_TURN)
    return time.process_time() - began


def task_mod_cost() -> Iterator[Figure]:
    """Two copies of one run take turns, so that a slow spell of the machine falls on both."""
    with tempfile.TemporaryDirectory() as folder:
        (mod := Path(folder, "tally.py")).write_text(TALLY)
        for world in ("dots", "maze", "birds"):
            plain, modded = (
                ecosim.load(world, seed=1, threads=1, mods=mods).run(generations=1) for mods in ([], [mod])
            )
            seconds = []
            for turn in range(TURNS):
                spent = {each: _cpu_seconds(each) for each in (plain, modded)[:: 1 if turn % 2 else -1]}
                seconds.append((spent[modded], spent[plain]))
            assert plain.summary()["best"] == modded.summary()["best"] and not modded.world.all_leap
            ratio = statistics.median(with_mod / without for with_mod, without in seconds)
            with_mod, without = (
                1e6 * statistics.median(each) / GENERATIONS_A_TURN for each in zip(*seconds, strict=True)
            )
            details = f"{with_mod:,.0f} against {without:,.0f} microseconds a generation"
            yield Figure(
                f"`{world}` with a simple system function, against none", ratio, "{:.2f}x", maximum=2, details=details
            )
