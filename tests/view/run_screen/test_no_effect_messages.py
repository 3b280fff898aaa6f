"""A tool or a key that has no effect in a real run shows a message."""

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

        with control_run(ecosim.load(world, seed=1)) as controller:
            user.drive(watch, controller, paused)
        assert user.finished_script

    return play


def shown_message(user):
    return "".join(text for text, _ in user.screen.messages.showing)


def choose_tool(user, name):
    user.screen.palette.choose(next(tool for tool in user.screen.palette.tools if tool.name == name))


def test_a_gesture_gets_a_message_only_if_all_of_it_had_no_effect(user, play):
    def script():
        choose_tool(user, "wall")
        user.drag(user.pixel_of((25, 10)), user.pixel_of((25, 40)))
        yield
        choose_tool(user, "erase")
        user.drag(user.pixel_of((10, 25)), user.pixel_of((40, 25)))
        yield
        assert (len(user.screen.playback.controller.interventions()), shown_message(user)) == (2, "")
        user.drag(user.pixel_of((10, 25)), user.pixel_of((40, 25)))
        yield
        assert shown_message(user).startswith("That changed nothing. Click or sweep over obstacles")
        user.press(pygame.K_b)
        yield
        user.click(user.pixel_of((25, 25), branch=1))
        yield
        assert "only on the new branch" in shown_message(user)

    play("forage", script)


@pytest.mark.parametrize(
    ("key", "text"),
    [(pygame.K_l, "nothing to follow"), (pygame.K_t, "no tools"), (pygame.K_c, "nothing else to colour by")],
)
def test_a_key_with_nothing_to_act_on(user, play, key, text):
    def script():
        user.press(key)
        yield
        assert text in shown_message(user)

    play("onemax", script)
