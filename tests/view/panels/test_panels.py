"""The inspector and the chart tabs, operated through the window."""

from dataclasses import replace

import numpy as np
import pygame
import pytest

import ecosim
from ecosim import Body, Life
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from ecosim.protocols.scene import Chart, DrawCommand, GroupCounts, Series
from ecosim.run.scene_source import SimulationScene
from ecosim.view import play, watch
from ecosim.view.arena.colour_schemes import colour_schemes
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.painting import theme
from tests.view.fake_runs import ORGANISM, SingleFrame


@pytest.fixture
def texts(monkeypatch):
    """Where each piece of text is on the tab that was last drawn."""
    found, write, begin = {}, ChartSurface.write, ChartSurface.begin

    def noting(figure, text, *arguments, **anchor):
        found[text] = write(figure, text, *arguments, **anchor)
        return found[text]

    monkeypatch.setattr(ChartSurface, "write", noting)
    monkeypatch.setattr(ChartSurface, "begin", lambda figure, pointer: (found.clear(), begin(figure, pointer)))
    return found


def run(user, source, script, show=watch):
    def paused():
        user.screen.playback.paused = True
        yield
        yield from script()

    user.drive(show, source, paused)
    assert user.finished_script


def on_tab(user, place):
    return place.move(user.renderer.layout.panel.topleft).center


def open_tab(user, title):
    user.click(user.screen.sidebar.tabs[title])


def has_colour(user, place, colour):
    return (user.sees(place) == theme.rgba(colour)[:3]).all(axis=2).any()


def test_click_follow_go_to_a_parent_and_see_it_die_without_changing_the_run(user, texts):
    sim = ecosim.load("forage", seed=1).run(130)
    child = int(sim.population()["id"][-1])
    parent = sim.get(child, Life).first_parent

    def script():
        selection, camera = user.renderer.selection, user.renderer.camera
        user.click(user.pixel_of(sim.get(child, Body).position))
        yield
        assert {f"Organism #{child}", "Genome", "tiles/s", "energy"} <= texts.keys()
        user.click(on_tab(user, texts[f"organism #{parent}"]))
        yield
        user.click(user.screen.sidebar.panel.follow_button)
        for _ in range(3):
            user.press(pygame.K_PERIOD)
            yield
        assert (selection.entity, selection.followed, camera.centre) == (parent, True, sim.get(parent, Body).position)
        user.wheel(user.pixel_of(np.add(camera.centre, 2)), 1)
        yield
        assert (selection.followed, camera.centre) == (True, sim.get(parent, Body).position)
        user.drag(middle := user.renderer.layout.arena.center, (middle[0] + 60, middle[1]))
        yield
        assert not selection.followed
        user.press(pygame.K_l)
        yield
        assert camera.centre == sim.get(parent, Body).position
        while sim.world.exists(parent):
            sim.run(1)
        died = sim.tick
        sim.run(50)
        yield
        assert {f"Starved at tick {died:,}. Its last values:", f"Organism #{parent}", "Genome"} <= texts.keys()
        for title in ("Traits", "Charts"):
            open_tab(user, title)
            yield

    run(user, SimulationScene(sim), script)
    assert sim.state_hash() == ecosim.load("forage", seed=1).run(sim.tick).state_hash()


def test_a_replay_shows_what_its_frames_hold_and_says_so(user, texts, tmp_path):
    sim = ecosim.load("forage", seed=1, overrides={"lines": True})
    with ecosim.record(sim, path := tmp_path / "run.ecosim"):
        child = int(sim.run(130).population()["id"][-1])

    def script():
        user.click(user.pixel_of(sim.get(child, Body).position))
        yield
        shown = user.screen.sidebar.panel.shown
        values = {each.name: each.value for each in shown.sections[0].readings}
        assert values["speed"] == pytest.approx((sim.get(child, ecosim.Genome).speed,), abs=0.02)
        assert values["line"] == f"#{sim.get(child, Life).first_parent}"
        assert any(text.startswith("Recorded") for text in texts)
        user.press(pygame.K_HOME)
        yield
        assert "Does not exist yet. Its values at tick 130:" in texts

    with ecosim.open_replay(path) as replay:
        replay.seek(130)
        run(user, replay, script, play)


