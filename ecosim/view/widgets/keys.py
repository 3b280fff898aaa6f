"""A table of keys, which both binds them and explains them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pygame

Act = Callable[[], object]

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
    """`keys` are written as they are shown: "Space", "Page Up", "Shift+C", "Ctrl+S". Ctrl is also a Mac's Command.

    `act` serves all the keys, or is one for each. A row with none explains the mouse.
    A key held for `repeat_after` seconds acts again in every frame.
    """

    group: str
    keys: tuple[str, ...]
    words: str
    act: Act | tuple[Act, ...] | None = None
    repeat_after: float | None = None

    def act_of(self, key: str) -> Act | None:
        return self.act[self.keys.index(key)] if isinstance(self.act, tuple) else self.act

    @property
    def tip(self) -> str:
        return f"{self.words} ({self.keys[0]})"


def _names(event: pygame.Event) -> list[str]:
    """What a press may be called, the most exact first."""
    typed, held = getattr(event, "unicode", ""), getattr(event, "mod", 0)
    name = _NAMES.get(event.key) or pygame.key.name(event.key).title()
    control = "Ctrl+" if held & (pygame.KMOD_CTRL | pygame.KMOD_META) else ""
    signs = [typed] if typed and typed in _SIGNS and not control else []
    return [*signs, *([f"{control}Shift+{name}"] if held & pygame.KMOD_SHIFT else []), control + name]


class Keyboard:
    def __init__(self, bindings: Sequence[Binding]) -> None:
        self.bindings = bindings
        self._bound = {key: binding for binding in bindings if binding.act for key in binding.keys}
        self._held: dict[int, tuple[Act, float]] = {}

    def get(self, key: str) -> Binding | None:
        return self._bound.get(key)

    def handle(self, event: pygame.Event) -> None:
        if event.type != pygame.KEYDOWN:
            return
        key = next((name for name in _names(event) if name in self._bound), "")
        if (binding := self.get(key)) and (act := binding.act_of(key)):
            act()
            if binding.repeat_after is not None:
                self._held[event.key] = (act, time.monotonic() + binding.repeat_after)

    def repeat(self) -> None:
        """Call this once a frame."""
        pressed, now = pygame.key.get_pressed(), time.monotonic()
        self._held = {key: held for key, held in self._held.items() if pressed[key]}
        for act, repeats_from in self._held.values():
            if now >= repeats_from:
                act()
