"""The camera that follows, rods, rulers and insets."""

import numpy as np
import pygame
import pytest

import ecosim
from ecosim.protocols.scene import DrawCommand, Look
from ecosim.run.scene_source import SimulationScene
from ecosim.view.painting.layout import MIN_WINDOW_SIZE
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer
from tests.view.fake_runs import ORGANISM, SingleFrame
from tests.view.pixels import RED, has, red_pixels, renderer_for


def drawn(paint):
    paint(canvas := ecosim.Canvas())
    renderer = renderer_for(SingleFrame([ORGANISM], commands=canvas.commands))
    renderer.draw()
    return renderer


def middle_of_red(renderer):
    return np.mean(np.nonzero(red_pixels(renderer)), axis=1) / renderer.layout.arena.size


def pixels(renderer):
    return pygame.surfarray.array3d(renderer.draw().subsurface(renderer.layout.arena)).astype(int)


def test_rods_are_thick_lines_whether_draw_commands_or_entities():
    rod = {"position": np.array([[10.0, 10]]), "end": np.array([[30.0, 10]]), "radius": np.array([3.0])}
    entity = renderer_for(SingleFrame([Look("limb", "rod", "#ff0000", 0, False)], {"limb": rod}))
    for renderer in (entity, drawn(lambda canvas: canvas.rods((10, 10), (30, 10), 3, "#ff0000"))):
        assert all(has(renderer, RED, *point) for point in [(20, 12.5), (32.5, 10)])
        assert not any(has(renderer, RED, *point) for point in [(20, 13.5), (32.5, 12.5)])


def test_the_camera_follows_far_outside_the_arena_and_keeps_the_users_zoom_and_pan():
    def paint(canvas):
        canvas.follow((-900, -7000), 10)
        canvas.circles((-900, -7000), 1, "#ff0000")

    renderer = drawn(paint)
    area = red_pixels(renderer).sum()
    assert middle_of_red(renderer) == pytest.approx([0.5, 0.5], abs=0.01)
    renderer.camera.zoom_by(0.5)
    renderer.camera.pan(renderer.layout.arena.width / 10, 0)
    assert red_pixels(renderer).sum() == pytest.approx(area / 4, rel=0.05)
    assert middle_of_red(renderer) == pytest.approx([0.6, 0.5], abs=0.01)


def test_a_ruler_draws_lines_at_round_values():
    plain, ruled = drawn(lambda canvas: None), drawn(lambda canvas: canvas.ruler("x", " m"))
    (columns,) = np.nonzero((pixels(ruled) != pixels(plain)).any(axis=2)[:, 100])
    assert [ruled.camera.to_world((column, 0))[0] for column in columns] == pytest.approx(range(0, 51, 10), abs=0.2)
    with pytest.raises(ecosim.InputError, match="'x' or 'y'"):
        ecosim.Canvas().ruler("z")


def test_panes_stand_side_by_side_and_keep_their_draw_commands_to_themselves():
    def paint(red, canvas):
        for index in range(3):
            with canvas.pane("A pane", (25, 25), 2):
                canvas.circles((25, 25), 100, "#ff0000" if index == red else "#0000ff")
                canvas.caption("a key", "#00ff00")

    places = [middle_of_red(drawn(lambda canvas, red=red: paint(red, canvas))) for red in range(3)]
    assert [x for x, _ in places] == pytest.approx([1 / 8, 3 / 8, 5 / 8], abs=0.02)
    assert min(y for _, y in places) > 0.8


def test_a_plot_is_stretched_to_its_rect_and_later_draw_commands_are_the_arenas_again():
    def paint(canvas):
        with canvas.plot("A plot", (0, 0), (1000, 1)):
            canvas.rects((0, 0), (1000, 1), "#ff0000")
        canvas.rects((40, 40), (5, 5), "#00ff00")

    renderer = drawn(paint)
    assert red_pixels(renderer).sum() > 15_000
    assert max(middle_of_red(renderer)) < 0.3
    assert has(renderer, 0x00FF00, 42, 42)


@pytest.mark.parametrize("kind", ["focus", "pane", "plot"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0, -1.0, 1e-30, 1e-6, 1e11, 1e30])
def test_an_absurd_region_does_not_stop_the_drawing(kind, value):
    rulers = [DrawCommand("ruler", "#ffffff", np.empty((0, 0)), axis) for axis in "xy"]
    for shapes in ([[value, value, 1e-6, 1]], [[0, 0, value, value]], [[value] * 3]):
        commands = [
            DrawCommand(kind, "#ffffff", np.array(shapes)),
            *rulers,
            DrawCommand("close", "#ffffff", np.empty(0)),
        ]
        assert red_pixels(
            renderer_for(SingleFrame(commands=[*commands, DrawCommand("tint", "#ff0000", np.empty(0))]))
        ).any()


@pytest.mark.parametrize(("world", "short"), [("birds", "birds.frames"), ("walkers", "creatures.seconds")])
def test_a_replay_looks_as_the_run_did(tmp_path, world, short):
    overrides = {"evolve.population": 5, short: 30 if world == "birds" else 0.6}
    simulation, unwatched = (ecosim.load(world, seed=1, overrides=overrides) for _ in range(2))
    with ecosim.record(simulation, tmp_path / "run.replay"):
        simulation.run(110)
    assert simulation.state_hash() == unwatched.run(110).state_hash()
    live = SimulationScene(simulation)
    assert {"focus", "ruler", "rods", "plot", "pane"} <= {command.kind for command in live.draw_commands()}
    with ecosim.open_replay(tmp_path / "run.replay") as replay:
        replay.seek(110)
        seen, played = (pixels(SceneRenderer(Playback(source), MIN_WINDOW_SIZE)) for source in (live, replay))
    assert (abs(seen - played) > 24).mean() < 1e-4


def test_the_window_follows_the_champion_and_replays_earlier_ones_beside_it():
    simulation = ecosim.load("birds", seed=1).run(generations=20)
    champion, first = simulation.summary()["best"], simulation.metrics()["best"][0]
    commands = SimulationScene(simulation.run(300)).draw_commands()
    titles = [command.text for command in commands if command.kind == "pane"]
    assert (len(titles), titles[0]) == (4, f"Generation 1: fitness {first:,.0f}")
    (focus,) = (command.shapes[0] for command in commands if command.kind == "focus")
    assert focus[1] < -champion["height"] < focus[1] + focus[3]
    latest = [command.shapes[0] for command in commands if command.kind == "pane"][-1]
    assert -(latest[1] + latest[3] / 2) == pytest.approx(simulation.summary()["best"]["height"])
