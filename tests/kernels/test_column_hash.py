"""What the state hash is made from: it must see every living byte, and no other."""

import numpy as np
import pytest

from ecosim.kernels.column_hash import fold_columns

CAPACITY = 1024
SIZES = 8, 1, 16, 24, 1
LAYOUT = np.column_stack([np.cumsum([0, *SIZES[:-1]]) * CAPACITY, SIZES])


def folded(buffer, count):
    out = np.zeros(200, np.uint64)
    return out[: fold_columns(buffer, LAYOUT, count, out, 0)].tobytes()


def test_it_says_how_much_room_it_needed_and_writes_no_further():
    buffer, out = np.ones(sum(SIZES) * CAPACITY, np.uint8), np.zeros(200, np.uint64)
    assert 8 * fold_columns(buffer, LAYOUT, 1000, out[:5], 0) == len(folded(buffer, 1000))
    assert out[:5].all() and not out[5:].any()


@pytest.mark.parametrize("count", [1, 7, 8, 85, 256, 257, 1023])
def test_a_flipped_bit_shows_if_and_only_if_its_row_lives(count):
    random = np.random.default_rng(count)
    buffer = random.integers(256, size=sum(SIZES) * CAPACITY, dtype=np.uint8)
    before = folded(buffer, count)
    for offset, size in LAYOUT:
        for byte in range(size * (count + 1)):
            buffer[offset + byte] ^= (bit := np.uint8(1 << byte % 8))
            assert (folded(buffer, count) != before) == (byte < size * count)
            buffer[offset + byte] ^= bit


@pytest.mark.parametrize("value", [np.int64(1), np.float64(1), np.float64(-0.0)])
def test_the_same_values_in_other_rows_show(value):
    seen = set()
    pairs = [(first, second) for first in range(0, 300, 2) for second in range(first + 1, 300, 2)]
    for rows in pairs:
        buffer = np.zeros(sum(SIZES) * CAPACITY, np.uint8)
        buffer.view(value.dtype)[[*rows]] = value
        seen.add(folded(buffer, 300))
    assert len(seen) == len(pairs)
