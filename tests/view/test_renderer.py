"""What is drawn where, and in what colour."""

from dataclasses import replace

import numpy as np
import pygame
import pytest
from PIL import Image

from ecosim.common.errors import InputError
from ecosim.protocols.scene import Chart, Colouring, DrawCommand, Look, Series
from ecosim.view import save_screenshot
from ecosim.view.painting import theme
from ecosim.view.painting.layout import MIN_WINDOW_SIZE
from ecosim.view.painting.text import label, paragraph
from tests.view.fake_runs import ORGANISM, FakeRecording, FakeRun, SingleFrame
from tests.view.pixels import AWKWARD_TEXT, RED, colour_at, has, red_pixels, renderer_for


@pytest.mark.parametrize(
    ("shape", "inside", "outside"),
    [("circle", (23.3, 33.3), (24, 34)), ("diamond", (24, 30), (23, 33)), ("square", (24.5, 34.5), (26, 30))],
)
def test_shapes_of_looks(shape, inside, outside):
    renderer = renderer_for(
        SingleFrame([Look("a", shape, "#ff0000", 5, True)], {"a": {"position": np.array([[20, 30]])}})
    )
    assert has(renderer, RED, *inside)
    assert not has(renderer, RED, *outside)


def test_obstacles_are_boxes_or_thick_lines_and_stop_at_the_border():
    walls = {
        "position": np.array([[-20.0, 5], [20, 20]]),
        "end": np.array([[15.0, 10], [40, 40]]),
        "box": np.array([True, False]),
        "radius": np.array([0.0, 2]),
    }
    renderer = renderer_for(SingleFrame([Look("wall", "obstacle", "#ff0000", 0, False)], {"wall": walls}))
    assert all(has(renderer, RED, *point) for point in [(14, 6), (31, 29), (41, 41)])
    assert not any(has(renderer, RED, *point) for point in [(-0.6, 7), (38, 22), (16, 6)])


@pytest.mark.parametrize(
    ("kind", "shape", "inside", "outside"),
    [
        ("circles", (20, 30, 5), (20, 30), (24, 34)),
        ("rings", (20, 30, 5), (25, 30), (20, 30)),
        ("lines", (10, 10, 30, 20), (20, 15), (34, 22)),
        ("rects", (10, 10, 30, 20), (39, 29), (41, 29)),
    ],
)
def test_shapes_of_draw_commands(kind, shape, inside, outside):
    renderer = renderer_for(SingleFrame(commands=[DrawCommand(kind, "#ff0000", np.array([shape]))]))
    assert colour_at(renderer, *inside) >> 16 > 128
    assert colour_at(renderer, *outside) >> 16 < 64


def test_a_tint_is_under_the_entities_and_other_draw_commands_are_over_them():
    commands = [
        DrawCommand("rects", "#00ff00", np.array([[21, 21, 2, 2]])),
        DrawCommand("tint", "#0000ff80", np.empty(0)),
    ]
    looks = [Look("a", "square", "#ff0000", 5, False)]
    renderer = renderer_for(SingleFrame(looks, {"a": {"position": np.array([[20, 20]])}}, commands))
    assert has(renderer, RED, 18, 18)
    assert has(renderer, 0x00FF00, 22, 22)
    assert 128 < colour_at(renderer, 40, 40) & 255 < 180


def test_a_caption_is_at_the_top():
    _, rows = np.nonzero(
        red_pixels(renderer_for(SingleFrame(commands=[DrawCommand("caption", "#ff0000", np.empty(0), "Winter")])))
    )
    assert 0 < rows.max() < 60


def test_small_bodies_are_enlarged_in_order_from_afar_and_true_close_up():
    def drawn_radius(radius, zoom):
        bodies = {"position": np.array([[25.0, 25]]), "radius": np.array([radius])}
        renderer = renderer_for(SingleFrame([Look("a", "circle", "#ff0000", 0.15, True)], {"a": bodies}))
        renderer.camera.zoom_by(zoom)
        return np.sqrt(red_pixels(renderer).sum() / np.pi) / renderer.camera.scale

    assert drawn_radius(0.1, 1) > 0.25
    assert drawn_radius(0.25, 1) / drawn_radius(0.1, 1) > 1.5
    assert drawn_radius(0.25, 20) == pytest.approx(0.25, rel=0.03)


