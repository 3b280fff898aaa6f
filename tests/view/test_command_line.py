"""The command line's ways into the window and out of it."""

import re

import pygame
import pytest
from PIL import Image

from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.panels import setting_row
from tests.support.paths import ROOT

MOD = """
import ecosim

class Brittle(ecosim.System):
    def process(self, dt):
        if self.world.tick == 3:
            raise ValueError("<b>too cold")

def plugin(app):
    app.add_system(Brittle(), phase="live")
"""


@pytest.fixture
def run_command(user, cli, monkeypatch):
    """Run a command, and a step of the script after each frame. The script must close the window."""

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def run_command(script, *arguments):
        steps = script()
        monkeypatch.setattr(FrameTimer, "wait", lambda timer: next(steps))
        return cli(*arguments)

    return run_command


def test_a_new_seed_starts_again_in_the_same_window(user, run_command):
    def script():
        window, first = user.window, user.screen
        listed = re.findall(r"`([^`]+)`", "".join(re.findall(r"(?m)^\| (`.*?) \|", manual)))
        listed.remove("Shift+O")  # only a generational world has a champion to save
        assert sorted(listed) == sorted(key for binding in first.keyboard.bindings for key in binding.keys)
        user.click("Ctrl+N")
        yield
        assert (user.window, user.screen.playback.source.tick) == (window, 1)
        assert user.screen is not first
        user.press(pygame.K_q)
        yield

    manual = (ROOT / "docs/reference/window.md").read_text().partition("## Changing")[0]
    assert run_command(script, "forage", "--seed", 1, "--json").json["seed"] != 1


def test_a_run_leads_back_to_the_gallery_and_closing_it_closes_that_too(user, run_command):
    def script():
        for leave in (lambda: user.press(pygame.K_ESCAPE), lambda: user.post(pygame.QUIT)):
            user.screen = None
            user.press(pygame.K_RETURN)
            while not user.screen:
                yield
            opened.append(user.screen.back)
            leave()
            yield

    opened = []
    assert run_command(script).code == 0
    assert opened == ["gallery"] * 2


def test_a_mods_error_is_shown_and_the_run_before_it_is_saved_and_filmed(user, run_command, write, folder):
    def script():
        while not user.screen.gui.modal:
            yield
        assert "<b>too cold" in user.screen.gui.modal.message
        user.press(pygame.K_RETURN)
        user.press(pygame.K_s, mod=pygame.KMOD_LCTRL)
        user.type("before")
        user.press(pygame.K_g)
        user.press(pygame.K_q)
        yield

    def watching():
        user.press(pygame.K_END)
        yield
        assert "Settings" not in user.screen.sidebar.tabs
        user.press(pygame.K_g)
        user.press(pygame.K_q)
        yield

    write("brittle.py", MOD)
    assert run_command(script, "forage", "--mod", "brittle.py").code == 1
    assert run_command(watching, "replay", "before.ecosim").code == 0
    assert [Image.open(film).n_frames > 1 for film in folder.glob("*.gif")] == [True, True]


@pytest.mark.parametrize("held", ["brush", "slider"])
def test_what_is_held_in_the_past_forks_the_run_only_when_it_is_let_go(user, run_command, monkeypatch, held):
    monkeypatch.setattr(setting_row, "_HOLD_SECONDS", 0)

    def script():
        screen, controller = user.screen, user.screen.playback.controller
        yield from range(3)
        user.press(pygame.K_HOME)
        user.press(pygame.K_t)
        user.click(screen.sidebar.tabs["Settings"])
        yield
        if held == "brush":
            start, end = user.pixel_of((10, 25)), user.pixel_of((40, 25))
        else:
            track = screen.settings_panel.rows["food.count"].slider.rect
            start, end = track.center, track.midright
        user.hold(start)
        yield from range(2)
        user.move(end)
        yield from range(2)
        assert (controller.other_branch, controller.interventions()) == (None, [])
        user.release()
        yield
        assert controller.other_branch is not None
        assert (
            len(controller.interventions()) > 20
            if held == "brush"
            else controller.interventions() == [(0, "food.count = 200")]
        )
        screen.outcome = "closed"
        yield

    assert run_command(script, "forage", "--seed", 1).code == 0
