"""Events on the command line: short trials, the results of a run, and sweeps with their reports."""

import base64
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

WORLD = """
    extends = "forage"
    ticks = 100

    [[events]]
    tick = 20
    set = { "food.count" = 10 }
    over = 40
    caption = "<b>Dry</b> & $hot$"

    [[events]]
    name = "storm"
    tick = 80
    cull = { prefab = "organism", share = 0.5 }
"""


@pytest.fixture
def world(write):
    return write("dry.toml", WORLD)


def marks_in_first_chart(page):
    image = re.search(r'id="time".*?base64,([^"]+)', page, re.DOTALL)[1]
    return base64.b64decode(image).decode().count('id="event"')


@pytest.mark.parametrize("ticks", [30, 80, 100])
def test_the_results_give_the_same_run_again_however_short_it_was(cli, world, ticks):
    first = cli(world, "--headless", "--json", "--ticks", ticks, "--out", "out", "--record", "run.ecosim")
    assert ("Warning: events[1].tick: the run ends after 30 ticks" in first.err) == (ticks < 80)
    assert ("culled" in first.json["deaths"]["organism"]) == (ticks >= 80)
    assert cli("replay", "run.ecosim", "--out", "exported").code == 0
    for folder in ("out", "exported"):
        again = cli(f"{folder}/world.toml", "--headless", "--json")
        assert (again.json["state_hash"], again.err) == (first.json["state_hash"], "")
    assert pq.read_table("out/pedigree.parquet").to_pylist() == pq.read_table("exported/pedigree.parquet").to_pylist()


def test_the_pedigree_has_the_culled_and_the_newcomers(cli, write):
    write("more.toml", WORLD + '    introduce = { prefab = "organism", count = 9 }')
    summary = cli("more.toml", "--headless", "--json", "--out", "out").json
    rows = pq.read_table("out/pedigree.parquet").to_pylist()
    assert [row["died"] for row in rows if row["cause"] == "culled"] == [80] * summary["deaths"]["organism"]["culled"]
    assert [row["born"] for row in rows if row["born"] and not row["generation"]] == [80] * 9


def test_a_report_lists_and_marks_the_events_and_a_caption_stays_text(cli, world):
    assert cli(world, "--headless", "--record", "run.ecosim").code == cli("report", "run.ecosim").code == 0
    page = Path("run-report.html").read_text(encoding="utf-8")
    assert "food.count = 10 over 40 ticks. “&lt;b&gt;Dry&lt;/b&gt; &amp; $hot$”" in page
    assert "storm: cull 50% of organism" in page
    assert marks_in_first_chart(page) == 2


@pytest.mark.usefixtures("no_processes")
def test_a_sweep_varies_events_and_each_run_can_be_repeated(cli, write, world):
    write(
        "when.toml",
        """
        world = "dry.toml"
        seeds = 2
        [vary]
        "events.0.tick" = [10, 30]
        events.storm.enabled = [false, true]
        """,
    )
    assert cli("sweep", "when.toml", "--out", "out").code == 0
    runs = pq.read_table("out/runs.parquet").to_pylist()
    assert len({run["state_hash"] for run in runs}) == 8
    assert [bool(run["organism.deaths.culled"]) for run in runs] == [run["events.storm.enabled"] for run in runs]
    assert cli("rerun", "out", 7, "--headless", "--json").json["state_hash"] == runs[7]["state_hash"]
    assert cli("report", "out").code == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "of the event <q>food.count = 10 over 40 ticks</q>" in page
    assert "tick 10 to 30" in page
    assert marks_in_first_chart(page) == 4 + 2


def test_a_file_that_an_event_names_is_found_beside_the_world_and_travels_with_the_run(cli, write, folder):
    (folder / "mazes").mkdir()
    write("mazes/later.txt", "SOO\nXXO\nFOO\n")
    write("mazes/two.toml", 'extends = "maze_classic"\n[[events]]\ntick = 5\nset = { maze.file = "later.txt" }')
    first = cli("mazes/two.toml", "--headless", "--json", "--ticks", 30, "--out", "out", "--record", "run.ecosim").json
    assert first["interventions"][0]["what"] == 'maze.file = "later.txt"'
    assert cli("check", "mazes/two.toml", "--set", "events.0.set.evolve.elites=1").code == 0
    (folder / "mazes/later.txt").unlink()
    assert cli("replay", "run.ecosim", "--verify").code == 0
    assert cli("out/world.toml", "--headless", "--json").json["state_hash"] == first["state_hash"]
    assert "two.toml: events[0].set.maze.file: " in cli("mazes/two.toml", "--headless").err
