"""Events happen exactly as the same changes from Python would, and only once, however the run is cut up."""

import numpy as np
import pytest

import ecosim
from ecosim.run.event_schedule import GradualChange

FAMINE = {"tick": 30, "set": {"food.count": 10}}
MIXED = [
    {"tick": 0, "caption": "It begins"},
    {"tick": 20, "set": {"food": {"count": 80}, "prefabs.food.food.energy": 90}, "over": 40, "steps": 4},
    {"tick": 30, "cull": {"prefab": "organism", "share": 0.5}},
    {"tick": 30, "introduce": {"prefab": "organism", "count": 20, "genes": {"speed": 3}}, "every": 25},
    {"tick": 70, "set": {"metabolism.upkeep": 2}},
]


def load(events, world="forage", **overrides):
    return ecosim.load(world, seed=1, threads=1, overrides={"events": events} | overrides)


def food_count(simulation):
    return simulation.resolved()["food"]["count"]


@pytest.mark.parametrize("changes", [{"food.count": 10}, {"prefabs": {"food": {"food": {"energy": 50}}}}])
@pytest.mark.parametrize(
    ("tick", "pieces"), [(30, [60]), (30, [30, 0, 30]), (30, [29, 2, 29]), (0, [60]), (0, [0, 60]), (60, [60])]
)
def test_an_event_is_the_same_as_a_change_after_that_tick(changes, tick, pieces):
    by_hand = ecosim.load("forage", seed=1, threads=1).run(tick)
    ecosim.change(by_hand, changes)
    by_hand.run(60 - tick)
    simulation = load([{"tick": tick, "set": changes}], ticks=60)
    for piece in pieces:
        simulation.run(piece)
    assert simulation.state_hash() == by_hand.state_hash()
    assert [each.tick for each in simulation.interventions] == [tick]
    np.testing.assert_equal(simulation.metrics(), by_hand.metrics())


def test_ticks_without_an_event_stay_in_compiled_code():
    simulation, returns = load([FAMINE], **{"metrics.every": 1000}).run(5), []
    simulation._seconds_per_tick = 1e-9
    simulation.on_batch.append(lambda: returns.append(simulation.tick))
    simulation.run(55)
    assert 30 in returns
    assert len(returns) < 10


def test_a_gradual_change_goes_in_equal_steps_and_rounds_only_whole_numbers():
    changes = {"food.count": 43, "metabolism.upkeep": 2, "prefabs.food.food.energy": 121}
    simulation = load([{"tick": 10, "set": changes, "over": 20, "steps": 4}]).run(50)
    steps = {each.tick: each.settings for each in simulation.interventions if each.is_step}
    assert steps == {
        15: {"food.count": 41, "metabolism.upkeep": 1.25, "prefabs.food.food.energy": 120.25},
        20: {"food.count": 42, "metabolism.upkeep": 1.5, "prefabs.food.food.energy": 120.5},
        25: {"metabolism.upkeep": 1.75, "prefabs.food.food.energy": 120.75},
        30: changes,
    }
    assert [each["tick"] for each in simulation.summary()["interventions"]] == [10]


def test_the_steps_of_any_gradual_change_are_evenly_spread_and_end_on_time():
    for began, over, steps in np.random.default_rng(1).integers(1, 60, (300, 3)).tolist():
        change = GradualChange([0, 1.0], [7, 0.3], [0, 1.0], "tick", began, over, steps)
        times = [time for time in range(began + over + 1) if change.first_time_from(time) == time]
        assert (len(times), times[-1]) == (min(steps, over), began + over)
        assert np.ptp(np.diff([began, *times])) <= 1
        assert change.value_at(times[-1]) == [7, 0.3]


def test_whoever_sets_a_value_last_has_it():
    ramp = {"tick": 0, "set": {"food.count": 140}, "over": 100}
    simulation = load([ramp, {"tick": 120, "set": {"food.count": 7}}]).run(50)
    assert food_count(simulation) == 90
    ecosim.change(simulation, {"food.count": 60})
    assert food_count(simulation.run(60)) == 60
    assert food_count(simulation.run(10)) == 7
    assert food_count(load([ramp, FAMINE]).run(100)) == 10


def test_events_repeat():
    simulation = load([FAMINE | {"every": 20}, {"tick": 40, "every": 20, "set": {"food.count": 50}}]).run(85)
    made = [(each.tick, each.settings["food.count"]) for each in simulation.interventions]
    assert made == [(30, 10), (40, 50), (50, 10), (60, 50), (70, 10), (80, 50)]


