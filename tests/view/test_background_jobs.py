"""The window goes on answering while another thread has the run."""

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
    """Run a script on a small world that is paused at tick 30, with no errand waited for."""
    monkeypatch.setattr(window, "PATIENCE", 0)
    monkeypatch.setattr(background_jobs, "_SECONDS_UNANNOUNCED", (0, 0))

    def play(script):
        def paused():
            user.shell.playback.paused = True
            yield from script(bench)

        with control_run(small()) as bench:
            bench.advance(30, 99)
            user.drive(watch, bench, paused)
        return bench

    return play


@pytest.fixture
def hold(monkeypatch):
    """Make a method of the bench wait until the event that is returned is set."""
    gate = threading.Event()

    def hold(name):
        method = getattr(LiveController, name)
        monkeypatch.setattr(LiveController, name, lambda *arguments: gate.wait(60) and method(*arguments))
        return gate

    return hold


def rest(user):
    yield
    while user.shell.errands.busy:
        yield


def test_keys_are_answered_during_a_fork_and_what_is_asked_meanwhile_follows_in_order(user, play, hold):
    def script(bench):
        shell, gate = user.shell, hold("fork")
        shell.playback.seek(10)
        yield from rest(user)
        before = user.sees(user.picture.layout.field)
        user.press(pygame.K_b)
        user.press(pygame.K_c)
        yield
        assert shell.errands.notice.startswith("Forking") and (user.sees(user.picture.layout.field) != before).any()
        shell.desk.set("food.count", 3)
        yield
        assert [dial.value for dial in shell.desk.live_settings() if dial.key == "food.count"] == [
            3
        ] and shell.desk.unsaved
        user.press(pygame.K_PERIOD)
        yield
        gate.set()
        while bench.tick != 11 or shell.errands.busy:
            yield
        yield
        assert len(user.picture.layout.fields) == 2 and shell.errands.notice is None

    assert play(script).interventions() == [(10, "food.count = 3")]


@pytest.mark.parametrize("name", ["kept", "no/such"])
def test_leaving_during_a_save_waits_to_see_whether_it_worked(user, play, hold, name):
    def script(bench):
        gate = hold("save")
        user.press(pygame.K_s, mod=pygame.KMOD_LCTRL)
        user.type(name)
        user.press(pygame.K_q)
        yield
        gate.set()
        yield from rest(user)
        assert str(Path("no/such")) in user.shell.gui.modal.words

    play(script)
    assert user.finished_script == (name != "kept") and Path("kept.ecosim").exists() == (name == "kept")


def test_ctrl_c_waits_for_a_change_that_is_under_way(user, play, hold):
    def script(bench):
        gate = hold("apply_commands")
        user.shell.desk.set("food.count", 3)
        yield
        user.shell.desk.set("metabolism.upkeep", 2.0)
        gate.set()

    assert len(play(script).interventions()) == 2


@pytest.mark.parametrize("seed", range(2))
def test_the_window_never_touches_the_run_during_an_errand(user, play, monkeypatch, seed):
    def noting(name, method):
        def noted(*arguments, **options):
            if threading.current_thread() is threading.main_thread() and user.shell.errands.shown is not arguments[0]:
                touched.append(name)
            return method(*arguments, **options)

        return noted

    def script(bench):
        shell, chance = user.shell, random.Random(seed)
        for name, member in vars(LiveController).items():
            if isinstance(member, property):
                monkeypatch.setattr(LiveController, name, property(noting(name, member.fget)))
            elif not name.startswith("_"):
                monkeypatch.setattr(LiveController, name, noting(name, member))
        keys = "space", ".", ",", "home", "end", "b", "c", "]", "]", "s", "t", "l", "+"
        for _ in range(70):
            user.press(pygame.key.key_code(chance.choice(keys)))
            match chance.randrange(8):
                case 0:
                    shell.desk.set("food.count", chance.randrange(30))
                case 1:
                    shell.desk.use(chance.choice(shell.playback.bench.tools()), Stroke((3, 3), (5, 5), 1))
                case 2:
                    shell.desk.keep(chance.random() < 0.5)
                case 3:
                    user.picture.select(0, (8, 8), 8)
            yield
            if chance.random() < 0.3:
                shell.playback.paused = True
                yield from rest(user)

    touched = []
    monkeypatch.setattr(playback.Playback, "_is_slow", bool(seed))
    bench = play(script)
    assert (touched, bench.failure) == ([], None)
    bench.save(Path("run.ecosim"))
    assert ecosim.verify("run.ecosim") is None
