"""What a mod can ask for with `app.also_load`, and the files that it can announce with `app.add_output`."""

from pathlib import Path

import pytest

import ecosim
from ecosim.app.plugin import Plugin
from ecosim.editing.edited_world import EditedWorld
from ecosim.live import control_run

RUN = "forage", "--seed", 1, "--ticks", 20, "--headless"
LOGGER = """
from contextlib import contextmanager

@contextmanager
def output(world, folder):
    (folder / "log.csv").write_text("the mod's")
    yield

def plugin(app):
    app.add_output(output, files=[{name!r}])
"""


@pytest.fixture
def asking_for(write):
    return lambda plugin, when: write("asker.py", f"def plugin(app): app.also_load({plugin!r}, when={when!r})")


def logs_lines(folder):
    return "organism.line.count" in Path(folder, "metrics.csv").read_text()


def test_a_mod_has_a_plugin_loaded_with_out_unless_the_world_switches_it_off(cli, asking_for):
    mod = "--mod", asking_for("lines", "out")
    with_mod = cli(*RUN, *mod, "--out", "asked", "--json").json
    without = cli(*RUN, "--out", "plain", "--json").json
    cli(*RUN, *mod, "--set", "lines=false", "--out", "off")
    assert logs_lines("asked") and not logs_lines("plain") and not logs_lines("off")
    assert with_mod["state_hash"] == without["state_hash"]


def test_a_mod_has_a_plugin_loaded_in_the_window_only(asking_for):
    simulation = ecosim.load("forage", mods=[asking_for("pedigree", "window")])
    assert "pedigree" not in simulation.resolved()
    with control_run(simulation):
        assert {"pedigree", "lines"} <= simulation.resolved().keys()


def test_a_mod_has_the_tools_of_a_plugin_offered_in_the_editor(asking_for, write, drafts):
    world = Path(write("bare.toml", "size = [40, 40]\n"))
    assert not EditedWorld(world).tools()
    editing = EditedWorld(world, mods=[asking_for("walls", "editor")])
    assert "walls" not in editing.text and "walls" not in editing.simulation().resolved()
    editing.use("disc", ecosim.Stroke((10, 10), (14, 10), 1))
    assert editing.simulation().resolved()["walls"]["obstacles"]


@pytest.mark.parametrize(
    ("plugin", "when", "complaint"),
    [
        ("line", "out", "asker.py: also_load: unknown plugin 'line'; did you mean 'lines'?"),
        ("lines", "windows", "did you mean 'window'?"),
        ("heredity", "out", "the plugin 'heredity' adds a system"),
    ],
)
def test_what_cannot_be_loaded_is_refused(cli, asking_for, plugin, when, complaint):
    outcome = cli(*RUN, "--mod", asking_for(plugin, when), "--out", "out")
    assert outcome.code == 2 and complaint in outcome.err


def test_an_announced_file_is_replaced_only_if_it_is_ecosims(cli, write):
    run = *RUN, "--mod", write("logger.py", LOGGER.format(name="log.csv")), "--out", "out", "--force"
    assert cli(*run).code == cli(*run).code == 0
    Path("out/log.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path("out").glob("[!.]*")}
    outcome = cli(*run)
    assert outcome.code == 2 and "log.csv" in outcome.err
    assert {path: path.read_bytes() for path in Path("out").glob("[!.]*")} == before


@pytest.mark.parametrize("name", ["../log.csv", "", 3])
def test_an_announced_file_must_be_a_plain_name(cli, write, name):
    outcome = cli(*RUN, "--mod", write("logger.py", LOGGER.format(name=name)))
    assert outcome.code == 2 and "should be a name such as 'log.csv'" in outcome.err


def test_a_plugin_that_is_loaded_for_a_run_cannot_add_a_layer_since_that_would_change_the_state_hash():
    scent = Plugin("scent", "the plugin 'scent'", lambda app: app.add_layer("scent"))
    with pytest.raises(ecosim.InputError, match="the plugin 'scent' adds a layer"):
        ecosim.load("forage").app.include(scent)
