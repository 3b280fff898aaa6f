"""Maze files of every format, written from mazes that are known."""

from pathlib import Path
from random import Random

import numpy as np

import ecosim
from ecosim.files.text import read_text
from ecosim.mazes import DOWN, LEFT, RIGHT, UP, Maze, WallList, generate, parse
from ecosim.mazes.maze import exits_around
from tools.fuzzing.cases import Case
from tools.fuzzing.spoiling import SCRAPS, spoil_text

FORMATS = ("letters", "micromouse", "moving_ai", "wall_list")
TITLES = ("My maze", "# 10x10", "Contest of 2019, final round", "Labyrinthe d'été")


def drawn(style: str, rng: Random) -> Maze | WallList:
    width, height = rng.randint(3, 9), rng.randint(3, 9)
    if style == "wall_list":
        points = [[rng.randint(0, 400) / rng.choice([1, 1, 4]) for _ in range(4)] for _ in range(width + 1)]
        return WallList(np.array(points[1:]), (points[0][0], points[0][1]), (points[0][2], points[0][3]))
    start, *goals = rng.sample([(x, y) for y in range(height) for x in range(width)], rng.randint(2, 4))
    goals.sort(key=lambda cell: cell[::-1])
    if style == "micromouse":
        maze = generate(width, height, rng.randrange(2**32), rng.random())
        return Maze(maze.exits, maze.solid, start, tuple(goals))
    solid = np.array([[rng.random() < 0.3 for _ in range(width)] for _ in range(height)])
    for x, y in (start, *goals):
        solid[y, x] = False
    return Maze(exits_around(solid), solid, *((start, tuple(goals)) if style == "letters" else (None, ())))


def written(maze: Maze | WallList, style: str, rng: Random) -> list[str]:
    if isinstance(maze, WallList):
        rows = [[len(maze.segments)], maze.start, [0], maze.goal, *maze.segments.tolist()]
        return [" ".join(map(str, row)) for row in rows]
    height, width = maze.exits.shape
    cells = np.where(maze.solid, "X", "O")
    for (x, y), mark in [*((goal, "F") for goal in maze.goals), *[(maze.start, "S")] * bool(maze.start)]:
        cells[y, x] = mark
    if style == "letters":
        return [*map(rng.choice(["", "", " ", ",", ";", "\t"]).join, cells)]
    if style == "moving_ai":
        rows = ["".join(rng.choice("@OTW" if cell else "...GS") for cell in row) for row in maze.solid]
        return ["type octile", f"height {height}", f"width {width}", "map", *rows]
    post, inner = rng.choice("o+."), rng.randint(1, 3)
    lines = [post + ("-" * inner + post) * width]
    for marks, exits in zip(cells, maze.exits, strict=True):
        insides = [{"O": "", "F": "G"}.get(mark, mark).center(inner) for mark in marks]
        lines.append("|" + "".join(each + "| "[bool(way & RIGHT)] for each, way in zip(insides, exits, strict=True)))
        lines.append(post + "".join("- "[bool(way & DOWN)] * inner + post for way in exits))
    return lines


def as_people_save(lines: list[str], rng: Random) -> bytes:
    indent, case = rng.choice(["", "", "  ", "\t"]), rng.choice([str, str, str.lower, str.upper])
    lines = [indent + case(line) + rng.choice(["", "", " ", " \t"]) for line in lines]
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randint(0, len(lines)), rng.choice(["", " "]))
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines + [""] * rng.randrange(2))
    return text.encode(rng.choice(["utf-8", "utf-8-sig"]))


def differences(one: Maze | WallList, other: Maze | WallList) -> float:
    """How many walls, cells or numbers differ. A start and the goals count as one each."""
    if isinstance(one, WallList) and isinstance(other, WallList) and one.segments.shape == other.segments.shape:
        return (
            (one.segments != other.segments).any(axis=1).sum() + (one.start != other.start) + (one.goal != other.goal)
        )
    if not (isinstance(one, Maze) and isinstance(other, Maze) and one.exits.shape == other.exits.shape):
        return np.inf
    walls = (one.solid != other.solid).sum() or ((one.exits ^ other.exits) & (DOWN | RIGHT) != 0).sum()
    return walls + (one.start != other.start) + (one.goals != other.goals)


class Mazes:
    """A tidy or untidy file must give its maze, and one wrong character can change only what it stands for."""

    def make(self, rng: Random) -> Case:
        maze = drawn(style := rng.choice(FORMATS), rng)
        lines, way, play = written(maze, style, rng), rng.random(), rng.random() < 0.03
        if way < 0.1:
            return Case("maze.txt", as_people_save(lines, rng), (maze, 0, True, play))
        if way < 0.15:
            return Case("maze.txt", as_people_save([rng.choice(TITLES), *lines], rng), (maze, 0, False, play))
        if way < 0.4:
            line = lines[row := rng.randrange(len(lines))]
            at, typo = rng.randrange(len(line)), rng.choice([each for each in SCRAPS if each not in "\r\n"])
            lines[row] = line[:at] + rng.choice([typo[0].strip("\n"), ""]) + line[at + rng.randrange(2) :]
            return Case("maze.txt", "\n".join(lines).encode(), (maze, 2, False, play))
        if way < 0.45:
            lines += written(drawn(other := rng.choice(FORMATS), rng), other, rng)
        return Case("maze.txt", spoil_text("\n".join(lines), rng), (maze, np.inf, False, play))

    def check(self, case: Case) -> None:
        original, most_differences, sound, play = case.known
        try:
            maze = parse(read_text(Path(case.name)), case.name)
        except ecosim.InputError as error:
            assert not sound, f"a sound file was refused: {error}"
            assert str(error).startswith(f"{case.name}: "), f"the message names no file: {error}"
            raise
        assert differences(maze, original) <= most_differences, "it was read as another maze"
        style = "wall_list"
        if isinstance(maze, Maze):
            _check_exits(maze)
            style = "letters" if np.array_equal(maze.exits, exits_around(maze.solid)) else "micromouse"
        if not (isinstance(maze, Maze) and maze.start in maze.goals):
            again = parse("\n".join(written(maze, style, Random(0))), "the maze, written again")
            assert differences(maze, again) == 0, "it does not survive a round trip"
        for world, key in (("dots", "course.file"), ("maze", "maze.file")) if play else ():
            ecosim.load(world, seed=1, overrides={key: case.name, "evolve.population": 4}, threads=1).run(20).summary()


def _check_exits(maze: Maze) -> None:
    """Kernels follow the exits with no check of their own."""
    exits = np.pad(maze.exits, 1)
    assert np.array_equal(exits[:-1] & DOWN > 0, exits[1:] & UP > 0), "a way up or down has only one side"
    assert np.array_equal(exits[:, :-1] & RIGHT > 0, exits[:, 1:] & LEFT > 0), "a way across has only one side"
    assert not maze.exits[maze.solid].any(), "a wall has an exit"
    assert not any(maze.solid[y, x] for x, y in [*maze.goals, *[maze.start] * bool(maze.start)]), "a mark is in a wall"
    assert np.isfinite(maze.wall_shapes()).all()
