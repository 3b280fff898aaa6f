"""Coding a table's drawn columns as their changes since the last tick. See docs/replay-format.md.

`known` holds what a decoder knows of each row, as integers: its last step along x and y, its x and y, and then
each further channel, the first of which is the id.
"""

import numpy as np

from ecosim.kernels.compiler import Array, in_place, signed, span, subroutine, unsigned

STEP, PLACE, CHANNELS = 0, 2, 4
FLOAT, INTEGER, BOOL = range(3)
# What stands for NaN and for anything too large to draw.
MISSING = 1 << 40
ESCAPE = 255
# What an encoder has seen of a row that it has not coded yet: as a float, a NaN that no arithmetic gives.
UNSEEN = -0xBAD5EED
# The most bytes that one row can take for its position, and for each further channel.
POSITION_BYTES, CHANNEL_BYTES = 21, 15
# So many rows are compared at once.
BLOCK = 16


@subroutine
def _put(out: Array, at: int, number: int) -> int:
    """Write a signed number, seven bits to a byte, and return where the next goes."""
    bits = unsigned((number << 1) ^ (number >> 63))
    while bits >= 128:
        out[at] = (bits & unsigned(127)) | unsigned(128)
        bits >>= unsigned(7)
        at += 1
    out[at] = bits
    return at + 1


@subroutine
def _take(coded: Array, at: int) -> tuple[int, int]:
    """Read what `_put` wrote. Past the end it gives 0, and a place that is past the end too."""
    bits, shift = unsigned(0), unsigned(0)
    while at < len(coded) and shift < 64:
        bits |= unsigned(coded[at] & 127) << shift
        shift += unsigned(7)
        at += 1
        if coded[at - 1] < 128:
            return int(signed(bits >> unsigned(1)) ^ -signed(bits & unsigned(1))), at
    return 0, len(coded) + 1


@subroutine
def _whole(value: float) -> int:
    return int(np.rint(value if abs(value) < MISSING else float(MISSING)))


@subroutine
def _advance(known: Array, row: int, x: int, y: int, is_new: bool) -> None:
    known[STEP, row] = 0 if is_new else x - known[PLACE, row]
    known[STEP + 1, row] = 0 if is_new else y - known[PLACE + 1, row]
    known[PLACE, row], known[PLACE + 1, row] = x, y


@subroutine
def _unseen(cells: Array, stride: int, count: int, seen: Array, rows: Array) -> int:
    """List the rows whose bits are not as they were last seen. Most rows stay the same for many ticks."""
    found, blocks = unsigned(0), count // BLOCK if stride == 1 else 0
    for block in span(0, blocks):
        first, differences = block * unsigned(BLOCK), 0
        for offset in span(0, BLOCK):
            differences |= cells[first + offset] ^ seen[first + offset]
        if differences:
            for offset in span(0, BLOCK):
                row = rows[found] = first + offset
                found += unsigned(cells[row] != seen[row])
                seen[row] = cells[row]
    for row in span(blocks * BLOCK, count):
        cell = cells[signed(row) * stride]
        if cell != seen[row]:
            seen[row], rows[found] = cell, row
            found += unsigned(1)
    return signed(found)


@in_place
def encode_rows(buffer: Array, count: int, channels: Array, memory: Array, out: Array, at: int) -> int:
    """Code `count` rows of a table's buffer into `out` from `at`, and return where they end.

    A row of `channels` is a channel's type, its first element in the buffer, its stride, what to take from it and
    what to multiply it by. The position's x is first. `memory` is `known`, then each further channel's bits as they
    were last seen, then two rows of scratch space.
    """
    floats, integers = buffer.view(np.float64), buffer.view(np.int64)
    known, rows, new = memory, memory[-1], memory[-2]
    at = _put(out, at, count)
    for channel in range(len(channels) - 1, 0, -1):
        kind, first, stride = int(channels[channel, 0]), int(channels[channel, 1]), int(channels[channel, 2])
        low, scale = channels[channel, 3], channels[channel, 4]
        old, seen = known[CHANNELS + channel - 1], memory[CHANNELS + len(channels) + channel - 2]
        if kind == BOOL:
            unseen = _unseen(buffer[first:], stride, count, seen, rows)
        else:
            unseen = _unseen(integers[first:], stride, count, seen, rows)
        changes = 0
        for row in rows[:unseen]:
            if kind == FLOAT:
                whole = _whole((floats[first + row * stride] - low) * scale)
            else:
                whole = seen[row] if low == 0 and scale == 1 else _whole((seen[row] - low) * scale)
            rows[changes], new[changes] = row, whole
            changes += whole != old[row]
        at, previous = _put(out, at, changes), 0
        for change in range(changes):
            row = rows[change]
            at = _put(out, _put(out, at, row - previous), new[change] - old[row])
            old[row], previous = new[change], row
            if channel == 1:
                known[STEP, row] = MISSING
    codes, at = out[at : at + count], at + count
    position, scale = floats[int(channels[0, 1]) :], channels[0, 4]
    escapes = unsigned(0)
    for row in span(0, count):
        x, y = _whole(position[2 * signed(row)] * scale), _whole(position[2 * signed(row) + 1] * scale)
        is_new = known[STEP, row] == MISSING
        off_x = x - known[PLACE, row] - (0 if is_new else known[STEP, row])
        off_y = y - known[PLACE + 1, row] - (0 if is_new else known[STEP + 1, row])
        _advance(known, row, x, y, is_new)
        # Which rows escape cannot be predicted, so they are listed without a branch.
        far = (abs(off_x) > 7) | (abs(off_y) > 7)
        codes[row], rows[escapes], new[escapes] = ((off_x + 7) * 15 + off_y + 7) | (ESCAPE * far), off_x, off_y
        escapes += unsigned(far)
    for escape in span(0, escapes):
        at = _put(out, _put(out, at, rows[escape]), new[escape])
    return at


@in_place
def count_rows(coded: Array, at: int) -> int:
    """How many rows are coded at `at`, or -1 if the bytes that remain could not hold them."""
    count, at = _take(coded, at)
    return count if 0 <= count <= len(coded) - at else -1


@in_place
def decode_rows(coded: Array, at: int, known: Array) -> int:
    """Bring `known`, which must have room for the rows, up to date. Return where they end, or -1 if damaged."""
    count, at = _take(coded, at)
    for channel in range(len(known) - 1, CHANNELS - 1, -1):
        changes, at = _take(coded, at)
        if not 0 <= changes <= count:
            return -1
        row = 0
        for _ in range(changes):
            gap, at = _take(coded, at)
            change, at = _take(coded, at)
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
            off_x, at = _take(coded, at)
            off_y, at = _take(coded, at)
        is_new = known[STEP, row] == MISSING
        x = known[PLACE, row] + off_x + (0 if is_new else known[STEP, row])
        y = known[PLACE + 1, row] + off_y + (0 if is_new else known[STEP + 1, row])
        _advance(known, row, x, y, is_new)
    return at if at <= len(coded) else -1
