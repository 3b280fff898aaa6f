"""Frames, hashes and draw commands are coded without a return to Python, and come out as if there had been one."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.app.drawing.command_bytes import to_bytes
from ecosim.app.drawing.sketch import Sketch
from ecosim.common.errors import RunError
from ecosim.replay import background_writer
from ecosim.replay.draw_command_coding import DrawCommandDecoder, DrawCommandEncoder
from ecosim.run.scene_source import SimulationScene
from tests.replay.files import recorded, records_of, small, write_records

pytestmark = pytest.mark.usefixtures("folder")
few_examples = settings(derandomize=True, max_examples=50, deadline=None, database=None)


def expected_ticks(simulation, ticks):
    """The state hash and the draw commands of each tick, as Python sees them."""
    scene, seen = SimulationScene(simulation), []
    for _ in range(ticks + 1):
        seen.append((simulation.state_hash(), [*map(to_bytes, scene.draw_commands())]))
        simulation.run(1)
    return seen


def replayed():
    with ecosim.open_replay("run.ecosim", warn=lambda _: None) as replay:
        for tick in range(replay.span[1] + 1):
            replay.seek(tick)
            yield replay.state_hash(), [*map(to_bytes, replay.frame().draw_commands)]


@pytest.mark.parametrize(
    ("world", "overrides"),
    [
        ("forage", {"size": [16, 16], "spawn.organism": 3, "food.count": 150, "metrics.every": 1_000}),
        ("dots", {"evolve.population": 20}),
        ("birds", {"evolve.population": 8, "birds.frames": 50}),
        ("wolf_sheep", {"metrics.every": 1_000}),
    ],
)
def test_every_tick_has_its_hash_and_draw_commands_though_few_return_to_python(world, overrides):
    simulation, returns = ecosim.load(world, seed=1, overrides=overrides), []
    simulation.on_batch.append(lambda: returns.append(simulation.tick))
    recorded(simulation, 300)
    assert len(returns) < 150
    assert [*replayed()] == expected_ticks(ecosim.load(world, seed=1, overrides=overrides), 300)
    assert ecosim.verify("run.ecosim") is None


@pytest.mark.parametrize("tick", [1, 137, 256, 300])
def test_verifying_names_a_tick_in_the_middle_of_a_compiled_batch(tick):
    recorded(small(**{"metrics.every": 1_000}), 300)
    digest = bytes.fromhex([*replayed()][tick][0])
    altered = [(*head, content.replace(digest, bytes(16))) for *head, content in records_of("run.ecosim")]
    write_records("altered.ecosim", altered)
    assert ecosim.verify("altered.ecosim").tick == tick


def test_a_steady_painter_is_called_only_after_python_has_run():
    class Weather(ecosim.System):
        changes = 0

        def process(self, dt):
            self.changes += 1
            self.next_run.tick = self.world.tick + 70

    def weather(app):
        def paint(world, canvas):
            painted.append(world.tick)
            canvas.counter("changes", system.changes)

        app.add_system(system := Weather())
        app.add_painter(paint, steady=True)

    painted = []
    recorded(small([weather], **{"ledger": False}), 200)
    assert {0, 1, 71, 141} <= set(painted) and len(painted) < 20
    assert [*replayed()] == expected_ticks(small([weather], **{"ledger": False}), 200)


def test_the_ticks_before_one_that_hangs_are_written(monkeypatch):
    def hang(app):
        class Hang(ecosim.System):
            def process(self, dt):
                while self.world.tick == 57 and len(written) < 500 and 57 not in written:
                    threading.Event().wait(0.01)
                    written.append(len([*replayed()]))

        app.add_system(Hang())

    written = []
    monkeypatch.setattr(background_writer, "FLUSH_SECONDS", 0.01)
    with ecosim.record(simulation := small([hang]), "run.ecosim"):
        simulation.run(60)
    assert written[-1] == 57
    assert [*replayed()] == expected_ticks(small([hang]), 60)


def test_a_tick_whose_metric_fails_has_no_frame_and_the_next_ones_play():
    def touchy(app):
        app.add_metric("touchy", lambda world: 1 / (world.tick - 20))

    with ecosim.record(simulation := small([touchy]), "run.ecosim"):
        with pytest.raises(RunError, match="tick 20"):
            simulation.run(30)
        simulation.run(5)
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(20)
        assert replay.state_hash() is None
        replay.seek(25)
        shown = replay.frame().entities["organism"]["position"]
    np.testing.assert_allclose(shown, simulation.organisms[0].columns["body.position"], atol=1 / 64)


@ecosim.system
def draw_speed(body: ecosim.Body, sketch: ecosim.Sketch, ctx: ecosim.Context, fault: int) -> None:
    sketch.line(body.position, body.position + body.velocity, "#56b4e9")
    if ctx.tick == 7 and fault == 1:
        body.radius = 0.25
    if ctx.tick == 7 and fault == 2:
        sketch.tint("blue")


def speeds(fault):
    def speedometer(app):
        app.add_painter(draw_speed.bind(fault=fault))

    return [speedometer]


def test_a_mods_system_function_paints_the_same_compiled_or_not(monkeypatch):
    simulation = recorded(small(speeds(0)), 20)
    (command,) = SimulationScene(simulation).draw_commands()
    assert command.shapes[:, :2].tolist() == simulation.organisms[0].columns["body.position"].astype("f").tolist()
    monkeypatch.setenv("ECOSIM_NO_COMPILE", "1")
    assert [*replayed()] == expected_ticks(small(speeds(0)), 20)


@pytest.mark.parametrize(("fault", "message"), [(1, "may not change the world"), (2, "found the colour 'blue'")])
def test_a_system_function_that_paints_wrongly_is_named(fault, message):
    with pytest.raises(RunError, match=f"speedometer.*tick 7, in painter.*{message}"):
        recorded(small(speeds(fault)), 20)


@few_examples
@given(st.text(st.characters()), st.integers(-(2**63) + 1, 2**63 - 1), st.floats(-1e6, 1e6))
def test_a_sketch_draws_what_a_canvas_does(text, number, x):
    sketch, canvas = Sketch(), ecosim.Canvas()
    for surface in (sketch, canvas):
        surface.caption(text, "#123456")
        surface.counter(text, number)
        surface.ruler("y", text)
        surface.follow((x, 1), 3)
        surface.tint("#12345678")
    sketch.pane(text, (x, 2), 4)
    sketch.circle((x, 1), 2, "#ff0000")
    sketch.circle((3, x), 2, "#ff0000")
    sketch.ring((x, 1), 2, "#ff0000")
    sketch.close()
    with canvas.pane(text, (x, 2), 4):
        canvas.circles([(x, 1), (3, x)], 2, "#ff0000")
        canvas.rings((x, 1), 2, "#ff0000")
    sketch.plot(text, (x, 2), (3, 4))
    sketch.rect((x, 1), (2, 3), "#ff0000")
    sketch.rod((x, 1), (2, 3), 4, "#00ff00")
    sketch.close()
    with canvas.plot(text, (x, 2), (3, 4)):
        canvas.rects((x, 1), (2, 3), "#ff0000")
        canvas.rods((x, 1), (2, 3), 4, "#00ff00")
    for cells in (np.arange(2_400).reshape(-1, 2) == 11, np.array([[np.nan, -1, 0.3], [1, 7, x]])):
        sketch.cells(cells, "#0000ff")
        canvas.cells(cells, "#0000ff")
    assert [*map(to_bytes, sketch._commands())] == [*map(to_bytes, canvas.commands)]


CAPTIONS = st.lists(st.text("ab", max_size=3), max_size=3)


@few_examples
@given(st.lists(st.tuples(st.booleans(), CAPTIONS, CAPTIONS), max_size=8))
def test_the_draw_commands_of_several_painters_decode_as_one_list(ticks):
    sketches = Sketch(), Sketch()
    encoder, decoder = DrawCommandEncoder(sketches), DrawCommandDecoder()
    for restarts, *captions in ticks:
        for sketch, texts in zip(sketches, captions, strict=True):
            canvas = ecosim.Canvas()
            for text in texts:
                canvas.caption(text)
            sketch._load(canvas.commands)
        if restarts:
            encoder.restart()
            decoder = DrawCommandDecoder()
        end = encoder.encode(out := np.zeros(encoder.max_bytes(), np.uint8), 0)
        assert decoder.decode(out[:end].data, 0) == end
        assert [command.text for command in decoder.draw_commands()] == captions[0] + captions[1]


@ecosim.system
def leave_a_pane_open(sketch: ecosim.Sketch) -> None:
    sketch.pane("corner", (1, 1), 2)
    sketch.circle((1, 1), 1, "#ff0000")


def test_a_pane_that_is_left_open_ends_with_its_painter():
    def two_painters(app):
        app.add_painter(leave_a_pane_open)
        app.add_painter(lambda world, canvas: canvas.tint("#00000020"))

    commands = SimulationScene(small([two_painters])).draw_commands()
    assert [command.kind for command in commands] == ["pane", "circles", "close", "tint"]
