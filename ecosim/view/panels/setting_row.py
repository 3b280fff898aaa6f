"""One row of the Settings tab: its slider, switch or choice, typing a value and Reset. It sets a slider's step, and how
long a held slider waits before it applies.
"""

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
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.widgets.dialogs import ask_text
from ecosim.view.widgets.elements import Button, Slider
from ecosim.view.widgets.factory import Gui, WidgetFactory

_MAX_SLIDER_STEPS = 200
_HOLD_SECONDS = 0.2  # how long a held slider must be still before it is applied
_MAX_LINES = 4


def group_and_name(setting: LiveSetting) -> tuple[str, str]:
    """Return a setting's group and its name. A long key, such as a prefab's, gives more of its parts to the group."""
    parts = setting.key.replace("_", " ").split(".")
    if setting.featured:
        return "try these", " ".join(part for part in dict.fromkeys(parts) if part not in ("prefabs", "genome"))
    cut = min(len(parts) - 1, max(min(len(parts) - 2, 3), 1))
    return ": ".join(parts[:cut]) or "world", " ".join(parts[cut:])


def format_value(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def value_at(setting: LiveSetting, share: float) -> int | float:
    """Return the round value at `share` (0 to 1) of the way along a setting's slider."""
    step = round_up((setting.high - setting.low) / _MAX_SLIDER_STEPS) if setting.high > setting.low else 1
    exact = setting.low + share * (setting.high - setting.low)
    value = exact if share in (0, 1) else min(max(round(exact / step) * step, setting.low), setting.high)
    return round(value) if isinstance(setting.value, int) else float(f"{value:.12g}")


def _read_number(setting: LiveSetting, typed: str) -> int | float:
    try:
        value = float(typed)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"'{typed}' is not a number. Write it like 1500 or 0.25.")
    if isinstance(setting.value, int) and not value.is_integer():
        raise InputError(f"'{typed}' is not a whole number, which this setting needs.")
    return int(value) if isinstance(setting.value, int) else value


class SettingRow:
    """This row shows a setting's name, description and widgets, with a button that resets it to `initial`.

    `rect` is within the scrolling contents. Widgets are slow to make, so `build` is called only when the row is first
    seen.
    """

    def __init__(
        self, gui: Gui, setting: LiveSetting, initial: Value, rect: pygame.Rect, apply: Callable[[str, Value], None]
    ) -> None:
        self.setting, self._initial, self._gui, self._apply = setting, initial, gui, partial(apply, setting.key)
        self._px = px = gui.widgets.px
        self._lines = paragraph(capitalised(setting.description), px(12), theme.TEXT_FAINT, rect.width, _MAX_LINES)
        self._lines = self._lines if setting.description else ()
        below = rect.top + px(28) + px(16) * len(self._lines)
        self._is_number = not setting.choices and not isinstance(setting.value, bool | str)
        self._track = pygame.Rect(rect.left, below + px(2), rect.width, px(18) * self._is_number)
        self._choices: dict[str, pygame.Rect] = {}
        button_rect = pygame.Rect(rect.left - px(4), below + px(2), 0, px(28))
        for choice in setting.choices:
            button_rect = button_rect.move_to(
                left=button_rect.right + px(4), width=min(gui.widgets.width_for(choice), rect.width)
            )
            if button_rect.right > rect.right:
                button_rect.topleft = rect.left, button_rect.bottom + px(4)
            self._choices[choice] = button_rect
        self.rect = rect.move_to(height=(button_rect if setting.choices else self._track).bottom + px(12) - rect.top)
        self.buttons: dict[str, Button] = {}
        self.slider: Slider | None = None
        # The value at which the slider is held, and the time at which to apply it.
        self._held: tuple[Value, float] | None = None

    def build(self, widgets: WidgetFactory) -> None:
        px, rect = self._px, self.rect
        button_rect = pygame.Rect(rect.right - px(80), rect.top, px(80), px(26))
        if not self._choices:
            switch = isinstance(self.setting.value, bool)
            action, tip = (self._switch, "Switch on or off") if switch else (self._ask_for_value, "Type an exact value")
            self.buttons["value"] = widgets.button(button_rect, action, format_value(self.setting.value), tip=tip)
        self._make_reset_button = partial(
            widgets.button,
            button_rect.move_to(width=px(28), right=rect.right if self._choices else button_rect.left - px(2)),
            partial(self._apply, self._initial),
            symbol="undo",
            tip=f"Reset to {format_value(self._initial)}",
            style="quiet",
        )
        for choice, button_rect in self._choices.items():
            self.buttons[f"={choice}"] = widgets.button(button_rect, partial(self._apply, choice), choice)
        if self._is_number:
            self.slider = widgets.slider(self._track, self._on_slide)

    def _switch(self) -> None:
        self._apply(not self.setting.value)

    def _ask_for_value(self) -> None:
        setting = self.setting

        def accept(typed: str) -> None:
            self._apply(_read_number(setting, typed) if self._is_number else typed)

        ask_text(self._gui, setting.key, capitalised(setting.description), str(setting.value), "Set", accept)

    def _on_slide(self, share: float, released: bool) -> None:
        value = value_at(self.setting, share)
        if released:
            self._held = None
            self._apply(value)
        elif not self._held or self._held[0] != value:
            self._held = (value, time.monotonic() + _HOLD_SECONDS)

    def apply_held_slider(self) -> None:
        """Apply a slider that is held still. Applying every value on its way there would make many interventions."""
        if self._held and time.monotonic() >= self._held[1]:
            self._held = (self._held[0], math.inf)
            self._apply(self._held[0])

    def draw(self, surface: pygame.Surface, offset: int) -> None:
        px, setting, rect = self._px, self.setting, self.rect.move(0, -offset)
        value = self._held[0] if self._held else setting.value
        name = label(group_and_name(setting)[1], px(14), theme.TEXT, rect.width - px(114))
        blit_at(surface, name, midleft=(rect.left, rect.top + px(13)))
        for index, line in enumerate(self._lines):
            blit_at(surface, line, topleft=(rect.left, rect.top + px(29) + index * px(16)))
        if button := self.buttons.get("value"):
            button.set_state(text=format_value(value), chosen=value is True)
        moved = value != self._initial
        if moved and "reset" not in self.buttons:
            self.buttons["reset"] = self._make_reset_button()
        if button := self.buttons.get("reset"):
            button.set_state(symbol="undo" if moved else "", enabled=moved)
        for choice in self._choices:
            self.buttons[f"={choice}"].set_state(chosen=choice == value)
        if self.slider and not self.slider.dragged:
            self.slider.set_state(
                (float(value) - setting.low) / (setting.high - setting.low) if setting.high > setting.low else 0
            )
