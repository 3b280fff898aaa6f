"""What is drawn where, and in what colour."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pygame_gui
import pytest
from PIL import Image

from ecosim.common.errors import InputError
from ecosim.protocols.scene import Chart, Colouring, DrawCommand, Look, Series
from ecosim.view import save_screenshot
from ecosim.view.charts.downsampling import Buckets, value_axis
from ecosim.view.charts.scales import rules_between
from ecosim.view.painting import text as lettering
from ecosim.view.painting import theme
from ecosim.view.painting.layout import SMALLEST
from ecosim.view.painting.text import label, paragraph
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer
from tests.view.synthetic import CHARTS, ORGANISM, Pond, RecordedPond, Still

RED = 0xFFFF0000
AWKWARD_TEXT = ["", "\0", "\u0301", "a\nb\tc", "\ud800", "兔子🐇\u202e", "long " * 50_000, "W" * 900]


def picture_of(source):
    return SceneRenderer(Playback(source), SMALLEST)


def colour_at(picture, x, y):
    across, down = picture.camera.to_pixels(np.array([[x, y]]))
    return int.from_bytes(bytes(picture.draw().get_at((across[0], down[0] + picture.layout.field.top))[:3]))


def has(picture, colour, x, y):
    return colour_at(picture, x, y) == colour & 0xFFFFFF


def red_pixels(picture):
    pixels = pygame.surfarray.array3d(picture.draw().subsurface(picture.layout.field))
    return (pixels[..., 0] > 150) & (pixels[..., 2] < 200)


@pytest.mark.parametrize(
    ("shape", "inside", "outside"),
    [("circle", (23.3, 33.3), (24, 34)), ("diamond", (24, 30), (23, 33)), ("square", (24.5, 34.5), (26, 30))],
)
def test_shapes_of_looks(shape, inside, outside):
    picture = picture_of(Still([Look("a", shape, "#ff0000", 5, True)], {"a": {"position": np.array([[20, 30]])}}))
    assert has(picture, RED, *inside)
    assert not has(picture, RED, *outside)


def test_obstacles_are_boxes_or_thick_lines_and_stop_at_the_fence():
    walls = {
        "position": np.array([[-20.0, 5], [20, 20]]),
        "end": np.array([[15.0, 10], [40, 40]]),
        "box": np.array([True, False]),
        "radius": np.array([0.0, 2]),
    }
    picture = picture_of(Still([Look("wall", "obstacle", "#ff0000", 0, False)], {"wall": walls}))
    assert all(has(picture, RED, *point) for point in [(14, 6), (31, 29), (41, 41)])
    assert not any(has(picture, RED, *point) for point in [(-0.6, 7), (38, 22), (16, 6)])


@pytest.mark.parametrize(
    ("kind", "shape", "inside", "outside"),
    [
        ("circles", (20, 30, 5), (20, 30), (24, 34)),
        ("rings", (20, 30, 5), (25, 30), (20, 30)),
        ("lines", (10, 10, 30, 20), (20, 15), (34, 22)),
        ("rects", (10, 10, 30, 20), (39, 29), (41, 29)),
    ],
)
def test_shapes_of_marks(kind, shape, inside, outside):
    picture = picture_of(Still(marks=[DrawCommand(kind, "#ff0000", np.array([shape]))]))
    assert colour_at(picture, *inside) >> 16 > 128
    assert colour_at(picture, *outside) >> 16 < 64


def test_a_tint_is_under_the_entities_and_other_marks_are_over_them():
    marks = [DrawCommand("rects", "#00ff00", np.array([[21, 21, 2, 2]])), DrawCommand("tint", "#0000ff80", np.empty(0))]
    looks = [Look("a", "square", "#ff0000", 5, False)]
    picture = picture_of(Still(looks, {"a": {"position": np.array([[20, 20]])}}, marks))
    assert has(picture, RED, 18, 18)
    assert has(picture, 0x00FF00, 22, 22)
    assert 128 < colour_at(picture, 40, 40) & 255 < 180


def test_a_caption_is_at_the_top():
    _, rows = np.nonzero(
        red_pixels(picture_of(Still(marks=[DrawCommand("caption", "#ff0000", np.empty(0), "Winter")])))
    )
    assert 0 < rows.max() < 60


def test_small_bodies_are_enlarged_in_order_from_afar_and_true_close_up():
    def drawn_radius(radius, zoom):
        bodies = {"position": np.array([[25.0, 25]]), "radius": np.array([radius])}
        picture = picture_of(Still([Look("a", "circle", "#ff0000", 0.15, True)], {"a": bodies}))
        picture.camera.zoom_by(zoom)
        return np.sqrt(red_pixels(picture).sum() / np.pi) / picture.camera.scale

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
    picture = picture_of(Still([prey, Look("wolf", "circle", "#00ff00", 1, True)], {"organism": columns}))
    for expected in [
        (RED, RED, RED),
        (theme.SCALE[0], theme.SCALE[-1], theme.UNKNOWN),
        (theme.category(2), theme.category(0), theme.UNKNOWN),
    ]:
        assert [colour_at(picture, x, 10) for x in (10, 20, 30)] == [colour & 0xFFFFFF for colour in expected]
        picture.cycle_colours(1)


def test_the_scale_grows_lighter_all_the_way():
    channels = (theme.SCALE[::16, None] >> np.array([16, 8, 0]) & 255) / 255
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
    marks = [DrawCommand(kind, "#ff000001", grid[:, :n]) for kind in ("rings", "lines", "rects") for n in (2, 3, 4)]
    series = (Series("a", "a", "a"), Series("gone", "gone"))
    charts = [
        Chart("a", series),
        Chart("b", series[:1], wild, wild),
        Chart("c", series[1:], 5, wild),
        Chart("d", ()),
    ]
    for ticks, side in ((np.arange(3), 50.0), (grid[:, 0], float(wild))):
        still = Still(
            [*looks, Look("last", "square", "#ff0000", 1e4, False)],
            {look.prefab: columns for look in looks} | {"last": {"position": np.zeros((1, 2)), "radius": grid}},
            marks,
            charts=charts,
            metrics={"tick": ticks, "a": grid[:, 0]},
            size=(side, 50.0),
        )
        picture = picture_of(still)
        for _ in range(2):
            assert red_pixels(picture).any()
            picture.cycle_colours(1)
        picture.camera.zoom_by(1e9, (3, 3))
        picture.draw()


@pytest.mark.parametrize("text", AWKWARD_TEXT, ids=range(len(AWKWARD_TEXT)))
def test_any_text_stays_in_its_place(text):
    assert all(line.width <= 90 for line in (label(text, 14, RED, 90), *paragraph(text, 14, RED, 90, 3)))
    look = Look(text, "circle", "#ff0000", 1, True, (Colouring(text, 0, 1, (text,) * 40),))
    charts = [Chart(text, (Series(text, text),) * count) for count in (1, 2, 30)]
    marks = [DrawCommand("caption", "#ffffff", np.empty(0), text)] * 50
    wordy = picture_of(Still([look], {}, marks, charts=charts, world=text, ending=text))
    readouts = wordy.layout.header.move_to(left=SMALLEST[0] - 180, width=180)
    plain = picture_of(Still(ending="over"))
    assert np.array_equal(*(pygame.surfarray.array3d(p.draw().subsurface(readouts)) for p in (wordy, plain)))


def test_thinning_keeps_spikes_and_gaps():
    ticks = np.arange(20_001)
    values = np.where((ticks >= 5000) & (ticks < 7000), np.nan, 1.0)
    values[12_345] = 90
    with np.errstate(invalid="ignore"):
        trace = Buckets({"tick": ticks, "population": values}, 100).trace(CHARTS[0].series[0])
    assert len(trace.mean) <= 101
    assert trace.most[np.argmin(abs(trace.ticks - 12_345))] == 90
    assert np.array_equal(np.isnan(trace.mean), (trace.ticks > 5000) & (trace.ticks < 7000))
    assert value_axis([trace], None, None) == (0, 90)
    assert rules_between(0, 100, 5) == [0, 20, 40, 60, 80, 100]
    assert value_axis([trace], 0.5, 8) == (0.5, 8)
    assert value_axis([trace], 0, 1000) == (0, 200)
    assert rules_between(0.5, 8, 4) == [2, 4, 6, 8]


def test_a_screenshot_changes_nothing_and_shows_a_recordings_timeline(tmp_path):
    live, recorded = Pond(), RecordedPond()
    live.tick = recorded.tick = 900
    for source in (live, recorded):
        save_screenshot(source, tmp_path / "shot.png")
        pixel = Image.open(tmp_path / "shot.png").getpixel((640, 737))
        assert (pixel[:3] == theme.rgba(theme.ACCENT)[:3]) == (source is recorded)
        assert source.tick == 900
    with pytest.raises(InputError, match="missing"):
        save_screenshot(live, tmp_path / "missing" / "shot.png")


def test_only_chinese_and_japanese_are_drawn_in_a_system_font(monkeypatch, request):
    def forget():
        lettering._opened.cache_clear()
        label.cache_clear()

    def widths(found):
        monkeypatch.setattr(pygame.font, "match_font", lambda _: found)
        forget()
        return [label(text, 14, RED).width for text in ("Größe, размер…", "池の世界 iiii")]

    request.addfinalizer(forget)
    other = next(Path(pygame_gui.__file__).parent.rglob("FiraCode-Regular.ttf"))
    with_none, with_one = widths(None), widths(other)
    assert with_none[0] == with_one[0]
    assert with_none[1] != with_one[1]
