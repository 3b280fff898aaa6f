"""Compiled code is never stale, wherever a function comes from; and a replay saves what a function remembers."""

import subprocess
import sys

import numpy as np
import pytest

import ecosim
from ecosim import Context, Energy
from tests.ecs.systems.meadow import WORLD, Notes, load, plugin_of, rabbits, run_compiled

MOD = """
from __future__ import annotations

import enum
from typing import NamedTuple

import ecosim
import helpers


class Rates(NamedTuple):
    first: float
    second: float


class Stage(enum.IntEnum):
    EGG = 0
    ADULT = 1


@ecosim.component
class Coat:
    depth: float = 1.0
    width: float = 2.0
    stage: Stage = Stage.EGG

    def warmth(self) -> float:
        return self.depth * 10


@ecosim.system
def rule(coat: Coat, energy: ecosim.Energy, rates: Rates) -> None:
    energy.level = coat.warmth() + helpers.cost() + rates.first + 1000
    coat.stage = 1


def plugin(app: ecosim.App) -> None:
    app.add_component(Coat)
    app.add_system(rule.bind(rates=Rates(first=0.5, second=0.25)))
"""
HELPERS = """
BASE = 100


def cost():
    return BASE
"""


def level_after(write, old="", new=""):
    write("helpers.py", HELPERS.replace(old, new))
    simulation = ecosim.load(WORLD, mods=[write("edited.py", MOD.replace(old, new))])
    return rabbits(run_compiled(simulation), Energy).level[0]


def test_every_edit_counts(write):
    assert level_after(write) == 1110.5
    assert level_after(write, "+ 1000", "+ 2000") == 2110.5
    assert level_after(write, "BASE = 100", "BASE = 300") == 1310.5
    assert level_after(write, "depth * 10", "depth * 20") == 1120.5
    for first, second, level in (
        ("depth: float = 1.0", "width: float = 2.0", 1110.5),
        ("first: float", "second: float", 1110.5),
    ):
        assert level_after(write, f"{first}\n    {second}", f"{second}\n    {first}") == level
    with pytest.raises(ecosim.RunError, match="is 1, but it should be one of EGG = 0"):
        level_after(write, "    ADULT = 1\n", "\n")


RATE = 1.0


@ecosim.component
class Purse:
    coins: float = 0.0

    def earn(self):
        self.coins += RATE


@ecosim.system
def work(purse: Purse) -> None:
    purse.earn()


def set_rate(rate):
    global RATE
    RATE = float(rate)


@pytest.fixture
def load_workers():
    def load_workers(*systems, prepare=lambda app: None):
        def workers(app):
            app.add_component(Purse)
            prepare(app)
            for system in (*systems, work):
                app.add_system(system)

        set_rate(1)
        return ecosim.load(WORLD, mods=[workers])

    return load_workers


def test_a_global_that_a_script_changes_counts_from_the_next_tick(load_workers):
    simulation = run_compiled(load_workers(), 2)
    set_rate(10)
    assert set(rabbits(run_compiled(simulation), Purse).coins) == {12}


def test_a_global_that_a_listener_changes_counts_in_the_same_tick(load_workers):
    @ecosim.system
    def cull(energy: Energy, ctx: Context) -> None:
        if ctx.tick == 8 and energy.id == 10:
            ctx.despawn(energy.id)

    simulation = load_workers(cull, prepare=lambda app: app.on_death(lambda *_: set_rate(10)))
    assert set(rabbits(run_compiled(simulation, 9), Purse).coins) == {27}


def test_a_global_that_keeps_changing_is_not_compiled_in_for_ever(load_workers, monkeypatch):
    class Inflation(ecosim.System):
        def process(self, dt):
            set_rate(self.world.tick)

    monkeypatch.setattr("ecosim.ecs.systems.linked_system.MAX_RECOMPILATIONS", 1)
    with pytest.warns(ecosim.EcosimWarning, match="it reads RATE, which keeps changing"):
        assert set(rabbits(load_workers(Inflation()).run(10), Purse).coins) == {55}


def test_an_array_that_one_system_changes_is_no_constant_to_another():
    ticks = np.zeros(1)

    @ecosim.system
    def count(counter: np.ndarray) -> None:
        counter[0] += 1

    @ecosim.system
    def read(notes: Notes) -> None:
        notes.number += ticks[0]

    with pytest.warns(ecosim.EcosimWarning, match="it reads ticks, which a system can change"):
        assert set(rabbits(load(count.bind(counter=ticks), read).run(10)).number) == {55}


SCRIPT = """
import sys, warnings, ecosim
warnings.filterwarnings("error", ".*plain Python")
for loss in 1, 2:
    cell = f'''
@ecosim.system
def rule(energy: ecosim.Energy):
    energy.level -= {loss}
'''
    exec(cell)
    def mod(app):
        app.add_system(rule)
    print(ecosim.load(sys.argv[1], mods=[mod]).run(3).columns(ecosim.Energy)[0].level[0])
"""


