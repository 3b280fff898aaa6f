"""The summary's sentences on why a species died out or boomed, and how much growth counts as a boom.

They compare two snapshots of its ledger.
"""

from collections.abc import Mapping
from typing import Any, TypedDict


class LedgerSnapshot(TypedDict):
    """A snapshot has one species' counts at one tick, and its energy by account. All are totals since the start."""

    tick: int
    population: int
    births: int
    deaths: dict[str, int]
    energy: dict[str, float]


# A population that is this many times what it once was has boomed.
BOOM_FACTOR = 10


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The change in each value, the largest first."""
    changes = {name: value - before.get(name, 0) for name, value in after.items()}
    return dict(sorted(changes.items(), key=lambda change: (-abs(change[1]), change[0])))


def _flows(before: LedgerSnapshot, after: LedgerSnapshot) -> tuple[dict[str, float], dict[str, float]]:
    """Return income and spending by account.

    Parents' payments are netted with children's energy, and food with waste.
    """
    flows = _changes(before["energy"], after["energy"])
    flows["mating"] = flows.get("mating", 0.0) + flows.pop("born", 0.0)
    flows["eaten"] = flows.get("eaten", 0.0) + flows.pop("lost_at_cap", 0.0)
    for name in ("start", "held", "lost_at_death"):
        flows.pop(name, None)
    flows, negligible = _changes({}, flows), 1e-6 * sum(map(abs, flows.values()))
    income = {name: amount for name, amount in flows.items() if amount > negligible}
    return income, {name: -amount for name, amount in flows.items() if amount < -negligible}


def _listed(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{amount:,.0f} {name}" for name, amount in amounts.items() if amount) or "none"


def _figures(before: LedgerSnapshot, after: LedgerSnapshot) -> str:
    income, spending = _flows(before, after)
    births, deaths = after["births"] - before["births"], _changes(before["deaths"], after["deaths"])
    return (
        f"Since tick {before['tick']:,}, when {before['population']:,} were alive, {births:,} were born. "
        f"Deaths: {_listed(deaths)}. Energy gained: {_listed(income)}. Energy spent: {_listed(spending)}."
    )


def explain_extinction(before: LedgerSnapshot, after: LedgerSnapshot) -> str:
    income, spending = _flows(before, after)
    deaths = _changes(before["deaths"], after["deaths"])
    cause, count = next(iter(deaths.items()), ("", 0))
    earned, spent = sum(income.values()), sum(spending.values())
    if cause == "hunted" and count > after["births"] - before["births"]:
        why = "they were hunted faster than they bred"
    elif 2 * count <= sum(deaths.values()):
        why = "births did not make up for the deaths, which had several causes"
    elif cause != "starved":
        why = f"births did not make up for the deaths, most of them '{cause}'"
    elif not income.get("eaten"):
        why = f"they ate nothing after tick {before['tick']:,}"
    elif earned < spent:
        largest = next(iter(spending))
        went = "was taken by a mod" if largest == "unposted" else f"went on {largest}"
        why = f"food paid for only {income['eaten'] / spent:.0%} of their costs, and the largest part {went}"
    else:
        why = "most starved, and the rest died with the energy that they had gathered"
    return f"died out because {why}. {_figures(before, after)}"


def has_boomed(first: LedgerSnapshot, now: LedgerSnapshot, refused_births: int) -> bool:
    """Whether a population has multiplied, or has grown into the world's limit of entities."""
    before, after = first["population"], now["population"]
    return bool(after >= BOOM_FACTOR * before or (refused_births and after > before))


def explain_boom(before: LedgerSnapshot, after: LedgerSnapshot) -> str:
    income, spending = _flows(before, after)
    eaten, spent = income.pop("eaten", 0.0), sum(spending.values())
    source, created = next(iter(income.items()), ("", 0.0))
    if created > max(eaten - spent, 0):
        maker = "a mod" if source == "unposted" else source
        why = f"{maker} created energy"
    elif eaten > spent:
        why = f"food gave {eaten - spent:,.0f} more energy than they spent"
    else:
        why = "they turned the energy that they started with into children"
    return f"grew to {after['population']:,} because {why}. {_figures(before, after)}"
