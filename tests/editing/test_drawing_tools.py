"""Each tool turns a stroke into settings that load, and mean what was drawn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim import Stroke, mazes
from ecosim.live import control_run
from ecosim.protocols.controls import UseTool

BOX, DISC, WALL = {"rect": [100, 290, 400, 20]}, {"circle": [60, 60, 30]}, {"segment": [400, 400, 500, 500]}


def use(world, name, start, end=None, reach=10, overrides=None, mods=()):
    simulation = ecosim.load(world, seed=1, overrides=overrides, mods=mods)
    (edit,) = [edit for tool, edit in simulation.app.tools.items() if tool.name == name]
    return edit(Stroke(start, end or start, reach))


@pytest.mark.parametrize(
    ("tool", "start", "end", "obstacles"),
    [
        ("wall", (3.3, 101.2), (596.1, 99.1), [BOX, DISC, WALL, {"segment": [0, 100, 600, 100]}]),
        ("box", (251.9, 198.7), (149.2, 161), [BOX, DISC, WALL, {"rect": [150, 160, 100, 40]}]),
        ("disc", (201, 199), (231, 239), [BOX, DISC, WALL, {"circle": [200, 200, 50]}]),
        ("move", (300, 300), (311, 249), [{"rect": [110, 240, 400, 20]}, DISC, WALL]),
        ("move", (453, 447), (403, 447), [BOX, DISC, {"segment": [350, 400, 450, 500]}]),
        ("erase", (60, 97), None, [BOX, WALL]),
        ("erase", (490, 410), None, None),
        ("move", (200, 200), (250, 250), None),
        *[(tool, (200, 200), (201, 201), None) for tool in ("wall", "box", "disc")],
    ],
)
def test_obstacles(tool, start, end, obstacles):
    changes = use("dots", tool, start, end, overrides={"course.obstacles": [BOX, DISC, WALL]})
    assert repr(changes) == repr({"course.obstacles": obstacles} if obstacles else {})


def test_the_start_and_the_goal_are_dragged_and_stay_in_the_arena():
    assert use("dots", "move", (304, 47), (101.7, 88)) == {"course.goal": [100, 90]}
    assert use("dots", "move", (300, 570), (-50, 700)) == {"course.start": [0, 600]}


def test_the_first_wall_switches_walls_on_unless_they_are_switched_off():
    changes = use("forage", "wall", (10.1, 5.4), (10.2, 30), reach=1)
    assert changes == {"walls.obstacles": [{"segment": [10, 5.5, 10, 30]}]}
    assert ecosim.load("forage", overrides=changes).world.walls is not None
    assert "wall" not in [tool.name for tool in ecosim.load("forage", overrides={"walls": False}).app.tools]


def test_regions():
    narrow = {"regions.areas.west.rect": [0, 0, 20, 20]}

    def drawn(tool, start, end=None):
        changes = use("split", tool, start, end, reach=1, overrides=narrow)
        areas = ecosim.load("split", overrides=narrow | changes).resolved()["regions"]["areas"]
        assert areas.pop("east")["rect"] == [50, 0, 50, 50]
        return {name: area["rect"] for name, area in areas.items()}

    assert drawn("region", (40.2, 60), (29.8, 30.4)) == {"west": [0, 0, 20, 20], "region1": [30, 30, 10, 20]}
    assert drawn("move region", (5, 5), (10.2, 99)) == {"west": [5, 30, 20, 20]}
    assert drawn("resize region", (19.5, 10), (30, 12)) == {"west": [0, 0, 30, 20]}
    assert drawn("resize region", (19.5, 19), (30, 12)) == {"west": [0, 0, 30, 12]}
    assert drawn("erase region", (5, 5)) == {}
    assert drawn("erase region", (35, 35)) == {"west": [0, 0, 20, 20]}


THIN = ["+---+---+---+", "| S     |   |", "+   +   +   +", "|         G |", "+---+---+---+"]
BLOCKS = ["SOX", "OOO", "OOF"]


@pytest.mark.parametrize(
    ("rows", "tool", "start", "end", "changed"),
    [
        (THIN, "toggle", (0.5, 0.9), None, {2: "+---+   +   +"}),
        (THIN, "toggle", (2.1, 0.5), None, {1: "| S         |"}),
        (THIN, "toggle", (0.1, 0.5), None, {}),
        (THIN, "erase", (1.9, 0.95), None, {1: "| S         |"}),
        (THIN, "erase", (1.5, 0.5), None, {}),
        (THIN, "wall", (2.1, 1.2), (-4, 0.9), {2: "+---+---+   +"}),
        (THIN, "wall", (0.9, 0.1), (1.1, 1.8), {1: "| S |   |   |", 3: "|   |     G |"}),
        (THIN, "move", (2.5, 1.5), (2.2, 0.1), {1: "| S     | G |", 3: "|           |"}),
        (THIN, "move", (2.5, 1.5), (9, 9), {}),
        (BLOCKS, "toggle", (1.9, 1.1), None, {1: "OXO"}),
        (BLOCKS, "erase", (2.5, 0.5), None, {0: "SOO"}),
        (BLOCKS, "wall", (1.5, 2.5), (1.4, 1.2), {1: "OXO", 2: "OXF"}),
        (["SOO", "OOF"], "toggle", (1.5, 0.5), None, {0: "SXO"}),
    ],
)
def test_mazes(rows, tool, start, end, changed):
    expected = {"maze.rows": [changed.get(index, row) for index, row in enumerate(rows)]} if changed else {}
    assert use("maze", tool, start, end, 0.2, {"maze.rows": rows}) == expected


def test_a_generated_maze_keeps_its_seed_until_a_wall_changes():
    assert use("maze", "move", (0.5, 15.5), (3.5, 4.5), 0.2) == {"maze.start": [3, 4]}
    rows = use("maze", "toggle", (5.5, 5.9), reach=0.2, overrides={"maze.start": [3, 4]})["maze.rows"]
    drawn, generated = mazes.parse("\n".join(rows), ""), mazes.generate(16, 16, 1, 0.08)
    assert (drawn.start, drawn.goals) == ((3, 4), ((15, 0),))
    assert np.argwhere(drawn.exits != generated.exits).tolist() == [[5, 5], [6, 5]]


@pytest.mark.parametrize(
    ("tool", "end", "reason"),
    [("toggle", None, "start would be inside"), ("move", (2.5, 0.5), "inside a wall"), ("move", (2.5, 2.5), "each")],
)
def test_a_maze_keeps_its_start_free(tool, end, reason):
    with pytest.raises(ecosim.InputError, match=reason):
        use("maze", tool, (0.5, 0.5), end, 0.2, {"maze.rows": BLOCKS})


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 40), st.integers(2, 5), st.integers(0, 99), st.sampled_from([0, 0.5, 1]))
def test_a_written_maze_reads_as_itself(width, height, seed, loops):
    maze = mazes.generate(width, height, seed, loops)
    again = mazes.parse("\n".join(mazes.micromouse_rows(maze)), "")
    assert (again.exits.tolist(), again.start, again.goals) == (maze.exits.tolist(), maze.start, maze.goals)


@pytest.mark.parametrize(
    ("world", "overrides", "warned"),
    [
        ("maze", {}, False),
        ("maze", {"maze.rows": ["SXO", "XOF"]}, True),
        ("maze", {"maze.rows": ["+-+-+", "|S|G|", "+-+-+"]}, True),
        ("dots_sieve", {}, False),
        ("dots", {"course.obstacles": [{"segment": [0, 101, 600, 433]}]}, True),
        ("dots", {"course.obstacles": [{"segment": [0, 101, 594, 433]}]}, False),
        ("dots", {"course.obstacles": [{"circle": [300, 50, 30]}]}, True),
        ("dots", {"course.obstacles": [{"circle": [300, 50, 4]}]}, False),
    ],
)
def test_a_goal_that_is_shut_off_is_warned_of(world, overrides, warned):
    warnings = ecosim.load(world, overrides=overrides).warnings()
    assert ["cannot be reached" in warning for warning in warnings] == [True] * warned


def test_a_mod_joins_a_tool_of_the_same_name_and_gesture():
    def mine(app):
        app.add_tool("erase", "", "brush", lambda stroke: {"dots.step": 7})

    def clashing(app):
        app.add_tool("erase", "", "line", dict)

    assert use("dots", "erase", (300, 300), mods=[mine]) == {"course.obstacles": []}
    assert use("dots", "erase", (30, 30), mods=[mine]) == {"dots.step": 7}
    with pytest.raises(ecosim.InputError, match="'erase' already"):
        ecosim.load("dots", mods=[clashing])


@pytest.mark.parametrize(
    ("world", "uses"),
    [
        ("dots", [("box", (0, 400), (200, 420)), ("move", (300, 50), (100, 50)), ("move", (300, 570), (500, 570))]),
        ("maze", [("move", (15.5, 0.5), (8.5, 8.5)), ("toggle", (5.5, 5.9), (0, 0)), ("wall", (0, 3), (4, 3))]),
        (
            "split",
            [("resize region", (1, 25), (20, 25)), ("region", (0, 0), (9, 9)), ("erase region", (70, 9), (0, 0))],
        ),
    ],
)
def test_the_tools_work_in_a_live_run_that_then_verifies(folder, world, uses):
    with control_run(ecosim.load(world, seed=1)) as controller:
        for tool, start, end in uses:
            controller.advance(10, 60)
            before = controller.branch.simulation.resolved()
            controller.submit(UseTool(tool, Stroke(start, end, 0.2)))
            assert controller.apply_commands() == [] and controller.branch.simulation.resolved() != before
        controller.advance(10, 60)
        controller.save(folder / "run.ecosim")
    assert ecosim.verify("run.ecosim") is None
