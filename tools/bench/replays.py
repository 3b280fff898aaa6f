"""What recording costs, and how quickly a long replay opens and seeks."""

import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from timing import RELEASE, Figure, command, released, run

import ecosim

# Each takes over a second.
ECOSYSTEMS = {"forage": 60_000, "predators": 10_000, "forage_10k": 1_500, "wolf_sheep": 15_000, "boids": 10_000}
TASKS = {"dots": 30_000, "maze": 30_000, "birds": 9_000}
REPEATS = 5
LONG = 100_000


class _Cost(NamedTuple):
    """Of a run: its seconds, the processor's seconds on all threads, and its replay's bytes for each organism-tick."""

    seconds: float
    processor: float
    size: float


def _costs(world: str, ticks: int, *versions: Path | None) -> list[tuple[_Cost, _Cost]]:
    """For each version of ecosim, a plain run and a recorded one. They all take turns, and the best of each counts."""

    def once(version: Path | None, *file: Path) -> _Cost:
        result = run(Path(__file__).with_name("recorded_run.py"), version or "", world, ticks, *file)
        return _Cost._make(result[name] for name in _Cost._fields)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.ecosim")
        rounds = [[(once(version), once(version, file)) for version in versions] for _ in range(REPEATS)]
    by_version = (zip(*pairs, strict=True) for pairs in zip(*rounds, strict=True))
    return [(min(plain), min(recorded)) for plain, recorded in by_version]


def recording() -> Iterator[Figure]:
    sizes = []
    for world, ticks in ECOSYSTEMS.items():
        [(plain, recorded)] = _costs(world, ticks, None)
        sizes += [recorded.size] if world.startswith("forage") else []
        details = (
            f"{1e3 * recorded.seconds:,.0f} against {1e3 * plain.seconds:,.0f} ms; "
            f"{recorded.processor / plain.processor - 1:.0%} more processor time"
        )
        what = f"Recording, added to {ticks:,} ticks of `{world}`"
        yield Figure(what, recorded.seconds / plain.seconds - 1, "{:.0%}", maximum=0.25, details=details)
    yield Figure("Bytes an organism-tick, in the worse of the two `forage` runs", max(sizes), "{:.1f}", maximum=3)
    with released() as earlier:
        for world, ticks in TASKS.items():
            costs = _costs(world, ticks, None, earlier)
            now, then = (1e6 * (recorded.seconds - plain.seconds) / ticks for plain, recorded in costs)
            cpu_now, cpu_then = (1e6 * (recorded.processor - plain.processor) / ticks for plain, recorded in costs)
            what = f"Recording `{world}`: how many times cheaper than in {RELEASE}"
            details = f"it adds {now:.1f} against {then:.1f} us a tick; of CPU, {cpu_now:.1f} against {cpu_then:.1f}"
            yield Figure(what, then / now, "{:.1f}x", minimum=5, details=details)


def _bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().split()[1])


def seeking() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.ecosim")
        short, whole = (command("forage", "--ticks", ticks, "--record", file, "--force") for ticks in (LONG // 5, LONG))
        growth, details = whole["peak"] / short["peak"], f"{whole['peak']:.0f} against {short['peak']:.0f} MB"
        yield Figure(
            "Memory after 100,000 recorded ticks against 20,000", growth, "{:.2f}x", maximum=1.1, details=details
        )
        ecosim.resume(file, 1)  # loads the kernels
        before, seeks = _bytes_read(), []
        with ecosim.open_replay(file, for_charts=True) as replay:
            details = f"opening reads {(_bytes_read() - before) / 1e3:.0f} KB of {file.stat().st_size / 1e6:.0f} MB"
            for tick in random.Random(1).sample(range(LONG + 1), 300):
                began = time.perf_counter()
                replay.seek(tick)
                replay.frame()
                replay.metrics()
                seeks.append(time.perf_counter() - began)
    yield Figure("The slowest of 300 seeks in that replay", max(seeks) * 1e3, "{:.0f} ms", maximum=100, details=details)