def test_a_function_with_no_file_is_compiled_and_can_be_defined_again(folder):
    done = subprocess.run([sys.executable, "-c", SCRIPT, WORLD], capture_output=True, text=True, timeout=300)
    assert done.stdout.split() == ["97.0", "94.0"], done.stderr


@ecosim.system
def remember(notes: Notes, ctx: Context, total: np.ndarray, pair: tuple) -> None:
    total[0] += ctx.random()
    pair[1][0] += 1
    notes.number = total[0] + pair[1][0]


@ecosim.system
def keep_a_diary(notes: Notes, diary: list) -> None:
    diary.append(notes.id)
    notes.count = len(diary)


class Census(ecosim.Struct):
    turns: int = ecosim.shared(0)
    ids: np.ndarray = ecosim.shared(np.zeros(0))

    @ecosim.in_python
    def note(self, entity):
        self.ids = np.append(self.ids, entity)


@ecosim.system
def take_census(notes: Notes, census: Census) -> None:
    census.turns += 1
    census.note(notes.id)
    notes.place = census.turns, len(census.ids)


def test_what_is_bound_is_saved_and_resumed(folder):
    def mod():
        arrays = remember.bind(total=np.zeros(4)[:2], pair=(1, np.zeros(1)))
        return plugin_of(arrays, keep_a_diary.bind(diary=[]), take_census.bind(census=Census()))

    whole = ecosim.load(WORLD, seed=1, mods=[mod()]).run(5)
    with ecosim.record(whole, "run.ecosim"):
        whole.run(5)
    resumed = ecosim.resume("run.ecosim", mods=[mod()])
    assert resumed.run(5).state_hash() == whole.run(5).state_hash()


class Letter(ecosim.Struct):
    address: int = ecosim.shared(7)
    _width: float = ecosim.shared(0.5)
    _floats: np.ndarray = ecosim.shared(np.ones(2))


@ecosim.system
def read_letter(notes: Notes, letter: Letter) -> None:
    notes.number = letter.address + letter._width + letter._floats[1]


def test_a_struct_may_have_fields_of_any_ordinary_name():
    assert set(rabbits(run_compiled(load(read_letter.bind(letter=Letter())))).number) == {8.5}


BOUND = """
import dataclasses
import numpy as np
import ecosim


class Turns(ecosim.Struct):
    count: int = ecosim.shared(0)


@dataclasses.dataclass
class Weather:
    count: float = 0


@ecosim.system
def tire(energy: ecosim.Energy, thing, step: float) -> None:
    {statement}


def plugin(app, step: float = 1):
    app.add_system(tire.bind(thing={thing}, step=step))
"""


@pytest.mark.parametrize(
    ("thing", "statement"),
    [
        ("(Turns(),)", "thing[0].count += 1; energy.level = thing[0].count"),
        ("Weather(step)", "energy.level += thing.count"),
        ("np.sqrt", "energy.level += thing(step)"),
    ],
)
def test_a_struct_in_a_tuple_and_a_constant_object_can_be_resumed(folder, write, thing, statement):
    options = {"mods": [write("bound.py", BOUND.format(thing=thing, statement=statement))], "compile": False}
    whole = ecosim.load(WORLD, seed=1, **options).run(2)
    with ecosim.record(whole, "run.ecosim"):
        ecosim.change(whole.run(2), {"bound.step": 4})
        whole.run(2)
    assert ecosim.resume("run.ecosim", **options).run(2).state_hash() == whole.run(2).state_hash()


@pytest.mark.parametrize(
    ("thing", "statement"), [("np.random.default_rng(1)", "thing.random()"), ("Weather()", "thing.count += 1")]
)
def test_a_bound_object_that_a_replay_would_lose_is_refused(folder, write, thing, statement):
    mod = write("bound.py", BOUND.format(thing=thing, statement=statement))
    simulation = ecosim.load(WORLD, mods=[mod], compile=False).run(2)
    with pytest.raises(ecosim.InputError, match=r"tire bound\.thing holds"), ecosim.record(simulation, "run.ecosim"):
        simulation.run(1)


REMEMBERING = """
import numpy as np
import ecosim


class Turns(ecosim.Struct):
    count: int = ecosim.shared(0)


@ecosim.system
def count(energy: ecosim.Energy, turns: Turns, total: np.ndarray, diary: list, step: int) -> None:
    turns.count += step
    total[0] += step
    diary.append(step)
    energy.level = turns.count + total[0] + sum(diary)


def plugin(app, step: int = 1):
    app.add_system(count.bind(turns=Turns(), total=np.zeros(1), diary=[], step=step))
"""


def test_what_is_bound_outlasts_a_change_of_settings(write):
    simulation = ecosim.load(WORLD, mods=[write("memory.py", REMEMBERING)], compile=False).run(2)
    ecosim.change(simulation, {"memory.step": 10})
    assert rabbits(simulation.run(1), Energy).level[-1] == 3 * 12 * (2 + 10)
