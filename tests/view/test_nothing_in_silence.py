"""A tool or a key that does nothing in a real run says so."""

import pygame
import pytest

import ecosim
from ecosim.live import control_run
from ecosim.view import watch


@pytest.fixture
def play(user):
    def play(world, script):
        def paused():
            user.press(pygame.K_SPACE)
            yield
            yield from script()

        with control_run(ecosim.load(world, seed=1)) as bench:
            user.drive(watch, bench, paused)
        assert user.finished_script

    return play


def said(user):
    return "".join(words for words, _ in user.shell.messages.showing)


def take(user, name):
    user.shell.palette.choose(next(tool for tool in user.shell.palette.tools if tool.name == name))


def test_a_gesture_is_answered_only_if_all_of_it_was_in_vain(user, play):
    def script():
        take(user, "wall")
        user.drag(user.pixel_of((25, 10)), user.pixel_of((25, 40)))
        yield
        take(user, "erase")
        user.drag(user.pixel_of((10, 25)), user.pixel_of((40, 25)))
        yield
        assert (len(user.shell.playback.bench.interventions()), said(user)) == (2, "")
        user.drag(user.pixel_of((10, 25)), user.pixel_of((40, 25)))
        yield
        assert said(user).startswith("That changed nothing. Click or sweep over obstacles")
        user.press(pygame.K_b)
        yield
        user.click(user.pixel_of((25, 25), future=1))
        yield
        assert "only on the new branch" in said(user)

    play("forage", script)


@pytest.mark.parametrize(
    ("key", "words"),
    [(pygame.K_l, "nothing to follow"), (pygame.K_t, "no tools"), (pygame.K_c, "nothing else to colour by")],
)
def test_a_key_with_nothing_to_act_on(user, play, key, words):
    def script():
        user.press(key)
        yield
        assert words in said(user)

    play("onemax", script)
