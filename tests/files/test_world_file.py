"""Reading world files and `--set`."""

from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.files import shipped
from ecosim.files.toml_text import parse_assignment, to_toml

VALUES = st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e9, 1e9) | st.text("ab =#'\"\\é[")


def test_extends_is_relative_to_the_file_and_merges_tables(write, folder):
    (folder / "class").mkdir()
    write("class/base.toml", 'extends = "forage"\nfood.count = 7\nfeeding.reach = 0.3')
    world = ecosim.load(write("class/top.toml", 'extends = "base.toml"\nfeeding.leash = 2')).resolved()
    assert (world["food"]["count"], world["feeding"]) == (7, {"reach": 0.3, "leash": 2, "duration": 0.5})


def test_an_empty_world_file_is_refused(cli, write):
    outcome = cli(write("empty.toml", "# nothing yet\n"), "--headless")
    assert outcome.code == 2
    assert "empty.toml: it sets nothing" in outcome.err


def test_a_file_as_windows_saves_it_gives_the_same_run(folder):
    text = shipped.worlds()["forage"].read_text().replace("\n", " \t\r\n\r\n")
    (folder / "my world.toml").write_bytes(text.encode("utf-8-sig"))
    assert len({ecosim.load(name, seed=1).run(20).state_hash() for name in ("my world.toml", "forage")}) == 1


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(VALUES | st.lists(VALUES, max_size=3))
def test_set_reads_any_toml_value(value):
    assert parse_assignment(to_toml({"key": value}).strip()) == ("key", value)


def test_set_takes_a_bare_word_or_path_as_text():
    assert parse_assignment("a.b=mazes/a=b.txt") == ("a.b", "mazes/a=b.txt")
