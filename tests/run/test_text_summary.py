"""The text summary, and the lines that plugins and mods add to it."""

import pytest

import ecosim
from ecosim.run.text_summary import describe_run
from tests.support.paths import ROOT

RUN = "forage", "--seed", 1, "--ticks", 20, "--headless"
CENSUS = """
def describe(summary):
    yield f"{summary['counted']} were counted in {summary['ticks']} ticks"
    summary["population"].clear()

def plugin(app, weight=1):
    app.add_report(lambda world: {"counted": 7 * weight})
    app.add_summary_lines(describe)
"""


def test_a_mod_adds_lines_to_the_text_and_leaves_the_json_alone(cli, write):
    mod = "--mod", write("census.py", CENSUS)
    lines = cli(*RUN, *mod).out.splitlines()
    assert lines[-2] == "7 were counted in 20 ticks" and lines[-1].startswith("state hash")
    assert lines[1].startswith("organism: ")
    assert cli(*RUN, *mod, "--json").json.keys() - cli(*RUN, "--json").json.keys() == {"counted"}


def test_a_replay_prints_the_lines_without_the_mod(cli, write):
    run = cli(*RUN, "--mod", write("census.py", CENSUS), "--record", "run.ecosim").out
    assert "7 were counted" in run
    assert cli("replay", "run.ecosim").out.splitlines()[1:] == run.splitlines()[1:]
    assert "summary_lines" not in cli("replay", "run.ecosim", "--json").json


def test_the_lines_follow_a_change_of_settings(cli, write):
    mod = "--mod", write("census.py", CENSUS)
    cli(*RUN, *mod, "--record", "run.ecosim")
    resumed = cli("resume", "run.ecosim", *mod, "--set", "census.weight=2", "--ticks", 5, "--headless").out
    assert resumed.count("were counted") == 1 and "14 were counted in 25 ticks" in resumed


@pytest.mark.parametrize(("given", "printed"), [("'one line'", ["one line"]), ("None", []), ("[1, 2]", ["1", "2"])])
def test_one_text_or_none_will_do_for_a_list(cli, write, given, printed):
    mod = write("terse.py", f"def plugin(app): app.add_summary_lines(lambda summary: {given})")
    plain, added = (cli(*RUN, *more).out.splitlines() for more in ((), ("--mod", mod)))
    assert added[1:] == [*plain[1:-1], *printed, plain[-1]]


def test_a_failure_in_the_lines_names_the_mod(cli, write):
    mod = write("faulty.py", "def plugin(app): app.add_summary_lines(lambda summary: [summary['absent']])")
    outcome = cli(*RUN, "--mod", mod)
    assert outcome.code == 1
    assert "faulty.py failed at tick 20, in summary lines" in outcome.err and "absent" in outcome.err


def test_no_line_can_control_the_terminal():
    assert "\x1b" not in describe_run(ecosim.load("forage").summary(), ["\x1b[2J"])


def test_a_replay_from_before_the_lines_were_stored_still_has_a_summary(cli):
    outcome = cli("replay", ROOT / "tests/fixtures/replay_format_2/dots.ecosim")
    assert outcome.code == 0 and "evaluations" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["dots", "--generations", 1], "best genome: fitness"),
        (["birds", "--generations", 1], "DNA: "),
        (["forage", "--ticks", 5, "--set", "heredity=true"], "organism: why the mean of each gene changed"),
        (["forage", "--set", "food.count=0"], "organism: the population died out because"),
        (["split", "--ticks", 5], " organism, "),
        (["drift", "--generations", 2], "heterozygosity"),
        (["breeder", "--generations", 3], "selection differential"),
    ],
)
def test_built_in_plugins_add_their_lines(cli, arguments, line):
    assert line in cli(*arguments, "--seed", 1, "--headless").out


def test_births_are_told_before_anybody_has_died(cli):
    run = "forage", "--headless", "--seed", 1, "--ticks", 130
    summary = cli(*run, "--json").json
    assert summary["births"]["organism"] > 0 and not summary["deaths"]["organism"]
    assert f" alive; {summary['births']['organism']} born\n" in cli(*run).out
