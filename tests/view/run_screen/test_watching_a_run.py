"""The window on a live run."""

import numpy as np
import pygame
import pytest
from PIL import Image

from ecosim.view import watch
from tests.view.fake_runs import CHARTS, FakeRun


def frames(count):
    yield from range(count)


def test_normal_speed_is_a_tick_a_frame(user):
    fake = FakeRun()
    user.drive(watch, fake, lambda: frames(7))
    assert fake.tick == 7
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    ("key", "presses", "ticks"),
    [(pygame.K_EQUALS, 1, 32), (pygame.K_EQUALS, 6, 1024), (pygame.K_MINUS, 2, 4), (pygame.K_MINUS, 30, 1)],
)
def test_speed_keys(user, key, presses, ticks):
    def script():
        user.press(key, presses)
        yield from frames(16)

    fake = FakeRun()
    user.drive(watch, fake, script)
    assert fake.tick == ticks


def test_a_sign_counts_whichever_key_it_is_on(user):
    def script():
        user.press(pygame.K_1, unicode="+")
        yield

    fake = FakeRun()
    user.drive(watch, fake, script)
    assert fake.tick == 2


def test_maximum_speed_is_bounded_by_time_and_leaves_no_debt(user):
    def script():
        user.press(pygame.K_EQUALS, 30)
        yield from frames(2)
        user.press(pygame.K_1)
        yield

    fake = FakeRun(max_ticks_at_once=500)
    user.drive(watch, fake, script)
    assert fake.tick == 1001
    assert all(seconds < 0.1 for _, seconds in fake.asked)


def test_buttons_and_keys_pause_step_and_change_speed(user):
    def script():
        for action, tick in [
            (lambda: user.click("Space"), 0),
            (lambda: user.click("."), 1),
            (lambda: user.press(pygame.K_PERIOD), 2),
            (lambda: user.press(pygame.K_COMMA), 2),
            (lambda: user.click("+"), 2),
            (lambda: user.press(pygame.K_SPACE), 4),
            (lambda: user.click("-"), 5),
            (lambda: user.click("."), 6),
            (lambda: None, 6),
        ]:
            action()
            yield
            assert fake.tick == tick

    fake = FakeRun()
    user.drive(watch, fake, script)
    assert user.finished_script


@pytest.mark.parametrize(("close_at", "ends_at", "tick"), [(100, None, 100), (100, 70, 70), (0, None, 0)])
def test_closes_exactly_at_its_limit_or_the_end(user, tmp_path, close_at, ends_at, tick):
    def script():
        user.press(pygame.K_EQUALS, 6)
        yield from frames(20)

    fake = FakeRun(ends_at=ends_at, limit=close_at)
    user.drive(watch, fake, script, close_at_limit=True, screenshot=tmp_path / "end.png")
    assert (fake.tick, user.finished_script) == (tick, False)
    assert Image.open(tmp_path / "end.png").size == user.renderer.layout.size


def test_pauses_exactly_at_the_worlds_limit_and_goes_on_when_told(user):
    def script():
        user.press(pygame.K_EQUALS, 3)
        yield from frames(6)
        assert fake.tick == 21
        assert "limit of 21 ticks" in user.renderer.playback.notice
        user.press(pygame.K_SPACE)
        yield
        assert fake.tick == 29
        assert user.renderer.playback.notice is None

    fake = FakeRun(limit=21)
    user.drive(watch, fake, script)
    assert user.finished_script


def test_skips_ahead_without_drawing(user):
    drawn = []

    class Counted(FakeRun):
        def frame(self):
            drawn.append(self.tick)
            return super().frame()

    def script():
        yield
        user.press(pygame.K_s)
        yield from frames(15)

    user.drive(watch, Counted(max_ticks_at_once=1000), script)
    assert drawn[-1] > 10_000
    assert not [tick for tick in drawn if 100 < tick < 9_000]


def test_an_ending_is_shown_and_the_window_stays(user):
    def script():
        user.press(pygame.K_SPACE)
        user.press(pygame.K_PERIOD, 5)
        yield
        seen.append(user.sees(user.renderer.layout.arena))

    seen = []
    user.drive(watch, FakeRun(ends_at=5), script)
    assert user.finished_script
    user.drive(watch, FakeRun(), script)
    assert (seen[0] != seen[1]).any()


@pytest.mark.parametrize("event", [pygame.Event(pygame.QUIT), pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)])
def test_closing_returns(user, event):
    def script():
        yield from frames(3)
        pygame.event.post(event)
        yield from frames(3)

    fake = FakeRun()
    user.drive(watch, fake, script)
    assert (fake.tick, user.finished_script) == (3, False)


def test_an_error_in_the_run_shuts_the_window_and_is_passed_on(user):
    class Broken(FakeRun):
        def advance(self, ticks, seconds):
            raise KeyError("a mod")

    with pytest.raises(KeyError, match="a mod"):
        watch(Broken())
    assert not pygame.display.get_init()


def test_zoom_pan_and_fit(user):
    def script():
        camera, arena = user.renderer.camera, user.renderer.layout.arena
        user.press(pygame.K_SPACE)
        yield
        whole, spot = user.sees(arena), camera.to_world((200, 150))
        user.wheel((arena.left + 200, arena.top + 150), 5)
        yield
        assert camera.zoom > 2
        assert camera.to_world((200, 150)) == pytest.approx(spot)
        assert (user.sees(arena) != whole).any()
        user.drag(arena.center, arena.move(-30, 20).center)
        user.move(arena.topleft)
        yield
        assert camera.to_world((170, 170)) == pytest.approx(spot)
        user.press(pygame.K_RIGHT)
        yield
        assert camera.to_world((170, 170))[0] > spot[0]
        user.wheel(arena.center, 10**6)
        user.press(pygame.K_f)
        yield
        assert np.array_equal(user.sees(arena), whole)

    user.drive(watch, FakeRun(), script)
    assert user.finished_script


def test_colours_cycle_while_paused(user):
    def script():
        layout = user.renderer.layout
        user.press(pygame.K_SPACE)
        yield
        arena, legend = user.sees(layout.arena), user.sees(layout.legend)
        user.press(pygame.K_c)
        yield
        assert (user.sees(layout.arena) != arena).any()
        assert (user.sees(layout.legend) != legend).any()
        user.click("C")
        yield
        assert np.array_equal(user.sees(layout.arena), arena)

    user.drive(watch, FakeRun(), script)
    assert user.finished_script


def test_the_wheel_reaches_the_last_of_many_charts(user):
    def script():
        yield
        seen.append(user.sees(user.renderer.layout.panel))
        user.wheel(user.renderer.layout.panel.center, -100)
        yield
        seen.append(user.sees(user.renderer.layout.panel))

    seen = []
    for last in CHARTS[:2]:
        user.drive(watch, FakeRun(charts=(*CHARTS * 9, last)), script)
    assert np.array_equal(seen[0], seen[2])
    assert (seen[1] != seen[3]).any()


def test_resizing_keeps_the_world_fitted(user, tmp_path):
    def script():
        yield
        user.window.size = (1900, 1100)
        yield

    user.drive(watch, FakeRun(), script, screenshot=tmp_path / "large.png")
    assert Image.open(tmp_path / "large.png").size == (1900, 1100)
    assert 0.9 < user.renderer.camera.ground.height / user.renderer.layout.arena.height < 1
