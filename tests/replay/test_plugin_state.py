"""What is saved for mods, and how their authors learn of what is not."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

import ecosim
from tests.replay.files import recorded, small, system

pytestmark = pytest.mark.usefixtures("folder")


def mod(step, *, top="", body="", init="", start="", plugin=""):
    """A mod that drains as much energy as the last line of `step` gives."""
    *steps, amount = step.split("; ")
    source = f"""
import collections, itertools, random, time
import esper, numpy as np
import ecosim
{textwrap.dedent(top)}
class Drain(ecosim.System):
    {body}
    def __init__(self):
        {init or "pass"}
    def start(self):
        {start or "pass"}
    def process(self, dt):
        {"; ".join(steps)}
        amount = {amount}
        for energy in self.columns(ecosim.Energy):
            energy.level -= amount * 1e-3
def plugin(app):
    app.add_system(drain := Drain())
{textwrap.indent(textwrap.dedent(plugin), "    ")}
"""
    Path("drain.py").write_text(source, encoding="utf-8")
    return ["drain.py"]


WAYS_TO_KEEP_STATE = {
    "attribute made late": {"step": "self.n = getattr(self, 'n', 0) + 1; self.n"},
    "attribute over a class default": {"body": "n = 0", "step": "self.n += 1; self.n"},
    "slot": {"body": "__slots__ = ('n',)", "start": "self.n = 0", "step": "self.n += 1; self.n"},
    "class attribute": {"body": "n = 0", "step": "Drain.n += 1; Drain.n"},
    "other class": {"top": "class Tally:\n    n = 0", "step": "Tally.n += 1; Tally.n"},
    "beside a table of settings": {
        "top": "class Rules(ecosim.Settings):\n    n: int = 0\nn = 0",
        "step": "global n; n += 1; n",
    },
    "module variable": {"top": "n = 0", "step": "global n; n += 1; n"},
    "list beside a function": {"top": "KIT = {'f': len, 'log': []}", "step": "KIT['log'] += [1]; KIT['f'](KIT['log'])"},
    "default argument": {"top": "def count(log=[]):\n    log += [1]\n    return len(log)", "step": "count()"},
    "function attribute": {"top": "def f(): pass\nf.n = 0", "step": "f.n += 1; f.n"},
    "closure": {
        "top": "def counter(n):\n    def count():\n        nonlocal n\n        return (n := n + 1)\n    return count\n"
        "one, two = counter(0), counter(9)",
        "step": "one() + one() * two()",
    },
    "shared since start": {"start": "self.a = []; self.b = {'a': self.a}", "step": "self.a += [1]; len(self.b['a'])"},
    "parted since loading": {
        "init": "self.a = self.b = np.ones(2)",
        "step": "self.a = self.a + 1; self.b += 3; self.a[0] * self.b[1] - self.b[0]",
    },
    "view": {"start": "self.a = np.ones((2, 3)); self.b = self.a[:, 1]", "step": "self.b += 1; self.a.sum()"},
    "system found at the start": {
        "init": "self.n = 0",
        "start": "self.us = {'me': esper.get_processor(Drain)}",
        "step": "self.us['me'].n += 1; self.n",
    },
    "list shared with another system": {
        "init": "self.log = []",
        "step": "len(self.log)",
        "plugin": """
        log = drain.log
        class Logger(esper.Processor):
            def process(self):
                log.append(random.random())
        app.add_system(Logger())
        app.add_metric("logged", lambda world: sum(log))
        """,
    },
    "transient": {"body": "transient = ('tool',)", "init": "self.tool = object()", "step": "self.random.random()"},
}


@pytest.mark.parametrize("parts", WAYS_TO_KEEP_STATE.values(), ids=WAYS_TO_KEEP_STATE)
def test_state_is_saved_wherever_a_mod_keeps_it(parts):
    mods = mod(**parts)
    recorded(small(mods), 15)
    resumed, straight = ecosim.resume("run.ecosim", mods=mods).run(15), small(mods).run(30)
    assert resumed.state_hash() == straight.state_hash()
    np.testing.assert_equal(resumed.metrics(), straight.metrics())


def test_the_closure_of_a_mod_given_as_a_function_is_saved():
    def counting(app):
        ticks = 0

        class Count(ecosim.System):
            def process(self, dt):
                nonlocal ticks
                ticks += 1

        app.add_system(Count())
        app.add_metric("ticks", lambda world: ticks)

    recorded(small([counting]), 7)
    assert ecosim.resume("run.ecosim", mods=[counting]).sample()["ticks"] == 7


def test_values_come_back_with_their_types():
    value = "[None, True, 2**70, -0.0, float('nan'), 'é\\ud800', (1, [2]), {(1, 2): {'$array': 1}, 3: 4}, np.int8(3), "
    value += "np.array([[1, 2]], np.uint16), np.array(['ab']), np.empty((0, 3)), np.array(1j)]"
    mods = mod("0", start=f"self.value = {value}; self.value.append(self.value)")
    original = recorded(small(mods), 1)
    assert repr(system(ecosim.resume("run.ecosim", mods=mods), "Drain").value) == repr(system(original, "Drain").value)


UNSAVABLE = {
    "Drain.seen": {"init": "self.seen = set()"},
    "Drain.rng": {"start": "self.rng = np.random.default_rng(1)"},
    "Drain.rule": {"init": "self.rule = lambda: 1"},
    "Drain.cells": {"init": "self.cells = np.array([None])"},
    "module.ids": {"top": "ids = itertools.count()"},
    "module.nested": {"top": "nested = {'a': [collections.deque()]}"},
    "module.herd": {"top": "class Cow: pass\nherd = [Cow()]", "start": "herd[0].age = 1"},
    "Tag was added through esper": {"top": "class Tag: pass", "start": "esper.create_entity(Tag())"},
}


@pytest.mark.parametrize(("place", "parts"), UNSAVABLE.items(), ids=UNSAVABLE)
def test_unsavable_state_is_an_error_before_any_file_is_made(cli, place, parts):
    outcome = cli("forage", "--headless", "--ticks", 5, "--mod", *mod("0", **parts), "--record", "run.ecosim")
    assert outcome.code == 2 and place in outcome.err and "cannot be recorded" in outcome.err
    assert not Path("run.ecosim").exists()


@pytest.mark.parametrize(("tick", "code"), [(1, 2), (4, 1)])
def test_unsavable_state_that_comes_later_is_an_error_too(cli, tick, code):
    mods = mod(f"self.seen = set() if self.world.tick >= {tick} else None; 0")
    outcome = cli("forage", "--headless", "--ticks", 5, "--mod", *mods, "--record", "run.ecosim")
    assert outcome.code == code and "Drain.seen" in outcome.err
    assert cli("replay", "run.ecosim", "--json").json["ticks"] == (1 if tick == 1 else 5)


def test_verify_names_the_first_tick_that_differs(cli):
    mods = mod("time.time() % 1 if self.world.tick >= 37 else 0")
    recorded(small(mods), 60)
    outcome = cli("replay", "run.ecosim", "--verify", "--json", "--mod", *mods)
    assert outcome.code == 1 and '"first_difference": 37' in outcome.out
    assert "tick 37 is the first that differs. The mod drain is not reproducible" in outcome.err
    with pytest.raises(ecosim.RunError, match="another tick 37"):
        ecosim.resume("run.ecosim", 50, mods=mods)


def test_verify_finds_state_that_is_hidden_from_the_replay():
    mods = mod("self.n += 1; self.n", body="transient = ('n',)", init="self.n = 0")
    recorded(small(mods), 20)
    assert "resumed from tick 10 is not" in str(ecosim.verify("run.ecosim", mods=mods))


def test_verify_says_when_the_mod_has_been_edited():
    recorded(small(mod("1")), 5)
    assert "has been edited" in str(ecosim.verify("run.ecosim", mods=mod("2")))


@pytest.mark.parametrize("unrecorded", [0, 6])
def test_edits_from_python_between_runs_verify_and_resume(unrecorded):
    simulation = small().run(unrecorded)
    with ecosim.record(simulation, "run.ecosim"):
        giant = simulation.spawn("organism", at=(8, 8), genes={"size": 5})
        simulation.run(10).get(giant, ecosim.Energy).level = 555
        simulation.run(10).despawn(giant)
        simulation.run(10).spawn("food")
    assert ecosim.verify("run.ecosim") is None
    assert ecosim.resume("run.ecosim", unrecorded + 10).get(giant, ecosim.Energy).level == 555
    assert ecosim.resume("run.ecosim").state_hash() == simulation.state_hash()
