"""Matches key presses to bindings on any keyboard, takes a Mac's Command for Ctrl, and repeats held keys. It binds no
key itself.

A table of bindings serves both to handle the keys and to explain them.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pygame

Action = Callable[[], object]

# Signs go by the character that is typed, because on many keyboards they share a key with another.
_SIGNS = "+=-.,?[]"
_NAMES = {
    pygame.K_ESCAPE: "Esc",
    pygame.K_RETURN: "Enter",
    pygame.K_KP_ENTER: "Enter",
    pygame.K_KP_PLUS: "+",
    pygame.K_KP_MINUS: "-",
    pygame.K_KP_1: "1",
}


@dataclass(frozen=True)
class Binding:
    """A binding ties keys to an action, and is a row of the help overlay under the heading `group`.

    `keys` are written as they are shown: "Space", "Page Up", "Shift+C", "Ctrl+S". Ctrl also means a Mac's Command.
    `action` serves all the keys, or is a tuple with one for each. A binding with no action explains the mouse. A key
    that is held for `repeat_after` seconds acts again in every frame.
    """

    group: str
    keys: tuple[str, ...]
    description: str
    action: Action | tuple[Action, ...] | None = None
    repeat_after: float | None = None

    def action_for(self, key: str) -> Action | None:
        return self.action[self.keys.index(key)] if isinstance(self.action, tuple) else self.action

    @property
    def tip(self) -> str:
        return f"{self.description} ({self.keys[0]})"


def _names(event: pygame.Event) -> list[str]:
    """Return the names that a key press may be bound under, the most specific first."""
    typed, modifiers = getattr(event, "unicode", ""), getattr(event, "mod", 0)
    name = _NAMES.get(event.key) or pygame.key.name(event.key).title()
    control = "Ctrl+" if modifiers & (pygame.KMOD_CTRL | pygame.KMOD_META) else ""
    signs = [typed] if typed and typed in _SIGNS and not control else []
    return [*signs, *([f"{control}Shift+{name}"] if modifiers & pygame.KMOD_SHIFT else []), control + name]


class Keyboard:
    """The keyboard calls the action that is bound to each key press."""

    def __init__(self, bindings: Sequence[Binding]) -> None:
        self.bindings = bindings
        self._bound = {key: binding for binding in bindings if binding.action for key in binding.keys}
        self._held: dict[int, tuple[Action, float]] = {}

    def get(self, key: str) -> Binding | None:
        return self._bound.get(key)

    def handle(self, event: pygame.Event) -> None:
        if event.type != pygame.KEYDOWN:
            return
        key = next((name for name in _names(event) if name in self._bound), "")
        if (binding := self.get(key)) and (action := binding.action_for(key)):
            action()
            if binding.repeat_after is not None:
                self._held[event.key] = (action, time.monotonic() + binding.repeat_after)

    def repeat(self) -> None:
        """Repeat the actions of keys that are held. Call this once a frame."""
        pressed, now = pygame.key.get_pressed(), time.monotonic()
        self._held = {key: held for key, held in self._held.items() if pressed[key]}
        for action, repeats_from in self._held.values():
            if now >= repeats_from:
                action()
