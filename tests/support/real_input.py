"""The command line in a process of its own, operated by a real mouse and keyboard under Xvfb."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

TIMEOUT = 120  # seconds: only a failure waits so long

# `report` makes a screen write its state to state.json after each frame, for the test to read.
PRELUDE = """
import json, os, sys
from ecosim.cli import main

def report(kind, describe):
    draw = kind.frame
    def frame(screen, surface):
        draw(screen, surface)
        with open("state.part", "w") as file:
            json.dump(describe(screen), file)
        os.replace("state.part", "state.json")
    kind.frame = frame

def button_centres(buttons):
    return {button.face[0]: button.rect.center for button in buttons.values()}
"""


class RealInput:
    """Sends real input to ecosim's process with xdotool. `state` is what its screen last reported."""

    def __init__(self, process, environment):
        self.process, self.environment = process, environment
        self.until(bool)
        # xdotool cannot search for SDL's titles, but the window opens in the middle of the screen.
        self.window = self.xdotool("mousemove 801 501 getmouselocation").split("window:")[1].strip()
        self.xdotool(f"windowfocus --sync {self.window}")

    def xdotool(self, words):
        return subprocess.check_output(["xdotool", *words.split()], env=self.environment, text=True, timeout=TIMEOUT)

    def until(self, condition):
        deadline, state = time.monotonic() + TIMEOUT, Path("state.json")
        while True:
            self.state = json.loads(state.read_text()) if state.exists() else {}
            if self.state and condition(self.state):
                return
            assert self.process.poll() is None and time.monotonic() < deadline, self.state
            time.sleep(0.01)

    def at(self, pixel):
        return f"mousemove --window {self.window} {round(pixel[0])} {round(pixel[1])}"

    def press(self, button):
        self.xdotool(f"{self.at(self.state['buttons'][button])} click 1")

    @classmethod
    @contextmanager
    def on(cls, display, reports, *arguments):
        """`reports` is code that calls `report` for each kind of screen."""
        Path("state.json").unlink(missing_ok=True)
        environment = os.environ | {"DISPLAY": display}
        program = f"{PRELUDE}{reports}sys.exit(main(sys.argv[1:]))"
        with subprocess.Popen([sys.executable, "-c", program, *arguments], env=environment) as process:
            try:
                yield cls(process, environment)
            finally:
                process.kill()
