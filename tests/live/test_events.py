"""Events in a watched run: rewinding, forking and sliders, and what is saved. Also the sliders that a world chooses."""

import json
import random
from pathlib import Path

import pytest

import ecosim
from ecosim.common.errors import EcosimWarning
from ecosim.files.results.folder import claim_folder
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from tests.live.driving import advance_by, apply, check_saved, live_hash, small_generational, value
from tests.replay.test_events import MIXED, load

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("tick", [0, 30, 35])
def test_a_fork_in_the_past_has_each_event_once(tick):
    straight = load(MIXED).run(80)
    with control_run(load(MIXED)) as controller:
        advance_by(controller, 75)
        controller.seek(tick)
        controller.fork()
        advance_by(controller, 80 - tick)
        assert live_hash(controller) == straight.state_hash()
        assert controller.branch.simulation.interventions == straight.interventions
        assert controller.interventions() == []  # so closing the window does not offer to save anything
        check_saved(controller)


@pytest.mark.parametrize("seed", range(2))
def test_any_mixture_of_sliders_and_rewinds_with_events_is_saved_exactly(seed):
    rng = random.Random(seed)
    with claim_folder(Path("out"), may_hold_files=False) as out, control_run(load(MIXED), out=out) as controller:
        for _ in range(8):
            if rng.random() < 0.3:
                controller.seek(max(controller.tick - rng.choice([5, 10]), 0))
            apply(controller, SetValue(rng.choice(["food.count", "metabolism.upkeep"]), rng.randint(1, 9)))
            advance_by(controller, rng.choice([5, 10, 20]))
        check_saved(controller)
    assert json.loads(Path("out/summary.json").read_text())["state_hash"] == live_hash(controller)


def test_a_slider_follows_a_gradual_change_and_moving_it_ends_that():
    with control_run(load([{"tick": 0, "set": {"food.count": 140}, "over": 100}])) as controller:
        advance_by(controller, 50)
        assert value(controller, "food.count") == 90
        apply(controller, SetValue("food.count", 20), SetValue("metabolism.upkeep", 2), SetValue("food.count", 90))
        advance_by(controller, 60)
        assert value(controller, "food.count") == 90


@pytest.mark.parametrize("when", [{"tick": 50}, {"generation": 1}])
def test_an_event_within_a_time_lapse(when):
    events = [when | {"set": {"evolve.population": 30}}]
    with control_run(small_generational("dots_inertia", events=events)) as controller:
        for _ in range(8):
            advance_by(controller, 32)
        assert value(controller, "evolve.population") == 30
        check_saved(controller)
        controller.seek(40)
        assert value(controller, "evolve.population") == 20
        controller.fork()
        advance_by(controller, 216)
        check_saved(controller, "fork.ecosim")
        assert live_hash(controller) == small_generational("dots_inertia", events=events).run(256).state_hash()


def test_the_sliders_that_a_world_chooses_come_first():
    chosen = ["reproduction.cost", "prefabs.food.food.energy", "physics.dominance"]
    with control_run(load([], window={"sliders": chosen})) as controller:
        settings = controller.live_settings()
    assert [each.key for each in settings if each.featured] == [each.key for each in settings[:3]] == chosen
    assert len({each.key for each in settings}) == len(settings) > 10


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"sliders": ["food.cont"]}, "window.sliders: there is no slider \"food.cont\"; did you mean 'food.count'"),
        ({"charts": ["sped"]}, "window.charts: there is no chart \"sped\"; did you mean 'speed'"),
    ],
)
def test_an_unknown_slider_or_chart_gets_a_suggestion(window, message):
    with pytest.warns(EcosimWarning, match=message):
        load([], window=window)


def test_a_chosen_slider_of_a_plugin_that_is_switched_off_is_left_out_quietly():
    overrides = {"window.sliders": ["physics.dominance"], "physics": False}
    assert ecosim.load("forage", overrides=overrides).warnings() == []
