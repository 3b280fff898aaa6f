"""A few seconds of each fuzzer in tools/fuzzing, proof that they can fail, and what they have found."""

import gc
import os
from collections import Counter

import numpy as np
import pytest

import ecosim
from ecosim.genetics import Task
from ecosim.mazes import letter_grids, parse
from ecosim.replay.container import LogReader
from tools.fuzzing import READERS, replays
from tools.fuzzing.cases import judge, numbered


def outcomes(reader, cases):
    return Counter(judge(reader, numbered(reader, 1, number)) for number in range(cases))


@pytest.mark.parametrize(
    ("name", "cases"), [("maze", 2_000), ("dna", 120), ("pedigree", 20), ("world", 60), ("experiment", 30)]
)
def test_spoilt_files_are_read_rightly_or_refused(folder, name, cases):
    assert outcomes(READERS[name](), cases).keys() == {"read", "refused"}


def test_spoilt_replays_are_read_rightly_or_refused(folder):
    assert outcomes(replays.Replays(replays.RUNS[::5]), 20).keys() == {"read", "refused"}


def test_a_maze_reader_that_loses_a_row_is_caught(folder, monkeypatch):
    monkeypatch.setattr(letter_grids, "_resembles_row", lambda text, width: False)
    with pytest.raises(AssertionError, match="read as another maze"):
        outcomes(READERS["maze"](), 2_000)


def test_a_dna_reader_that_rounds_is_caught(folder, monkeypatch):
    monkeypatch.setattr("tools.fuzzing.dna.WORLDS", [("onemax", {"vectors.length": 8})])
    monkeypatch.setattr(Task, "read", lambda task, written: np.array(written, float).clip(0, 1).astype(np.int16))
    with pytest.raises(AssertionError, match="was read as"):
        outcomes(READERS["dna"](), 200)


def test_a_replay_reader_that_hides_damage_is_caught(folder, monkeypatch):
    reader, records = replays.Replays(replays.RUNS[1:2]), LogReader.records
    case = replays.Case("sound.ecosim", b"", (reader.originals[0], 0, True))
    assert judge(reader, case) == "read"
    monkeypatch.setattr(LogReader, "records", lambda log: (shortened(record) for record in records(log)))

    def shortened(record):
        return record._replace(last=record.last - 1) if record.last == replays.TICKS > record.first else record

    with pytest.raises(AssertionError, match="shorter, and does not say so"):
        judge(reader, case)


def test_screenshots_leave_no_screens_behind(cli):
    def screens():
        assert cli("onemax", "--headless", "--ticks", 1, "--screenshot", "a.png", "--force").code == 0
        gc.collect()
        return sum(type(each).__name__ == "Shell" for each in gc.get_objects())

    assert screens() >= screens()


def test_a_saved_champion_of_the_wrong_form_is_damage(folder):
    simulation = ecosim.load("onemax", seed=1).run(2)
    scoring = next(step.system for step in simulation.app.schedule.steps if hasattr(step.system, "champion"))
    scoring.champion = 7
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(0)
    with pytest.raises(ecosim.InputError, match="no whole state"):
        ecosim.resume("run.ecosim", warn=lambda _: None)


def test_a_saved_champion_with_no_points_is_written_as_it_would_be_tried(cli):
    simulation = ecosim.load("birds", seed=1).run(generations=1)
    scoring = next(step.system for step in simulation.app.schedule.steps if hasattr(step.system, "champion"))
    scoring.champion[0] = 0
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(0)
    assert cli("resume", "run.ecosim", "--headless", "--ticks", 1, "--out", "out").code == 0
    assert cli("check", "out/champion.toml").code == 0


def test_micromouse_text_may_be_indented_by_tabs():
    assert parse("\to---o---o\n\t| S   G |\n\to---o---o\n", "maze.txt").goals == ((1, 0),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends =\xa0"forage"', r"""column 10\), in 'extends =\\xa0"forage"'"""),
        ("extends = \u201cforage\u201d", r"\\u201cforage"),
        ('```toml\nextends = "forage"\n```', "in '```toml'"),
        ("dt = 1\n" + "a." * 200_000 + "a = 1", "line 2: a key is nested more than 16 deep"),
        ("dt = {" + '"a" . ' * 200_000 + "a = 1}", "line 1: a key is nested more than 16 deep"),
        ("dt = " + "[" * 5_000, "nested more than 16 deep"),
        (f'extends = "maze"\nmaze.file = {os.devnull!r}', "a device or a pipe"),
        ('extends = "maze"\nmaze.file = "a\\u0000"', "cannot hold the character NUL"),
    ],
    ids=range(8),
)
def test_a_world_that_cannot_be_read_is_told_why(write, text, message):
    with pytest.raises(ecosim.InputError, match=message):
        ecosim.load(write("world.toml", text))


def test_an_endless_key_is_refused_as_an_option(cli):
    refused = cli("forage", "--set", "a." * 5_000 + "a=1")
    assert (refused.code, "nested more than 16 deep" in refused.err) == (2, True)


def test_a_mod_with_a_nul_is_blamed_on_no_line(write):
    with pytest.raises(ecosim.InputError, match=r"mod.py: \w+Error: .*null bytes"):
        ecosim.load("forage", mods=[write("mod.py", "\0")])
