"""These helpers make replays, and take them apart by the documented format alone."""

import struct
import zlib
from contextlib import contextmanager
from pathlib import Path

import zstandard

import ecosim

SMALL = {"size": [16, 16], "spawn.organism": 20, "food.count": 12}
WINTER = """
    import ecosim

    class Winter(ecosim.System):
        def __init__(self, chill):
            self.chill = chill
            self.ticks = 0

        def process(self, dt):
            self.ticks += 1
            for body, energy in self.columns(ecosim.Body, ecosim.Energy):
                energy.level -= self.chill * body.radius * dt

    def plugin(app, chill=0.1):
        app.add_system(Winter(chill), phase="live")
"""


def small(mods=(), **overrides):
    return ecosim.load("forage", seed=1, overrides=SMALL | overrides, mods=mods)


def recorded(simulation, ticks, name="run.ecosim"):
    with ecosim.record(simulation, name):
        return simulation.run(ticks)


def system(simulation, name):
    return next(step.system for step in simulation.app.schedule.steps if type(step.system).__name__ == name)


def records_of(name):
    """Each record as [kind, first tick, last tick, content]."""
    whole, at, records = Path(name).read_bytes(), 12, []
    while at < len(whole):
        kind, first, last, stored = struct.unpack_from("<4sqqQ", whole, at)
        content = zstandard.ZstdDecompressor().decompress(whole[at + 44 : at + 44 + stored], allow_extra_data=True)
        records.append([kind, first, last, content])
        at += 44 + stored
    return records


def with_checksums(kind, first, last, content, claimed=None):
    stored = zstandard.compress(content, 1)
    header = struct.pack("<4sqqQQI", kind, first, last, len(stored), claimed or len(content), zlib.crc32(stored))
    return header + struct.pack("<I", zlib.crc32(header)) + stored


def write_records(name, records):
    Path(name).write_bytes(b"\x89ecosim\n\x02\0\0\0" + b"".join(with_checksums(*record) for record in records))


@contextmanager
def disk_of(size):
    """Within this block, no file can grow beyond `size` bytes, as on a full disk."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
