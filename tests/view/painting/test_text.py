"""Which font text is drawn in."""

from pathlib import Path

import pygame
import pygame_gui

from ecosim.view.painting import text as text_module
from ecosim.view.painting.text import label
from tests.view.pixels import RED


def test_only_chinese_and_japanese_are_drawn_in_a_system_font(monkeypatch, request):
    def forget():
        text_module._load_font.cache_clear()
        label.cache_clear()

    def widths(found):
        monkeypatch.setattr(pygame.font, "match_font", lambda _: found)
        forget()
        return [label(text, 14, RED).width for text in ("Größe, размер…", "池の世界 iiii")]

    request.addfinalizer(forget)
    other = next(Path(pygame_gui.__file__).parent.rglob("FiraCode-Regular.ttf"))
    with_none, with_one = widths(None), widths(other)
    assert with_none[0] == with_one[0]
    assert with_none[1] != with_one[1]
