"""What a replay shows, and what it costs to keep."""

import random
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

import ecosim
from ecosim.replay import container, keyframe_timing
from ecosim.run.scene_source import SimulationScene
from ecosim.view import play
from tests.replay.files import recorded, records_of, small
from tests.view.conftest import user  # noqa: F401

pytestmark = pytest.mark.usefixtures("folder")


def as_lists(commands):
    return [(command.kind, command.colour, command.shapes.tolist(), command.text) for command in commands]


def test_any_tick_in_any_order_is_as_it_was_live():
    walls = [{"rect": [7, 0, 1.3, 5]}, {"circle": [3, 9, 1]}]
    changes = {"walls.obstacles": walls, "disease.outbreak": 0.2, "food.count": 150, "spawn.organism": 150}
    changes["prefabs.organism.genome.end"] = {"min": 0, "max": 1}
    simulation = small(["disease", "seasons"], **changes)
    scene, seen = SimulationScene(simulation), {}

    def note():
        frame = scene.frame()
        columns = {name: {key: cells.copy() for key, cells in each.items()} for name, each in frame.entities.items()}
        seen[frame.tick] = columns, as_lists(frame.draw_commands), simulation.state_hash()

    note()
    simulation.on_tick.append(note)
    capacity = simulation.organisms[0].capacity
    recorded(simulation, 300)
    assert simulation.organisms[0].capacity > capacity
    with ecosim.open_replay("run.ecosim") as replay:
        assert replay.scene_info == scene.scene_info and replay.span == (0, 300)
        for tick in [*range(250, 265), 0, 300, *random.Random(1).sample(range(301), 40)]:
            replay.seek(tick)
            frame, (columns, commands, state_hash) = replay.frame(), seen[tick]
            assert (as_lists(frame.draw_commands), replay.state_hash()) == (commands, state_hash)
            assert replay.metrics()["tick"][-1] == tick // 10 * 10
            for look in replay.scene_info.looks:
                shown, true = frame.entities[look.prefab], columns[look.prefab]
                assert shown.keys() == true.keys()
                assert np.linalg.norm(shown["position"] - true["position"], axis=1).max() < 1 / 50
                errors = {"ids": 0, "box": 0, "radius": 1 / 2000}
                errors |= {each.name: 0 if each.labels else (each.high - each.low) / 500 for each in look.colourings}
                for name in true:
                    np.testing.assert_allclose(shown[name], true[name], rtol=0, atol=errors.get(name, 1 / 100))


@pytest.mark.parametrize(("world", "ticks"), [("forage", 300), ("forage_10k", 200)])
def test_a_short_run_takes_at_most_three_bytes_an_organism_tick(world, ticks):
    simulation = recorded(ecosim.load(world, seed=1), ticks)
    assert Path("run.ecosim").stat().st_size <= 3 * simulation.organism_ticks


def hoard(app):
    """Much state and many draw commands, of which one grows and one changes."""

    class Hoard(ecosim.System):
        def __init__(self):
            self.genomes = np.random.default_rng(1).random((100, 1_000))

    def paint(world, canvas):
        canvas.caption(f"tick {world.tick}")
        canvas.rects(cells[: 2_000 + world.tick // 2], (1, 1), "#ffffff")

    cells = np.random.default_rng(1).random((4_000, 2))
    app.add_system(Hoard(), reseed=False)
    app.add_painter(paint)


def frame_bytes(name):
    return sum(len(content) for kind, _, _, content in records_of(name) if kind in (b"FRST", b"FRMS"))


def test_large_state_and_steady_draw_commands_are_stored_rarely(monkeypatch):
    monkeypatch.setattr(keyframe_timing, "MAX_KEYFRAME_SECONDS", np.inf)
    recorded(small([hoard]), 1_100)
    recorded(small(), 1_100, "bare.ecosim")
    assert [first for kind, first, _, _ in records_of("run.ecosim") if kind == b"KEYF"] == [0, 1_100]
    # The cells alone are 32,000 bytes or more in each tick.
    assert frame_bytes("run.ecosim") - frame_bytes("bare.ecosim") < 200 * 1_100
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(901)
        caption, cells = replay.frame().draw_commands
        assert caption.text == "tick 901"
        np.testing.assert_array_equal(cells.shapes[:, :2], np.random.default_rng(1).random((2_450, 2)).astype("f"))


def test_a_slow_run_gets_keyframes_sooner(monkeypatch):
    monkeypatch.setattr(keyframe_timing, "MAX_KEYFRAME_SECONDS", 0)
    recorded(small([hoard]), 300)
    assert [first for kind, first, _, _ in records_of("run.ecosim") if kind == b"KEYF"] == [0, 256, 300]


def test_opening_and_seeking_read_little_and_resuming_starts_near(monkeypatch):
    recorded(small(), 3_000)
    read, stored = [], container.LogReader.read_stored
    monkeypatch.setattr(
        container.LogReader, "read_stored", lambda self, record: read.append(record) or stored(self, record)
    )
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(2_500)
    assert sum(record.stored_size for record in read) < Path("run.ecosim").stat().st_size / 4
    ecosim.resume("run.ecosim", 2_100)
    assert [record.first for record in read if record.kind == b"KEYF"] == [2_048]


def test_the_window_steps_through_a_real_replay(user):  # noqa: F811
    def script():
        pictures = []
        for key, tick in [(pygame.K_END, 60), (pygame.K_COMMA, 59), (pygame.K_HOME, 0), (pygame.K_PERIOD, 1)]:
            user.press(key)
            yield
            assert replay.tick == tick
            pictures.append(user.sees((200, 200, 300, 300)).tobytes())
        assert len(set(pictures)) == 4

    recorded(small(), 60)
    with ecosim.open_replay("run.ecosim") as replay:
        user.drive(play, replay, script)
    assert user.finished_script


def test_pictures_and_films_need_no_display(cli):
    import av

    recorded(small(["seasons"]), 20)
    for tick in (0, 20):
        assert cli("replay", "run.ecosim", "--tick", tick, "--screenshot", f"{tick}.png").code == 0
    assert Path("0.png").read_bytes() != Path("20.png").read_bytes()
    for film in ("run.gif", "run.mp4"):
        assert cli("replay", "run.ecosim", "--export", film, "--every", 5, "--width", 320).code == 0
    with Image.open("run.gif") as gif, av.open("run.mp4") as mp4:
        assert (gif.n_frames, gif.width, len([*mp4.decode(video=0)])) == (5, 320, 5)