def test_the_past_of_a_live_run_is_inspected_in_full_and_a_fork_is_charted(user, texts):
    def script():
        controller.advance(300, 60)
        user.renderer.selection.entity = 1
        open_tab(user, "Inspect")
        user.screen.playback.seek(100)
        for _ in range(500):
            yield
            if "At tick 100" in texts:
                break
        assert {"At tick 100", "Family"} <= texts.keys()
        controller.submit(SetValue("food.count", 5))
        controller.apply_commands()
        while controller.tick < 400:
            controller.advance(400 - controller.tick, 60)
        yield
        open_tab(user, "Charts")
        yield
        assert {"old branch", "fork", "change"} <= texts.keys()
        user.move(on_tab(user, texts["fork"].move(60, 10)))
        yield
        assert "organism, old branch" in texts
        open_tab(user, "Traits")
        yield
        user.wheel(user.renderer.layout.panel.center, -3)
        yield
        assert "old branch" in texts
        open_tab(user, "Lines")
        yield
        assert {"Largest lines, new branch", "Largest lines, old branch"} <= texts.keys()

    with control_run(ecosim.load("forage", seed=1)) as controller:
        run(user, controller, script)


def test_a_mods_inspector_that_raises_stops_the_run_and_leaves_the_window_open(user):
    def nosy(app):
        app.add_inspector(lambda world, entity, card: 1 / 0)

    def script():
        user.click(user.pixel_of(sim.get(1, Body).position))
        yield
        yield
        assert "'nosy' failed at tick 0, in inspector" in controller.failure
        assert user.screen.gui.modal

    with control_run(sim := ecosim.load("forage", seed=1, mods=[nosy])) as controller:
        run(user, controller, script)


def test_choosing_two_traits_and_clicking_a_point(user, texts):
    sim = ecosim.load("forage", seed=1, overrides={"spawn.organism": 0})
    odd = sim.spawn("organism", genes={"speed": 0.5, "size": 3, "sense": 3})

    def script():
        open_tab(user, "Traits")
        yield
        panel = user.screen.sidebar.panel
        assert {"speed (tiles/s)", "sense (tiles)"} <= texts.keys()
        assert "size (mass units)" not in texts
        user.click(on_tab(user, texts["size"]))  # the lower of the two
        yield
        assert panel.chosen == [0, 2]
        area, dot = user.renderer.layout.panel, texts["size (mass units)"]
        pixels = user.sees(area.move_to(top=area.top + dot.bottom + 20, height=150))
        x, y = np.argwhere((pixels[..., 2] > 170) & (pixels[..., 0] < 100)).mean(axis=0)
        user.click((area.left + round(x), area.top + dot.bottom + 20 + round(y)))
        yield
        assert (user.renderer.selection.entity, "selected" in texts) == (odd, True)

    run(user, SimulationScene(sim), script)


def test_the_arena_is_coloured_by_the_lines_of_the_chart(user, texts):
    sim = ecosim.load("forage", seed=1, overrides={"lines": True}).run(1500)

    def script():
        open_tab(user, "Lines")
        yield
        user.click(on_tab(user, texts["Colour by line"]))
        yield
        scheme, largest = user.renderer.scheme, sim.sample()["organism.line.1.id"]
        assert f"#{largest:.0f}" in texts
        colour, batch = (
            theme.category_colour(scheme.coloured_groups.index(largest)),
            user.renderer.panel_state().batches[-1],
        )
        assert (scheme.colours(batch) == colour).mean() == sim.sample()["organism.line.1.share"]
        assert has_colour(user, user.renderer.layout.panel, colour)

    run(user, SimulationScene(sim), script)


