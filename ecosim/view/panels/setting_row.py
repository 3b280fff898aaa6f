"""One setting as a row of widgets: a slider, a switch or a choice."""

import math
import time
from collections.abc import Callable
from functools import partial

import pygame

from ecosim.common.errors import InputError
from ecosim.common.rounding import round_up
from ecosim.protocols.controls import LiveSetting, Value
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.widgets.dialogs import ask_text
from ecosim.view.widgets.elements import Button, Slider
from ecosim.view.widgets.factory import Gui, WidgetFactory

_NOTCHES = 200  # at most, along a slider
_REST = 0.2  # seconds for which a held slider is still before it is applied
_MOST_LINES = 4


def named(dial: LiveSetting) -> tuple[str, str]:
    """Its group and its own name. A long key, such as a prefab's, gives more of its parts to the group."""
    parts = dial.key.replace("_", " ").split(".")
    cut = min(len(parts) - 1, max(min(len(parts) - 2, 3), 1))
    return ": ".join(parts[:cut]) or "world", " ".join(parts[cut:])


def written(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def value_at(dial: LiveSetting, share: float) -> int | float:
    """A round value, that far along the slider."""
    step = round_up((dial.high - dial.low) / _NOTCHES) if dial.high > dial.low else 1
    exact = dial.low + share * (dial.high - dial.low)
    value = exact if share in (0, 1) else min(max(round(exact / step) * step, dial.low), dial.high)
    return round(value) if isinstance(dial.value, int) else float(f"{value:.12g}")


def _read_number(dial: LiveSetting, typed: str) -> int | float:
    try:
        value = float(typed)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"'{typed}' is not a number. Write it like 1500 or 0.25.")
    if isinstance(dial.value, int) and not value.is_integer():
        raise InputError(f"'{typed}' is not a whole number, which this setting needs.")
    return int(value) if isinstance(dial.value, int) else value


class SettingRow:
    """`place` is within a sliding kit. Widgets are slow to make, so each is made only when it is first seen."""

    def __init__(
        self, gui: Gui, dial: LiveSetting, start: Value, place: pygame.Rect, apply: Callable[[str, Value], None]
    ) -> None:
        self.dial, self._start, self._gui, self._apply = dial, start, gui, partial(apply, dial.key)
        self._px = px = gui.kit.px
        self._lines = paragraph(capitalised(dial.description), px(12), theme.FAINT, place.width, _MOST_LINES)
        self._lines = self._lines if dial.description else ()
        below = place.top + px(28) + px(16) * len(self._lines)
        self._is_number = not dial.choices and not isinstance(dial.value, bool | str)
        self._track = pygame.Rect(place.left, below + px(2), place.width, px(18) * self._is_number)
        self._choices: dict[str, pygame.Rect] = {}
        spot = pygame.Rect(place.left - px(4), below + px(2), 0, px(28))
        for choice in dial.choices:
            spot = spot.move_to(left=spot.right + px(4), width=min(gui.kit.width_for(choice), place.width))
            if spot.right > place.right:
                spot.topleft = place.left, spot.bottom + px(4)
            self._choices[choice] = spot
        self.place = place.move_to(height=(spot if dial.choices else self._track).bottom + px(12) - place.top)
        self.buttons: dict[str, Button] = {}
        self.slider: Slider | None = None
        self._held: tuple[Value, float] | None = None

    def build(self, kit: WidgetFactory) -> None:
        px, place = self._px, self.place
        spot = pygame.Rect(place.right - px(80), place.top, px(80), px(26))
        if not self._choices:
            switch = isinstance(self.dial.value, bool)
            act, tip = (self._switch, "Switch on or off") if switch else (self._ask, "Type an exact value")
            self.buttons["value"] = kit.button(spot, act, written(self.dial.value), tip=tip)
        self._make_undo = partial(
            kit.button,
            spot.move_to(width=px(28), right=place.right if self._choices else spot.left - px(2)),
            partial(self._apply, self._start),
            symbol="undo",
            tip=f"Reset to {written(self._start)}",
            style="quiet",
        )
        for choice, spot in self._choices.items():
            self.buttons[f"={choice}"] = kit.button(spot, partial(self._apply, choice), choice)
        if self._is_number:
            self.slider = kit.slider(self._track, self._slide)

    def _switch(self) -> None:
        self._apply(not self.dial.value)

    def _ask(self) -> None:
        dial = self.dial

        def accept(typed: str) -> None:
            self._apply(_read_number(dial, typed) if self._is_number else typed)

        ask_text(self._gui, dial.key, capitalised(dial.description), str(dial.value), "Set", accept)

    def _slide(self, share: float, let_go: bool) -> None:
        value = value_at(self.dial, share)
        if let_go:
            self._held = None
            self._apply(value)
        elif not self._held or self._held[0] != value:
            self._held = (value, time.monotonic() + _REST)

    def rest(self) -> None:
        """Apply a slider that is held still. Every value on its way there would be an intervention."""
        if self._held and time.monotonic() >= self._held[1]:
            self._held = (self._held[0], math.inf)
            self._apply(self._held[0])

    def draw(self, surface: pygame.Surface, offset: int) -> None:
        px, dial, place = self._px, self.dial, self.place.move(0, -offset)
        value = self._held[0] if self._held else dial.value
        words = label(named(dial)[1], px(14), theme.INK, place.width - px(114))
        put(surface, words, midleft=(place.left, place.top + px(13)))
        for index, line in enumerate(self._lines):
            put(surface, line, topleft=(place.left, place.top + px(29) + index * px(16)))
        if button := self.buttons.get("value"):
            button.present(text=written(value), chosen=value is True)
        moved = value != self._start
        if moved and "start" not in self.buttons:
            self.buttons["start"] = self._make_undo()
        if button := self.buttons.get("start"):
            button.present(symbol="undo" if moved else "", enabled=moved)
        for choice in self._choices:
            self.buttons[f"={choice}"].present(chosen=choice == value)
        if self.slider and not self.slider.dragged:
            self.slider.present((float(value) - dial.low) / (dial.high - dial.low) if dial.high > dial.low else 0)
