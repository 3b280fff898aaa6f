"""What it costs to change a setting during a run, beside the released version."""

from collections.abc import Iterator
from pathlib import Path

from timing import Figure, released, run

# The first is a number and no more. The second sows food at once, and the third is a mod's.
KEYS = "metabolism.upkeep", "food.count", "seasons.year"


def changes() -> Iterator[Figure]:
    script = Path(__file__).with_name("changed_run.py")
    with released() as earlier:
        for world in ("forage", "forage_100k"):
            for key in KEYS:
                now, before = (1e3 * run(script, world, key, version=each)[key] for each in (None, earlier))
                details = f"{before:.0f} ms in the released version"
                yield Figure(f"Changing `{key}` in `{world}`", now, "{:.1f} ms", details=details)
