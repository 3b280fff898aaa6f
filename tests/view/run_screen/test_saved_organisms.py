"""Saving an organism or the champion from the window, and adding a saved one by a drop, a key and the tool."""

from pathlib import Path

import pygame
import pytest

import ecosim
from ecosim.cli import replays
from ecosim.live import control_run
from ecosim.view import play, watch
from ecosim.view.run_screen.saved_organisms import ADD_SAVED
from tests.live.driving import advance_by, check_saved, small_generational

pytestmark = pytest.mark.usefixtures("folder")

BIG = "ecosim_organism = 1\n[genes]\nsize = 4.25\n"


@pytest.fixture
def user(folder, user):
    """The window needs the driver that `folder` takes away."""
    return user


def select_organism(user):
    user.click(user.pixel_of(user.screen.playback.source.frame().entities["organism"]["position"][0]))
    yield
    yield


def told(user):
    return user.screen.messages.showing[-1][0]


def test_the_inspector_saves_the_tick_that_is_shown_and_asks_before_replacing(user, write):
    def script():
        user.press(pygame.K_SPACE)
        user.press(pygame.K_o)
        yield
        assert "nothing to save" in told(user)
        user.press(pygame.K_HOME)
        yield
        yield from select_organism(user)
        buttons = user.screen.sidebar.panel.file_buttons
        assert list(buttons) == ["O", "Ctrl+O"]
        user.click(buttons["O"])
        yield
        user.type("mine")
        yield
        assert user.screen.gui.modal.title == "Replace mine.toml?" and Path("mine.toml").read_text() == "mine"
        user.click(user.screen.gui.modal.buttons["Replace"])
        yield
        ecosim.load("brains", seed=1).save_organism(user.renderer.selection.entity, "expected.toml")
        assert Path("mine.toml").read_bytes() == Path("expected.toml").read_bytes()

    write("mine.toml", "mine")
    with control_run(ecosim.load("brains", seed=1)) as controller:
        advance_by(controller, 20)
        user.drive(watch, controller, script)
    assert user.finished_script


def test_a_drop_adds_one_and_the_tool_adds_more_and_a_misfit_is_explained(user, write):
    def script():
        user.press(pygame.K_SPACE)
        user.post(pygame.DROPFILE, file=write("big.toml", BIG))
        yield
        assert user.screen.gestures.tool == ADD_SAVED
        user.click(user.pixel_of((10, 20)))
        yield
        assert len(controller.interventions()) == 2
        user.press(pygame.K_ESCAPE)
        yield
        user.click(user.screen.palette.buttons[ADD_SAVED])
        yield
        user.click(user.pixel_of((30, 40)))
        yield
        user.type(write("winged.toml", BIG + "wings = 2"))
        yield
        assert "winged.toml: genes.wings: 'organism' has no such gene" in user.screen.gui.modal.message
        user.type('"big.toml"')
        yield
        assert not user.screen.gui.modal

    with control_run(ecosim.load("forage", seed=1)) as controller:
        user.drive(watch, controller, script)
        places = [each.added[0][1:] for each in controller.branch.simulation.interventions]
        assert places == [pytest.approx(each, abs=0.2) for each in ((25, 25), (10, 20), (30, 40))]
        assert check_saved(controller).population()["genome.size"].tolist().count(4.25) == 3


def test_the_champion_is_saved_and_joins_the_next_generation(user):
    def script():
        user.press(pygame.K_SPACE)
        user.press(pygame.K_o, mod=pygame.KMOD_SHIFT)
        yield
        user.type("best")
        yield
        assert "The champion of onemax" in ecosim.read_organism("best.toml").description
        user.press(pygame.K_o, mod=pygame.KMOD_CTRL)
        yield
        user.press(pygame.K_RETURN)
        yield
        assert told(user) == "best.toml joins the next generation."

    with control_run(small_generational("onemax")) as controller:
        advance_by(controller, 5)
        user.drive(watch, controller, script)
        assert [what for _, what in controller.interventions()] == ["added best.toml to the next generation"]
        advance_by(controller, 3)
        check_saved(controller)


def test_a_replay_saves_the_exact_genes_and_takes_no_drop(user, monkeypatch):
    def script():
        user.press(pygame.K_SPACE)
        yield
        yield from select_organism(user)
        user.press(pygame.K_o)
        yield
        user.type("recorded")
        user.post(pygame.DROPFILE, file="recorded.toml")
        yield
        assert "only to a live run" in told(user)
        again = ecosim.load("forage", seed=1).run(user.screen.playback.source.tick)
        again.save_organism(user.renderer.selection.entity, "expected.toml")
        assert Path("recorded.toml").read_bytes() == Path("expected.toml").read_bytes()

    with ecosim.record(simulation := ecosim.load("forage", seed=1), "run.ecosim"):
        simulation.run(40)
    monkeypatch.setattr(
        "ecosim.view.play", lambda source, interrupted, **more: user.drive(play, source, script, **more)
    )
    with ecosim.open_replay("run.ecosim") as replay:
        replays.show_in_window(replay, Path("run.ecosim"), 17)
    assert user.finished_script
