"""The inspector and the charts, worked through the window."""

from dataclasses import replace

import numpy as np
import pygame
import pytest

import ecosim
from ecosim import Body, Life
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from ecosim.protocols.scene import Chart, DrawCommand, GroupCounts, Look, Series
from ecosim.run.scene_source import SimulationScene
from ecosim.view import play, watch
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import schemes_of
from ecosim.view.arena.picking import pick
from ecosim.view.arena.prefab_columns import crowds_of
from ecosim.view.charts.distributions import tally
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.charts.plots import Axis
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.painting import theme
from tests.view.synthetic import FOOD, ORGANISM, Still


@pytest.fixture
def words(monkeypatch):
    """Where each piece of text is on the tab that was last drawn."""
    found, write, begin = {}, ChartSurface.write, ChartSurface.begin

    def noting(paper, text, *arguments, **anchor):
        found[text] = write(paper, text, *arguments, **anchor)
        return found[text]

    monkeypatch.setattr(ChartSurface, "write", noting)
    monkeypatch.setattr(ChartSurface, "begin", lambda paper, pointer: (found.clear(), begin(paper, pointer)))
    return found


def run(user, source, script, show=watch):
    def paused():
        user.shell.playback.paused = True
        yield
        yield from script()

    user.drive(show, source, paused)
    assert user.finished_script


def on_tab(user, place):
    return place.move(user.picture.layout.panel.topleft).center


def open_tab(user, title):
    user.click(user.shell.side.tabs[title])


def has_colour(user, place, colour):
    return (user.sees(place) == theme.rgba(colour)[:3]).all(axis=2).any()


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((10, 10), 1),
        ((9.9, 10), 1),  # on the food that it is eating
        ((10.5, 10), 2),  # within both, and nearer this one's centre
        ((20.7, 20), 3),  # beside a speck, on a wall
        ((28, 22), 11),
        ((5, 35.2), 12),
        ((40, 40), 21),
        ((45, 5), None),
    ],
)
def test_picking(point, expected):
    walls = {"position": [[20, 18], [0, 30]], "end": [[30, 24], [10, 40]], "box": [1, 0], "radius": [0, 0]}
    entities = {
        "organism": {"ids": [1, 2, 3, 4], "position": [[10, 10], [10.8, 10], [20, 20], [np.nan, 1]]},
        "wall": {"ids": [11, 12], **walls},
        "food": {"ids": [21, 22], "position": [[40, 40], [9.9, 10]]},
    }
    entities["organism"]["radius"] = [1, 1, 1e-4, 1]
    arrays = {name: {key: np.array(each) for key, each in columns.items()} for name, columns in entities.items()}
    still, camera = Still([Look("wall", "obstacle", "#777777", 0, False), FOOD, ORGANISM], arrays), Camera((50, 50))
    (x,), (y,) = camera.to_pixels(np.array([point], float))
    assert pick(crowds_of(still.scene_info, still.frame()), camera, (x, y), 10) == expected


def test_click_follow_go_to_a_parent_and_see_it_die_without_changing_the_run(user, words):
    sim = ecosim.load("forage", seed=1).run(130)
    child = int(sim.population()["id"][-1])
    parent = sim.get(child, Life).first_parent

    def script():
        selection, camera = user.picture.selection, user.picture.camera
        user.click(user.pixel_of(sim.get(child, Body).position))
        yield
        assert {f"Organism #{child}", "Genome", "tiles/s", "energy"} <= words.keys()
        user.click(on_tab(user, words[f"organism #{parent}"]))
        yield
        user.click(user.shell.side.panel.follow)
        for _ in range(3):
            user.press(pygame.K_PERIOD)
            yield
        assert (selection.entity, selection.followed, camera.centre) == (parent, True, sim.get(parent, Body).position)
        user.wheel(user.pixel_of(np.add(camera.centre, 2)), 1)
        yield
        assert (selection.followed, camera.centre) == (True, sim.get(parent, Body).position)
        user.drag(middle := user.picture.layout.field.center, (middle[0] + 60, middle[1]))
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
        assert {f"Starved at tick {died:,}. Its last values:", f"Organism #{parent}", "Genome"} <= words.keys()
        for title in ("Traits", "Charts"):
            open_tab(user, title)
            yield

    run(user, SimulationScene(sim), script)
    assert sim.state_hash() == ecosim.load("forage", seed=1).run(sim.tick).state_hash()


