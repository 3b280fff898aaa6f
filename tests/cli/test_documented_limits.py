"""The limits of docs/reference/limits.md. tools/checks/limits.py also runs the largest jobs."""

import re

import numpy as np
import pytest

from ecosim.kernels import walls
from tests.support.paths import ROOT
from tools.checks.limit_cases import CASES
from tools.fuzzing.cases import INTERNAL

PAGE = (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8").partition("## Checks")[0]
# Merely asking for these takes seconds.
SLOW = ("entities", "file", "maze file", "walls")


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.refused and case.name not in SLOW], ids=lambda c: c.name
)
def test_just_above_a_limit_is_refused(cli, case):
    refused = cli(*case.command(case.limit + 1))
    assert refused.code == 2 and not INTERNAL.search(refused.err), refused.err


def test_the_page_has_every_case():
    named = re.findall(r"`([a-z ]+)`", " ".join(re.findall(r"\|([^|]*)\|$", PAGE, re.MULTILINE)))
    assert sorted(named) == sorted(case.name for case in CASES)


def test_many_large_obstacles_are_listed_in_bounded_memory():
    shapes = np.tile([10.0, 10, 990, 990, 0, 1], (8_000, 1))
    grid = walls.index_walls(shapes, 1000.0, 1000.0)
    assert len(grid[2]) < 1.2 * walls.MAX_COVERED_CELLS
    assert walls.touching_walls(grid, np.array([[5.0, 5], [11, 11]]), np.zeros(2)).tolist() == [False, True]
