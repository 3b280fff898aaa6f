"""The layers that `[landscape.NAME]` makes, and what happens to them when their settings change."""

import math

import numpy as np
import pytest
from PIL import Image

import ecosim
from ecosim.editing.edited_world import EditedWorld
from ecosim.live.sliders import LiveSettingFinder
from ecosim.replay.state_transfer import fork_simulation


@pytest.fixture
def load(write):
    write("hill.asc", "ncols 2\nnrows 2\nnodata_value -1\n100 200\n300 -1")
    Image.fromarray(np.array([[0, 255]], np.uint8)).save("halves.png")

    def load(keys, size=(4, 2), **options):
        world = write("world.toml", f"size = {list(size)}\n[landscape.soil]\n{keys}")
        return ecosim.load(world, seed=1, threads=1, **options)

    return load


def rows(simulation):
    return simulation.world.layers["soil"].T.tolist()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", [[0] * 4] * 2),
        ("value = 0.8", [[0.8] * 4] * 2),
        ("gradient = { x = [-2, 2] }", [[-1.5, -0.5, 0.5, 1.5]] * 2),
        ("gradient = { y = [4, 0] }", [[3] * 4, [1] * 4]),
        ("gradient = { x = [0, 4], y = [0, 40] }", [[10.5, 11.5, 12.5, 13.5], [30.5, 31.5, 32.5, 33.5]]),
        ('file = "halves.png"', [[0, 0, 1, 1]] * 2),
        ('file = "halves.png"\nrange = [0.7, -0.1]', [[0.7, 0.7, -0.1, -0.1]] * 2),
        ('file = "hill.asc"', [[100, 100, 200, 200], [300, 300, 100, 100]]),
        ('file = "hill.asc"\nrange = [0, 1]\nno_data = -5', [[0, 0, 0.5, 0.5], [1, 1, -5, -5]]),
        ("value = 1\npaint = [{ value = 2, radius = 0.5, path = [[1, 0], [9, 0]] }]", [[1, 2, 2, 2], [1] * 4]),
    ],
)
def test_the_values_of_a_layer(load, keys, expected):
    assert rows(load(keys)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_paint_covers_the_tiles_near_its_path(load, seed):
    random = np.random.default_rng(seed)
    start, end = random.integers(-4, 16, (2, 2))
    radius = random.uniform(0.5, 5)
    painted = load(f"paint = [{{ value = 1, radius = {radius}, path = {[start.tolist(), end.tolist()]} }}]", (12, 9))
    path = np.linspace(start, end, 2_000)
    for (x, y), value in np.ndenumerate(painted.world.layers["soil"]):
        distance = np.hypot(*(path - (x, y)).T).min()
        assert value == (distance < radius) or math.isclose(distance, radius, abs_tol=0.01)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("value = 1\ngradient = { x = [0, 1] }", "landscape.soil: found value and gradient, but it should have only"),
        ("valeu = 1", "landscape.soil.valeu: unknown key; did you mean 'value'"),
        ("gradient = { x = [1] }", r"landscape.soil.gradient.x\[1\]: is missing"),
        ('colours = ["red"]', r"landscape.soil.colours\[0\]: .* a colour like"),
        ('colour_genes = ["fur"]', 'landscape.soil.colour_genes: unknown gene "fur"; this world has none'),
        ("colour_range = [1, 1]", "landscape.soil.colour_range: .* should rise"),
        ('[landscape."a b"]', "landscape.a b: .* must start with a letter"),
        ("[landscape]\nvalue = 1", "landscape.value: found 1, but it should be a table"),
        ("".join(f"[landscape.n{number}]\n" for number in range(16)), "17 layers, but the limit is 16"),
        (f"paint = [{{ value = 1, radius = 1, path = {[[0, 0]] * 10_001} }}]", "paint: found 10,001 points"),
        (f"paint = [{{ value = 1, radius = 999, path = {[[0, 0]] * 9_000} }}]", "paint: its strokes pass over more"),
    ],
    ids=range(11),
)
def test_a_bad_layer_is_refused_with_its_key(load, keys, message):
    with pytest.raises(ecosim.InputError, match=f"world.toml: .*{message}"):
        load(keys, (200, 200))


def test_settings_that_do_nothing_get_a_warning(load):
    Image.new("RGB", (3, 3), "red").save("red.png")
    with pytest.warns(ecosim.EcosimWarning, match="soil.range has no effect, because the layer has no file"):
        load("value = 1\nrange = [0, 2]")
    with pytest.warns(ecosim.EcosimWarning, match="soil.file gives every tile the same value"):
        load('file = "red.png"')


def test_a_later_source_replaces_an_earlier_one_and_false_removes_a_layer(load):
    assert rows(load('file = "missing.png"\nrange = [2, 3]', overrides={"landscape.soil.value": 5})) == [[5] * 4] * 2
    assert rows(load("value = 5", overrides={"landscape.soil.file": "halves.png"})) == [[0, 0, 1, 1]] * 2
    assert not load("value = 5", overrides={"landscape.soil": False}).world.layers


