"""Changing values in a TOML text, however it is laid out."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.common.settings import merged
from ecosim.editing.toml_edits import keys_of, rewrite_toml
from ecosim.files.world_file import nest_dotted_keys

# A comment "entry N" belongs to the obstacle whose third number is N.
LAYOUTS = [
    """# top
size = [600, 600]  # after a value

[course]  # after a heading
start = [ 1.0, 0x10 ]
obstacles = [  # after a bracket
    { rect = [1, 1, 1, 1] },  # entry 1
    # between entries
    {rect=[2,2,2,2],anchor='centre'},  # entry 2
    { circle = [3, 3, 3] }  # entry 3
]

# above a heading
[dots]
step = 5
# last
""",
    """course.start = [1, 16]  # dotted
size = [600, 600]
course.obstacles = [{ rect = [1, 1, 1, 1] }, { circle = [3, 3, 3] }]  # on one line
dots.step = 5  # last""",
    """course = { start = [1, 16], obstacles = [{ rect = [1, 1, 1, 1] }] }  # in braces
regions = { areas = { west = { rect = [0, 0, 5, 5] } } }
""",
    """[course]
start = [1, 16]  # before the tables

[[course.obstacles]]  # entry 1
rect = [1, 1, 1, 1]

# above the second
[[course.obstacles]]
circle = [3, 3, 3]  # entry 3

# above a heading
[dots]
step = 5
""",
    """[regions.areas.west]
rect = [0, 0, 5, 5]

# above the course
[course]
obstacles = []  # none yet

# above the east
[regions.areas.east]
rect = [5, 0, 5, 5]
[regions]
wall = 1  # out of order
""",
    'extends = "dots"  # nothing else',
]
edits = st.tuples(st.sampled_from(["add", "move", "erase", "clear", "set", "unset"]), st.integers(0, 11))
SETTINGS = [("course.goal", [5, 0.5]), ("course.start", [2, 16]), ("maze.rows", ["SO", 'X"']), ("seed", 3)]
SETTINGS += [("regions.areas.new.rect", [1, 2, 3, 4]), ("regions.areas.west", False)]


def edited(keys, kind, number):
    if kind == "set":
        return merged(keys, nest_dotted_keys(dict([SETTINGS[number % len(SETTINGS)]])))
    if kind == "unset":
        keys.get("regions", {}).get("areas", {}).pop(["west", "east", "new"][number % 3], None)
        return keys
    obstacles = keys.get("course", {}).get("obstacles", [])
    if kind == "add":
        obstacles.append({"segment": [number, 0.5, 9, 9]})
    elif obstacles and kind == "move":
        next(iter(obstacles[number % len(obstacles)].values()))[0] += 10
    elif obstacles:
        del obstacles[slice(None) if kind == "clear" else number % len(obstacles)]
    return merged(keys, {"course": {"obstacles": obstacles}})


@pytest.mark.parametrize("layout", LAYOUTS, ids=range(len(LAYOUTS)))
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(edits, min_size=1, max_size=6), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_values_change_and_comments_and_line_ends_stay(layout, steps, end, mark):
    text = original = mark + layout.replace("\n", end)
    for step in steps:
        keys = edited(keys_of(text, ""), *step)
        text = rewrite_toml(text, keys, "")
        assert keys_of(text, "") == keys
    left = [f"entry {next(iter(each.values()))[2]}" for each in keys.get("course", {}).get("obstacles", [])]
    expected = [each for each in re.findall("# ([^\r\n]*)", original) if "entry" not in each or each in left]
    optional = [] if "entry 3" in left else ["above the second"]
    found = re.findall("# ([^\r\n]*)", text)
    assert [each for each in found if each not in optional] == [each for each in expected if each not in optional]
    assert text.startswith("\ufeff") == bool(mark)
    assert "\n" not in layout or set(re.findall("\r?\n", text)) == {end}


def test_only_what_changed_is_written_even_among_mixed_line_ends():
    text = LAYOUTS[0].replace("\n", "\r\n", 3)
    keys = keys_of(text, "")
    keys["course"]["obstacles"][1]["rect"][0] = 7.5
    keys["course"]["start"] = [1, 17]
    assert rewrite_toml(text, keys, "") == text.replace("[2,2,", "[7.5,2,").replace("0x10", "17")


def test_a_list_that_grows_gets_a_line_for_each_entry():
    text = "[course]\nobstacles = [{ rect = [1, 1, 1, 1] }]  # why\n"
    assert rewrite_toml(text, edited(keys_of(text, ""), "add", 4), "") == (
        "[course]\nobstacles = [\n    { rect = [1, 1, 1, 1] },\n    { segment = [4, 0.5, 9, 9] },\n]  # why\n"
    )
