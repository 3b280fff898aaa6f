"""Mods that run in every tick of a generation, between the task's compiled systems."""

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Goal, Obstacle
from ecosim.genetics import Limb, Trial

UP = 270


@ecosim.component
class Tally:
    total: float = 0.0


@ecosim.system
def add_up_places(body: Body, tally: Tally, ctx: Context, last_tick: int) -> None:
    tally.total += body.position.y
    if ctx.tick == last_tick:
        ctx.stop("enough")


@ecosim.system
def add_up_limbs(limb: Limb, tally: Tally) -> None:
    tally.total += limb.end.y


def loaded(world, *systems, to=Body, **options):
    def mod(app):
        app.add_component(Tally, to=to)
        for system in systems:
            app.add_system(system, phase="live")

    options["overrides"] = {"evolve.population": 6} | options.get("overrides", {})
    return ecosim.load(world, seed=4, mods=[mod] if systems else [], **options)


def outcome(simulation):
    summary = simulation.summary()
    return [summary[key] for key in ("ticks", "organism_ticks", "generations", "best")]


@pytest.mark.parametrize("world", ["dots", "maze", "birds"])
def test_a_mod_that_only_watches_changes_no_result_and_python_runs_twice_a_generation(world, monkeypatch):
    rule = add_up_places.bind(last_tick=0)
    watched, turns = loaded(world, rule).run(generations=1), []
    driver = watched.app.schedule.tick_loop._driver
    run_turn = driver._run_in_python
    monkeypatch.setattr(driver, "_run_in_python", lambda number: (turns.append(number), run_turn(number)))
    watched.run(generations=2)
    assert len(turns) == 4 < watched.tick / 10
    assert outcome(watched) == outcome(loaded(world).run(generations=3))
    assert watched.state_hash() == loaded(world, rule, compile=False).run(generations=3).state_hash()


def test_wings_are_in_place_when_a_mod_stops_the_run():
    stopped, plain = loaded("birds", add_up_places.bind(last_tick=17)).run(), loaded("birds").run(17)
    assert stopped.tick == 17
    assert np.array_equal(stopped.columns(Limb)[0].end, plain.columns(Limb)[0].end)


def test_a_mod_sees_the_wings_of_every_tick():
    stepping, totals = loaded("birds"), 0
    for _ in range(25):
        totals += stepping.run(1).columns(Limb)[0].end[:, 1]
    (tally,) = loaded("birds", add_up_limbs, to=Limb).run(25).columns(Tally)
    assert np.array_equal(tally.total, totals)


def test_a_listener_sees_the_wings_of_that_tick_and_a_removed_bird_has_none():
    heard = []

    @ecosim.system
    def shoot(trial: Trial, ctx: Context) -> None:
        if trial.genome == 2 and ctx.tick == 9:
            ctx.despawn(trial.id)

    def hunt(app):
        app.add_system(shoot, phase="live")
        app.on_death(lambda *_: heard.append(app.world.columns(Limb)[0].end.copy()))

    (limb,) = ecosim.load("birds", seed=4, overrides={"evolve.population": 6}, mods=[hunt]).run(12).columns(Limb)
    assert np.array_equal(heard, [loaded("birds").run(9).columns(Limb)[0].end])
    assert np.array_equal(np.isnan(limb.end).any(axis=1), limb.genome == 2)


@ecosim.system
def move_goal(goal: Goal, ctx: Context, to: ecosim.Vector) -> None:
    if ctx.tick == 2:
        goal.position = to


@ecosim.system
def lower_wall(wall: Obstacle, ctx: Context) -> None:
    if ctx.tick == 2:
        wall.position += (0, 202)
        wall.end += (0, 202)


@pytest.mark.parametrize(
    ("world", "genes", "rule", "reached", "steps"),
    [
        ("dots", [UP] * 99, move_goal.bind(to=(300, 500)), True, 13),
        ("dots", [UP] * 99, lower_wall, False, 11),
        ("maze_classic", [3] * 9, move_goal.bind(to=(3.5, 0.5)), True, 3),
    ],
)
def test_a_walk_follows_a_course_that_a_mod_changes_under_it(world, genes, rule, reached, steps):
    alone = {"evolve.population": 1, "evolve.founders": [genes]}
    best = loaded(world, rule, overrides=alone).run(generations=1).summary()["best"]
    assert (best["reached"], best["steps"]) == (reached, steps)
