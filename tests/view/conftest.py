import numpy as np
import pygame
import pytest

from ecosim.view import window
from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.run_screen.screen import RunScreen


class User:
    """Works a real window through SDL's event queue. A script is a generator, and each `yield` is a frame."""

    screen: RunScreen

    @property
    def renderer(self):
        return self.screen.renderer

    def drive(self, show, source, script, **options):
        frames = script()
        done = object()
        self.finished_script = False

        def interrupted():
            self.finished_script = next(frames, done) is done
            return self.finished_script

        return show(source, interrupted=interrupted, **options)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, details))

    def press(self, key, times=1, **details):
        details.setdefault("mod", 0)
        for _ in range(times):
            self.post(pygame.KEYDOWN, key=key, **details)
            self.post(pygame.KEYUP, key=key)

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)
        self.press(pygame.K_RETURN)

    def move(self, to):
        self.pointer = tuple(to)
        self.post(pygame.MOUSEMOTION, pos=self.pointer)

    def hold(self, at, button=pygame.BUTTON_LEFT):
        self.move(at)
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.pointer, button=button)

    def release(self, button=pygame.BUTTON_LEFT):
        self.post(pygame.MOUSEBUTTONUP, pos=self.pointer, button=button)

    def drag(self, start, end, button=pygame.BUTTON_LEFT):
        self.hold(start, button)
        self.move(end)
        self.release(button)

    def click(self, target):
        """A pixel, a widget, or the button along the bottom that stands for a key."""
        target = self.screen.control_bar.buttons[target] if isinstance(target, str) else target
        self.hold(target.rect.center if hasattr(target, "rect") else target)
        self.release()

    def pixel_of(self, point, branch=0):
        x, y = self.renderer.camera.to_pixels(np.array([point], float))
        arena = self.renderer.layout.arenas[branch]
        return round(arena.left + x[0]), round(arena.top + y[0])

    def wheel(self, at, notches):
        self.move(at)
        self.post(pygame.MOUSEWHEEL, x=0, y=notches)

    def sees(self, place):
        return np.array(pygame.surfarray.array3d(self.window.get_surface().subsurface(place)))


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    user = User()

    def noting(name, make):
        def made(*arguments, **options):
            setattr(user, name, make(*arguments, **options))
            return getattr(user, name)

        return made

    monkeypatch.setattr(window, "RunScreen", noting("screen", RunScreen))
    monkeypatch.setattr(pygame, "Window", noting("window", pygame.Window))
    monkeypatch.setattr(FrameTimer, "wait", lambda timer: None)
    # So that what a script does has happened by its next frame.
    monkeypatch.setattr(window, "JOB_WAIT_SECONDS", None)
    return user


@pytest.fixture(autouse=True)
def own_drafts(drafts):
    """The gallery and the editor would offer the user's."""
