import pytest

import ecosim
from ecosim import mazes
from tools.checks import oracles

GRID = "SOXO\nXOXO\nOOOO\nOXXF\n"
UP, DOWN, LEFT, RIGHT = range(4)
MAP = "type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n"


def solved(path, evaluations, **overrides):
    maze = mazes.parse(path.read_text(), path.name)
    overrides = {"maze.file": path} | {f"maze.{key}": value for key, value in overrides.items()}
    best = ecosim.load("maze", seed=1, overrides=overrides).run(evaluations=evaluations).summary()["best"]
    oracles.check_maze_path(maze.exits, best["path"])
    return maze, best


def test_a_blocked_move_stays_put_and_the_nearest_point_scores(folder):
    (folder / "grid.txt").write_text(GRID)
    alone = {"maze.file": "grid.txt", "evolve.population": 1, "evolve.founders": [[UP, DOWN, RIGHT, DOWN, UP, LEFT]]}
    best = ecosim.load("maze_classic", overrides=alone).run(generations=1).summary()["best"]
    assert best["path"] == [[0, 0], [0, 0], [0, 0], [1, 0], [1, 1], [1, 0], [0, 0]]
    assert best["fitness"] == (2 * 4 - 4) ** 2


def test_the_classic_run_stops_when_one_finishes():
    summary = ecosim.load("maze_classic", seed=2).run().summary()
    assert summary["best"]["path"][-1] == [9, 9]
    assert summary["evaluations"] == summary["first_arrival"] < 50_000


@pytest.mark.parametrize("number", range(4))
def test_the_archive_finds_the_shortest_way_through_a_generated_maze(number):
    maze = mazes.generate(20, 14, number, 0.05)
    overrides = {"maze.size": [20, 14], "maze.seed": number, "maze.loops": 0.05}
    best = ecosim.load("maze", seed=1, overrides=overrides).run(evaluations=30_000).summary()["best"]
    oracles.check_maze_path(maze.exits, best["path"])
    assert tuple(best["path"][-1]) in maze.goals
    assert best["steps"] == oracles.fewest_moves(maze.exits, maze.start, maze.goals)


def test_contest_mazes_are_solved_if_they_can_be(public_data):
    for path in sorted(public_data.glob("micromouse/*.txt")):
        maze, best = solved(path, 40_000)
        assert (best["steps"] if best["reached"] else None) == oracles.fewest_moves(maze.exits, maze.start, maze.goals)


def test_a_moving_ai_map_is_solved(public_data):
    maze, best = solved(public_data / "movingai/maze-32-32-2.map", 30_000, start=[1, 1], goal=[31, 31])
    assert best["steps"] == oracles.fewest_moves(maze.exits, (1, 1), [(31, 31)])


@pytest.mark.parametrize("name", ["medium", "hard"])
def test_dots_solve_the_lehman_mazes(public_data, name):
    path = public_data / f"lehman/{name}_maze.txt"
    walls, simulation = (
        mazes.parse(path.read_text(), name),
        ecosim.load("dots", seed=1, overrides={"course.file": path}),
    )
    best = simulation.run(evaluations=15_000).summary()["best"]
    oracles.check_dot_path(
        simulation.world.size, 5, [{"segment": row} for row in walls.segments.tolist()], best["path"]
    )
    assert best["reached"]
    assert tuple(best["path"][0]) == walls.start


def test_a_maze_is_a_course_for_dots_with_its_own_start_unless_the_user_sets_one(cli, write):
    run = "dots", "--headless", "--json", "--generations", 10, "--set", f"course.file={write('grid.txt', GRID)}"
    best = cli(*run).json["best"]
    solid = [
        {"rect": [30 * x, 30 * y, 30, 30]} for y, row in enumerate(GRID.split()) for x in range(4) if row[x] == "X"
    ]
    oracles.check_dot_path((120, 120), 5, solid, best["path"])
    assert (best["path"][0], best["reached"]) == ([15, 15], True)
    assert cli(*run, "--set", "course.start=[10, 100]").json["best"]["path"][0] == [10, 100]


def test_a_maze_file_is_found_beside_its_world_and_travels_with_the_results(cli, write, folder):
    (folder / "lesson").mkdir()
    (folder / "lesson/grid.txt").write_text(f"My first maze\r\n{GRID.lower()}", encoding="utf-8-sig")
    world = write("lesson/mine.toml", 'extends = "maze_classic"\n[maze]\nfile = "grid.txt"')
    first = cli(world, "--headless", "--json", "--out", "out", "--record", "run.replay").json
    (folder / "lesson/grid.txt").unlink()
    assert first["best"]["path"][-1] == [3, 3]
    assert cli("out/world.toml", "--headless", "--json").json["state_hash"] == first["state_hash"]
    assert cli("replay", "run.replay", "--verify").code == 0


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("SOO\nOO\nOOF\n", [], "line 2"),
        (MAP, [], 'maze.start: the maze has no start; set one with --set "maze.start=[x, y]"'),
        (MAP, ["maze.start=[0, 0]"], "maze.goal: the maze has no goal"),
        (MAP, ["maze.start=[1, 0]", "maze.goal=[2, 0]"], "maze.start: [1, 0] is inside a wall; set one with"),
        (GRID, ["maze.goal=[4, 0]"], "maze.goal: [4, 0] is outside the maze"),
    ],
)
def test_a_bad_maze_is_refused(cli, write, text, settings, message):
    options = [part for each in [f"maze.file={write('bad.txt', text)}", *settings] for part in ("--set", each)]
    outcome = cli("maze", "--headless", *options)
    assert outcome.code == 2
    assert message in outcome.err
