import numpy as np
import pytest

from ecosim.common.errors import InputError
from ecosim.mazes import generate
from tools.checks.oracles import fewest_moves


def openings(maze):
    return int(np.bitwise_count(maze.exits).sum()) // 2


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 6), (6, 1), (2, 2), (9, 5)])
def test_there_is_one_route_between_any_two_cells(width, height):
    for seed in (0, 1, -1, 2**70):
        maze = generate(width, height, seed)
        assert (maze.start, maze.goals) == ((0, height - 1), ((width - 1, 0),))
        assert all(fewest_moves(maze.exits, maze.start, [cell]) is not None for cell in np.ndindex(width, height))
        assert openings(maze) == width * height - 1


@pytest.mark.parametrize("loops", [0.1, 0.5, 1.0])
def test_loops_knock_out_that_fraction_of_the_inner_walls(loops):
    perfect, looped = generate(21, 11, 3), generate(21, 11, 3, loops)
    assert (perfect.exits & looped.exits == perfect.exits).all()
    assert openings(looped) - openings(perfect) == 200 * loops


def test_the_seed_alone_decides_the_maze():
    assert len({generate(8, 8, seed).exits.tobytes() for seed in range(20)}) == 20
    assert generate(4, 3, 1, 0.3).exits.tolist() == [[10, 14, 12, 6], [3, 11, 12, 7], [1, 9, 12, 5]]


@pytest.mark.parametrize("arguments", [(0, 5, 1), (5, 2049, 1), (5, 5, 1, -0.1), (5, 5, 1, 1.1), (5, 5, 1, np.nan)])
def test_a_size_or_share_out_of_range_is_refused(arguments):
    with pytest.raises(InputError, match="must be"):
        generate(*arguments)
