"""Somebody else's world, experiment, replay or folder of results shows nothing of the other files on this machine."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import ecosim
from ecosim.mazes import parse, without_comments
from tests.replay.files import records_of, write_records

SECRET = "hunter2"
GRID, OTHER_GRID = "SOOO\nXXXO\nFOOO\n", "SXFO\nOXXO\nOOOO\n"
MAZES = {
    "grid": f"# {SECRET}\n{SECRET} wrote this\n{GRID}",
    "micromouse": f"{SECRET}\no---o---o\n| S   G |\no---o---o\n",
    "map": f"{SECRET}\ntype octile\n{SECRET}\nheight 1\nwidth 3\nmap\n...\n",
    "walls": f"{SECRET}\n1  # {SECRET}\n# {SECRET}\n10 10\n0\n90 90\n0 50 70 50 #{SECRET}\n",
}
PRIVATE = [
    f"API_TOKEN={SECRET}",
    f"{SECRET}",
    f'{SECRET} = "{SECRET}"',
    f'"{SECRET}.example" = 1',
    f'"food.{SECRET}[0]" = 1',
    f'[{SECRET}]\nuser = "{SECRET}"',
    f"[{SECRET}]\n[{SECRET}]",
    f"a = {{ {SECRET} = 1, {SECRET} = 2 }}",
    f"{SECRET} = {{}}\n{SECRET}.more = 1",
    f"{SECRET} = 2020-01-01",
    f"[{SECRET}]\n{SECRET} = nan",
    f'dt = "{SECRET}"',
    f'dt = "x, but it should {SECRET}"',
    f'size = ["{SECRET}", 1]',
    f'extends = "{SECRET}"',
    f'extends = ["{SECRET}"]',
    f'extends = "forage"\nphysics = "{SECRET}"',
    f'extends = "forage"\n[food]\n{SECRET} = 1',
    f'extends = "forage"\n[food]\n"{SECRET}.key" = 1',
    f'extends = "forage"\n[spawn]\n{SECRET} = "{SECRET}"',
    f'extends = "dots"\nevolve.strategy = "{SECRET}"',
    f"SOO\n{SECRET}\n",
    f"+--+\n{SECRET}\n+--+\n",
    f"{SECRET} +--+--+--+--+--+--+--+\n|  |\n+--+\n",
    f"1\n2 3\n{SECRET}\n",
    f"1e99 # {SECRET}\n",
]
NAMING = {
    "saved founders": 'extends = "forage"\nspawn.organism = { count = 1, saved = "private.txt" }',
    "saved genomes": 'extends = "dots"\nevolve.founders = ["private.txt"]',
    "extends": 'extends = "private.txt"\n[food]',
    "maze": 'extends = "maze"\nmaze.file = "private.txt"',
    "course": 'extends = "dots"\ncourse.file = "private.txt"',
}


def assert_refused_without_the_secret(outcome):
    assert outcome.code in (1, 2) and outcome.err
    assert SECRET not in outcome.out + outcome.err


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that ecosim reads."""
    names, read_bytes = [], Path.read_bytes

    def spy(path, *arguments, **keywords):
        names.append(path.name)
        return read_bytes(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "read_bytes", spy)
    return names


@pytest.mark.parametrize("text", PRIVATE)
def test_an_error_about_a_file_that_another_names_gives_its_place_but_none_of_its_text(cli, write, no_processes, text):
    write("private.txt", text)
    outcomes = [cli("check", write("theirs.toml", world)) for world in NAMING.values()]
    for key in ("world", "replay"):
        outcomes.append(cli("sweep", write("trial.toml", f'{key} = "private.txt"\nticks = 1'), "--out", "out"))
    for outcome in outcomes:
        assert_refused_without_the_secret(outcome)
        assert "private.txt" in outcome.err


def test_an_error_in_an_extended_world_still_gives_the_line_and_the_cause(cli, write):
    write("top.toml", 'extends = "base.toml"')
    for line, expected in {
        "count = -7": "base.toml: food.count: on line 4, it should be greater than or equal to 0",
        "cuont = 7": "base.toml: food.cuont: on line 4, unknown key; did you mean 'count'?",
        "count 7": "it is not valid TOML: Expected '=' after a key in a key/value pair (at line 4, column 7)",
    }.items():
        write("base.toml", f'extends = "forage"\nspawn.organism = 3\n[food]\n{line}\n')
        assert expected in cli("check", "top.toml").err
        assert line.split()[0] in cli("check", "base.toml").err


def test_the_mod_that_an_extended_world_needs_is_still_named(cli, write):
    write("base.toml", 'extends = "forage"\n[winter]')
    write("winter.py", "def plugin(app): ...")
    assert "--mod winter.py" in cli("check", write("top.toml", 'extends = "base.toml"')).err


@pytest.mark.parametrize(
    "use",
    [
        "float(data.text)",
        "{}[data.text.strip()]",
        "raise ecosim.SettingError('reader.data', f'cannot read {data.text}')",
        "app.add_metric('first', lambda world: int(data.text))",
    ],
)
def test_a_mods_error_does_not_quote_its_text_file(cli, write, use):
    write("private.txt", f"key={SECRET}\n")
    mod = write("reader.py", f"import ecosim\ndef plugin(app, data: ecosim.TextFile):\n    {use}")
    world = write("theirs.toml", 'extends = "forage"\nreader.data = "private.txt"')
    assert_refused_without_the_secret(outcome := cli(world, "--headless", "--ticks", 1, "--mod", mod))
    assert "reader" in outcome.err


