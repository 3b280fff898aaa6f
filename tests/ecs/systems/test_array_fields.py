"""A component's field that is an array, in compiled code and with --no-compile."""

import pytest

import ecosim
from ecosim.kernels import Array


@ecosim.component
class Trail:
    marks: Array = ecosim.field((1.0, 2.0), "Some numbers", max=10)


@ecosim.system
def shift(trail: Trail, index: int) -> None:
    trail.marks[index] = trail.marks[0] + len(trail.marks)


def load(index, compiles, marks=(5, 0, 0)):
    def trails(app):
        app.add_component(Trail, to=None)
        app.add_prefab("short", trail={})
        app.add_prefab("long", trail={"marks": list(marks)})
        app.add_system(shift.bind(index=index))

    spawn = {"spawn": {"organism": 5, "short": 2, "long": 2}}
    return ecosim.load("forage", seed=1, mods=[trails], overrides=spawn, compile=compiles)


@pytest.mark.parametrize("compiles", [True, False])
def test_each_prefab_has_its_own_length_and_mistakes_are_caught(compiles):
    found = {trail.prefab: trail.marks.tolist() for trail in load(-1, compiles).run(1).columns(Trail)}
    assert found == {"short": [[1, 3]] * 2, "long": [[5, 0, 8]] * 2}
    with pytest.raises(ecosim.RunError, match="out of bounds"):
        load(2, compiles).run(1)
    with pytest.raises(ecosim.RunError, match=r"trail\.marks .* is 11"):
        load(0, compiles).run(2)


@pytest.mark.parametrize("marks", [(), (11,), ("a",)])
def test_a_bad_list_is_refused(marks):
    with pytest.raises(ecosim.InputError, match=r"long\.trail\.marks"):
        load(0, True, marks)