def test_a_replay_shows_what_its_frames_hold_and_says_so(user, words, tmp_path):
    sim = ecosim.load("forage", seed=1, overrides={"lines": True})
    with ecosim.record(sim, path := tmp_path / "run.ecosim"):
        child = int(sim.run(130).population()["id"][-1])

    def script():
        user.click(user.pixel_of(sim.get(child, Body).position))
        yield
        shown = user.shell.side.panel.shown
        told = {each.name: each.value for each in shown.sections[0].readings}
        assert told["speed"] == pytest.approx((sim.get(child, ecosim.Genome).speed,), abs=0.02)
        assert told["line"] == f"#{sim.get(child, Life).first_parent}"
        assert any(text.startswith("Recorded") for text in words)
        user.press(pygame.K_HOME)
        yield
        assert "Does not exist yet. Its values at tick 130:" in words

    with ecosim.open_replay(path) as replay:
        replay.seek(130)
        run(user, replay, script, play)


def test_the_past_of_a_live_run_is_told_in_full_and_a_fork_is_charted(user, words):
    def script():
        bench.advance(300, 60)
        user.picture.selection.entity = 1
        open_tab(user, "Inspect")
        user.shell.playback.seek(100)
        for _ in range(500):
            yield
            if "At tick 100" in words:
                break
        assert {"At tick 100", "Family"} <= words.keys()
        bench.submit(SetValue("food.count", 5))
        bench.apply_commands()
        while bench.tick < 400:
            bench.advance(400 - bench.tick, 60)
        yield
        open_tab(user, "Charts")
        yield
        assert {"old branch", "fork", "change"} <= words.keys()
        user.move(on_tab(user, words["fork"].move(60, 10)))
        yield
        assert "organism, old branch" in words
        open_tab(user, "Traits")
        yield
        user.wheel(user.picture.layout.panel.center, -3)
        yield
        assert "old branch" in words
        open_tab(user, "Lines")
        yield
        assert {"Largest lines, new branch", "Largest lines, old branch"} <= words.keys()

    with control_run(ecosim.load("forage", seed=1)) as bench:
        run(user, bench, script)


def test_a_mods_inspector_that_raises_stops_the_run_and_leaves_the_window_open(user):
    def nosy(app):
        app.add_inspector(lambda world, entity, card: 1 / 0)

    def script():
        user.click(user.pixel_of(sim.get(1, Body).position))
        yield
        yield
        assert "'nosy' failed at tick 0, in inspector" in bench.failure
        assert user.shell.gui.modal

    with control_run(sim := ecosim.load("forage", seed=1, mods=[nosy])) as bench:
        run(user, bench, script)


def test_choosing_two_traits_and_clicking_a_point(user, words):
    sim = ecosim.load("forage", seed=1, overrides={"spawn.organism": 0})
    odd = sim.spawn("organism", genes={"speed": 0.5, "size": 3, "sense": 3})

    def script():
        open_tab(user, "Traits")
        yield
        panel = user.shell.side.panel
        assert {"speed (tiles/s)", "sense (tiles)"} <= words.keys()
        assert "size (mass units)" not in words
        user.click(on_tab(user, words["size"]))  # the lower of the two
        yield
        assert panel.chosen == [0, 2]
        area, dot = user.picture.layout.panel, words["size (mass units)"]
        pixels = user.sees(area.move_to(top=area.top + dot.bottom + 20, height=150))
        x, y = np.argwhere((pixels[..., 2] > 170) & (pixels[..., 0] < 100)).mean(axis=0)
        user.click((area.left + round(x), area.top + dot.bottom + 20 + round(y)))
        yield
        assert (user.picture.selection.entity, "selected" in words) == (odd, True)

    run(user, SimulationScene(sim), script)


def test_the_field_is_coloured_by_the_lines_of_the_chart(user, words):
    sim = ecosim.load("forage", seed=1, overrides={"lines": True}).run(1500)

    def script():
        open_tab(user, "Lines")
        yield
        user.click(on_tab(user, words["Colour by line"]))
        yield
        scheme, largest = user.picture.scheme, sim.sample()["organism.line.1.id"]
        assert f"#{largest:.0f}" in words
        colour, crowd = theme.category(scheme.leaders.index(largest)), user.picture.sight().crowds[-1]
        assert (scheme.colours(crowd) == colour).mean() == sim.sample()["organism.line.1.share"]
        assert has_colour(user, user.picture.layout.panel, colour)

    run(user, SimulationScene(sim), script)


