"""A painter can give each shape its own colour, in the window, in replays and in films."""

import numpy as np
import pytest
from PIL import Image

import ecosim
from ecosim.run.scene_source import SimulationScene
from tests.view.pixels import colour_at, renderer_for

PLACES = np.array([[10.0, 10.0], [25.0, 25.0], [40.0, 40.0]])
COLOURS = ["#ff0000", "#00ff00", "#0000ffff"]
# Each of these covers the points PLACES.
SHAPES = {
    "circles": (PLACES, 4),
    "rings": (PLACES - [4, 0], 4),
    "lines": (PLACES - [4, 0], PLACES + np.array([4, 0])),
    "rects": (PLACES - 4, (8, 8)),
    "rods": (PLACES - [4, 0], PLACES, 3),
}


def painted(kind, colours):
    def painter(app):
        app.add_painter(lambda world, canvas: getattr(canvas, kind)(*SHAPES[kind], colours))

    return ecosim.load("onemax", seed=1, mods=[painter])


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("form", [list, np.array])
def test_each_shape_has_its_colour_live_and_in_a_replay(folder, kind, form):
    simulation = painted(kind, form(COLOURS))
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(2)
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(2)
        for source in (SimulationScene(simulation), replay):
            renderer = renderer_for(source)
            seen = [int(colour_at(renderer, *place)).to_bytes(4)[1:] for place in PLACES]
            assert [max(range(3), key=channels.__getitem__) for channels in seen] == [0, 1, 2]


def test_a_film_has_the_colours(cli):
    simulation = painted("circles", COLOURS)
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(2)
    assert cli("replay", "run.ecosim", "--export", "run.gif").code == 0
    with Image.open("run.gif") as film:
        pixels = np.array(film.convert("RGB"), int).reshape(-1, 3)
    for pure in 255 * np.eye(3):
        assert (abs(pixels - pure).sum(axis=1) < 40).sum() > 200


def test_no_shapes_need_no_colours_and_one_colour_in_a_list_serves_all():
    canvas = ecosim.Canvas()
    canvas.circles([], 1, [])
    canvas.circles(PLACES, 1, ["#11223344"])
    assert [command.colours.tolist() for command in canvas.commands] == [[], [0x44112233] * 3]


@pytest.mark.parametrize(
    ("draw", "text"),
    [
        (lambda canvas: canvas.circles(PLACES, 1, COLOURS * 300), "circles got 3 points, 1 radius, 900 colours"),
        (lambda canvas: canvas.rings(PLACES, [1, 2], "#ffffff"), "rings got 3 points, 2 radii"),
        (lambda canvas: canvas.circles(PLACES, 1, [*COLOURS * 300, "red"]), "found the colour 'red'"),
        (lambda canvas: canvas.circles(PLACES, 1, [[1, 0, 0]] * 300), r"found the colour \[1, 0, 0\]"),
        (lambda canvas: canvas.circles(np.zeros((2, 8)), 1, "#ffffff"), r"shape \(2, 8\), but points are"),
        (lambda canvas: canvas.cells(np.ones((2, 2)), COLOURS * 300), "should be one like"),
        (lambda canvas: canvas.tint(COLOURS * 300), "should be one like"),
    ],
)
def test_a_mistake_gets_a_short_message(draw, text):
    with pytest.raises(ecosim.InputError, match=text) as caught:
        draw(ecosim.Canvas())
    assert len(str(caught.value)) < 200
