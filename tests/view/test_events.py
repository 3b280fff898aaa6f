"""How events look: on the timeline and the charts, and as captions in the window and in films."""

import pygame

import ecosim
from ecosim.live import control_run
from ecosim.run.scene_source import SimulationScene
from ecosim.view import watch
from ecosim.view.films.film import export
from ecosim.view.painting import theme
from ecosim.view.panels import charts
from ecosim.view.playback.event_captions import CAPTION_TICKS, EventCaptions
from ecosim.view.playback.event_times import occurrences
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer
from tests.live.driving import advance_by, small_generational
from tests.replay.test_events import load

EVENTS = [
    {"tick": 100, "caption": "Look\nclosely"},
    {"name": "drought", "tick": 600, "set": {"food.count": 10}, "over": 200, "caption": "No rain"},
]


def captions_of(frame):
    return [command.text for command in frame.draw_commands if command.kind == "caption"]


def has_event_colour(pixels):
    return (pixels == tuple(theme.rgba(theme.EVENT))[:3]).all(axis=2).any()


def test_the_timeline_reaches_to_coming_events_and_describes_them(user):
    def script():
        user.press(pygame.K_SPACE)
        yield
        timeline, track = user.screen.timeline, user.screen.timeline.track
        past, coming = ((track.left + track.width * tick // 800, track.top - 10) for tick in (100, 600))
        assert timeline.marker_at(coming).lines == ["drought: food.count = 10 over 200 ticks", "No rain"]
        assert has_event_colour(user.sees(pygame.Rect(coming, (0, 0)).inflate(12, 12)))
        above = pygame.Rect(coming, (0, 0)).inflate(100, 10).move(0, -30)
        before = user.sees(above)
        user.move(coming)
        yield
        assert (user.sees(above) != before).any()
        user.click(past)
        yield
        assert controller.tick == 100
        assert captions_of(user.renderer.viewports[0].frame) == ["Look closely"]
        user.click(coming)
        yield
        assert controller.tick == controller.span[1] < 600

    with control_run(load(EVENTS)) as controller:
        advance_by(controller, 200)
        user.drive(watch, controller, script)
    assert user.finished_script


def test_charts_mark_an_event_once_it_has_happened():
    simulation, seen = load(EVENTS), []
    for _ in range(2):
        renderer = SceneRenderer(Playback(SimulationScene(simulation.run(60))), (1280, 800))
        seen.append(has_event_colour(pygame.surfarray.array3d(renderer.draw().subsurface(renderer.layout.panel))))
    assert seen == [False, True]


def test_a_caption_that_goes_by_quickly_is_held_until_it_can_have_been_read():
    scene, now = SimulationScene(load(EVENTS[:1])), [0.0]
    captions = EventCaptions(lambda: now[0])

    def shown_after(ticks, seconds):
        scene.simulation.run(ticks)
        now[0] += seconds
        captions.follow(scene, is_seeking=False)
        return captions_of(captions.added_to(scene.frame(), scene))

    assert shown_after(99, 0) == []
    assert shown_after(CAPTION_TICKS + 10, 0.1) == shown_after(1, 2) == ["Look closely"]
    assert shown_after(1, 1) == []


def test_a_film_shows_a_caption_that_falls_between_two_frames(tmp_path, monkeypatch):
    def noting(renderer):
        picture = draw(renderer)
        shown[renderer.playback.source.tick] = captions_of(renderer.viewports[0].frame)
        return picture

    shown, draw, simulation = {}, SceneRenderer.draw, load(EVENTS[:1])
    monkeypatch.setattr(SceneRenderer, "draw", noting)
    with ecosim.record(simulation, tmp_path / "run.ecosim"):
        simulation.run(500)
    with ecosim.open_replay(tmp_path / "run.ecosim") as replay:
        export(replay, tmp_path / "run.gif", every=400)
    assert shown == {0: [], 400: ["Look closely"], 500: ["Look closely"]}


def test_an_event_by_generation_is_marked_at_the_tick_when_it_happened():
    simulation = small_generational("dots_inertia", events=[{"generation": 1, "every": 2, "caption": "Again"}])
    found = occurrences(SimulationScene(simulation.run(generations=4)), 0, 10**6)
    assert [each.tick for each in found] == [each.tick for each in simulation.interventions]
    assert len(found) == 2


def test_a_world_chooses_its_first_charts(monkeypatch):
    drawn = []
    monkeypatch.setattr(charts, "draw_series", lambda figure, card, chart, history: drawn.append(chart.title))
    scene = SimulationScene(load([], window={"charts": ["speed", "size"]}))
    SceneRenderer(Playback(scene), (1280, 800)).draw()
    assert drawn[:3] == ["speed", "size", "population"]
