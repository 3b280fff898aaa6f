"""Encoding a table's drawn columns as their changes since the last tick. See docs/reference/replay-format.md.

`known` holds what a decoder knows of each row, as integers: its last step along x and y, its x and y, and then each
further channel, the first of which is the id.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ecosim.compiler.kernel import Array, no_allocation, signed, span, subroutine, unsigned

STEP, POSITION, CHANNELS = 0, 2, 4
FLOAT, INTEGER, BOOL = range(3)
# What stands for NaN and for anything too large to draw.
MISSING = 1 << 40
ESCAPE = 255
# What an encoder has seen of a row that it has not coded yet: as a float, a NaN that no arithmetic gives.
UNSEEN = -0xBAD5EED
# The most bytes that one row can take for its position, and for each further channel.
POSITION_BYTES, CHANNEL_BYTES = 21, 15
ROUNDER = 1.5 * 2.0**52
# The number of rows that are compared at once.
BLOCK = 64
# This many positions stay in the processor's fastest cache.
POSITIONS_PER_PASS = 256


@subroutine
def _write_varint(out: Array, at: int, number: int) -> int:
    """Write a signed number, seven bits to a byte, and return where the next one goes.

    It may overwrite two bytes beyond that, because a branch on the length would often be mispredicted.
    """
    bits = unsigned((number << 1) ^ (number >> 63))
    while bits >= unsigned(1 << 21):
        out[at] = (bits & unsigned(127)) | unsigned(128)
        bits >>= unsigned(7)
        at += 1
    rest = signed(bits)
    second, third = rest >= 1 << 7, rest >= 1 << 14
    for coordinate, byte in enumerate((rest | second << 7, rest >> 7 | third << 7, rest >> 14)):
        out[unsigned(at + coordinate)] = byte
    return at + 1 + second + third


@subroutine
def _read_varint(coded: Array, at: int) -> tuple[int, int]:
    """Read a number, and return it with where the next begins. Past the end it gives 0, and an index past the end."""
    bits, shift = unsigned(0), unsigned(0)
    while at < len(coded) and shift < 64:
        bits |= unsigned(coded[at] & 127) << shift
        shift += unsigned(7)
        at += 1
        if coded[at - 1] < 128:
            return int(signed(bits >> unsigned(1)) ^ -signed(bits & unsigned(1))), at
    return 0, len(coded) + 1


@subroutine
def _quantise(value: float) -> int:
    """Round to an integer. Adding ROUNDER leaves it in the lowest bits, which can be vectorised, unlike `int`."""
    bits = np.float64((value if abs(value) < MISSING else float(MISSING)) + ROUNDER).view(np.int64)
    return int(bits - np.float64(ROUNDER).view(np.int64))


@subroutine
def _predicted(coordinate: Array, step: Array, row: int, is_new: bool) -> int:
    return int(coordinate[row] + (0 if is_new else step[row]))


@subroutine
def _advance(coordinate: Array, step: Array, row: int, to: int, is_new: bool) -> None:
    step[row], coordinate[row] = (0 if is_new else to - coordinate[row]), to


@subroutine
def _prediction_errors(coordinate: Array, step: Array, step_x: Array, count: int, values: Array) -> None:
    """Advance to the coordinates in `values`, along one axis, and replace each by its distance from the prediction."""
    for row in span(0, count):
        to, is_new = values[row], step_x[row] == MISSING
        values[row] = to - _predicted(coordinate, step, row, is_new)
        _advance(coordinate, step, row, to, is_new)


@subroutine
def _encode_positions(position: Array, scale: float, count: int, memory: Array, out: Array, at: int) -> int:
    """Encode the positions of `count` rows. Each inner loop but the last is simple enough to be vectorised."""
    xs, ys, end = memory[-1], memory[-2], at + count
    for first in range(0, count, POSITIONS_PER_PASS):
        rows, codes = min(POSITIONS_PER_PASS, count - first), out[at + first :]
        coordinates, step_x = position[2 * first :], memory[STEP, first:]
        for row in span(0, rows):
            xs[row] = _quantise(coordinates[unsigned(2) * row] * scale)
            ys[row] = _quantise(coordinates[unsigned(2) * row + unsigned(1)] * scale)
        _prediction_errors(memory[POSITION + 1, first:], memory[STEP + 1, first:], step_x, rows, ys)
        _prediction_errors(memory[POSITION, first:], step_x, step_x, rows, xs)
        for row in span(0, rows):
            far = (unsigned(xs[row] + 7) > unsigned(14)) | (unsigned(ys[row] + 7) > unsigned(14))
            codes[row] = ESCAPE if far else (xs[row] + 7) * 15 + ys[row] + 7
        for block in span(0, (rows + BLOCK - 1) // BLOCK):
            start, escaped = block * unsigned(BLOCK), unsigned(0)
            for offset in span(0, min(BLOCK, rows - signed(start))):
                escaped |= unsigned(codes[start + offset] == ESCAPE) << offset
            while escaped:
                row = start + trailing_zeros(escaped)
                end = _write_varint(out, _write_varint(out, end, xs[row]), ys[row])
                escaped &= escaped - unsigned(1)
    return end


@subroutine
def _changed_rows(cells: Array, stride: int, count: int, seen: Array, rows: Array) -> int:
    """List the rows whose bits differ from those last seen, and count them. Most stay the same for many ticks."""
    found, blocks = unsigned(0), count // BLOCK if stride == 1 else 0
    for block in span(0, blocks):
        first, differing = block * unsigned(BLOCK), unsigned(0)
        for offset in span(0, BLOCK):
            differing |= unsigned(cells[first + offset] != seen[first + offset]) << offset
        while differing:
            row = rows[found] = first + trailing_zeros(differing)
            seen[row], found = cells[row], found + unsigned(1)
            differing &= differing - unsigned(1)
    for row in span(blocks * BLOCK, count):
        cell = cells[signed(row) * stride]
        if cell != seen[row]:
            seen[row], rows[found] = cell, row
            found += unsigned(1)
    return signed(found)


@no_allocation
def encode_rows(buffer: Array, count: int, channels: Array, memory: Array, out: Array, at: int) -> int:
    """Code `count` rows of a table's buffer into `out` from `at`, and return where they end.

    A row of `channels` is a channel's type, its first element in the buffer, its stride, what to take from it and
    what to multiply it by. The position's x is first. `memory` is `known`, then each further channel's bits as they
    were last seen, then two rows of scratch space.
    """
    floats, integers = buffer.view(np.float64), buffer.view(np.int64)
    known, rows, new = memory, memory[-1], memory[-2]
    at = _write_varint(out, at, count)
    for channel in range(len(channels) - 1, 0, -1):
        kind, first, stride = int(channels[channel, 0]), int(channels[channel, 1]), int(channels[channel, 2])
        low, scale = channels[channel, 3], channels[channel, 4]
        old, seen = known[CHANNELS + channel - 1], memory[CHANNELS + len(channels) + channel - 2]
        if kind == BOOL:
            unseen = _changed_rows(buffer[first:], stride, count, seen, rows)
        else:
            unseen = _changed_rows(integers[first:], stride, count, seen, rows)
        changes = 0
        for index in span(0, unseen):
            row = unsigned(rows[index])
            if kind == FLOAT:
                whole = _quantise((floats[unsigned(first + signed(row) * stride)] - low) * scale)
            else:
                whole = seen[row] if low == 0 and scale == 1 else _quantise((seen[row] - low) * scale)
            rows[unsigned(changes)], new[unsigned(changes)] = row, whole
            changes += whole != old[row]
        at, previous = _write_varint(out, at, changes), 0
        for change in span(0, changes):
            row = unsigned(rows[change])
            at = _write_varint(out, _write_varint(out, at, signed(row) - previous), new[change] - old[row])
            old[row], previous = new[change], signed(row)
            if channel == 1:
                known[STEP, row] = MISSING
    return _encode_positions(floats[int(channels[0, 1]) :], channels[0, 4], count, memory, out, at)


@no_allocation
def count_rows(coded: Array, at: int) -> int:
    """How many rows are coded at `at`, or -1 if the bytes that remain could not hold them."""
    count, at = _read_varint(coded, at)
    return count if 0 <= count <= len(coded) - at else -1


@no_allocation
def decode_rows(coded: Array, at: int, known: Array) -> int:
    """Bring `known`, which must have room for the rows, up to date. Return where they end, or -1 if damaged."""
    count, at = _read_varint(coded, at)
    for channel in range(len(known) - 1, CHANNELS - 1, -1):
        changes, at = _read_varint(coded, at)
        if not 0 <= changes <= count:
            return -1
        row = 0
        for _ in range(changes):
            gap, at = _read_varint(coded, at)
            change, at = _read_varint(coded, at)
            if not 0 <= gap < count - row:
                return -1
            row += gap
            known[channel, row] += change
            if channel == CHANNELS:
                known[STEP, row] = MISSING
    codes, at = coded[at : at + count], at + count
    if at > len(coded):
        return -1
    for row in range(count):
        off_x, off_y = signed(codes[row]) // 15 - 7, signed(codes[row]) % 15 - 7
        if codes[row] == ESCAPE:
            off_x, at = _read_varint(coded, at)
            off_y, at = _read_varint(coded, at)
        is_new = known[STEP, row] == MISSING
        for axis, off in enumerate((off_x, off_y)):
            coordinate, step = known[POSITION + axis], known[STEP + axis]
            _advance(coordinate, step, row, _predicted(coordinate, step, row, is_new) + off, is_new)
    return at if at <= len(coded) else -1