@pytest.mark.parametrize(("amount", "left"), [({"share": 0.9}, 100), ({"keep": 7}, 7), ({"keep": 5000}, 1000)])
def test_a_cull_removes_its_share_at_random(amount, left):
    simulation = load([{"tick": 0, "cull": {"prefab": "organism"} | amount}], spawn={"organism": 1000}).run(0)
    ids = simulation.population()["id"]
    assert len(ids) == left
    assert simulation.world.deaths("organism").get("culled", 0) == 1000 - left
    assert abs(ids.mean() - 500) < 4 * 289 / left**0.5


def test_a_cull_spares_those_outside_its_rectangle():
    before = load([]).run(10).population()
    after = load([{"tick": 10, "cull": {"prefab": "organism", "share": 1, "rect": [0, 0, 25, 50]}}]).run(10)
    assert after.population()["id"].tolist() == before["id"][before["body.position.x"] > 25].tolist()


def test_newcomers_are_made_as_founders_are():
    group = {"prefab": "organism", "count": 12, "rect": [40, 0, 10, 5], "genes": {"speed": 7}}
    plain, simulation = load([]).run(150), load([{"tick": 150, "introduce": group}]).run(150)
    living = simulation.population()
    new = living["genome.speed"] == 7
    assert (new.sum(), len(new)) == (12, len(plain.population()["id"]) + 12)
    assert living["body.position.x"][new].min() >= 40
    assert living["body.position.y"][new].max() <= 5
    assert simulation.world.births("organism") == plain.world.births("organism") > 0


def test_the_ledger_explains_culls_and_newcomers():
    simulation = load(MIXED).run(100)
    accounts = simulation.world.ledger["organism"]
    assert accounts["added"] == 3 * 20 * 400
    assert accounts["culled"] < 0
    assert sum(accounts.values()) == pytest.approx(simulation.population()["energy.level"].sum())


def test_the_price_equation_still_adds_up():
    speed = load(MIXED, heredity={}).run(150).summary()["heredity"]["organism"]["speed"]
    assert speed["arrivals"] > 0.3
    assert speed["residual"] == pytest.approx(0, abs=1e-9)


def test_an_event_does_not_undo_a_stop():
    class Stop(ecosim.System):
        def process(self, dt):
            if self.world.tick == 30:
                self.world.stop("enough")

    def stopper(app):
        app.add_system(Stop())

    simulation = ecosim.load("forage", seed=1, overrides={"events": [FAMINE]}, mods=[stopper]).run(60)
    assert (simulation.tick, simulation.ending) == (30, "enough")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path, simulation = tmp_path_factory.mktemp("events") / "run.ecosim", load(MIXED)
    with ecosim.record(simulation, path):
        simulation.run(30).run(50)
    return path, simulation


def test_a_run_with_events_verifies_and_is_the_same_unrecorded(recorded):
    path, simulation = recorded
    assert ecosim.verify(path) is None
    assert load(MIXED).run(80).state_hash() == simulation.state_hash()


@pytest.mark.parametrize("tick", [0, 20, 29, 30, 35, 40, 80])
def test_it_resumes_from_any_tick(recorded, tick):
    path, simulation = recorded
    resumed = ecosim.resume(path, tick, threads=1).run(80 - tick)
    assert resumed.state_hash() == simulation.state_hash()
    assert resumed.interventions == simulation.interventions


def test_a_fork_can_move_a_coming_event_but_not_into_the_past(recorded):
    fork = ecosim.resume(recorded[0], 35, overrides={"events.4.tick": 45, "food.count": 5}).run(45)
    assert [each.tick for each in fork.interventions if "upkeep" in each.what] == [45]
    assert (food_count(fork), fork.resolved()["prefabs"]["food"]["food"]["energy"]) == (5, 90)
    with pytest.raises(ecosim.InputError, match=r"events\[4\].tick: found 10, which is past"):
        ecosim.resume(recorded[0], 35, overrides={"events.4.tick": 10})


@pytest.mark.parametrize("when", [{"generation": 2}, {"tick": 150}])
def test_events_in_a_generational_world(when, tmp_path):
    changes = {"evolve.population": 30}
    by_hand = ecosim.load("dots_inertia", seed=1, threads=1)
    by_hand.run(when.get("tick"), generations=when.get("generation"))
    ecosim.change(by_hand, changes)
    simulation = load([when | {"set": changes}], "dots_inertia")
    with ecosim.record(simulation, tmp_path / "run.ecosim"):
        simulation.run(generations=3)
    assert simulation.state_hash() == by_hand.run(simulation.tick - by_hand.tick).state_hash()
    assert load([when | {"set": changes}], "dots_inertia").run(generations=3).state_hash() == simulation.state_hash()
    assert ecosim.verify(tmp_path / "run.ecosim") is None
