"""Robots in the window: a real run, and real events."""

import numpy as np
import pygame

import ecosim
from ecosim.live import control_run
from ecosim.view import watch
from tests.view.run_screen.test_changing_a_run import choose

CHAMPION, SELECTED = "#ff9f43", "#ffffff"


def shapes(commands, kind, colour):
    return np.vstack([each.shapes for each in commands if (each.kind, each.colour) == (kind, colour)])


def test_a_click_shows_rays_and_a_network_and_a_drawn_wall_stops_the_champion(user, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    overrides = {"evolve.population": 12, "course.obstacles": []}
    with control_run(ecosim.load("robots", seed=1, overrides=overrides, threads=1)) as controller:

        def script():
            user.press(pygame.K_SPACE)
            yield
            while controller.tick < 460:
                controller.advance(460 - controller.tick, 1)
            yield
            frame = controller.frame()
            assert len(shapes(frame.draw_commands, "rods", CHAMPION)) == 6
            assert shapes(frame.draw_commands, "lines", "#ffde65c0")[:, 1].min() < 140
            user.click(user.pixel_of(frame.entities["robot"]["position"][3]))
            yield
            inspection = controller.inspect(user.renderer.selection.entity)
            (network,) = (section.network for section in inspection.sections if section.network)
            rays = shapes(controller.highlight(inspection.entity), "rods", SELECTED)
            assert network.inputs == 10 and len(rays) == 6
            # The network has the inputs of one step ago.
            assert np.median(abs(np.hypot(*(rays[:, 2:4] - rays[:, :2]).T) - 100 * network.activity[:6])) < 8

            choose(user, "wall")
            yield
            user.drag(user.pixel_of((1, 140)), user.pixel_of((259, 140)))
            yield
            yield
            assert shapes(controller.frame().draw_commands, "lines", "#ffde65c0")[:, 1].min() > 146
            choose(user, "move")
            yield
            user.drag(user.pixel_of((35, 30)), user.pixel_of((200, 170)))
            yield
            yield
            assert np.allclose(controller.frame().entities["goal"]["position"], [(200, 170)], atol=2)

        user.drive(watch, controller, script)
        assert user.finished_script
