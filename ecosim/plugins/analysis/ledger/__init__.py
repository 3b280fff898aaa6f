"""The ledger reports in a run's summary where each species' energy came from and went. It also chooses the earlier
moment that the end is compared with, to tell why a population died out or boomed.

Each plugin posts its own amounts to `world.ledger`. This plugin only enters the starting energy, and reads the rest.
"""

import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import ecosim
from ecosim import Energy, Genome
from ecosim.plugins.analysis.ledger.explanations import LedgerSnapshot, explain_boom, explain_extinction, has_boomed
from ecosim.plugins.analysis.ledger.forecast import starvation_warnings

TICKS_BETWEEN_SNAPSHOTS = 100


class Bookkeeping(ecosim.System):
    """This system takes snapshots of each species' ledger, which the summary's explanations compare with the end."""

    def __init__(self) -> None:
        self.peak: dict[str, float] = {}
        # Each species' snapshot from when it was first seen alive, and when it last held half its peak of energy.
        self.opening: dict[str, LedgerSnapshot] = {}
        self.thriving: dict[str, LedgerSnapshot] = {}

    def start(self) -> None:
        for _, energy in self.columns(Genome, Energy):
            self.world.ledger[energy.prefab]["start"] += self.snapshot(energy)["energy"]["unposted"]
        self.take_snapshots()

    def process(self, dt: float) -> None:
        if self.world.tick % TICKS_BETWEEN_SNAPSHOTS == 0:
            self.take_snapshots()
        self.next_run.tick = (self.world.tick // TICKS_BETWEEN_SNAPSHOTS + 1) * TICKS_BETWEEN_SNAPSHOTS

    def take_snapshots(self) -> None:
        for _, energy in self.columns(Genome, Energy):
            if len(energy.ids):
                name, snapshot = energy.prefab, self.snapshot(energy)
                self.peak[name] = max(self.peak.get(name, 0.0), snapshot["energy"]["held"])
                if name not in self.opening or 2 * snapshot["energy"]["held"] >= self.peak[name]:
                    self.thriving[name] = snapshot
                    self.opening.setdefault(name, snapshot)

    def snapshot(self, energy: Any) -> LedgerSnapshot:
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
        now = {energy.prefab: self.snapshot(energy) for _, energy in world.columns(Genome, Energy)}
        explanations = {}
        for name in sorted(now.keys() & self.opening.keys()):
            if now[name]["population"] == 0:
                explanations[name] = explain_extinction(self.thriving[name], now[name])
            elif has_boomed(self.opening[name], now[name], world.refused_births):
                explanations[name] = explain_boom(self.opening[name], now[name])
        ledger = {"ledger": {name: snapshot["energy"] for name, snapshot in now.items()}}
        return ledger | ({"explanations": explanations} if explanations else {})


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for prefab, explanation in summary.get("explanations", {}).items():
        yield from textwrap.wrap(f"{prefab}: the population {explanation}", 100, subsequent_indent="  ")


def plugin(app: ecosim.App) -> None:
    system = Bookkeeping()
    app.add_system(system, phase="record", reseed=False)
    app.add_report(system.report)
    app.add_summary_lines(summary_lines)
    app.add_warnings(partial(starvation_warnings, app.settings))
