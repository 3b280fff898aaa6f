"""The loop over ticks, where it returns to Python."""

import pytest

import ecosim
from ecosim.ecs.table import Table


def test_ctrl_c_stays_ctrl_c_in_a_world_with_no_systems(write, monkeypatch):
    def interrupt(table, order):
        raise KeyboardInterrupt

    # A table of this size is sorted in tick 64, which is the only time that such a world calls back into Python.
    world = "[prefabs.ant]\nbody = {}\ngenome = {}\n[spawn]\nant = 5000"
    simulation = ecosim.load(write("ants.toml", world), seed=1)
    monkeypatch.setattr(Table, "reorder", interrupt)
    with pytest.raises(KeyboardInterrupt):
        simulation.run(64)
