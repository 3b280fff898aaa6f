"""A value for each cell: in the state, in replays and on the screen."""

import numpy as np
import pytest
from PIL import Image

import ecosim

WORLD = "size = [6, 4]\n[prefabs.ant]\nbody = {}\n"


class Rain(ecosim.System):
    def process(self, dt):
        self.world.layers["water"] += self.random.random(self.world.layers["water"].shape) / 20


def wet(app):
    app.add_layer("water")
    app.add_system(Rain())
    app.add_painter(lambda world, canvas: canvas.cells(world.layers["water"], "#0000ff"))


@pytest.fixture
def load(write):
    return lambda mod=wet, **overrides: ecosim.load(write("pond.toml", WORLD), seed=1, mods=[mod], overrides=overrides)


def test_a_layer_is_part_of_the_state(load):
    simulation = load()
    before = simulation.state_hash()
    simulation.world.layers["water"][5, 3] = 1
    assert simulation.state_hash() != before


def test_a_layer_is_played_resumed_and_carried_into_a_larger_fork(load):
    simulation = load()
    with ecosim.record(simulation, "run.ecosim"):
        water = simulation.run(10).world.layers["water"].copy()
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(10)
        assert np.array_equal(replay.frame().draw_commands[0].shapes, (water * 255).astype(np.uint8))
    assert ecosim.resume("run.ecosim", mods=[wet]).run(5).state_hash() == simulation.run(5).state_hash()
    grown = ecosim.resume("run.ecosim", mods=[wet], overrides={"size": [8, 5]}).world.layers["water"]
    assert np.array_equal(grown, np.pad(water, ((0, 2), (0, 1))))


def test_cells_are_drawn_with_x_across_and_y_down(load, folder):
    def bounds_of_blue(cells):
        simulation = load()
        simulation.world.layers["water"][cells] = 7
        (folder / "pond.png").write_bytes(simulation._repr_png_())
        ys, xs = np.nonzero((np.array(Image.open("pond.png").convert("RGB")) == (0, 0, 255)).all(axis=2))
        return np.array([[xs.min(), ys.min()], [xs.max() + 1, ys.max() + 1]])

    (corner, far), one = bounds_of_blue(...), bounds_of_blue((4, 1))
    assert (one - corner) / (far - corner) * (6, 4) == pytest.approx(np.array([[4, 1], [5, 2]]), abs=0.03)


def test_a_metric_cannot_write_to_a_layer(load):
    def meddler(app):
        app.add_layer("water")
        app.add_metric("spill", lambda world: world.layers["water"].fill(1))

    with pytest.raises(ecosim.RunError, match="read-only"):
        load(meddler).run(1)


@pytest.mark.parametrize(("size", "problem"), [([6.5, 4], "whole number"), ([6_000, 6_000], "at most 25,000,000")])
def test_an_arena_that_cannot_be_divided_into_cells_is_refused(load, size, problem):
    with pytest.raises(ecosim.InputError, match=f"size.*{problem}"):
        load(size=size)


def test_a_misspelt_layer_is_named(load):
    with pytest.raises(KeyError, match="did you mean 'water'"):
        load().world.layers["watr"]
