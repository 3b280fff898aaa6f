"""A system function cannot crash the process, and what goes wrong in it is told in one line."""

import inspect
import math
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Energy, Genome, Layer, Nearby, Sense, Vector
from ecosim.kernels import kernel
from tests.ecs.systems.meadow import WORLD, Notes, load, run_compiled
from tests.support.processes import OWN_TERMINAL, press_ctrl_c

TABLE = np.zeros(3)


def look_up(index):
    return TABLE[index]  # in a helper: IndexError


@ecosim.system
def blunder(
    notes: Notes, genome: Genome, sense: Sense | None, near: Nearby[Body], grass: Layer, ctx: Context, case: str
) -> None:
    """The comment on each line that fails gives its case, and what the error must say."""
    zero, nan = notes.number, notes.number * math.inf
    if ctx.tick < 2 or not ctx.is_a(notes.id, "rabbit"):
        return
    if case == "index":
        notes.number = TABLE[10**9 + notes.count]  # index: IndexError
    elif case == "in a helper":
        notes.number = look_up(-4)
    elif case == "axis":
        notes.place[notes.count + 2] = 1  # axis: IndexError
    elif case == "locus":
        genome.spots[notes.count + 3] = 1  # locus: IndexError
    elif case == "cell":
        grass[20, notes.count] = 1  # cell: the layer 'grass' has no cell [20, 0]
    elif case == "no id":
        notes.number = near[10**12].mass  # no id: entity 1000000000000 does not exist
    elif case == "nobody":
        notes.number = near[near.nearest((-9, -9), 1)].mass  # nobody: the id 0, which stands for no entity
    elif case == "dead":
        notes.number = near[5].mass  # dead: entity 5 has died
    elif case == "unassigned":
        if zero > 0:
            cost = 2.0
        notes.number += cost  # unassigned: local variable 'cost'
    elif case == "empty":
        notes.number = max([body.mass for body in near.within((-9, -9), 1)])  # empty: empty
    elif case == "division":
        notes.number = 1 / zero  # division: ZeroDivisionError
    elif case == "remainder":
        notes.count = 1 % notes.count  # remainder: ZeroDivisionError
    elif case == "vector":
        notes.place /= zero  # vector: ZeroDivisionError
    elif case == "root":
        notes.flag = math.sqrt(zero - 1) > 0  # root: ValueError
    elif case == "logarithm":
        notes.flag = math.log(zero) > 0  # logarithm: ValueError
    elif case == "exponential":
        notes.flag = math.exp(zero + 1000) > 0  # exponential: OverflowError
    elif case == "power":
        notes.flag = zero**-1 > 0  # power: ZeroDivisionError
    elif case == "whole":
        notes.number = TABLE[int(nan)]  # whole: cannot convert float NaN to integer
    elif case == "nan":
        notes.place = Vector(1, nan)  # nan: is nan, which is not a number
    elif case == "range":
        notes.share += 1  # range: is 1.5, but it should be at most 1
    elif case == "choice":
        notes.mood = 7  # choice: one of CALM = 0, ANGRY = 1
    elif case == "gene":
        genome.speed = 0  # gene: is 0.0, but it should be at least 1
    elif case == "misspelt":
        notes.number = genome.sped  # misspelt: did you mean 'speed'?
    elif case == "optional":
        notes.number = sense.range  # optional: None
    elif case == "layer":
        grass[1, 1] = nan  # layer: the layer 'grass' was given nan
    elif case == "search":
        near.nearest((nan, 0), 1)  # search: a position that is not NaN
    elif case == "prefab":
        ctx.spawn("rabit")  # prefab: did you mean 'rabbit'?
    elif case == "birthplace":
        ctx.spawn("fox", (nan, 0))  # birthplace: position is nan
    elif case == "ledger":
        ctx.post("magic", math.inf)  # ledger: should be finite
    elif case == "raised":
        raise ValueError(f"number {notes.count}")  # raised: ValueError: number 0
    elif case == "whole layer":
        grass.cells[2, 3] = nan
    elif case == "passing":
        notes.share = nan
        notes.share = 1