def test_a_leading_group_keeps_its_colour_when_others_overtake_it():
    census = GroupCounts("ant", "line", "", "count", tuple((f"id{rank}", f"share{rank}") for rank in range(9)))

    def metrics(groups):
        shares = np.linspace(0.2, 0.02, 9)
        columns = {f"id{rank}": group for rank, group in enumerate(groups)} | {"tick": 0, "count": 9}
        columns |= {f"share{rank}": share for rank, share in enumerate(shares)}
        return {name: np.array([value], float) for name, value in columns.items()}

    leaders = GroupColours([census])
    leaders.update([metrics(range(1, 10))])
    assert leaders.by_colour("line") == (1, 2, 3, 4, 5, 6, 7, 8)
    leaders.update([metrics([9, 8, 7, 6, 5, 4, 2, 1, 3])])
    assert leaders.by_colour("line") == (1, 2, 9, 4, 5, 6, 7, 8)


def test_species_are_shown_by_kind_and_charted_in_their_own_colours(user):
    live = SimulationScene(ecosim.load("predators", seed=1).run(60))
    chosen = SimulationScene(ecosim.load("predators", overrides={"prefabs.prey.look.colour_by": "speed"}))
    assert [schemes_of(each.scene_info)[0].colouring.name for each in (live, chosen)] == ["kind", "speed"]

    def script():
        yield
        for colour in (0xFFFF6B4A, 0xFF56B4E9):
            assert has_colour(user, user.picture.layout.panel, colour)
        assert not has_colour(user, user.picture.layout.panel, theme.category(1))

    run(user, live, script)


@pytest.mark.parametrize(("world", "tabs"), [("onemax", ["Charts"]), ("dots", ["Charts", "Inspect"])])
def test_a_world_of_generations_charts_its_fitness_also_in_a_replay(user, words, tmp_path, world, tabs):
    sim = ecosim.load(world, seed=1, overrides={"evolve.population": 20})
    with ecosim.record(sim, path := tmp_path / "run.ecosim"):
        sim.run(generations=2)

    def script():
        yield
        assert [panel.title for panel in user.shell.side.panels] == tabs
        assert {"Fitness in generation 2", "generation"} <= words.keys()
        assert ("Shortest way found" if world == "dots" else "Fitness") in words

    with ecosim.open_replay(path) as replay:
        replay.seek(sim.tick)
        (scores,) = (mark.shapes for mark in replay.frame().draw_commands if mark.kind == "histogram")
        assert (len(scores), scores.max()) == (20, np.float32(sim.metrics()["best"][-1]))
        run(user, replay, script, play)


def test_a_tally_agrees_with_numpys_histogram():
    values = np.random.default_rng(1).uniform(-2, 6, 1000)
    assert tally(np.append(values, np.nan), Axis("", -2, 6)).tolist() == np.histogram(values, 32, (-2, 6))[0].tolist()


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e308, 2.0**62, 0.0])
def test_every_tab_copes_with_wild_values(user, words, wild):
    scales = tuple(replace(ORGANISM.colourings[0], name=name, low=low) for name, low in (("a", 8), ("b", wild)))
    groups = replace(scales[0], name="line", groups=True)
    column, look = np.array([wild, 1.0] * 1500), replace(ORGANISM, colourings=(*scales, groups, ORGANISM.colourings[1]))
    columns = dict.fromkeys(("a", "b", "line", "radius", "state"), column)
    columns |= {"ids": np.arange(1, 3001), "position": np.column_stack([column, column])}
    marks = [DrawCommand("histogram", "#ffffff", column[:, None], "wild\t")]
    metrics = dict.fromkeys(("count", "id", "share"), column[:4]) | {"tick": np.arange(4)}
    charts = [Chart("c", (Series("s", "count"),))]
    still = Still([look], {"organism": columns}, marks, charts=charts, metrics=metrics)
    census = GroupCounts("organism", "line", "", "count", (("id", "share"), ("lost", "too")))
    still.scene_info = replace(still.scene_info, censuses=(census,))
    still.inspect, still.highlight = lambda entity: None, lambda entity: ()

    def script():
        user.picture.selection.entity, user.picture.selection.followed = 1, True
        user.picture.colour_by("line")
        for title, expected in {
            "Charts": "wild",
            "Traits": "y axis",
            "Lines": "others",
            "Inspect": "Organism #1",
        }.items():
            open_tab(user, title)
            for down in (0.3, 0.85):
                area = user.picture.layout.panel
                user.move((area.centerx, area.top + round(down * area.height)))
                yield
            assert expected in words

    run(user, still, script)


def test_the_inspector_writes_one_of_a_unit_in_the_singular(user, words):
    simulation = ecosim.load("forage", seed=1)
    entity = simulation.spawn("organism", at=(25, 25), genes={"size": 1, "speed": 1, "sense": 2})

    def script():
        user.picture.selection.entity = entity
        user.click(user.shell.side.tabs["Inspect"])
        yield
        assert {"mass unit", "tile/s", "tiles"} <= words.keys()

    run(user, SimulationScene(simulation), script)
