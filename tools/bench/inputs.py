"""Fields unlike the shipped ones, each with 10,000 foragers."""

import random
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from forage import FORAGE_10K
from timing import command, peer, print_head, print_row, rate

SIDE, TICKS = 290, 150


def _scattered(count: int) -> dict[str, Any]:
    rng, obstacles = random.Random(1), []
    for _ in range(count // 2):
        x, y, left, top = (rng.uniform(3, SIDE - 3) for _ in range(4))
        obstacles.append({"segment": [x, y, x + rng.uniform(-3, 3), y + rng.uniform(-3, 3)]})
        obstacles.append({"rect": [left, top, rng.uniform(0.2, 1.5), rng.uniform(0.2, 1.5)]})
    return {"walls": {"obstacles": obstacles}}


def _rooms(side: int) -> dict[str, Any]:
    corners = [(x, y) for x in range(0, SIDE, side) for y in range(0, SIDE, side)]
    lines = [[x, y, x + across, y + side - across] for x, y in corners for across in (0, side)]
    return {"walls": {"obstacles": [{"segment": line} for line in lines]}}


FAR_SIGHTED = {"prefabs": {"organism": {"genome": {"sense": {"max": 200, "start": [100, 200]}}}}}
SHORT_LIVED = {
    "prefabs": {"organism": {"fertility": {"age": 0, "energy": 0}, "energy": {"level": 30}}},
    "reproduction": {"cost": 0, "cooldown": 0, "duration": 0, "reach": 2, "child_energy": 30},
    "metabolism": {"upkeep": 100},
    "max_entities": 100_000,
}
# Each one's changes to forage_10k, and the same for the Mesa model where it has such settings.
ARENAS: dict[str, tuple[dict[str, Any], tuple[object, ...] | None]] = {
    "As shipped": ({}, ()),
    "Sparse: 600 x 600": ({"size": [600, 600]}, ("--size", 600, 600)),
    "Crowded: 100 x 100": ({"size": [100, 100]}, ("--size", 100, 100)),
    "Packed: 40 x 40": ({"size": [40, 40]}, ("--size", 40, 40)),
    "Food on half the tiles": ({"food": {"count": 42_000}}, ("--food", 42_000)),
    "A sense of 100 to 200 tiles": (FAR_SIGHTED, None),
    "5,000 scattered walls": (_scattered(5_000), None),
    "That sense among those walls": (FAR_SIGHTED | _scattered(5_000), None),
    "That sense in 2,400 closed rooms": (FAR_SIGHTED | _rooms(6), None),
    "Lives of three ticks": (SHORT_LIVED, None),
}


def inputs() -> None:
    print_head("Arena", "ns an organism-tick", "Recorded", "Mesa", "A bare pymunk step, a body")
    for name, (changes, for_mesa) in ARENAS.items():
        with tempfile.TemporaryDirectory() as folder:
            (world := Path(folder, "world.toml")).write_text(tomlkit.dumps({"extends": "forage_10k"} | changes))
            plain = command(world, "--ticks", TICKS)
            rates = [rate([plain]), rate([command(world, "--ticks", TICKS, "--record", Path(folder, "run.ecosim"))])]
        if for_mesa is not None:
            rates.append(rate([peer("mesa_forage", "--ticks", TICKS, *FORAGE_10K, *for_mesa)]))
            bodies, size = plain["organism_ticks"] // plain["ticks"], changes.get("size", (SIDE, SIDE))
            rates.append(bodies / peer("bare_pymunk", "--bodies", bodies, "--size", *size)["seconds_per_step"])
        print_row([name, *(f"{1e9 / each:,.0f}" for each in rates), *[""] * (4 - len(rates))])
