"""The Export button, in a live run and in a replay."""

import csv
import json
from functools import partial
from pathlib import Path

import pygame
import pytest

import ecosim
from ecosim import view
from ecosim.protocols.controls import SetValue

pytestmark = pytest.mark.usefixtures("folder")


def ticks_in(folder):
    with Path(folder, "metrics.csv").open() as file:
        return [int(row["tick"]) for row in csv.DictReader(file)]


@pytest.fixture
def clicking(folder, user, monkeypatch):
    """Has the command line's window worked by a script."""

    def clicking(name, script):
        show = getattr(view, name)
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr(view, name, lambda source, interrupted, **given: user.drive(show, source, script, **given))

    return clicking


def test_a_live_run_is_exported_with_its_changes(cli, user, clicking):
    def script():
        user.press(pygame.K_SPACE)
        yield
        controller = user.screen.playback.controller
        controller.advance(20 - controller.tick, 60)
        controller.submit(SetValue("food.count", 5))
        controller.advance(15, 60)
        yield
        for export in (partial(user.click, "Ctrl+E"), partial(user.press, pygame.K_e, mod=pygame.KMOD_CTRL)):
            export()
            yield
            yield
        assert "forage-35-2" in user.screen.messages.showing[0][0]

    clicking("watch", script)
    ended = cli("forage", "--seed", 1, "--json").json
    assert ticks_in("forage-35") == ticks_in("forage-35-2") == [0, 10, 20, 30, 35]
    assert json.loads(Path("forage-35/summary.json").read_text())["state_hash"] == ended["state_hash"]
    assert "20,food.count = 5" in Path("forage-35/interventions.csv").read_text()
    assert "ecosim replay forage-35/run.ecosim --verify" in cli("forage-35/world.toml").err
    assert ecosim.verify("forage-35/run.ecosim") is None


def test_a_replay_is_exported_whole_whichever_tick_is_shown(cli, user, clicking):
    def script():
        user.press(pygame.K_SPACE)
        yield
        user.click("Ctrl+E")
        yield
        yield

    cli("forage", "--headless", "--ticks", 95, "--record", "run.ecosim", "--out", "original")
    clicking("play", script)
    assert cli("replay", "run.ecosim").code == 0
    [exported] = Path().glob("forage-*")
    assert (exported / "metrics.csv").read_bytes() == Path("original/metrics.csv").read_bytes()
