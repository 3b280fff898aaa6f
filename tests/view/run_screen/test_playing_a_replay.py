"""The window on a recording."""

import numpy as np
import pygame

from ecosim.view import play
from tests.view.fake_runs import FakeRecording


def test_keys_move_either_way_within_the_recording(user):
    def script():
        yield
        assert fake.tick == 501
        for key, presses, tick in [
            (pygame.K_COMMA, 3, 498),
            (pygame.K_PERIOD, 1, 499),
            (pygame.K_HOME, 1, 100),
            (pygame.K_COMMA, 1, 100),
            (pygame.K_END, 1, 1100),
            (pygame.K_PERIOD, 1, 1100),
            (pygame.K_SPACE, 1, 100),
            (pygame.K_EQUALS, 2, 104),
        ]:
            user.press(key, presses)
            yield
            assert fake.tick == tick

    fake = FakeRecording()
    fake.seek(500)
    user.drive(play, fake, script)
    assert user.finished_script


def test_maximum_speed_still_shows_the_way_to_the_end(user):
    def script():
        user.press(pygame.K_EQUALS, 30)
        yield
        assert fake.tick < 1100
        yield from range(12)

    fake = FakeRecording()
    user.drive(play, fake, script)
    assert (fake.tick, user.finished_script) == (1100, True)


def test_dragging_the_timeline_seeks_once_a_frame_and_holds_the_playback(user):
    def script():
        track = user.screen.timeline.track
        user.hold(track.center)
        yield from range(3)
        assert abs(fake.tick - 600) <= 1
        for x in (300, 200, -5000):
            user.move((x, 10))
        yield from range(2)
        assert fake.sought[1:] == [100]
        user.release()
        yield
        assert fake.tick == 101

    fake = FakeRecording()
    user.drive(play, fake, script)
    assert user.finished_script


def test_charts_follow_the_timeline(user):
    def script():
        for key in (pygame.K_COMMA, pygame.K_END, pygame.K_HOME):
            user.press(key)
            yield
            seen.append(user.sees(user.renderer.layout.panel))

    seen = []
    user.drive(play, FakeRecording(), script)
    assert (seen[0] != seen[1]).any()
    assert np.array_equal(seen[0], seen[2])
