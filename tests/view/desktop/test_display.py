"""Displays, real and missing. SDL reads its environment once, so each test has a process of its own."""

import os
import subprocess
import sys
import time

import pytest
from PIL import Image

from tests.support.paths import ROOT

TIMEOUT = 120  # seconds: only a failure waits so long
PRELUDE = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"


def environment(**settings):
    ours = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_", "PYGAME_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | settings


def run(program, **settings):
    command = [sys.executable, "-c", PRELUDE + program]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=TIMEOUT)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_there_is_a_reason_a_screenshot_and_nothing_on_stdout(tmp_path):
    program = f"""
import os, pathlib
from tests.view import fake_runs
from ecosim import view
assert "DISPLAY" in view.display_problem()
view.save_screenshot(fake_runs.FakeRun(), pathlib.Path({str(tmp_path / "shot.png")!r}))
os.environ["WAYLAND_DISPLAY"] = {str(tmp_path / "nobody")!r}
os.environ["DISPLAY"] = ""
assert "does not answer" in view.display_problem()
os.environ["SDL_VIDEODRIVER"] = "nonsense"
assert "nonsense" in view.display_problem()
os.environ["SDL_VIDEODRIVER"] = "dummy"
assert view.display_problem() is None
"""
    result = run(program)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert Image.open(tmp_path / "shot.png").size == (1280, 800)


@pytest.mark.posix("Windows ends a process without sending SIGTERM")
def test_signals_are_left_alone():
    program = """
import signal
from tests.view import fake_runs
from ecosim import view
view.watch(fake_runs.FakeRun(limit=3), close_at_limit=True, interrupted=lambda: signal.raise_signal(signal.SIGTERM))
"""
    assert run(program, SDL_VIDEODRIVER="dummy").returncode == -15


def test_the_old_pygame_is_named(tmp_path):
    (tmp_path / "pygame.py").write_text("")
    last_words = run(f"sys.path.insert(0, {str(tmp_path)!r}); import ecosim.view").stderr
    assert "InputError" in last_words
    assert "pip uninstall -y pygame pygame-ce" in last_words


def test_a_real_mouse_and_keyboard(x_display, tmp_path):
    log, shot = tmp_path / "log", tmp_path / "shot.png"
    program = f"""
import pathlib
from tests.view import fake_runs
from ecosim import view
from ecosim.view.run_screen.screen import RunScreen
def reporting(screen, surface, frame=RunScreen.frame):
    frame(screen, surface)
    print("drew", fake.tick, screen.renderer.camera.zoom > 1, surface.width, flush=True)
RunScreen.frame = reporting
fake = fake_runs.FakeRecording(0, 1000)
fake.tick = 1000
view.play(fake, screenshot=pathlib.Path({str(shot)!r}))
"""
    settings = environment(DISPLAY=x_display)

    def xdotool(text):
        return subprocess.check_output(["xdotool", *text.split()], env=settings, text=True, timeout=TIMEOUT)

    def until_drawn(text, state):
        before = len(log.read_text())
        xdotool(text)
        wait_for(state, before)

    def wait_for(state, before=0):
        deadline = time.monotonic() + TIMEOUT
        while f"drew {state}\n" not in log.read_text()[before:]:
            assert window.poll() is None
            assert time.monotonic() < deadline, log.read_text()[-200:]
            time.sleep(0.02)

    command = [sys.executable, "-c", PRELUDE + program]
    with log.open("w") as out, subprocess.Popen(command, env=settings, stdout=out) as window:
        try:
            wait_for("1000 False 1280")
            # xdotool cannot search for SDL's titles, but the window opens in the middle of the screen.
            name = xdotool("mousemove 801 501 getmouselocation").split("window:")[1].strip()
            until_drawn(f"windowfocus --sync {name} mousemove --window {name} 300 300 key comma", "999 False 1280")
            until_drawn("click 4", "999 True 1280")
            until_drawn(f"mousemove --window {name} 600 737 mousedown 1 mousemove 0 0 mouseup 1", "0 True 1280")
            until_drawn(f"mousemove --window {name} 129 772 click 1", "1 True 1280")
            until_drawn(f"windowsize {name} 1100 700", "1 True 1100")
            xdotool("key q")
            assert window.wait(TIMEOUT) == 0
        finally:
            window.kill()
    assert Image.open(shot).size == (1100, 700)
