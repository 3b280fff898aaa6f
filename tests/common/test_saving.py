"""Finding a name that no file has."""

import pytest

from ecosim.common.saving import free_name


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["run.gif", "run-2.gif", "run-3.gif"]),
        ({"word": "fork"}, ["run-fork1.gif", "run-fork2.gif", "run-fork3.gif"]),
        ({"separator": "_"}, ["run.gif", "run_2.gif", "run_3.gif"]),
    ],
)
def test_a_free_name_is_the_first_that_is_not_taken(folder, options, names):
    for name in names:
        assert free_name(folder / "run.gif", **options) == folder / name
        (folder / name).touch()
