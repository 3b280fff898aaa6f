"""The rows of a replay's frames decode to what was coded."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.kernels import delta_coding

NUMBERS = st.floats(-99, 99) | st.floats()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.tuples(NUMBERS, NUMBERS, st.integers(1, 3) | st.just(2**60), NUMBERS), max_size=4)))
def test_rows_decode_to_their_rounded_values(ticks):
    def rounded(value):
        return round(value) if abs(value) < delta_coding.MISSING else delta_coding.MISSING

    channels = np.array(
        [(delta_coding.FLOAT, 0, 2, 0, 64), (delta_coding.INTEGER, 8, 1, 0, 1), (delta_coding.FLOAT, 12, 1, 3, 2)],
        float,
    )
    memory, known, out = np.zeros((10, 4), np.int64), np.zeros((6, 4), np.int64), np.empty(999, np.uint8)
    memory[6:] = delta_coding.UNSEEN
    for rows in ticks:
        cells = np.zeros(16)
        for row, (x, y, entity, value) in enumerate(rows):
            cells[2 * row : 2 * row + 2], cells.view(np.int64)[8 + row], cells[12 + row] = (x, y), entity, value
        end = delta_coding.encode_rows(cells.view(np.uint8), len(rows), channels, memory, out, 0)
        coded = np.frombuffer(out[:end].tobytes(), np.uint8)
        assert (delta_coding.count_rows(coded, 0), delta_coding.decode_rows(coded[:-1], 0, known.copy())) == (
            len(rows),
            -1,
        )
        assert delta_coding.decode_rows(coded, 0, known) == end
        expected = [[rounded(x * 64), rounded(y * 64), entity, rounded((v - 3) * 2)] for x, y, entity, v in rows]
        assert known[delta_coding.POSITION :, : len(rows)].T.tolist() == expected
