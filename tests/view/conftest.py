import numpy as np
import pygame
import pytest

from ecosim.view import window
from ecosim.view.pace import Pace
from ecosim.view.picture import Picture


class User:
    """Works a real window through SDL's event queue. A script is a generator, and each `yield` is a frame."""

    picture: Picture

    def drive(self, show, source, script, **options):
        frames = script()
        done = object()
        self.finished_script = False

        def interrupted():
            self.finished_script = next(frames, done) is done
            return self.finished_script

        show(source, interrupted=interrupted, **options)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, details))

    def press(self, key, times=1, **details):
        for _ in range(times):
            self.post(pygame.KEYDOWN, key=key, **details)
            self.post(pygame.KEYUP, key=key)

    def move(self, to, by=(0, 0)):
        self.post(pygame.MOUSEMOTION, pos=to, rel=by)

    def hold(self, at):
        self.post(pygame.MOUSEBUTTONDOWN, pos=at, button=pygame.BUTTON_LEFT)

    def release(self):
        self.post(pygame.MOUSEBUTTONUP, pos=(0, 0), button=pygame.BUTTON_LEFT)

    def click(self, button):
        self.hold(self.picture.controls.buttons[button].center)
        self.release()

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

    monkeypatch.setattr(window, "Picture", noting("picture", Picture))
    monkeypatch.setattr(pygame, "Window", noting("window", pygame.Window))
    monkeypatch.setattr(Pace, "wait", lambda pace: None)
    return user