def test_several_species_are_coloured_by_kind_and_then_by_each_colouring():
    prey = replace(ORGANISM, shape="square", radius=2, colour="#ff0000")
    columns = {
        "position": np.array([[10, 10], [20, 10], [30, 10]]),
        "speed": np.array([-3, 8, np.nan]),
        "state": np.array([2, 0, 9]),
    }
    renderer = renderer_for(SingleFrame([prey, Look("wolf", "circle", "#00ff00", 1, True)], {"organism": columns}))
    for expected in [
        (RED, RED, RED),
        (theme.GRADIENT[0], theme.GRADIENT[-1], theme.UNKNOWN),
        (theme.category_colour(2), theme.category_colour(0), theme.UNKNOWN),
    ]:
        assert [colour_at(renderer, x, 10) for x in (10, 20, 30)] == [colour & 0xFFFFFF for colour in expected]
        renderer.cycle_colours(1)


def test_the_gradient_grows_lighter_all_the_way():
    channels = (theme.GRADIENT[::16, None] >> np.array([16, 8, 0]) & 255) / 255
    assert (np.diff(channels**2.2 @ (0.2126, 0.7152, 0.0722)) > 0).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e308, 1e308, 2**62, 1e-320, 0, True])
def test_wild_values_leave_the_rest_of_the_picture(wild):
    grid = np.full((6, 10), wild)[::2, ::2]
    grid.flags.writeable = False
    names = ("radius", "speed", "state", "box")
    columns = {"position": grid[:, :2], "end": grid[:, 2:4]} | dict.fromkeys(names, grid[:, 4])
    colourings = (Colouring("speed", -wild, wild), Colouring("state", 0, wild, ("a", "b")))
    looks = [Look(shape, shape, "no colour", wild, True, colourings) for shape in ("circle", "square", "obstacle")]
    commands = [DrawCommand(kind, "#ff000001", grid[:, :n]) for kind in ("rings", "lines", "rects") for n in (2, 3, 4)]
    series = (Series("a", "a", "a"), Series("gone", "gone"))
    charts = [
        Chart("a", series),
        Chart("b", series[:1], wild, wild),
        Chart("c", series[1:], 5, wild),
        Chart("d", ()),
    ]
    for ticks, side in ((np.arange(3), 50.0), (grid[:, 0], float(wild))):
        single_frame = SingleFrame(
            [*looks, Look("last", "square", "#ff0000", 1e4, False)],
            {look.prefab: columns for look in looks} | {"last": {"position": np.zeros((1, 2)), "radius": grid}},
            commands,
            charts=charts,
            metrics={"tick": ticks, "a": grid[:, 0]},
            size=(side, 50.0),
        )
        renderer = renderer_for(single_frame)
        for _ in range(2):
            assert red_pixels(renderer).any()
            renderer.cycle_colours(1)
        renderer.camera.zoom_by(1e9, (3, 3))
        renderer.draw()


@pytest.mark.parametrize("text", AWKWARD_TEXT, ids=range(len(AWKWARD_TEXT)))
def test_any_text_stays_in_its_place(text):
    assert all(line.width <= 90 for line in (label(text, 14, RED, 90), *paragraph(text, 14, RED, 90, 3)))
    look = Look(text, "circle", "#ff0000", 1, True, (Colouring(text, 0, 1, (text,) * 40),))
    charts = [Chart(text, (Series(text, text),) * count) for count in (1, 2, 30)]
    commands = [DrawCommand("caption", "#ffffff", np.empty(0), text)] * 50
    wordy = renderer_for(SingleFrame([look], {}, commands, charts=charts, world=text, ending=text))
    readouts = wordy.layout.header.move_to(left=MIN_WINDOW_SIZE[0] - 180, width=180)
    plain = renderer_for(SingleFrame(ending="over"))
    assert np.array_equal(*(pygame.surfarray.array3d(p.draw().subsurface(readouts)) for p in (wordy, plain)))


def test_a_screenshot_changes_nothing_and_shows_a_recordings_timeline(tmp_path):
    live, recorded = FakeRun(), FakeRecording()
    live.tick = recorded.tick = 900
    for source in (live, recorded):
        save_screenshot(source, tmp_path / "shot.png")
        pixel = Image.open(tmp_path / "shot.png").getpixel((640, 737))
        assert (pixel[:3] == theme.rgba(theme.ACCENT)[:3]) == (source is recorded)
        assert source.tick == 900
    with pytest.raises(InputError, match="missing"):
        save_screenshot(live, tmp_path / "missing" / "shot.png")
