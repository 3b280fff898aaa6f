"""The window while numba compiles, and while a mod's tick will not end."""

import re
import signal
import threading
import time
from collections import deque

import numba
import pygame
import pytest

import ecosim
from ecosim.cli.terminal import showing_compilation
from ecosim.common.compile_progress import progress, while_compiling
from ecosim.common.errors import warnings_to
from ecosim.live import control_run
from ecosim.view import watch, window
from ecosim.view.desktop import busy_indicator
from ecosim.view.playback import playback

ENDLESS = """
import ecosim


@ecosim.system
def spin(energy: ecosim.Energy, ctx: ecosim.Context):
    while ctx.tick == 4:
        energy.level = 1 + ctx.random()


def plugin(app):
    app.add_system(spin)
"""


@pytest.fixture
def stuck(write, request, monkeypatch):
    """Sets the window up so that ticks run on its own thread, or on the other."""

    def stuck(*, on_other_thread):
        request.getfixturevalue("user")
        monkeypatch.setattr(window, "JOB_WAIT_SECONDS", 0.01)
        monkeypatch.setattr(playback, "_SLOW_TICK_SECONDS", 0 if on_other_thread else 1e9)
        monkeypatch.setattr(busy_indicator, "SECONDS_UNTIL_STUCK", 0.4)
        monkeypatch.setattr(busy_indicator, "_SECONDS_BEFORE_SHOWING", 0.1)
        return write("spinner.py", ENDLESS)

    return stuck


def once_stuck(loaded, action):
    def wait():
        while not (loaded and loaded[0].tick == 4):
            time.sleep(0.01)
        action()

    threading.Thread(target=wait, daemon=True).start()


@pytest.mark.parametrize("how", ["close", "ctrl-c"])
@pytest.mark.parametrize(("on_other_thread", "options"), [(False, []), (True, []), (True, ["--no-compile"])])
def test_an_endless_loop_is_stopped_by_leaving(cli, stuck, monkeypatch, on_other_thread, options, how):
    mod, loaded, load = stuck(on_other_thread=on_other_thread), [], ecosim.load
    monkeypatch.setattr(ecosim, "load", lambda *given, **more: loaded.append(load(*given, **more)) or loaded[0])
    close, ctrl_c = lambda: pygame.event.post(pygame.Event(pygame.QUIT)), lambda: signal.raise_signal(signal.SIGINT)
    once_stuck(loaded, close if how == "close" else ctrl_c)
    outcome = cli("forage", "--mod", mod, "--record", "run.ecosim", *options)
    assert outcome.code == (1 if how == "close" else 130)
    assert "spinner.py failed at tick 4, in spin, for entity" in outcome.err
    assert "look for an endless loop" in outcome.err
    with ecosim.open_replay("run.ecosim", warn=len) as replay:
        assert replay.span == (0, 3)


def test_the_window_shows_a_function_that_cannot_be_compiled_and_then_its_failure(write, user):
    text = ENDLESS.replace("while ctx.tick == 4", "if vars() and 1 // (4 - ctx.tick)")
    warnings, seen = deque(), set()

    def script():
        while not user.screen.gui.modal:
            seen.update(text for text, _ in user.screen.messages.showing)
            yield

    with (
        warnings_to(warnings.append),
        control_run(ecosim.load("forage", mods=[write("spinner.py", text)])) as controller,
    ):
        user.drive(watch, controller, script, warnings=warnings)
    assert any("spin runs as plain Python" in text for text in seen)
    assert "ZeroDivisionError" in user.screen.playback.notice


def test_progress_names_the_system_that_is_compiled_and_counts_the_steps(write):
    seen = []
    unique = ENDLESS.replace("== 4", f"== {time.time_ns()}")  # so that it is in no cache
    with while_compiling(lambda: seen.append((str(progress), progress.fraction_done))):
        simulation = ecosim.load("forage", mods=[write("spinner.py", unique)]).run(1)
    steps = [step.title for step in simulation.app.schedule.steps if step.linked and step.linked.runner.calls]
    (description,) = {text for text, _ in seen if "spinner" in text}
    number, total = map(int, re.fullmatch(r"spinner\.spin \(step (\d+) of (\d+)\)", description).groups())
    assert steps.index("spinner.spin") < number < total
    assert all(0 < share < 1 for text, share in seen if "spinner" in text)
    assert progress.fraction_done is None


def test_a_terminal_shows_what_is_compiled_and_is_left_clean(capsys, monkeypatch):
    def double(number):
        return 2 * number

    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with showing_compilation():
        numba.njit(double)(1)
    lines = [line.strip() for line in capsys.readouterr().err.split("\r")[1::2]]
    assert lines[0].startswith("Compiling ")
    assert lines[-1] == ""
