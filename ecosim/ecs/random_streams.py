"""The random streams that a world's seed gives each system, and the seeding of `random` and `numpy.random` for mods.

A stream has a name, such as that of a system, and begins afresh in each tick. So no code can shift the random numbers
of other code.
"""

import importlib
import itertools
import random
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import numpy as np
import xxhash

_helperlib = importlib.import_module("numba._helperlib")
_seed_generator, _global_generator = random.Random.seed, vars(random)["_inst"]
# Where NumPy gets the seed of a generator that is made without one.
_numpy_seeding: Any = np.random.bit_generator


def key_at(stream: int, tick: int) -> int:
    """The key of a stream in a tick. Products overflow in compiled code, which leaves these 63 bits the same."""
    return (stream + tick * 0x2545F4914F6CDD1D) & 0x7FFFFFFFFFFFFFFF


class RandomStreams(dict[str, int]):
    """The random streams of one world. As a dict, it gives the key of each stream at tick 0, by name."""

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
        return key_at(self[name], tick)

    def generator(self, name: str, tick: int) -> np.random.Generator:
        """The stream as a NumPy generator. Within one tick, it carries on from where it was left."""
        generator, last = self._generators.get(name) or (np.random.Generator(np.random.PCG64(0)), None)
        if last != tick:
            # Setting a generator's state is ten times as fast as making one.
            state = {"state": self._bits(name, tick), "inc": 0xDA3E39CB94B95BDB}
            generator.bit_generator.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
            self._generators[name] = generator, tick
        return generator

    def rewind(self, name: str) -> None:
        """Let `generator` begin this tick's stream again."""
        if name in self._generators:
            self._generators[name] = self._generators[name][0], -1

    def rewind_all(self) -> None:
        for name in self._generators:
            self.rewind(name)

    def seed_globals(self, name: str, tick: int) -> None:
        """Seed `random` and `numpy.random` from the stream, in Python and in compiled code."""
        bits = self._bits(name, tick)
        random.seed(bits)
        np.random.seed(bits >> 96)
        _helperlib.rnd_seed(_helperlib.rnd_get_py_state_ptr(), bits >> 64 & 0xFFFFFFFF)
        _helperlib.rnd_seed(_helperlib.rnd_get_np_state_ptr(), bits >> 32 & 0xFFFFFFFF)
        _new_generators.stream = bits, itertools.count()


def global_random_state() -> object:
    """A value that changes with any draw from `random` or `numpy.random`, in Python or in compiled code."""
    compiled = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    _, key, *place = np.random.get_state()
    return random.getstate(), np.asarray(key).tobytes(), place, [*map(_helperlib.rnd_get_state, compiled)]


class _NewGenerators:
    """Seeds for generators that are made without one, as by `numpy.random.default_rng()` or `random.Random()`."""

    def __init__(self) -> None:
        self.stream = 0, itertools.count()

    def seed(self, _bits: int = 128) -> int:
        bits, counter = self.stream
        return xxhash.xxh3_128_intdigest(f"{bits} {next(counter)}".encode())


_new_generators = _NewGenerators()


def _seed_from_stream(generator: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_generator(generator, _new_generators.seed() if a is None else a, version)


@contextmanager
def isolated_global_random() -> Iterator[None]:
    """Let `seed_globals` decide all random numbers within this block, and then restore the caller's generators."""
    in_python, in_numpy = random.getstate(), np.random.get_state()
    seeding = random.Random.seed, _numpy_seeding.randbits, _new_generators.stream
    # Until a stream is chosen, new generators are as random as ever.
    _seed_new_generators(_seed_from_stream, _new_generators.seed, (secrets.randbits(128), itertools.count()))
    try:
        yield
    finally:
        random.setstate(in_python)
        np.random.set_state(in_numpy)
        _seed_new_generators(*seeding)


def _seed_new_generators(in_python: Any, in_numpy: Any, stream: Any) -> None:
    random.Random.seed, _numpy_seeding.randbits, _new_generators.stream = in_python, in_numpy, stream  # type: ignore[method-assign]
    random.seed = MethodType(in_python, _global_generator)
