"""Turns keys and the mouse into actions."""

import time
from collections.abc import Callable
from functools import partial

import pygame

from ecosim.view.picture import Picture
from ecosim.view.playback import Replay

_KEYS = {
    "pause": (pygame.K_SPACE,),
    "step": (pygame.K_PERIOD,),
    "skip": (pygame.K_s,),
    "back": (pygame.K_COMMA,),
    "faster": (pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS),
    "slower": (pygame.K_MINUS, pygame.K_KP_MINUS),
    "normal": (pygame.K_1, pygame.K_KP_1),
    "colour": (pygame.K_c,),
    "fit": (pygame.K_f,),
    "left": (pygame.K_LEFT,),
    "right": (pygame.K_RIGHT,),
    "up": (pygame.K_UP,),
    "down": (pygame.K_DOWN,),
    "closer": (pygame.K_PAGEUP,),
    "further": (pygame.K_PAGEDOWN,),
    "first": (pygame.K_HOME,),
    "last": (pygame.K_END,),
    "close": (pygame.K_ESCAPE, pygame.K_q),
}
_ACTION_OF_KEY = {key: action for action, keys in _KEYS.items() for key in keys}
# Seconds for which a key is held before its action repeats in every frame.
_REPEAT_AFTER = {"step": 0.4, "skip": 0.2, "back": 0.4} | dict.fromkeys(
    ("left", "right", "up", "down", "closer", "further"), 0.0
)
_PAN_PIXELS = 12
_ZOOM_OF_KEY = 1.04
_ZOOM_OF_WHEEL = 1.25


class Interaction:
    def __init__(self, picture: Picture) -> None:
        self.closed = False
        self._picture = picture
        self._drag: Callable[[pygame.Event], None] | None = None
        self._held: dict[int, tuple[str, float]] = {}
        playback, camera = picture.playback, picture.camera
        self._actions: dict[str, Callable[[], None]] = {
            "pause": playback.toggle,
            "step": playback.step,
            "skip": playback.skip,
            "faster": partial(playback.change_speed, 1),
            "slower": partial(playback.change_speed, -1),
            "normal": playback.reset_speed,
            "colour": partial(picture.cycle_colours, 1),
            "previous colour": partial(picture.cycle_colours, -1),
            "fit": camera.fit,
            "left": partial(camera.pan, _PAN_PIXELS, 0),
            "right": partial(camera.pan, -_PAN_PIXELS, 0),
            "up": partial(camera.pan, 0, _PAN_PIXELS),
            "down": partial(camera.pan, 0, -_PAN_PIXELS),
            "closer": partial(camera.zoom_by, _ZOOM_OF_KEY),
            "further": partial(camera.zoom_by, 1 / _ZOOM_OF_KEY),
            "close": self._close,
        }
        self._replay = playback if isinstance(playback, Replay) else None
        if replay := self._replay:
            self._actions |= {
                "back": partial(replay.step, -1),
                "first": partial(replay.seek, replay.recording.span[0]),
                "last": partial(replay.seek, replay.recording.span[1]),
            }

    def answer(self) -> None:
        """Act on all that the user has done since the last frame."""
        for event in pygame.event.get():
            self._handle(event)
        pressed, now = pygame.key.get_pressed(), time.monotonic()
        self._held = {key: held for key, held in self._held.items() if pressed[key]}
        for action, repeats_from in self._held.values():
            if now >= repeats_from:
                self._actions[action]()

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self._close()
            case pygame.KEYDOWN:
                self._press_key(event)
            case pygame.MOUSEBUTTONDOWN if event.button <= pygame.BUTTON_RIGHT:
                self._press_button(event)
            case pygame.MOUSEBUTTONUP if event.button <= pygame.BUTTON_RIGHT:
                self._drag = None
                if self._replay:
                    self._replay.held = False
            case pygame.MOUSEMOTION:
                self._picture.pointer = event.pos
                if self._drag:
                    self._drag(event)
            case pygame.WINDOWLEAVE:
                self._picture.pointer = (-1, -1)
            case pygame.MOUSEWHEEL:
                self._turn_wheel(event)

    def _close(self) -> None:
        self.closed = True

    def _press_key(self, event: pygame.Event) -> None:
        # The character typed comes first, because on many keyboards these signs share a key with another.
        typed = getattr(event, "unicode", "")
        action = _ACTION_OF_KEY.get(ord(typed) if len(typed) == 1 else 0) or _ACTION_OF_KEY.get(event.key)
        if action == "colour" and getattr(event, "mod", 0) & pygame.KMOD_SHIFT:
            action = "previous colour"
        if action in self._actions:
            self._actions[action]()
            if action in _REPEAT_AFTER:
                self._held[event.key] = (action, time.monotonic() + _REPEAT_AFTER[action])

    def _press_button(self, event: pygame.Event) -> None:
        picture = self._picture
        if picture.layout.field.collidepoint(event.pos):
            self._drag = lambda motion: picture.camera.pan(*motion.rel)
        elif event.button != pygame.BUTTON_LEFT:
            return
        elif picture.layout.timeline.collidepoint(event.pos):
            self._drag = self._scrub
            self._scrub(event)
        elif picture.layout.legend.collidepoint(event.pos):
            self._actions["colour"]()
        elif action := picture.controls.action_at(event.pos):
            self._actions[action]()

    def _scrub(self, event: pygame.Event) -> None:
        if self._replay and self._picture.timeline:
            self._replay.held = True
            self._replay.seek(self._picture.timeline.tick_at(event.pos[0]))

    def _turn_wheel(self, event: pygame.Event) -> None:
        picture = self._picture
        field, (x, y) = picture.layout.field, picture.pointer
        if picture.layout.charts.collidepoint(x, y):
            picture.charts.scroll(-event.y)
        elif field.collidepoint(x, y):
            notches = min(max(getattr(event, "precise_y", event.y), -20), 20)
            picture.camera.zoom_by(_ZOOM_OF_WHEEL**notches, (x - field.left, y - field.top))
