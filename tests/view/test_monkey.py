"""A moment of tools/checks/monkey.py in each kind of screen, and proof that it can fail."""

import pytest

from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.panels.tool_palette import ToolPalette
from tools.checks.monkey import let_loose, opener


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr(FrameTimer, "wait", lambda timer: None)


@pytest.mark.parametrize(
    ("name", "title", "frames"),
    [("forage", "forage - ecosim", 100), ("edit:maze", "maze.toml - ecosim editor", 60), ("gallery", "ecosim", 12)],
)
def test_random_keys_clicks_and_resizes_break_nothing(folder, name, title, frames):
    seen = let_loose(opener(name), folder, 1, frames)
    assert seen.total() == frames
    assert seen[title]


def test_the_monkey_finds_a_broken_key(folder, monkeypatch):
    monkeypatch.setattr(ToolPalette, "cycle", lambda palette, places: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        let_loose(opener("edit:maze"), folder, 1, 500)
