"""Reading mazes in each of the file formats."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ecosim.common.errors import InputError
from ecosim.files.text import read_text
from ecosim.mazes import DOWN, LEFT, RIGHT, UP, Maze, WallList, generate, parse
from tools.checks.oracles import fewest_moves

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
DIRECTIONS = {UP: (0, -1), DOWN: (0, 1), LEFT: (-1, 0), RIGHT: (1, 0)}

GRID = "XXXXX\nXSOXF\nXXOOO\n"
MOUSE = "o---o---o---o\n|     G |   |\no   o---o   o\n| S         |\no---o---o---o\n"
MAP = "type octile\nheight 2\nwidth 4\nmap\n.G@T\nS.OW\n"
WALLS = "# walls\n2\n1 2.5\n90\n8 9  # goal\n\n0 0 10 0\n-1 5 1e1 5.5\n"
SAMPLES = [GRID, MOUSE, MAP, WALLS]

solids = arrays(np.bool_, st.tuples(st.integers(1, 7), st.integers(1, 7)))
thin_mazes = st.builds(generate, st.integers(1, 7), st.integers(1, 7), st.integers(0, 99), st.floats(0, 1))


def contents(maze):
    return {name: np.asarray(value).tolist() for name, value in vars(maze).items()}


def neighbours(solid):
    for y, x in np.argwhere(~solid):
        for bit, (dx, dy) in DIRECTIONS.items():
            if 0 <= x + dx < solid.shape[1] and 0 <= y + dy < solid.shape[0] and not solid[y + dy, x + dx]:
                yield x, y, bit, dx, dy


def slow_exits(solid):
    exits = np.zeros(solid.shape, int)
    for x, y, bit, _, _ in neighbours(solid):
        exits[y, x] += bit
    return exits.tolist()


def grid_text(solid, between=""):
    return "\n".join(between.join("X" if cell else "O" for cell in row) for row in solid)


def mouse_text(maze, post="o", dashes=3):
    lines = []
    for row in maze.exits:
        lines.append(post + "".join((" " if cell & UP else "-") * dashes + post for cell in row))
        lines.append("|" + "".join(" " * dashes + (" " if cell & RIGHT else "|") for cell in row))
    return "\n".join([*lines, lines[0]])


def test_a_letter_grid():
    maze = parse(GRID, "m")
    assert (maze.exits.dtype, maze.solid.dtype) == (np.uint8, np.bool_)
    assert maze.exits.tolist() == [[0, 0, 0, 0, 0], [0, 8, 6, 0, 2], [0, 0, 9, 12, 5]]
    assert (maze.start, maze.goals) == ((1, 1), ((4, 1),))


def test_micromouse_text():
    maze = parse(MOUSE, "m")
    assert maze.exits.tolist() == [[10, 4, 2], [9, 12, 5]]
    assert (maze.start, maze.goals, maze.solid.any()) == ((0, 1), ((1, 0),), False)


def test_a_moving_ai_map_has_no_start_or_goal():
    maze = parse(MAP, "m")
    assert maze.solid.tolist() == [[False, False, True, True]] * 2
    assert (maze.start, maze.goals) == (None, ())


def test_a_wall_list():
    assert contents(parse(WALLS, "m")) == {
        "segments": [[0, 0, 10, 0], [-1, 5, 10, 5.5]],
        "start": [1, 2.5],
        "goal": [8, 9],
        "heading": 90,
    }
    assert parse("0\n1 1\n0\n2 2", "m").segments.shape == (0, 4)


def test_unmarked_micromouse_text_runs_from_the_corner_to_the_centre():
    even, odd = (parse(mouse_text(generate(side, side, 1)), "m") for side in (4, 5))
    assert (even.start, even.goals) == ((0, 3), ((1, 1), (2, 1), (1, 2), (2, 2)))
    assert (odd.start, odd.goals) == ((0, 4), ((2, 2),))


def test_a_missing_post_or_a_gap_in_the_border_changes_nothing():
    text = "o   o---o---o\n      G |   |\no    ---o   o\n| S          \no-------o---o\n"
    assert contents(parse(text, "m")) == contents(parse(MOUSE, "m"))


@pytest.mark.parametrize("text", SAMPLES, ids=["grid", "micromouse", "map", "walls"])
def test_files_as_people_save_them(text):
    titles = ["Maze 1", "My maze\n-------", "10x10", "# Box of foxes", "Final, 2024.\n", "Size 5", "Map", "Größe | 2"]
    variants = [
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace("\n", " \t\n"),
        text.replace("\n", "\n\n"),
        "\ufeff" + text.rstrip(),
        "\n  " + text.replace("\n", "\n  "),
        text.lower(),
        text.upper(),
        *(f"{title}\n{text}" for title in titles),
    ]
    for variant in variants:
        assert contents(parse(variant, "m")) == contents(parse(text, "m")), variant


@quick
@given(solids, st.sampled_from(["", " ", ",", ", ", "\t", ";"]))
def test_solid_cells_survive_a_round_trip(solid, between):
    rows = grid_text(solid).replace("X", "@").replace("O", ".")
    for text in (grid_text(solid, between), "type octile\nheight {}\nwidth {}\nmap\n".format(*solid.shape) + rows):
        expected = {"exits": slow_exits(solid), "solid": solid.tolist(), "start": None, "goals": []}
        assert contents(parse(text, "m")) == expected


@quick
@given(thin_mazes, st.sampled_from("o+."), st.integers(1, 4))
def test_thin_walls_survive_a_round_trip(maze, post, dashes):
    assert parse(mouse_text(maze, post, dashes), "m").exits.tolist() == maze.exits.tolist()


@quick
@given(st.lists(st.lists(st.floats(-1e6, 1e6), min_size=4, max_size=4), max_size=4))
def test_wall_lists_survive_a_round_trip(walls):
    text = f"{len(walls)}\n1 2\n0\n3 4\n" + "\n".join(" ".join(map(repr, wall)) for wall in walls)
    assert parse(text, "m").segments.tolist() == walls


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (" \n", 1, "empty"),
        ("\nhello\nworld", 2, "does not begin"),
        ("title\n\n" + GRID + "XXXX", 6, "4 cells"),
        (GRID + "the end", 4, "column 1"),
        (GRID + "XXSXX", 4, "second start"),
        ("XXXXX <- top\n" + GRID, 1, "title"),
        ("#####\n" + GRID, 1, "title"),
        ("S0000\nXXXXF", 1, "column 2"),
        ("S,,O\nO,,F", 1, "empty"),
        ("S OO\nOO F", 1, "only some"),
        (MOUSE.replace("| S         |", "| S     |"), 4, "columns 1 to 9"),
        (MOUSE.replace("o   o---o   o", "o   o- -o   o"), 3, "3 dashes"),
        (MOUSE.replace("G |", "G| "), 2, "column 8"),
        (MOUSE.replace("G", "S"), 4, "second start"),
        (MOUSE.replace("o   o---o   o\n", "|   |       |\n"), 3, "posts is missing"),
        (MOUSE[14:], 1, "top row"),
        (MOUSE[:-14], 4, "bottom row"),
        (MOUSE + MOUSE, 6, "place for"),
        (MAP + "....", 7, "3 rows"),
        (MAP[:-5], 5, "1 row,"),
        (MAP[:-2], 6, "3 cells"),
        (MAP.replace("W\n", "?\n"), 6, "column 4"),
        (MAP.replace("map\n", ""), 3, "'map'"),
        (MAP.replace("height 2", "height two"), 4, "height 32"),
        ("width 9\n" + MAP, 4, "twice"),
        (WALLS + "1 1 2 2", 2, "the list has 3"),
        (WALLS.replace("5.5", "nan"), 8, "x1 y1 x2 y2"),
        (WALLS.replace("5.5", "1e999"), 8, "out of range"),
        (WALLS.replace("\n2\n", "\ntwo\n"), 3, "number of walls"),
        ("1\n2 3\n0", 3, "without the goal"),
        (WALLS.replace("\n2\n", "\n100001\n"), 2, "100,000"),
        (MAP.replace("height 2", "height 99999999999"), 4, "limit"),
        ("O" * 2049, 1, "limit"),
        ("O\n" * 2049, 2049, "limit"),
        ("+-" * 2049 + "+", 1, "limit"),
        ("\n" * 500_000 + "O", 500_001, "limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(InputError, match=f"^my.txt: line {line}: .*{re.escape(cause)}"):
        parse(text, "my.txt")


def test_the_largest_side_is_accepted():
    assert parse("O" * 2048, "m").exits.shape == (1, 2048)
    assert parse("O\n" * 2048, "m").exits.shape == (2048, 1)


@pytest.mark.parametrize("text", [GRID, "SO\nOF", "S O X\nO O F", MOUSE, "+-+-+\n|   |\n+-+-+"])
def test_a_mistyped_first_row_is_never_taken_for_a_title(text):
    for at in range(text.index("\n")):
        for typo in "q0#é":
            for mistyped in (text[:at] + typo + text[at + 1 :], text[:at] + typo + text[at:]):
                with pytest.raises(InputError, match="line 1:"):
                    parse(mistyped, "m")


junk = st.text('XOSFG@.o+-| ,;#019e\n\r\t"é\u017f\x00\x1c', max_size=8) | st.text(max_size=4)


@settings(quick, max_examples=400)
@given(st.sampled_from(["", *SAMPLES]), st.lists(st.tuples(st.integers(0, 70), st.integers(0, 9), junk), max_size=3))
def test_junk_gives_a_maze_or_an_input_error(text, edits):
    for at, length, inserted in edits:
        text = text[:at] + inserted + text[at + length :]
    try:
        maze = parse(text, "m")
    except InputError as error:
        assert re.match(r"m: line \d+: ", str(error))
    else:
        assert isinstance(maze, WallList) or (maze.exits.size and maze.exits.shape == maze.solid.shape)


@quick
@given(solids)
def test_rectangles_cover_each_solid_cell_once(solid):
    covered = np.zeros(solid.shape, int)
    for x1, y1, x2, y2, radius, box in parse(grid_text(solid), "m").wall_shapes().astype(int):
        covered[y1:y2, x1:x2] += box
        assert (radius, box) == (0, solid.any())
    assert (covered == solid).all()


def test_a_block_of_solid_cells_is_one_rectangle():
    assert parse("SXX\nOXX\nOOF", "m").wall_shapes().tolist() == [[1, 0, 3, 2, 0, 1]]


@quick
@given(thin_mazes)
def test_segments_are_the_closed_sides_joined_up(maze):
    closed = set()
    for (y, x), cell in np.ndenumerate(maze.exits):
        closed |= {(x + 0.5 + dx / 2, y + 0.5 + dy / 2) for bit, (dx, dy) in DIRECTIONS.items() if not cell & bit}
    shapes = maze.wall_shapes()
    middles = [(x + 0.5, y1) for x1, y1, x2, *_ in shapes for x in np.arange(x1, x2)]
    middles += [(x1, y + 0.5) for x1, y1, _, y2, *_ in shapes for y in np.arange(y1, y2)]
    assert sorted(middles) == sorted(closed)
    assert not shapes[:, 4:].any()
    beginnings = {(x1, y1, x1 == x2) for x1, y1, x2, *_ in shapes}
    assert not beginnings & {(x2, y2, x1 == x2) for x1, _, x2, y2, *_ in shapes}


FEWEST_MOVES = {
    "alljapan-045-2024-exp-fin": 62,
    "apec2018": 86,
    "apec2025": 104,
    "uk2010follower": 36,
    "uk2024-megacon-c-14x14": 54,
    "uk2025-minos": 90,
    "japan2008hes": 60,
    "japan2016hef": 132,
    "japan2024hef": 146,
    "taiwan2013hef": 176,
    "noloop2": 56,
    "test-zigzag-a": 72,
    "001": None,
    "maze-train-10x5-a": None,
}


def read(path):
    return parse(read_text(path), path.name)


@pytest.mark.parametrize("name", FEWEST_MOVES)
def test_contest_mazes_have_their_known_shortest_routes(public_data, name):
    maze = read(public_data / "micromouse" / f"{name}.txt")
    assert fewest_moves(maze.exits, maze.start, maze.goals) == FEWEST_MOVES[name]


def test_public_maps_agree_with_their_scenarios(public_data):
    maps = {path.name: read(path) for path in (public_data / "movingai").glob("*.map")}
    assert all(isinstance(each, Maze) and each.solid.any() for each in maps.values())
    for line in read_text(public_data / "movingai" / "random-32-32-10-random-1.scen").splitlines()[1:60]:
        _, name, _, _, *ends, eight_way = line.split()
        x, y, goal_x, goal_y = map(int, ends)
        moves = fewest_moves(maps[name].exits, (x, y), [(goal_x, goal_y)])
        assert float(eight_way) - 1e-6 <= moves <= float(eight_way) * 2**0.5 + 1e-6


def test_public_wall_lists(public_data):
    for name, goal in [("medium", (270, 100)), ("hard", (31, 20))]:
        course = read(public_data / "lehman" / f"{name}_maze.txt")
        assert (course.segments.shape, course.goal) == ((11, 4), goal)
