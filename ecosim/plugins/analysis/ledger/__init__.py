"""Where each species' energy came from and went, and from that, why a population died out or exploded.

Each mechanic posts its own amounts to `world.ledger`. This plugin only opens the books and reads them.
"""

import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import ecosim
from ecosim import Energy, Genome
from ecosim.plugins.analysis.ledger.explaining import Books, explain_boom, explain_extinction
from ecosim.plugins.analysis.ledger.forecast import hungry_founders

# Ticks between two looks at the populations.
GLANCE = 100
# A population that is this many times what it once was has exploded.
EXPLOSION = 10


class Bookkeeping(ecosim.System):
    def __init__(self) -> None:
        self.peak: dict[str, float] = {}
        # Each species' books when it was first seen alive, and when it last held half its peak of energy.
        self.opening: dict[str, Books] = {}
        self.thriving: dict[str, Books] = {}

    def start(self) -> None:
        for _, energy in self.columns(Genome, Energy):
            self.world.ledger[energy.prefab]["start"] += self.books(energy)["energy"]["unposted"]
        self.glance()

    def process(self, dt: float) -> None:
        if self.world.tick % GLANCE == 0:
            self.glance()
        self.next_run.tick = (self.world.tick // GLANCE + 1) * GLANCE

    def glance(self) -> None:
        for _, energy in self.columns(Genome, Energy):
            if len(energy.ids):
                name, books = energy.prefab, self.books(energy)
                self.peak[name] = max(self.peak.get(name, 0.0), books["energy"]["held"])
                if name not in self.opening or 2 * books["energy"]["held"] >= self.peak[name]:
                    self.thriving[name] = books
                    self.opening.setdefault(name, books)

    def books(self, energy: Any) -> Books:
        posted = dict(self.world.ledger.get(energy.prefab, ()))
        held = float(energy.level.cumsum()[-1]) if len(energy.ids) else 0.0
        accounts = {name: float(amount) for name, amount in sorted(posted.items())}
        return {
            "tick": self.world.tick,
            "population": len(energy.ids),
            "births": self.world.births(energy.prefab),
            "deaths": self.world.deaths(energy.prefab),
            "energy": accounts | {"unposted": held - sum(accounts.values()), "held": held},
        }

    def report(self, world: ecosim.World) -> dict[str, Any]:
        now = {energy.prefab: self.books(energy) for _, energy in world.columns(Genome, Energy)}
        explanations = {}
        for name in sorted(now.keys() & self.opening.keys()):
            count, first = now[name]["population"], self.opening[name]["population"]
            if count == 0:
                explanations[name] = explain_extinction(self.thriving[name], now[name])
            elif count >= EXPLOSION * first or (world.refused_births and count > first):
                explanations[name] = explain_boom(self.opening[name], now[name])
        ledger = {"ledger": {name: books["energy"] for name, books in now.items()}}
        return ledger | ({"explanations": explanations} if explanations else {})


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for prefab, explanation in summary.get("explanations", {}).items():
        yield from textwrap.wrap(f"{prefab}: the population {explanation}", 100, subsequent_indent="  ")


def plugin(app: ecosim.App) -> None:
    system = Bookkeeping()
    app.add_system(system, phase="record", reseed=False)
    app.add_report(system.report)
    app.add_summary_lines(summary_lines)
    app.add_warnings(partial(hungry_founders, app.settings))
