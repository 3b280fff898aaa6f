"""Seeded chance. Each name has its own stream at each tick, so no user of chance can shift another's."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import xxhash


class Streams(dict[str, int]):
    """By name, where each stream's keys begin."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._generators: dict[str, tuple[np.random.Generator, int]] = {}

    def __missing__(self, name: str) -> int:
        self[name] = self._bits(name, 0) >> 65
        return self[name]

    def _bits(self, name: str, tick: int) -> int:
        return xxhash.xxh3_128_intdigest(f"{self.seed} {tick} {name}".encode())

    def key(self, name: str, tick: int) -> int:
        """The stream as a key for `kernels.uniform`."""
        return (self[name] + tick * 0x2545F4914F6CDD1D) & 0x7FFFFFFFFFFFFFFF

    def generator(self, name: str, tick: int) -> np.random.Generator:
        """The stream, where it was left earlier in this tick."""
        generator, last = self._generators.get(name) or (np.random.Generator(np.random.PCG64(0)), None)
        if last != tick:
            # Setting a generator's state is ten times as fast as making one.
            state = {"state": self._bits(name, tick), "inc": 0xDA3E39CB94B95BDB}
            generator.bit_generator.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
            self._generators[name] = generator, tick
        return generator

    def seed_globals(self, name: str, tick: int) -> None:
        """Point `random` and `numpy.random` at the stream."""
        bits = self._bits(name, tick)
        random.seed(bits)
        np.random.seed(bits >> 96)


@contextmanager
def global_chance_kept() -> Iterator[None]:
    """Give the calling program its own `random` and `numpy.random` back afterwards."""
    theirs, theirs_in_numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(theirs)
        np.random.set_state(theirs_in_numpy)