@pytest.mark.parametrize("text", MAZES.values(), ids=MAZES)
def test_only_the_maze_itself_is_stored(cli, write, folder, no_processes, text):
    alone = without_comments(ecosim.TextFile(name="m", text=text))
    assert repr(parse(alone.text, "m")) == repr(parse(text, "m"))
    assert without_comments(alone) == alone
    write("private.txt", text)
    world = write("theirs.toml", f"{NAMING['course']}\ncourse.start = [15, 15]\ncourse.goal = [45, 15]")
    assert cli(world, "--headless", "--generations", 1, "--out", "run", "--record", "run.ecosim").code == 0
    assert cli("sweep", write("trial.toml", f'world = "{world}"\nseeds = 1\ngenerations = 1'), "--out", "out").code == 0
    stored = [str(records_of("run.ecosim")), str(parquet.read_table("out/worlds.parquet").to_pylist())]
    stored.append((folder / "run" / "world.toml").read_text(encoding="utf-8"))
    assert all("private.txt" in each and SECRET not in each for each in stored)
    assert not any(SECRET.encode() in path.read_bytes() for path in folder.glob("*/*") if path.is_file())


def test_a_title_is_not_stored_with_the_maze_of_a_maze_world(write):
    resolved = ecosim.load("maze", overrides={"maze.file": write("m.txt", MAZES["grid"])}).resolved()
    assert resolved["maze"]["file"] == {"name": "m.txt", "text": GRID}


def record_with_a_change(write):
    simulation = ecosim.load("maze", seed=1, overrides={"maze.file": write("first.txt", GRID)})
    with ecosim.record(simulation, "run.ecosim"):
        ecosim.change(simulation.run(5), {"maze.file": write("second.txt", OTHER_GRID)})
        simulation.run(5)


def test_a_replay_whose_maze_was_changed_needs_neither_file(cli, write, folder):
    record_with_a_change(write)
    (folder / "first.txt").unlink()
    write("second.txt", "SF")
    assert cli("replay", "run.ecosim", "--verify").code == 0
    resumed = ecosim.resume("run.ecosim", overrides={"maze.file": write("mine.txt", "SOOF\nOOOO\nOOOO\n")})
    assert resumed.resolved()["maze"]["file"]["name"] == "mine.txt"


@pytest.mark.parametrize("kind", [b"HEAD", b"INTV"])
@pytest.mark.parametrize(
    "keys",
    [{"maze": {"file": "private.txt"}}, {"course": {"file": "private.txt"}}, {"extends": "private.txt"}],
    ids=str,
)
def test_a_replay_opens_no_other_file(cli, write, opened, kind, keys):
    record_with_a_change(write)
    write("private.txt", f"key={SECRET}")
    records = records_of("run.ecosim")
    forged = [record for record in records if record[0] == kind]
    for record in forged:
        content = json.loads(record[3])
        content["world" if kind == b"HEAD" else "settings"] |= keys
        record[3] = json.dumps(content).encode()
    write_records("theirs.ecosim", records)
    trial = write("trial.toml", 'replay = "theirs.ecosim"\nticks = 1\nseeds = 1\nset.evolve.reach = 0')
    outcomes = [
        cli("replay", "theirs.ecosim", "--verify"),
        cli("resume", "theirs.ecosim", "--headless", "--from-tick", 7, "--ticks", 1, "--set", "evolve.polish=0.1"),
        cli("sweep", trial, "--out", "out"),
    ]
    assert forged and "first.txt" in opened and "private.txt" not in opened
    assert not any(SECRET in outcome.out + outcome.err for outcome in outcomes)
    if kind == b"HEAD":
        assert [outcome.code for outcome in outcomes] == [2, 2, 2]


@pytest.mark.parametrize("start", ['world = "maze"', 'replay = "run.ecosim"'])
def test_a_sweeps_folder_opens_no_other_file(cli, write, opened, no_processes, start):
    record_with_a_change(write)
    assert cli("sweep", write("trial.toml", f"{start}\nseeds = 1\nticks = 1"), "--out", "out").code == 0
    own = cli("rerun", "out", 0, "--headless", "--set", f"maze.file={write('mine.txt', GRID)}")
    assert own.code == 0 and "mine.txt" in opened
    write("private.txt", f"key={SECRET}")
    (row,) = parquet.read_table("out/worlds.parquet").to_pylist()
    for keys in ({"maze": {"file": "private.txt"}}, {"maze.file": "private.txt"}, {"extends": "private.txt"}):
        forged = row | {"world": json.dumps(json.loads(row["world"]) | keys)}
        parquet.write_table(pa.Table.from_pylist([forged]), "out/worlds.parquet")
        assert_refused_without_the_secret(cli("rerun", "out", 0, "--headless"))
    assert "private.txt" not in opened


@pytest.mark.parametrize("name", ["world.toml", "summary.json", "metrics.csv", "sweep.json"])
@pytest.mark.posix("Windows lets only administrators make symbolic links")
def test_a_report_follows_no_link_out_of_the_folder(cli, write, folder, name):
    assert cli("onemax", "--headless", "--generations", 2, "--out", "run").code == 0
    (link := folder / "run" / name).unlink(missing_ok=True)
    link.symlink_to(folder / write("private.txt", f"seed = 1\n{SECRET} = 1"))
    assert_refused_without_the_secret(outcome := cli("report", "run"))
    assert "link" in outcome.err
