"""Compiled arithmetic gives Python's result, to the last bit."""

import math

import numpy as np

import ecosim
from tests.ecs.systems.meadow import load, run_compiled


def results(x, y, m, n):
    size = abs(x)
    return (
        (x**2, x**3, x**-2, size**0.5, size**0.75, pow(size, 1 / 3), math.pow(size, 1.5), 2.0**n, m**n + 0.0),
        (math.hypot(x, y), math.hypot(x * 1e200, y * 1e200), math.hypot(x * 1e-200, 0), math.dist((x, 1), (y, m))),
        (x // y, x % y, x % m, x // m, n / m, min(x, y), max(x, y, 0.0), math.copysign(x, y), math.sqrt(size)),
        (math.log(size), math.log(size, 3), math.log10(size), math.exp(-size), math.sin(x), math.atan2(x, y)),
        (n // m, n % m, m**3, round(x), round(n / 2), int(x), math.floor(x), math.ceil(x), abs(n), n >> 1, int(x > y)),
    )


@ecosim.system
def calculate(floats: np.ndarray, wholes: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(floats)):
        groups = results(float(floats[row, 0]), float(floats[row, 1]), int(wholes[row, 0]), int(wholes[row, 1]))
        for column, value in enumerate(groups[0] + groups[1] + groups[2] + groups[3]):
            found[row, column] = value
        for column, whole in enumerate(groups[4]):
            found[row, -1 - column] = whole


def test_random_numbers_give_the_same_bits():
    random, count = np.random.default_rng(1), 5_000
    floats = random.normal(size=(count, 2)) * 10.0 ** random.integers(-2, 4, (count, 2))
    wholes = np.column_stack([random.choice([-7, -2, -1, 1, 2, 3, 10], count), random.integers(-9, 10, count)])
    compiled, plain = np.zeros((2, count, 39))
    run_compiled(load(calculate.bind(floats=floats, wholes=wholes, found=compiled)))
    load(calculate.bind(floats=floats, wholes=wholes, found=plain), compile=False).run(1)
    assert plain.any(axis=0).all()
    assert np.flatnonzero((compiled.view(np.int64) != plain.view(np.int64)).any(axis=0)).tolist() == []
