"""The command line in a process of its own, worked by a real mouse and keyboard under Xvfb."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PATIENCE = 120  # seconds: only a failure waits so long

# The command line as it is, but that each frame tells where things are and how they stand.
TELLING = """
import json, os, sys
from ecosim.cli import main

def tell(kind, describe):
    draw = kind.frame
    def frame(screen, surface):
        draw(screen, surface)
        with open("told.part", "w") as file:
            json.dump(describe(screen), file)
        os.replace("told.part", "told.json")
    kind.frame = frame

def places(buttons):
    return {button.face[0]: button.rect.center for button in buttons.values()}
"""


class Hand:
    def __init__(self, process, environment):
        self.process, self.environment = process, environment
        self.until(bool)
        # xdotool cannot search for SDL's titles, but the window opens in the middle of the screen.
        self.window = self.xdotool("mousemove 801 501 getmouselocation").split("window:")[1].strip()
        self.xdotool(f"windowfocus --sync {self.window}")

    def xdotool(self, words):
        return subprocess.check_output(["xdotool", *words.split()], env=self.environment, text=True, timeout=PATIENCE)

    def until(self, holds):
        deadline, told = time.monotonic() + PATIENCE, Path("told.json")
        while True:
            self.told = json.loads(told.read_text()) if told.exists() else {}
            if self.told and holds(self.told):
                return
            assert self.process.poll() is None and time.monotonic() < deadline, self.told
            time.sleep(0.01)

    def at(self, pixel):
        return f"mousemove --window {self.window} {round(pixel[0])} {round(pixel[1])}"

    def press(self, button):
        self.xdotool(f"{self.at(self.told['buttons'][button])} click 1")

    @classmethod
    @contextmanager
    def on(cls, display, tellings, *arguments):
        """`tellings` is code that calls `tell` for each kind of screen."""
        Path("told.json").unlink(missing_ok=True)
        environment = os.environ | {"DISPLAY": display}
        program = f"{TELLING}{tellings}sys.exit(main(sys.argv[1:]))"
        with subprocess.Popen([sys.executable, "-c", program, *arguments], env=environment) as process:
            try:
                yield cls(process, environment)
            finally:
                process.kill()
