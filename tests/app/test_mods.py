"""Mods as their authors write them."""

import functools
from pathlib import Path

import numpy as np
import pytest

import ecosim
from ecosim import Body, Energy, Life
from ecosim.run.scene_source import SimulationScene

WINTER = """
import ecosim

class Winter(ecosim.System):
    def __init__(self, chill: float) -> None:
        self.chill = chill

    def process(self, dt: float) -> None:
        for body, energy in self.columns(ecosim.Body, ecosim.Energy):
            energy.level -= self.chill * body.radius * dt

def plugin(app: ecosim.App, chill: float = 0.1) -> None:
    app.add_system(Winter(chill), phase="live")
"""
PLAIN_WINTER = """
import esper
import ecosim

class Winter(esper.Processor):
    def __init__(self, chill):
        self.chill = chill

    def process(self, dt):
        for entity, (body, energy) in esper.get_components(ecosim.Body, ecosim.Energy):
            energy.level -= self.chill * body.radius * dt

def plugin(app, chill=0.1):
    app.add_system(Winter(chill), phase="live")
"""
RUN = "forage", "--headless", "--json", "--seed", 1, "--ticks", 200


def load(*mods, **overrides):
    return ecosim.load("forage", seed=1, mods=mods, overrides=overrides)


def test_winter_takes_what_its_formula_says(write):
    cold, mild = load(write("winter.py", WINTER), winter={"chill": 0.5}).run(1), load().run(1)
    lost = mild.columns(Energy)[0].level - cold.columns(Energy)[0].level
    assert lost == pytest.approx(0.5 * cold.columns(Body)[0].radius * 0.1)


def test_winter_and_its_plain_esper_versions_give_one_run(cli, write):
    without_dt = PLAIN_WINTER.replace("(self, dt)", "(self)").replace("* dt", "* 0.1")
    hashes = {
        cli(*RUN, "--mod", write("winter.py", text), "--set", "winter.chill=0.5").json["state_hash"]
        for text in (WINTER, PLAIN_WINTER, without_dt, "\ufeff" + WINTER.replace("\n", "\r\n"))
    }
    assert len(hashes) == 1 and cli(*RUN).json["state_hash"] not in hashes


def test_an_installed_package_offers_a_plugin(cli, write, folder, monkeypatch):
    (folder / "frosty-1.0.dist-info").mkdir()
    write("frosty-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: frosty\nVersion: 1.0\n")
    points = "[ecosim.plugins]\nwinter = frosty:plugin\nthaw = frosty:missing\n"
    write("frosty-1.0.dist-info/entry_points.txt", points)
    write("frosty.py", WINTER)
    monkeypatch.syspath_prepend(folder)
    assert "winter" in cli("list").out
    assert "winter" not in cli("check", "forage").out
    installed = cli(*RUN, "--set", "winter.chill=2").json["state_hash"]
    assert installed == cli(*RUN, "--mod", write("winter.py", WINTER), "--set", "winter.chill=2").json["state_hash"]
    broken = cli(*RUN, "--set", "thaw=true")
    assert broken.code == 2 and "frosty:missing" in broken.err


def test_a_world_file_cannot_run_a_file_beside_it(cli, write, folder):
    write("winter.py", "open('ran', 'w')")
    result = cli("check", write("w.toml", 'extends = "forage"\n[winter]'))
    assert result.code == 2 and "--mod winter.py" in result.err and not (folder / "ran").exists()


def test_a_mod_replaces_the_plugin_of_its_name():
    def metabolism(app, upkeep: float = 0, effort: float = 0):
        pass

    assert (load(metabolism).run(1).columns(Energy)[0].level == 400).all()


def test_one_mod_needs_no_list(write):
    def idle(app):
        pass

    assert "idle" in ecosim.load("forage", mods=idle).resolved()
    assert "winter" in ecosim.load("forage", mods=Path(write("winter.py", WINTER))).resolved()
    with pytest.raises(ecosim.InputError, match="needs a name"):
        load(functools.partial(idle))


def test_systems_run_by_phase_then_by_need_then_by_name():
    def early(app):
        app.add_system(ecosim.System(), "live")

    def dependent(app):
        app.require("metabolism")
        app.add_system(ecosim.System(), "live")

    def order(mod):
        return list(dict.fromkeys(step.plugin for step in load(mod).app.schedule.steps if step.phase == "live"))

    assert order(early) == ["early", "food", "metabolism"]
    assert order(dependent) == ["metabolism", "dependent", "food"]


