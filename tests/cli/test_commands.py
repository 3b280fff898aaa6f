"""The commands, as a user at the terminal sees them."""

import csv
import json
import re
import signal
import subprocess
import sys

import pytest
from rich.console import Console

import ecosim
from ecosim.cli import app
from ecosim.files import shipped

RUN = "forage", "--headless", "--seed", 1
AT_TICK_37 = """
import os, signal
import ecosim

class Event(ecosim.System):
    def process(self, dt):
        if self.world.tick == 37:
            {}

def plugin(app):
    app.add_system(Event())
"""


def rows(path):
    with path.open(newline="") as file:
        table = list(csv.DictReader(file))
    assert all(None not in row and None not in row.values() for row in table)
    return table


def test_json_is_one_object_even_if_a_mod_prints(cli, write):
    result = cli(*RUN, "--json", "--ticks", 50, "--mod", write("chatty.py", AT_TICK_37.format("print('hello')")))
    summary, expected = result.json, ecosim.load("forage", seed=1).run(50).summary()
    assert "hello" in result.err
    assert summary.pop("seconds") > 0 and expected.pop("seconds") > 0
    assert summary == expected
    assert (summary["world"], summary["seed"], summary["ticks"]) == ("forage", 1, 50)


def test_with_no_display_it_says_so_and_runs_to_the_worlds_limit(cli):
    result = cli("worlds/forage.toml", "--set", "ticks=25")
    assert result.code == 0 and "no display" in result.err and "25 ticks" in result.out


def test_extinction_is_a_result(cli):
    result = cli(*RUN, "--set", "food.count=0", "--set", "reproduction=false")
    assert result.code == 0 and "every organism has died" in result.out and "80 starved" in result.out


def test_out_holds_the_metrics_and_a_world_that_gives_the_run_again(cli, folder):
    options = "--mod", "disease", "--headless", "--json"
    summary = cli("forage", *options, "--seed", 4, "--ticks", 305, "--set", "physics=false", "--out", "a/b").json
    assert json.loads((folder / "a/b/summary.json").read_text()) == summary
    table = rows(folder / "a/b/metrics.csv")
    assert [int(row["tick"]) for row in table] == [*range(0, 301, 10), 305]
    for row in table:
        dead = sum(int(count) for name, count in row.items() if name.startswith("organism.deaths."))
        assert int(row["organism.population"]) == 80 + int(row["organism.births"]) - dead
    assert dead > 0 and float(table[-1]["organism.size.sd"]) == summary["traits"]["organism"]["size"]["sd"]
    assert cli("a/b/world.toml", *options).json["state_hash"] == summary["state_hash"]


def test_out_is_not_overwritten_unless_forced(cli, folder):
    cli(*RUN, "--ticks", 10, "--out", "results")
    refused = cli(*RUN, "--ticks", 20, "--out", "results")
    assert refused.code == 2 and "--force" in refused.err and len(rows(folder / "results/metrics.csv")) == 2
    assert cli(*RUN, "--ticks", 20, "--out", "results", "--force").code == 0
    assert len(rows(folder / "results/metrics.csv")) == 3


def test_a_mod_that_raises_ends_the_run_and_earlier_output_is_whole(cli, write, folder):
    result = cli(*RUN, "--mod", write("bomb.py", AT_TICK_37.format("1 / 0")), "--out", "results")
    assert result.code == 1 and "bomb.py failed at tick 37" in result.err and "line 8: ZeroDivisionError" in result.err
    assert [row["tick"] for row in rows(folder / "results/metrics.csv")] == ["0", "10", "20", "30"]
    assert not (folder / "results/summary.json").exists()
    sim = ecosim.load("forage", mods=["bomb.py"])
    for message in ("tick 37", "cannot go on"):
        with pytest.raises(ecosim.RunError, match=message):
            sim.run(50)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_whole_output(cli, write, folder, name):
    handler = signal.getsignal(getattr(signal, name))
    mod = write("stop.py", AT_TICK_37.format(f"signal.raise_signal(signal.{name})"))
    result = cli(*RUN, "--ticks", 10**7, "--mod", mod, "--out", "results", "--json")
    summary = json.loads(result.out)
    assert result.code == 130 and summary["ending"] == "it was interrupted"
    assert json.loads((folder / "results/summary.json").read_text()) == summary
    assert int(rows(folder / "results/metrics.csv")[-1]["tick"]) == summary["ticks"] >= 37
    assert summary["state_hash"] == ecosim.load("forage", seed=1).run(summary["ticks"]).state_hash()
    assert signal.getsignal(getattr(signal, name)) == handler


def test_a_headless_run_never_imports_pygame(folder):
    code = "import sys; from ecosim.cli import main; print(main(sys.argv[1:]), 'pygame' in sys.modules)"
    arguments = "forage", "--headless", "--ticks=20", "--mod=seasons", "--out=results", "--record=run.replay"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines()[-1] == "0 False"


def test_check_prints_the_order_of_systems(cli):
    result = cli("check", "forage", "--mod", "seasons")
    assert result.code == 0 and "organism (80)" in result.out
    assert result.out.index("sensing.") < result.out.index("physics.") < result.out.index("reproduction.")
    assert "seasons.ripen" in result.out


def test_list_names_all_that_is_shipped(cli):
    listing = cli("list").out
    assert all(name in listing for name in [*shipped.worlds(), *shipped.mods(), "metabolism"])


@pytest.mark.parametrize(("world", "count"), [("forage_10k", 10_000), ("forage_100k", 100_000)])
def test_the_large_worlds_start_with_their_nominal_population(world, count):
    assert ecosim.load(world, seed=1).run(1).summary()["population"] == {"organism": count}


@pytest.mark.parametrize("arguments", [(), ("mod",), ("pond",), ("my-mod.py",)])
def test_new_writes_something_that_runs_as_it_says_and_never_overwrites(cli, folder, arguments):
    command = cli("new", *arguments).out.partition("Run it with: ecosim ")[2].split()
    assert cli(*command, "--headless", "--ticks", 5).code == 0
    (folder / command[-1]).write_text("mine")
    assert cli("new", *arguments).code == 2 and (folder / command[-1]).read_text() == "mine"


@pytest.mark.parametrize("command", ["", *(name for name in app if not name.startswith("-"))])
def test_the_help_explains_every_argument(cli, monkeypatch, command):
    monkeypatch.setattr(app, "console", Console(width=300))  # so that no row is wrapped
    text = cli(*command.split(), "--help").out
    rows = [line.strip("│| *") for line in text.splitlines() if line.startswith(("│", "|"))]
    assert rows or command == "list"
    assert [row for row in rows if not re.search(r"  [A-Z][a-z]* [a-z]", row)] == []