CASES = {
    found[1]: (number, found[2])
    for number, line in enumerate(inspect.getsource(sys.modules[__name__]).splitlines(), 1)
    if (found := re.search(r"\S  # ([a-z ]+): (.*)", line))
}


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_a_failure_names_the_mod_the_line_the_entity_and_the_tick(case, compile, monkeypatch):
    monkeypatch.setattr("ecosim.app.plugin.Plugin.files", [__file__])
    simulation, (line, problem) = load(blunder.bind(case=case), compile=compile), CASES[case]
    simulation.despawn(5)
    with pytest.raises(ecosim.RunError, match=r"'rules' failed at tick 2, in blunder.*entity 10 \(rabbit\)") as failure:
        run_compiled(simulation, 5)
    assert f": line {line}: " in str(failure.value) and problem in str(failure.value)
    assert simulation.tick == 1


def test_an_earlier_failure_of_a_kernel_does_not_hide_the_line(monkeypatch):
    monkeypatch.setattr("ecosim.app.plugin.Plugin.files", [__file__])
    with pytest.raises(IndexError):
        kernel(look_up)(99)
    with pytest.raises(ecosim.RunError, match=f": line {CASES['division'][0]}: "):
        run_compiled(load(blunder.bind(case="division")), 5)


@pytest.mark.parametrize("compile", [True, False])
def test_nan_in_a_whole_layer_is_found_in_its_tick_and_a_passing_one_is_allowed(compile):
    with pytest.raises(ecosim.RunError, match=r"tick 2, in blunder: the layer 'grass' became nan at \[2, 3\]"):
        run_compiled(load(blunder.bind(case="whole layer"), compile=compile), 5)
    assert run_compiled(load(blunder.bind(case="passing"), compile=compile), 5).tick == 5


def test_a_failure_on_another_thread_names_its_entity():
    @ecosim.system(parallel=True)
    def stumble(energy: Energy, ctx: Context) -> None:
        if energy.level == 0:
            ctx.despawn(energy.id)

    simulation = load(stumble, threads=2, **{"spawn.rabbit": 30_000})
    (energy,) = simulation.columns(Energy)
    energy.level[-1] = 0
    with pytest.raises(ecosim.RunError, match=f"for entity {energy.ids[-1]} .*parallel=True may not spawn, despawn"):
        run_compiled(simulation)


ENDLESS = """
import ecosim


@ecosim.system(parallel=True)
def spin(energy: ecosim.Energy) -> None:
    print("spinning")
    while energy.level > 0:
        pass


def plugin(app):
    app.add_system(spin)
"""


@pytest.mark.parametrize("options", [["--threads=1"], ["--threads=2", "--set=spawn.rabbit=30000"], ["--no-compile"]])
def test_ctrl_c_stops_an_endless_loop(write, options):
    command = [
        sys.executable,
        "-u",
        "-m",
        "ecosim",
        WORLD,
        "--headless",
        "--mod",
        write("endless.py", ENDLESS),
        *options,
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **OWN_TERMINAL
    ) as process:
        try:
            assert "spinning" in process.stdout.readline()
            for patience in (0.5, 20, 20):  # the first only asks it to stop after the tick
                press_ctrl_c(process)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(patience)
                    break
            assert process.poll() == 130 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()


@ecosim.system
def despawn_a_component(body: Body, ctx: Context) -> None:
    ctx.despawn(body)


@ecosim.system
def use_a_missing_component(notes: Notes, sense: Sense | None) -> None:
    notes.number = sense.range


@pytest.mark.parametrize(
    ("system", "words"),
    [(despawn_a_component, "it gives a Body in place of an id"), (use_a_missing_component, "its Sense is None; test")],
)
def test_a_common_mistake_is_explained(system, words):
    with pytest.raises(ecosim.RunError, match=words):
        load(system).run(1)
