"""The window stays responsive while another thread has the run."""

import random
import threading
from pathlib import Path

import pygame
import pytest

import ecosim
from ecosim.live import LiveController, control_run
from ecosim.protocols.controls import Stroke
from ecosim.view import watch, window
from ecosim.view.playback import background_jobs, playback
from tests.replay.files import small

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def play(user, monkeypatch):
    """Run a script on a small world that is paused at tick 30, with no background job waited for."""
    monkeypatch.setattr(window, "JOB_WAIT_SECONDS", 0)
    monkeypatch.setattr(background_jobs, "_SECONDS_BEFORE_NOTICE", (0, 0))

    def play(script):
        def paused():
            user.screen.playback.paused = True
            yield from script(controller)

        with control_run(small()) as controller:
            controller.advance(30, 99)
            user.drive(watch, controller, paused)
        return controller

    return play


@pytest.fixture
def hold(monkeypatch):
    """Make a method of the controller wait until the event that is returned is set."""
    gate = threading.Event()

    def hold(name):
        method = getattr(LiveController, name)
        monkeypatch.setattr(LiveController, name, lambda *arguments: gate.wait(60) and method(*arguments))
        return gate

    return hold


def wait_for_jobs(user):
    yield
    while user.screen.jobs.busy:
        yield


def test_keys_are_answered_during_a_fork_and_what_is_asked_meanwhile_follows_in_order(user, play, hold):
    def script(controller):
        screen, gate = user.screen, hold("fork")
        screen.playback.seek(10)
        yield from wait_for_jobs(user)
        before = user.sees(user.renderer.layout.arena)
        user.press(pygame.K_b)
        user.press(pygame.K_c)
        yield
        assert screen.jobs.notice.startswith("Forking") and (user.sees(user.renderer.layout.arena) != before).any()
        screen.actions.set_value("food.count", 3)
        yield
        assert [setting.value for setting in screen.actions.live_settings() if setting.key == "food.count"] == [
            3
        ] and screen.actions.unsaved
        user.press(pygame.K_PERIOD)
        yield
        gate.set()
        while controller.tick != 11 or screen.jobs.busy:
            yield
        yield
        assert len(user.renderer.layout.arenas) == 2 and screen.jobs.notice is None

    assert play(script).interventions() == [(10, "food.count = 3")]


@pytest.mark.parametrize("name", ["kept", "no/such"])
def test_leaving_during_a_save_waits_to_see_whether_it_worked(user, play, hold, name):
    def script(controller):
        gate = hold("save")
        user.press(pygame.K_s, mod=pygame.KMOD_LCTRL)
        user.type(name)
        user.press(pygame.K_q)
        yield
        gate.set()
        yield from wait_for_jobs(user)
        assert str(Path("no/such")) in user.screen.gui.modal.message

    play(script)
    assert user.finished_script == (name != "kept") and Path("kept.ecosim").exists() == (name == "kept")


def test_ctrl_c_waits_for_a_change_that_is_under_way(user, play, hold):
    def script(controller):
        gate = hold("apply_commands")
        user.screen.actions.set_value("food.count", 3)
        yield
        user.screen.actions.set_value("metabolism.upkeep", 2.0)
        gate.set()

    assert len(play(script).interventions()) == 2


@pytest.mark.parametrize("seed", range(2))
def test_the_window_never_touches_the_run_during_a_background_job(user, play, monkeypatch, seed):
    def noting(name, method):
        def noted(*arguments, **options):
            if threading.current_thread() is threading.main_thread() and user.screen.jobs.shown is not arguments[0]:
                touched.append(name)
            return method(*arguments, **options)

        return noted

    def script(controller):
        screen, rng = user.screen, random.Random(seed)
        for name, member in vars(LiveController).items():
            if isinstance(member, property):
                monkeypatch.setattr(LiveController, name, property(noting(name, member.fget)))
            elif not name.startswith("_"):
                monkeypatch.setattr(LiveController, name, noting(name, member))
        keys = "space", ".", ",", "home", "end", "b", "c", "]", "]", "s", "t", "l", "+"
        for _ in range(70):
            user.press(pygame.key.key_code(rng.choice(keys)))
            match rng.randrange(8):
                case 0:
                    screen.actions.set_value("food.count", rng.randrange(30))
                case 1:
                    screen.actions.use_tool(rng.choice(screen.playback.controller.tools()), Stroke((3, 3), (5, 5), 1))
                case 2:
                    screen.actions.keep_branch(rng.random() < 0.5)
                case 3:
                    user.renderer.select(0, (8, 8), 8)
            yield
            if rng.random() < 0.3:
                screen.playback.paused = True
                yield from wait_for_jobs(user)

    touched = []
    monkeypatch.setattr(playback.Playback, "_is_slow", bool(seed))
    controller = play(script)
    assert (touched, controller.failure) == ([], None)
    controller.save(Path("run.ecosim"))
    assert ecosim.verify("run.ecosim") is None