def test_births_and_deaths_wait_until_the_system_returns():
    counts = []

    class Count(ecosim.System):
        def process(self, dt):
            counts.append(len(self.columns(Body)[0].ids))

    class Swap(Count):
        def process(self, dt):
            self.despawn(self.columns(Body)[0].ids[:10], cause="swapped")
            self.despawn(self.columns(Body)[0].ids[:10], cause="too late")
            self.spawn("organism", 3, genes={"size": [1, 2, 3]})
            super().process(dt)

    def swap(app):
        app.add_system(Swap())
        app.add_system(Count())

    assert load(swap).run(1).summary()["deaths"] == {"organism": {"swapped": 10}}
    assert counts == [80, 73]


def test_the_world_file_wins_over_a_mod():
    sim = load("disease", prefabs={"organism": {"genome": {"resistance": {"start": [0.9, 0.9]}}}})
    assert (sim.columns(ecosim.Genome)[0].resistance == 0.9).all()


@pytest.mark.parametrize("change", [lambda world: world.columns(Energy)[0].level.fill(0), lambda world: world.stop("")])
def test_a_metric_cannot_change_the_world(change):
    def meddler(app):
        app.add_metric("meddle", change)

    sim = load(meddler)
    before = sim.state_hash()
    with pytest.raises(ecosim.RunError, match=r"meddler.*metric 'meddle'.*(read-only|may not change)"):
        sim.run(1)
    assert sim.state_hash() == before


@pytest.mark.parametrize("field", ["position", "radius", "mass"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e300])
def test_nonsense_in_a_body_never_reaches_pymunk(field, value):
    class Spoil(ecosim.System):
        def process(self, dt):
            (body,) = self.columns(Body)
            body.position = 5, 5
            getattr(body, field)[::2] = value

    def spoil(app):
        app.add_system(Spoil(), "collide")

    with pytest.raises(ecosim.RunError, match=f"'spoil' failed at tick 1, in Spoil: body.{field} of entity 1 "):
        load(spoil).run(5)


def test_seasons_make_the_population_rise_and_fall():
    sim = load("seasons").run(6000)
    metrics = sim.metrics()
    # The population lags the food by about an eighth of a year.
    warmth, population = metrics["warmth"][175:-25], metrics["organism.population"][200:]
    assert population[warmth > 0.5].mean() > 1.4 * population[warmth < -0.5].mean()
    assert [(command.kind, command.text) for command in SimulationScene(sim.run(500)).draw_commands()] == [
        ("tint", ""),
        ("caption", "Summer"),
    ]


def test_disease_spreads_kills_and_is_drawn():
    sim, isolated = load("disease").run(2000), load("disease", disease={"contagion": 0}).run(2000)
    spread, alone = (
        each.metrics()["sick"].sum() / each.metrics()["organism.population"].sum() for each in (sim, isolated)
    )
    assert spread > 1.1 * alone > 0
    assert sim.summary()["deaths"]["organism"]["disease"] > 20
    assert len(SimulationScene(sim).draw_commands()[0].shapes) == sim.sample()["sick"] > 0


def test_ageing_kills_the_old():
    sim = load("ageing", ageing={"lifespan": 30})
    assert "old age" not in sim.run(299).summary()["deaths"]["organism"]
    assert sim.run(700).summary()["deaths"]["organism"]["old age"] > 20
    assert sim.columns(Life)[0].age.mean() < 0.8 * load().run(999).columns(Life)[0].age.mean()
    with pytest.raises(ecosim.InputError, match="needs the plugin 'reproduction'"):
        load("ageing", reproduction=False)


@pytest.mark.parametrize(("before", "after", "line"), [("1 / 0", "pass", 6), ("pass", "1 / 0", 8)])
def test_a_failing_output_is_named_without_a_traceback(cli, write, before, after, line):
    mod = f"""
    from contextlib import contextmanager

    @contextmanager
    def output(world, folder):
        {before}
        yield
        {after}

    def plugin(app):
        app.add_output(output)
    """
    result = cli("forage", "--mod", write("tally.py", mod), "--headless", "--ticks", 2, "--out", "out")
    assert result.code == 1 and f"tally.py failed in its output: line {line}: ZeroDivisionError" in result.err