def test_how_layers_are_drawn_does_not_change_the_state(load):
    plain, drawn = (load(f"value = 1\n{more}\n[landscape.rock]") for more in ("", "show_first = true"))
    assert plain.state_hash() == drawn.state_hash()
    assert ([*plain.app.grounds], [*drawn.app.grounds]) == (["rock", "soil"], ["soil", "rock"])


def test_a_setting_that_names_a_layer_is_checked(load):
    def digging(app, layer="soil"):
        app.check_layer(layer, "digging.layer")

    load("", mods=[digging])
    with pytest.raises(ecosim.InputError, match=r"digging\.layer: unknown layer 'soyl'; did you mean 'soil'"):
        load("", mods=[digging], overrides={"digging.layer": "soyl"})
    with pytest.raises(ecosim.InputError, match=r"add a table \[landscape.soil\]"):
        load("", mods=[digging], overrides={"landscape": False})


def test_a_change_is_made_in_place_and_as_a_fork_would_make_it(load):
    simulation = load("value = 0.8").run(2)
    layer = simulation.world.layers["soil"]
    assert [setting.key for setting in LiveSettingFinder().find(simulation)] == ["landscape.soil.value"]
    for name, value in {"value": 0.1, "gradient.x": [0, 4], "file": "halves.png", "range": [2, 3]}.items():
        fork, before = fork_simulation(simulation, {f"landscape.soil.{name}": value}), simulation.state_hash()
        ecosim.change(simulation, {f"landscape.soil.{name}": value})
        assert simulation.world.layers["soil"] is layer
        assert before != simulation.state_hash() == fork.state_hash()
    assert rows(simulation) == [[2, 2, 3, 3]] * 2


def test_what_is_written_to_a_layer_lasts_until_its_values_are_changed(load):
    simulation = load("value = 1\n[landscape.other]\nvalue = 1").run(1)
    simulation.world.layers["soil"][0, 0] = 7
    with pytest.raises(ecosim.InputError):
        ecosim.change(simulation, {"landscape.soil.value": 2, "landscape.other.file": "missing.png"})
    ecosim.change(simulation, {"landscape.other.value": 2, "landscape.soil.colours": ["#000000", "#ffffff"]})
    assert rows(simulation)[0] == rows(fork_simulation(simulation, {"landscape.new.value": 2}))[0] == [7, 1, 1, 1]
    fork = fork_simulation(simulation, {"landscape.soil.value": 2})
    ecosim.change(simulation, {"landscape.soil.value": 2})
    assert rows(simulation) == rows(fork) == [[2] * 4] * 2


def test_a_world_that_is_saved_elsewhere_still_finds_its_map(load, folder, drafts):
    load("value = 1")
    (folder / "copies").mkdir()
    EditedWorld(folder / "world.toml", overrides={"landscape.soil.file": "halves.png"}).save_as(
        folder / "copies/a.toml"
    )
    assert rows(ecosim.load("copies/a.toml")) == [[0, 0, 1, 1]] * 2


def test_the_editor_keeps_the_maps_of_events_and_amends_events(load, folder, drafts):
    load('value = 1\n[[events]]\nname = "split"\ntick = 5\nset = { "landscape.soil.file" = "halves.png" }')
    (folder / "copies").mkdir()
    EditedWorld(folder / "world.toml", overrides={"events.split.tick": 2}).save_as(folder / "copies/a.toml")
    (simulation := ecosim.load("copies/a.toml")).run(3)
    assert rows(simulation) == [[0, 0, 1, 1]] * 2


@pytest.mark.parametrize(
    "keys", ["file = '{}'", "[[events]]\ntick = 1\nset = {{ landscape.soil.file = '{}' }}"], ids=["layer", "event"]
)
def test_a_world_cannot_copy_a_picture_from_outside_its_folder(load, write, folder, keys):
    (folder / "download").mkdir()
    for path in ("../halves.png", folder / "halves.png", "../missing.png"):
        world = write("download/world.toml", "size = [4, 2]\n[landscape.soil]\n" + keys.format(path))
        with pytest.raises(ecosim.InputError, match=r"landscape\.soil\.file: found .* must be in the folder"):
            ecosim.load(world)


def test_an_override_can_name_a_map_anywhere(load, folder, monkeypatch):
    load("value = 1")
    (folder / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert rows(ecosim.load("../world.toml", overrides={"landscape.soil.file": "../halves.png"})) == [[0, 0, 1, 1]] * 2


def test_an_error_does_not_name_a_layer_of_a_private_file(write):
    write("private.toml", '[landscape]\nhunter2 = "secret"')
    with pytest.raises(ecosim.InputError, match="line 2") as refusal:
        ecosim.load(write("world.toml", 'extends = "private.toml"'))
    assert "hunter2" not in str(refusal.value)