def test_species_are_shown_by_kind_and_charted_in_their_own_colours(user):
    live = SimulationScene(ecosim.load("predators", seed=1).run(60))
    chosen = SimulationScene(ecosim.load("predators", overrides={"prefabs.prey.look.colour_by": "speed"}))
    assert [colour_schemes(each.scene_info)[0].colouring.name for each in (live, chosen)] == ["kind", "speed"]

    def script():
        yield
        for colour in (0xFFFF6B4A, 0xFF56B4E9):
            assert has_colour(user, user.renderer.layout.panel, colour)
        assert not has_colour(user, user.renderer.layout.panel, theme.category_colour(1))

    run(user, live, script)


@pytest.mark.parametrize(("world", "tabs"), [("onemax", ["Charts"]), ("dots", ["Charts", "Inspect"])])
def test_a_world_of_generations_charts_its_fitness_also_in_a_replay(user, texts, tmp_path, world, tabs):
    sim = ecosim.load(world, seed=1, overrides={"evolve.population": 20})
    with ecosim.record(sim, path := tmp_path / "run.ecosim"):
        sim.run(generations=2)

    def script():
        yield
        assert [panel.title for panel in user.screen.sidebar.panels] == tabs
        assert {"Fitness in generation 2", "generation"} <= texts.keys()
        assert ("Shortest way found" if world == "dots" else "Fitness") in texts

    with ecosim.open_replay(path) as replay:
        replay.seek(sim.tick)
        (scores,) = (command.shapes for command in replay.frame().draw_commands if command.kind == "histogram")
        assert (len(scores), scores.max()) == (20, np.float32(sim.metrics()["best"][-1]))
        run(user, replay, script, play)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e308, 2.0**62, 0.0])
def test_every_tab_copes_with_wild_values(user, texts, wild):
    scales = tuple(replace(ORGANISM.colourings[0], name=name, low=low) for name, low in (("a", 8), ("b", wild)))
    groups = replace(scales[0], name="line", groups=True)
    column, look = np.array([wild, 1.0] * 1500), replace(ORGANISM, colourings=(*scales, groups, ORGANISM.colourings[1]))
    columns = dict.fromkeys(("a", "b", "line", "radius", "state"), column)
    columns |= {"ids": np.arange(1, 3001), "position": np.column_stack([column, column])}
    commands = [DrawCommand("histogram", "#ffffff", column[:, None], "wild\t")]
    metrics = dict.fromkeys(("count", "id", "share"), column[:4]) | {"tick": np.arange(4)}
    charts = [Chart("c", (Series("s", "count"),))]
    single_frame = SingleFrame([look], {"organism": columns}, commands, charts=charts, metrics=metrics)
    census = GroupCounts("organism", "line", "", "count", (("id", "share"), ("lost", "too")))
    single_frame.scene_info = replace(single_frame.scene_info, censuses=(census,))
    single_frame.inspect, single_frame.highlight = lambda entity: None, lambda entity: ()

    def script():
        user.renderer.selection.entity, user.renderer.selection.followed = 1, True
        user.renderer.colour_by("line")
        for title, expected in {
            "Charts": "wild",
            "Traits": "y axis",
            "Lines": "others",
            "Inspect": "Organism #1",
        }.items():
            open_tab(user, title)
            for down in (0.3, 0.85):
                area = user.renderer.layout.panel
                user.move((area.centerx, area.top + round(down * area.height)))
                yield
            assert expected in texts

    run(user, single_frame, script)


def test_the_inspector_writes_one_of_a_unit_in_the_singular(user, texts):
    simulation = ecosim.load("forage", seed=1)
    entity = simulation.spawn("organism", at=(25, 25), genes={"size": 1, "speed": 1, "sense": 2})

    def script():
        user.renderer.selection.entity = entity
        user.click(user.screen.sidebar.tabs["Inspect"])
        yield
        assert {"mass unit", "tile/s", "tiles"} <= texts.keys()

    run(user, SimulationScene(simulation), script)
