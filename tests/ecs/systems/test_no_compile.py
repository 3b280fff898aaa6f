"""--no-compile and compile=False run the system functions of mods as plain Python."""

import os
import sys

import pytest

import ecosim
from ecosim.live import control_run
from ecosim.replay.state_transfer import fork_simulation

MOD = """
import sys

import ecosim


@ecosim.system
def speak(ctx: ecosim.Context, word: float) -> None:
    if ctx.tick == 3:
        print("said", word, file=sys.stderr)
        if word == 7:
            breakpoint()


def plugin(app: ecosim.App, word: float = 1.0) -> None:
    app.add_system(speak.bind(word=word))
"""
EXPERIMENT = """
world = "forage"
seeds = 2
ticks = 4
"""


@pytest.fixture
def mod(write):
    """numba would refuse it, and the warning about that shows that compiling was tried."""
    return write("speaker.py", MOD)


def test_every_command_that_runs_a_mod_takes_it(cli, mod, write, no_processes):
    def says_it_uncompiled(*words):
        outcome = cli(*words, "--mod", mod, "--no-compile")
        assert outcome.code == 0, outcome.err
        return "said 1.0" in outcome.err and "numba" not in outcome.out + outcome.err

    assert says_it_uncompiled("forage", "--headless", "--ticks", 5, "--record", "run.ecosim")
    assert says_it_uncompiled("check", "forage")
    assert says_it_uncompiled("replay", "run.ecosim", "--verify")
    assert says_it_uncompiled("resume", "run.ecosim", "--from-tick", 1, "--headless", "--ticks", 4)
    assert says_it_uncompiled("sweep", write("try.toml", EXPERIMENT), "--out", "swept")
    assert says_it_uncompiled("rerun", "swept", 0, "--headless")
    assert "ECOSIM_NO_COMPILE" not in os.environ
    assert "numba" in cli("forage", "--headless", "--ticks", 5, "--mod", mod).err


def test_the_workers_of_a_sweep_follow_it(new_process, mod, write):
    outcome = new_process("sweep", write("try.toml", EXPERIMENT), "--out", "swept", "--mod", mod, "--no-compile")
    assert outcome.err.count("said") == 2
    assert "numba" not in outcome.err


def test_a_breakpoint_stops_in_the_function(mod, monkeypatch):
    seen = []
    monkeypatch.setattr("sys.breakpointhook", lambda: seen.append(dict(sys._getframe(1).f_locals)))
    ecosim.load("forage", seed=1, mods=[mod], overrides={"speaker.word": 7}, compile=False).run(4)
    assert [each["word"] for each in seen] == [7]


def test_it_lasts_through_changes_forks_and_rewinding(mod):
    simulation = ecosim.load("forage", seed=1, mods=[mod], compile=False)
    with ecosim.record(simulation, "run.ecosim"):
        ecosim.change(simulation.run(5), {"speaker.word": 2, "size": [60, 60]})
    assert not simulation.world.compiles
    assert not fork_simulation(simulation, {}).world.compiles
    for changes in ({}, {"food.count": 9}):
        assert not ecosim.resume("run.ecosim", 2, mods=[mod], overrides=changes, compile=False, warn=len).world.compiles
    with control_run(simulation) as bench:
        bench.advance(5, 60)
        bench.seek(7)
        bench.fork()
        assert bench.branch.simulation is not simulation
        assert not bench.branch.simulation.world.compiles
